//! What a file merely declares is not a fact.

use serde_json::json;

use crate::{Folder, assert_has};

fn with_model(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("m.swir", &format!("swir 2\n{body}\n"));
    folder
}

#[test]
fn declared_sizes_past_an_unknown_operator_are_shown_and_only_taken_on_request() {
    let folder = with_model("dialect my\ninput %x: f32[batch, 8]\n%y: f32[1, 8] = my.op(%x)\noutput %y");
    assert_has(&folder.run("infer m.swir").out, &["outputs\n  y: f32['?y.0', '?y.1']  (declared f32[1, 8])"]);
    assert_eq!(folder.json("m.swir")["values"]["y"]["declared"], json!({"dtype": "f32", "shape": [1, 8]}));
    assert_has(&folder.run("infer m.swir --trust-declared").out, &["assumptions\n  y: f32[1, 8]  (as declared)"]);
    assert_eq!(folder.json("m.swir --trust-declared")["trusted"], json!(["y"]));
}

#[test]
fn a_wrong_element_type_is_an_error_and_a_wrong_size_a_warning() {
    let status = |ty| with_model(&format!("input %x: f32[2]\n%y: {ty} = onnx.Relu(%x)")).run("check m.swir").status;
    assert_eq!((status("f16[2]"), status("f32[3]")), (1, 0));
}

#[test]
fn an_unknown_version_of_a_dialect_is_not_passed_in_silence() {
    assert_has(&with_model("dialect onnx 99").run("check m.swir").err, &["warning: version 99 of `onnx` is not known"]);
    assert_eq!(with_model("dialect onnx 0").run("check m.swir").status, 1);
}

#[test]
fn the_shapes_of_a_faulty_file_are_not_valid() {
    let model = shapewright::Loader::new().load_bytes("m.onnx", [0xff; 4]).unwrap();
    assert!(!model.infer().is_valid());
}
