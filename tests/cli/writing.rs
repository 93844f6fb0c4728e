//! Writing never costs the user a file, and weights follow their model.

use std::fs;

use shapewright::ir::Tensor;
use shapewright::{Format, Loader};

use crate::{Folder, assert_has};

const COUNT: usize = 2048;

fn weights(seed: u8) -> Vec<u8> {
    (0..COUNT).map(|at| at as u8 ^ seed).collect()
}

/// A folder with `m.onnx`, whose one weight is in `w.bin`, and an empty folder `other`.
fn with_model(seed: u8) -> Folder {
    let folder = Folder::new();
    let constant = format!("onnx.Constant(value = u8[{COUNT}] @\"w\" in \"w.bin\" at 0, initializer = true)");
    folder.write("m.swir", &format!("swir 2\ndialect onnx 17\n%w = {constant}\n%y = onnx.Identity(%w)\noutput %y"));
    fs::write(folder.0.path().join("w.bin"), weights(seed)).unwrap();
    fs::create_dir(folder.0.path().join("other")).unwrap();
    assert_eq!(folder.run("rewrite m.swir -o m.onnx").status, 0);
    folder
}

fn weight_of(folder: &Folder, model: &str) -> Tensor {
    shapewright::load(folder.0.path().join(model)).unwrap().graph().find_value("w").unwrap().as_constant().unwrap()
}

fn location(weight: &Tensor) -> &str {
    weight.file_range().unwrap().file.location()
}

#[test]
fn external_data_follows_to_another_folder_and_replaces_no_file() {
    let folder = with_model(1);
    folder.run("infer m.onnx -o same.onnx");
    assert_eq!(location(&weight_of(&folder, "same.onnx")), "w.bin");

    folder.write("other/m.onnx.data", "a neighbour's");
    for _ in 0..2 {
        assert_eq!(folder.run("infer m.onnx -o other/m.onnx").status, 0);
        let weight = weight_of(&folder, "other/m.onnx");
        assert_eq!((location(&weight), weight.clone()), ("m.onnx.1.data", Tensor::vector(weights(1))));
    }
    assert_eq!(folder.read("other/m.onnx.data"), "a neighbour's");
}

#[test]
fn an_absent_data_file_stays_a_reference_unless_another_has_its_name() {
    let folder = with_model(1);
    fs::remove_file(folder.0.path().join("w.bin")).unwrap();
    assert_has(&folder.run("infer m.onnx -o other/m.onnx").err, &["warning: the model is written without", "`w.bin`"]);
    assert_eq!(location(&weight_of(&folder, "other/m.onnx")), "w.bin");

    fs::write(folder.0.path().join("other/w.bin"), weights(2)).unwrap();
    assert_has(&folder.run("infer m.onnx -o other/n.onnx").err, &["error: ", "`w.bin` are absent"]);
}

/// Gives a file other contents of the same length: in place and at another time, or as a new file of the same time.
fn change(folder: &Folder, name: &str, is_in_place: bool) {
    let path = folder.0.path().join(name);
    let (mut bytes, time) = (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
    *bytes.last_mut().unwrap() ^= 1;
    let written = if is_in_place { path.clone() } else { path.with_extension("new") };
    let mut file = fs::OpenOptions::new().write(true).create(true).truncate(false).open(&written).unwrap();
    std::io::Write::write_all(&mut file, &bytes).unwrap();
    file.set_modified(if is_in_place { time + std::time::Duration::from_secs(2) } else { time }).unwrap();
    fs::rename(written, path).unwrap();
}

const CHANGED: &str = "it has changed since the model was loaded";

#[cfg(unix)]
#[test]
fn a_data_file_that_changes_before_its_first_use_is_an_error() {
    for loader in [Loader::new(), Loader::new().without_mapping()] {
        for (source, is_in_place) in [("m.onnx", true), ("m.onnx", false), ("m.swir", false)] {
            let folder = with_model(1);
            let model = loader.load(folder.0.path().join(source)).unwrap();
            change(&folder, "w.bin", is_in_place);
            let shapes = model.infer();
            let saved =
                ["m.onnx", "n.onnx", "other/m.onnx", "n.swir"].map(|to| model.save(&shapes, folder.0.path().join(to)));
            for outcome in saved.into_iter().chain([model.write(&shapes, Format::Onnx, Vec::new())]) {
                assert_has(&outcome.unwrap_err().to_string(), &["`w.bin`", CHANGED]);
            }
            assert_has(model.weight("w").unwrap().bytes().unwrap_err().cause(), &["`w.bin`", CHANGED]);
        }
    }
}

#[cfg(unix)]
#[test]
fn weights_that_were_read_in_time_are_saved_unless_their_map_was_overwritten() {
    for (is_mapped, is_in_place) in [(true, true), (true, false), (false, true), (false, false)] {
        let folder = with_model(1);
        let loader = if is_mapped { Loader::new() } else { Loader::new().without_mapping() };
        let model = loader.load(folder.0.path().join("m.onnx")).unwrap();
        model.weight("w").unwrap().bytes().unwrap();
        change(&folder, "w.bin", is_in_place);
        let saved = model.save(&model.infer(), folder.0.path().join("n.onnx"));
        match is_mapped && is_in_place {
            true => assert_has(&saved.unwrap_err().to_string(), &["`w.bin`", CHANGED]),
            false => assert_eq!(weight_of(&folder, "n.onnx"), Tensor::vector(weights(1))),
        }
    }
}

#[test]
fn a_model_goes_on_after_saving_over_itself_and_takes_weights_that_come_late() {
    let folder = with_model(1);
    let path = |name| folder.0.path().join(name);
    let model = shapewright::load(path("m.onnx")).unwrap();
    ["m.onnx", "m.onnx", "other/m.onnx"].iter().for_each(|to| _ = model.save(&model.infer(), path(to)).unwrap());
    assert_eq!(weight_of(&folder, "other/m.onnx"), Tensor::vector(weights(1)));

    fs::rename(path("w.bin"), path("late.bin")).unwrap();
    let weight = weight_of(&folder, "m.onnx");
    fs::rename(path("late.bin"), path("w.bin")).unwrap();
    assert_eq!(weight, Tensor::vector(weights(1)));
}

#[test]
fn a_swir_file_names_a_data_file_only_if_it_finds_the_same_one() {
    let folder = with_model(1);
    fs::write(folder.0.path().join("other/w.bin"), weights(2)).unwrap();
    ["n.swir", "other/n.swir"].iter().for_each(|target| _ = folder.run(&format!("infer m.onnx -o {target}")));
    assert_eq!(weight_of(&folder, "n.swir"), Tensor::vector(weights(1)));
    assert_has(&folder.run("infer other/n.swir -o other/n.onnx").err, &["tensor `w`: the model comes without"]);
}

#[test]
fn neither_the_weights_nor_the_model_give_way_to_something_else() {
    let folder = with_model(1);
    let read = |name: &str| fs::read(folder.0.path().join(name)).unwrap();
    ["m.pb", "m", "m2.swir"].iter().for_each(|name| fs::write(folder.0.path().join(name), read("m.onnx")).unwrap());
    for call in ["infer m.onnx -o w.bin", "draw m --format onnx -o m", "infer m2.swir --format onnx -o m2.swir"] {
        assert_eq!(folder.run(call).status, 2, "{call}");
    }
    assert_eq!(folder.run("rewrite m.pb --format onnx --pass simplify -o m.pb").status, 0);
    assert_eq!(folder.run("check m.pb --format onnx").status, 0);
    assert_eq!((read("w.bin"), read("m"), read("m2.swir")), (weights(1), read("m.onnx"), read("m.onnx")));
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_read_only_files_and_logs_are_spared() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    symlink("real.swir", folder.0.path().join("link.swir")).unwrap();
    assert_eq!(folder.run("infer net.nnef -o link.swir").status, 0);
    assert!(folder.read("real.swir").starts_with("swir"));

    folder.write("kept.swir", "kept");
    fs::set_permissions(folder.0.path().join("kept.swir"), fs::Permissions::from_mode(0o444)).unwrap();
    assert_has(&folder.run("infer net.nnef -o kept.swir").err, &["it is read-only"]);

    for stream in ["/dev/stdout", "/dev/stderr"] {
        folder.write("log", "earlier\n");
        let log = || fs::OpenOptions::new().append(true).open(folder.0.path().join("log")).unwrap();
        assert!(
            folder
                .command(&format!("infer net.nnef -o {stream}"))
                .stdout(log())
                .stderr(log())
                .status()
                .unwrap()
                .success()
        );
        assert!(folder.read("log").starts_with("earlier\nversion 1.0;"), "{stream}");
    }
}

#[test]
fn an_nnef_folder_is_written_with_its_weights_and_scales() {
    let folder = Folder::new();
    let head = "swir 2\ninput %x: f32[2]\n%w = nnef.variable(shape = [2], label = \"w\", data = f32[2] {0.5, 2.0})";
    folder.write("m.swir", &format!("{head}\n%y = nnef.mul(%x, %w)\noutput %y"));
    ["a", "b", "q"].iter().for_each(|name| fs::create_dir(folder.0.path().join(name)).unwrap());
    assert_eq!(folder.run("infer m.swir -o a/graph.nnef").status + folder.run("infer a -o b/graph.nnef").status, 0);
    assert_eq!(weight_of(&folder, "b"), Tensor::vector(vec![0.5f32, 2.0]));
    assert_eq!(folder.run("infer a -o a/w.dat").status, 2);

    let [kept, stale] = [(); 2].map(|()| shapewright::load(folder.0.path().join("a")).unwrap());
    (0..2).for_each(|_| _ = kept.save(&kept.infer(), folder.0.path().join("a/graph.nnef")).unwrap());
    change(&folder, "a/w.dat", true);
    for model in [kept, stale] {
        let saved = model.save(&model.infer(), folder.0.path().join("q/graph.nnef"));
        assert_has(&saved.unwrap_err().to_string(), &["`w.dat`", CHANGED]);
    }

    let body = "x = external(shape = [3]); q = tract_core_cast(x, to = 'i8'); y = tract_core_cast(q, to = 'f32');";
    let scale =
        "\"q\": zero_point_linear_quantize(zero_point = 0, scale = 0.25, bits = 8, signed = true, symmetric = true);";
    folder.write(
        "q/graph.nnef",
        &format!("version 1.0;\nextension tract_registry tract_core;\ngraph g(x) -> (y) {{ {body} }}"),
    );
    folder.write("q/graph.quant", scale);
    assert_eq!(folder.run("infer q -o b/graph.nnef").status, 0);
    assert_has(&folder.read("b/graph.nnef"), &["q = tract_core_cast(x, to = "]);
    assert_eq!(folder.read("b/graph.quant"), scale);
    assert_has(&folder.run("infer q -o alone.nnef").err, &["`q` is quantized"]);
}
