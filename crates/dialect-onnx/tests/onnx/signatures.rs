//! What the signatures alone decide: which operators exist, their attributes, and element types.

use dialect_onnx::Domain;
use ir_core::Dialect;
use shape_infer::ShapeRule;

use crate::check;

#[test]
fn every_declared_operator_has_a_rule() {
    for domain in Domain::ALL {
        let operators = domain.operations();
        let without: Vec<_> =
            operators.iter().map(|decl| decl.name()).filter(|name| !domain.covers(domain.name(), name)).collect();
        assert!(operators.iter().len() > 0 && without.is_empty(), "{domain:?} lacks {without:?}");
    }
}

#[test]
fn element_types_are_checked_and_passed_on() {
    check(
        17,
        &[
            ("a: i32[2]; b: i32[2]; y = Less(a, b)", "bool[2]"),
            ("a: f32[2]; b: i64[2]; y = Add(a, b)", "error: operands 0 and 1: element types f32 and i64 must be equal"),
            ("a: i32[2]; y = Sqrt(a)", "error: `X` has element type i32, but must have one of f16, bf16, f32, f64"),
            ("a: f32[2]; y = Not(a)", "error: `X` has element type f32, but must have bool"),
            ("a: f32[2]; y = Cast(a) to=14", "error: `output` has element type c64"),
            ("a: f32[2]; y = Sum(a, , a)", "error: operand 1 is required but absent"),
            ("a: ?[2]; b: f16[2]; y = Add(a, b); return a", "f16[2]"),
            ("a: ?[2]; b: f16[2]; r = Relu(a); y = Add(r, b); return a", "f16[2]"),
        ],
    );
}

#[test]
fn each_opset_has_its_own_signature() {
    let (narrow, keeps_dims) = ("a: i8[2]; y = Add(a, a)", "a: f32[2, 3]; y = ReduceSum(a) axes=[0]");
    check(12, &[(narrow, "error: `A` has element type i8"), (keeps_dims, "f32[1, 3]")]);
    check(14, &[(narrow, "i8[2]"), (keeps_dims, "error: there is no attribute `axes`")]);
}

#[test]
fn a_newer_opset_warns_and_carries_on() {
    let warning = "; warning: opset 99 of `onnx` is not known; the rules of 29 are used";
    check(
        99,
        &[
            ("a: i32[n]; y = Sqrt(a)", &format!("i32[n]{warning}")),
            (
                "a: f32[n]; y = Sqrt(a) novel=1",
                &format!("_{warning}, onnx.newer.Sqrt `y`: this operation has no shape rule"),
            ),
        ],
    );
    check(0, &[("a: f32[n]; y = Sqrt(a)", "error: there is no opset 0 of `onnx`")]);
}
