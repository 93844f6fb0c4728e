//! The code of docs/dialects.md.

use ir_core::{AttrKind, OpDecl};
use shape_infer::{NodeContext, RuleTable, ShapeError, common};

pub(crate) fn toy() -> RuleTable {
    RuleTable::new("toy").op(OpDecl::new("transpose").operands(1).attr("perm", AttrKind::INTS), transpose)
}

fn transpose(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let perm: Vec<i64> = cx.attr("perm")?;
    let dims = cx.operand_of_rank(0, perm.len())?;
    cx.set_result(0, cx.dtype(0), common::transpose(&dims, &perm)?)
}

#[test]
fn transpose_reorders_sizes() {
    let cases = [
        ("transpose(f32[n, 3], perm = [1, 0])", "f32[3, n]"),
        ("transpose(f32[*], perm = [1, 0])", "f32[?, ?] with operand 0: f32[?, ?]"),
        ("transpose(f32[2, 3], perm = [0, 0])", "error: axis 0 is listed twice"),
    ];
    shape_infer::testing::check_rule(&toy(), &toy(), &cases);
}

#[test]
fn toy_obeys_the_laws() {
    shape_infer::laws::Laws::new(&toy(), &toy()).check();
}

fn fold_transpose(cx: &mut shape_infer::FoldContext) -> Option<Vec<ir_core::Tensor>> {
    let perm: Vec<usize> = cx.attr("perm")?;
    Some(vec![cx.eval().transpose(cx.operand(0)?, &perm)?])
}

#[test]
fn transpose_folds() {
    let toy = toy().folding("transpose", fold_transpose);
    let cases = [("transpose(i64[2, 2] {1, 2, 3, 4}, perm = [1, 0])", "i64[2, 2] {1, 3, 2, 4}")];
    shape_infer::testing::check_fold(&toy, &toy, &cases);
    shape_infer::laws::Laws::new(&toy, &toy).check();
}

fn pairs(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let [length] = cx.operand_dims(0)?;
    let rows = cx.div_exact(&length, &2.into())?;
    cx.set_result(0, cx.dtype(0), [rows, 2.into()])
}

#[test]
fn pairs_need_an_even_length() {
    let toy = toy().op(OpDecl::new("pairs").operands(1), pairs);
    shape_infer::testing::check_rule(&toy, &toy, &[("pairs(f32[n])", "f32[n // 2, 2] if n % 2 == 0")]);
}

#[test]
fn toy_mixes_with_other_dialects() -> Result<(), Box<dyn std::error::Error>> {
    use dialects::{Canonical, CanonicalRule};

    let mut graph = ir_core::Graph::new();
    let x = graph.input("x", "f32[batch, 8]".parse()?);
    let y = graph.op(&toy(), "transpose", [x]).attr("perm", [1, 0]).value()?;
    let z = graph.op(&Canonical, "tensor_concat", [y, y]).attr("axis", 1).value()?;

    let mut rules = shape_infer::MultiDialectRule::new();
    rules.bind(&toy(), toy())?.bind(&Canonical, CanonicalRule)?;
    assert_eq!(shape_infer::infer(&graph, &rules).type_of(z).to_string(), "f32[8, 2*batch]");
    Ok(())
}

#[test]
fn the_page_shows_this_code_and_a_first_operation_is_short() {
    let [page, code] = [include_str!("../../docs/dialects.md"), include_str!("tutorial.rs")]
        .map(|text| text.replace("\r\n", "\n").replace("pub(crate)", "pub"));
    let blocks: Vec<&str> = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(blocks[0].contains("fn transpose") && blocks[0].lines().count() <= 20);
    for block in blocks {
        assert!(code.contains(block), "the page has code that is not compiled:\n{block}");
    }
}
