//! Files as people save them and as TVM prints them.

use crate::{check_types, findings, print};

const CLEAN: &str = include_str!("../fixtures/tour.relay");

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    let clean = findings(CLEAN);
    assert_eq!((clean.errors.len(), clean.warnings.len()), (0, 0), "{clean:#?}");
    assert_eq!(clean.types["@main"], "(Tensor[(batch, 4), float32], int32)");
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \t\n\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace("#[version = \"0.0.5\"]", ""),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
    ];
    for variant in &variants {
        assert_eq!(findings(variant), clean, "{variant:?}");
    }
    assert_eq!(print(&variants[0]), print(CLEAN));
}

#[test]
fn what_tvm_prints_but_cannot_read_is_read() {
    let placed =
        "def @main(%x {virtual_device=VirtualDevice(device_type=1, target=Target(kind='llvm', keys={'cpu'}))}: T(2),
        hash=\"a;b\", relay_attrs={__dict__={\"x\"=[1, 2]}}, prim_fn_var='f') { %x }";
    check_types(&[
        ("free_var %x: T(2);\n%0 = exp(%x);\nfree_var %b;\nnn.bias_add(%0, %b, axis=0)", "@main/%b", "T(2)"),
        ("fn (%t: (int32, bool)) { %0 = match (%t) { (%n, _) => { %n }, }; %0 }", "@main", "int32"),
        ("fn (%h: bfloat16, %f: fn [A](A) -> A) { %f(%h) }", "@main", "bfloat16"),
        ("fn (%x: T(2)) -> meta[IncompleteType][0] { %x }", "@main", "T(2)"),
        ("fn (%x: T(2) /* ty=T(9) span=a/b:0:0 */) { exp(%x) /* ty=T(9) */ } /* ty=fn () -> () */", "@main", "T(2)"),
        (placed, "@main", "T(2)"),
        (
            "fn (%n: float32) { arange(0f, %n, 1f, start=meta[relay.Constant][0], stop=meta[relay.Var][0],
                step=meta[relay.Constant][1], dtype=\"float32\") }",
            "@main",
            "T(?)",
        ),
    ]);
    assert!(print(placed).contains("keys={'cpu'}))}: Tensor[(2), float32], hash=\"a;b\", relay_attrs={__dict__="));
}

#[test]
fn what_is_valid_but_unchecked_gets_a_warning() {
    let cases = [
        ("fn (%x: T(2), %w) { let %y: T(3) = nn.fifo_buffer(%x, %w, axis=0); %y }", "no shape rule"),
        ("fn (%x: T(3)) { %0 = exp(%x); %x }", "`%0` is never used"),
        ("def @main() { 1 } def @main(%x: T(3)) { %x }", "`@main` is defined again"),
        ("fn (%x: T(3)) -> T(3) { nn.bias_add(%x, meta[relay.Constant][0], axis=0) }", "has no metadata"),
        ("fn (%x: T(6)) -> T(3) { split(%x, indices_or_sections=meta[runtime.BoxInt][0]).0 }", "has no metadata"),
    ];
    for (text, warning) in cases {
        check_types(&[(text, "@main", "T(3)")]);
        let warnings = findings(text).warnings;
        assert!(matches!(&warnings[..], [only] if only.contains(warning)), "{text}: {warnings:?}");
    }
}

#[test]
fn marks_of_passes_keep_their_attributes_and_the_type() {
    let placed =
        "on_device(%x, virtual_device=VirtualDevice(device_type=2, virtual_device_id=0), constrain_result=True)";
    let text = format!(r#"fn (%x: T(2)) {{ annotation.compiler_begin({placed}, compiler="dnnl") }}"#);
    check_types(&[(&text, "@main", "T(2)")]);
    assert!(print(&text).contains(placed));
}

#[test]
fn unset_attributes_are_printed_as_none() {
    check_types(&[
        (r#"fn (%x: T(2, 3)) { cumsum(%x, axis=None, dtype="", exclusive=None) }"#, "@main", "T(6)"),
        (r#"fn (%x: T(2, 3)) { dyn.topk(%x, 2, k=None, ret_type="values", dtype="int32") }"#, "@main", "T(2, 2)"),
        (r#"fn (%s: Tensor[(1), int64]) { dyn.ones(%s, shape=None, dtype="float32") }"#, "@main", "T(?)"),
    ]);
}

#[test]
fn an_index_has_the_width_of_the_first_size() {
    check_types(&[
        ("fn (%x: T(2, 3)) { argmax(exp(%x), axis=[1i64]) }", "@main", "Tensor[(2), int32]"),
        ("fn (%x: T(2i64, 3)) { argmax(%x, axis=[0]) }", "@main", "Tensor[(3), int64]"),
        ("fn (%x: T(2, 3i64)) { argmin(%x) }", "@main", "int32"),
        // The width of a computed size is left to the uses.
        ("fn (%x: T(6)) -> int64 { argmax(reshape(%x, newshape=[2i64, 3i64])) }", "@main", "int64"),
        ("fn (%x: T(2, 3i64)) -> int32 { argmax(exp(%x)) }", "@main", "int32"),
    ]);
}
