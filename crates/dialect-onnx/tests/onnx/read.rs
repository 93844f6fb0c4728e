//! Names, declarations, constants and functions.

use std::fs;
use std::path::Path;

use dialect_onnx::ReadOptions;
use ir_core::{Tensor, TensorData};

use crate::model::{Message, graph, message, model, wrap};
use crate::{agrees, check, outcome};

#[test]
fn names_resolve_in_any_order_and_scope() {
    let inner = "c: bool[]; y = If(c) then_branch={a = Relu(late)} else_branch={return late}";
    check(
        17,
        &[
            ("x: f32[n]; z = Neg(y); y = Relu(x); return z", "f32[n]"),
            (&format!("x: f32[n]; {inner}; late = Neg(x); return y"), "f32[n]"),
            (inner, "error: onnx.Relu `a`: nothing defines `late`"),
            ("x: f32[n]; return ghost", "error: output `ghost`: nothing defines `ghost`"),
            ("x: f32[n]; y = Relu(x); y = Neg(x)", "error: onnx.Neg `y`: `y` is already defined by onnx.Relu"),
            ("x: f32[n]; x = Relu(x)", "error: `x` is already defined by input `x`"),
            ("y = Relu(y)", "error: cycle of length 1"),
            ("a = Relu(b); b = Relu(a)", "error: cycle of length 2"),
        ],
    );
}

#[test]
fn declared_sizes_are_names_numbers_or_unknown() {
    check(
        17,
        &[
            ("x: f32['past + seq', past]; return x", "f32['past + seq', past]"),
            ("x: f32[-1, '?', 0]; return x", "f32['?x.0', '?x.1', 0]"),
            ("x: onnx.map<i64, f32[]>; return x", "onnx.map<i64, f32[]>"),
        ],
    );
}

#[test]
fn declarations_fill_in_but_never_override() {
    check(
        17,
        &[
            (
                "x: f32[n]; u = custom.Op(x); declare u: f32[n, 4]; y = Relu(u)",
                "f32[n, 4]; warning: custom.Op `u`: this operation has no shape rule",
            ),
            (
                "x: f32[n, 2]; y = Relu(x); declare y: f32[n, 3]",
                "f32[n, 2]; warning: onnx.Relu `y`: `y` is declared as f32[n, 3], but it is f32[n, 2]",
            ),
            ("x: f32[n]; y = Relu(x); declare y: f32[4]; declare x: f32[4]", "f32[n]"),
        ],
    );
}

#[test]
fn a_default_is_a_constant_only_before_ir_version_4() {
    let file = model(9, "s: i64[1]; s = i64[1] {3}; y = ConstantOfShape(s)");
    assert_eq!(outcome(&file, &ReadOptions::default()), "f32['?y.0']");
    assert_eq!(outcome(&Message(file).int(1, 3).0, &ReadOptions::default()), "f32[3]");
}

#[test]
fn each_call_of_a_function_is_inferred_on_its_own() {
    let with_functions = |text: &str| {
        format!(
            "function local.Twice(a) axis=0 {{ r = Concat(a, a) axis=@axis }}; \
             function local.Via(a) {{ r = local.Twice(a) axis=@along }}; \
             function local.Sum(a, axes) {{ r = ReduceSum(a, axes); return r, a }}; \
             function local.Leak(a) {{ r = Add(a, x) }}; \
             function local.Again(a) {{ r = local.Again(a) }}; \
             x: f32[n, 3]; {text}"
        )
    };
    check(
        17,
        &[
            (&with_functions("y = local.Twice(x); z = local.Twice(x) axis=1; return y, z"), "f32[2*n, 3], f32[n, 6]"),
            (&with_functions("y = local.Via(x); z = local.Via(x) along=1; return y, z"), "f32[2*n, 3], f32[n, 6]"),
            (&with_functions("k = i64[1] {1}; y, z = local.Sum(x, k)"), "f32[n, 1], f32[n, 3]"),
            (&with_functions("y = local.Sum(x)"), "f32[1, 1]"),
            (&with_functions("y = local.Via(x) along=2"), "error: onnx.Concat `y/Twice/r`: axis 2 is out of range"),
            (&with_functions("y = local.Twice(x, x)"), "error: the call has 2 operands, and the function only 1"),
            (&with_functions("y = local.Leak(x)"), "error: nothing defines `x`"),
            (&with_functions("y = local.Again(x)"), "error: the function calls itself"),
            ("x: f32[n]; y = Softmax(x) axis=@axis", "error: refers to `axis` outside any function"),
        ],
    );
}

/// A model whose output `t` is this initializer.
fn with_initializer(tensor: Message) -> Vec<u8> {
    wrap(17, graph("return t").bytes(5, tensor.bytes(8, "t"))).0
}

/// The constant `t`, as it prints.
fn constant(file: &[u8], options: &ReadOptions<'_>) -> String {
    let model = dialect_onnx::read(file, options);
    if let Some(error) = model.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        return format!("error: {}", error.message);
    }
    let node = model.graph.find_value("t").and_then(|value| value.producer()).expect("a constant");
    let tensor: &Tensor = node.attr("value").and_then(|value| value.get()).expect("a tensor");
    match (tensor.data(), model.diagnostics.first()) {
        (TensorData::Reference(_), Some(warning)) => format!("error: {}", warning.message),
        _ => tensor.to_string(),
    }
}

#[test]
fn small_constants_are_read_in_every_encoding() {
    let pair = |data_type| message().int(1, 2).int(2, data_type);
    let cases = [
        (pair(3).bytes(9, [0xff, 2]), "i8[2] {-1, 2}"),
        (pair(2).bytes(9, [0xff, 2]), "u8[2] {255, 2}"),
        (pair(6).int(5, -7).int(5, 7), "i32[2] {-7, 7}"),
        (pair(7).bytes(7, [1, 0x80, 1]), "i64[2] {1, 128}"),
        (pair(9).bytes(9, [0, 1]), "bool[2] {0, 1}"),
        (pair(10).bytes(9, [0, 0x3e, 0, 0xfc]), "f16[2] {1.5, -inf}"),
        (pair(16).int(5, 0x3fc0).int(5, 0), "bf16[2] {1.5, 0.0}"),
        (pair(1).bytes(4, [0, 0, 0xc0, 0x3f, 0, 0, 0, 0]), "f32[2] {1.5, 0.0}"),
        (pair(13).bytes(9, [0xff; 16]), "u64[2] @\"t\""),
        (pair(7), "i64[2] @\"t\""),
        (pair(1).int(1, i64::MAX), "f32[2, 9223372036854775807] @\"t\""),
        (pair(7).bytes(9, [0; 8]), "error: initializer `t`: the tensor holds 8 bytes, but its type needs 16"),
        (pair(7).int(7, 1), "error: the tensor holds 1 elements, but its type needs 2"),
        (pair(7).int(1, -1), "error: a tensor cannot have size -1"),
        (pair(99), "error: there is no element type 99"),
    ];
    for (tensor, expected) in cases {
        let found = constant(&with_initializer(tensor), &ReadOptions::default());
        assert!(agrees(&found, expected), "expected {expected}, found {found}");
    }
}

#[test]
fn external_data_is_read_only_from_inside_the_folder() -> std::io::Result<()> {
    let root = tempfile::tempdir()?;
    let (folder, outside) = (root.path().join("model"), root.path().join("outside.bin"));
    fs::create_dir_all(folder.join("data"))?;
    let bytes = [9i64, 4].map(i64::to_le_bytes).concat();
    fs::write(folder.join("data/inside.bin"), &bytes)?;
    fs::write(&outside, &bytes)?;

    let refused = "error: not a file inside the model's folder";
    let mut cases = vec![
        (Path::new("data/inside.bin"), "i64[] {4}"),
        (Path::new("absent.bin"), "error: small tensors in `absent.bin` are not read"),
        (Path::new("../outside.bin"), refused),
        (&outside, refused),
        (Path::new("data"), refused),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, folder.join("link.bin"))?;
        cases.push((Path::new("link.bin"), refused));
    }
    for (location, expected) in cases {
        let entry = |key: &str, value: &str| message().bytes(1, key).bytes(2, value);
        let tensor = message().int(2, 7).int(14, 1).bytes(13, entry("location", &location.to_string_lossy()));
        let file = with_initializer(tensor.bytes(13, entry("offset", "8")));
        let found = constant(&file, &ReadOptions::default().with_folder(&folder));
        assert!(agrees(&found, expected), "{location:?}: expected {expected}, found {found}");
    }
    Ok(())
}
