//! Names, declarations, constants and functions.

use std::fs;
use std::path::Path;

use dialect_onnx::ReadOptions;
use ir_core::Tensor;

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
                "f32['?u.0', '?u.1']; warning: custom.Op `u`: this operation has no shape rule",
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
fn two_axes_of_any_size_need_not_be_equal() {
    for name in ["?", "*", "None", "-1"] {
        let file = model(17, &format!("x: f32['{name}', '{name}']; y = Relu(x)"));
        assert_eq!(outcome(&file, &ReadOptions::default()), "f32['?x.0', '?x.1']", "{name}");
    }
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
    match (tensor.reshaped(tensor.shape()), model.diagnostics.first()) {
        (Ok(in_memory), _) => in_memory.to_string(),
        (Err(_), Some(warning)) => format!("error: {}", warning.message),
        (Err(_), None) => tensor.to_string(),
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
        (pair(13).bytes(9, [0xff; 16]), "u64[2] bytes \"/////////////////////w==\""),
        (pair(22).int(5, 0x7f), "i4[2] {-1, 7}"),
        (pair(27).int(5, 8).int(5, 40), "f6e2m3[2] {1.0, -1.0}"),
        (pair(14).float(4, 1.0).float(4, 2.0).float(4, 3.0).float(4, 4.0), "c64[2] {1.0, 2.0, 3.0, 4.0}"),
        (pair(8).bytes(6, "a").bytes(6, ""), "string[2] {\"a\", \"\"}"),
        (pair(1).int(1, 1024).bytes(9, [0; 8]), "error: it holds 8 bytes, but its type needs 8192"),
        (pair(7), "i64[2] @\"t\""),
        (pair(1).int(1, i64::MAX), "f32[2, 9223372036854775807] @\"t\""),
        (
            pair(7).bytes(9, [0; 8]),
            "error: initializer `t`: the tensor is malformed: it holds 8 bytes, but its type needs 16",
        ),
        (pair(7).int(7, 1), "error: it holds 1 numbers, but needs 2"),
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
    fs::write(folder.join("short.bin"), &bytes[..9])?;
    fs::write(folder.join("pointer.bin"), "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 16\n")?;

    let refused = "error: not a file inside the model's folder";
    let mut cases = vec![
        (Path::new("data/inside.bin"), "i64[] {4}"),
        (Path::new("absent.bin"), "error: sizes may stay unknown: cannot read `absent.bin`"),
        (Path::new("../outside.bin"), refused),
        (&outside, refused),
        (Path::new("data"), refused),
        (Path::new("pointer.bin"), "error: `pointer.bin`: it is a git-lfs pointer"),
        (Path::new("short.bin"), "error: `short.bin` has 9 bytes, too few for 8 from byte 8 on"),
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

#[test]
fn a_large_tensor_is_a_slice_of_the_file() {
    let floats = Vec::from_iter((0..2048u16).flat_map(|number| f32::from(number).to_le_bytes()));
    for field in [4, 9] {
        let file = ir_core::Bytes::from(with_initializer(message().int(1, 2048).int(2, 1).bytes(field, &floats)));
        let model = dialect_onnx::read_shared(&file, &ReadOptions::default());
        let tensor = model.graph.find_value("t").unwrap().as_constant().unwrap();
        assert_eq!(tensor.view::<f32>().unwrap().get(2047), Some(2047.0));
        assert!(file.as_ptr_range().contains(&tensor.bytes().unwrap().as_ptr()));
    }
}

#[test]
fn a_sparse_tensor_gives_its_dense_elements() {
    let values = message().int(1, 2).int(2, 6).bytes(8, "t").int(5, 7).int(5, 9);
    let indices = |dims: &[i64], numbers: &[i64]| {
        let head = dims.iter().fold(message(), |head, &size| head.int(1, size)).int(2, 7);
        numbers.iter().fold(head, |head, &number| head.int(7, number))
    };
    let dense = "i32[2, 3] {0, 7, 0, 0, 0, 9}";
    let cases = [
        (indices(&[2], &[1, 5]), dense),
        (indices(&[2, 2], &[0, 1, 1, 2]), dense),
        (indices(&[2], &[1, 6]), "i32[2, 3] @\"t\""),
    ];
    for (indices, expected) in cases {
        let sparse = message().bytes(1, &values).bytes(2, indices).int(3, 2).int(3, 3);
        let file = wrap(17, graph("y = Identity(t)").bytes(15, sparse));
        assert_eq!(constant(&file.0, &ReadOptions::default()), expected);
    }
}

#[test]
fn a_git_lfs_pointer_is_called_what_it_is() {
    let found = outcome(b"version https://git-lfs.github.com/spec/v1\nsize 1\n", &ReadOptions::default());
    assert!(agrees(&found, "error: this is a git-lfs pointer"), "{found}");
}
