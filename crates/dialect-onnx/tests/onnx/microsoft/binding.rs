//! A user's own `com.microsoft`, bound over the built-in one.

use dialect_onnx::{ReadOptions, read, rules};
use ir_core::OpDecl;
use shape_infer::{BindError, MultiDialectRule, RuleTable, infer};

fn mine() -> RuleTable {
    RuleTable::new("com.microsoft")
        .op(OpDecl::new("Gelu").operands(1..).other_attrs(), |cx| cx.set_result(0, cx.dtype(0), [7]))
        .op(OpDecl::new("Novel").operands(1), |cx| cx.same_type(0, 0))
}

fn outcome(nodes: &str, rules: &MultiDialectRule) -> String {
    let (dialect, file) = (mine(), crate::model::model(17, &format!("x: f32[n]; {nodes}")));
    let model = read(&file, &ReadOptions::default().with_dialect(&dialect));
    crate::summary(&infer(&model.graph, rules), model.diagnostics)
}

#[test]
fn a_users_operators_win_and_the_others_stay() {
    let mut rules = rules();
    rules.bind(&mine(), mine()).unwrap();
    assert_eq!(outcome("y = com.microsoft.Gelu(x, x) odd=1", &rules), "f32[7]");
    assert_eq!(outcome("y = com.microsoft.Novel(x)", &rules), "f32[n]");
    assert_eq!(outcome("y = com.microsoft.QuickGelu(x)", &rules), "f32[n]");
    assert!(matches!(rules.bind(&mine(), mine()), Err(BindError::AlreadyBound(_))));
}

#[test]
fn a_built_in_rule_leaves_a_users_declaration_alone() {
    assert!(outcome("y = com.microsoft.Gelu(x)", &rules()).contains("has no shape rule"));
}
