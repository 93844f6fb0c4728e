//! Fuses a convolution, its bias and a ReLU into one operation of a dialect of our own.
//!
//! Run it with `cargo run --example fuse_conv`.

use std::error::Error;

use shapewright::dialects::canonical::{Canonical, Domain};
use shapewright::infer::common::Window;
use shapewright::infer::{NodeContext, RuleTable, ShapeError};
use shapewright::ir::{AttrKind, Dim, OpDecl};
use shapewright::rewrite::{Rule, RuleError, RuleSet, op, var};
use shapewright::{Loader, Pass};

const MODEL: &str = "version 1.0;
    graph block(image) -> (features) {
        image = external(shape = [N, 3, 32, 32]);
        filter = variable(shape = [8, 3, 3, 3], label = 'filter');
        bias = variable(shape = [1, 8], label = 'bias');
        convolved = conv(image, filter, bias, stride = [2, 2]);
        features = relu(convolved);
    }";

fn fusion(npu: &RuleTable) -> Result<Rule, RuleError> {
    let conv = op(&Canonical, "conv2d", [var("x"), var("filter")]).node("conv").used_once();
    let biased = op(&Canonical, "feature_bias_add", [conv, var("bias")]).used_once();
    let fused = op(npu, "conv_bias_relu", [var("x"), var("filter"), var("bias")]).attrs_of("conv");
    Rule::matching("fuse-conv", op(&Canonical, "relu", [biased])).to(fused)
}

/// Our dialect, with its one operation.
fn npu() -> RuleTable {
    let decl = OpDecl::new("conv_bias_relu").operands(3).attr("stride", AttrKind::INTS).attr("pad", AttrKind::INTS);
    RuleTable::new("npu").op(decl, conv_bias_relu)
}

fn conv_bias_relu(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let sizes = |operand| cx.operand(operand).dims().and_then(<[Dim]>::first_chunk).cloned();
    let [batch, channels, height, width] = sizes(0).ok_or(ShapeError::NotYetKnown)?;
    let [filters, depth, rows, columns] = sizes(1).ok_or(ShapeError::NotYetKnown)?;
    cx.require_equal(&channels, &depth)?;
    cx.require_type(2, &Domain::Bias.ty(None, [&filters]))?;
    let ([down, across], [top, bottom, left, right]): ([i64; 2], [Dim; 4]) = (cx.attr("stride")?, cx.attr("pad")?);
    let height = Window::new(rows).stride(down).padding(top, bottom).slide(cx, &height)?;
    let width = Window::new(columns).stride(across).padding(left, right).slide(cx, &width)?;
    cx.set_type(0, cx.operand(0).with_dims([batch, filters, height, width]))
}

fn main() -> Result<(), Box<dyn Error>> {
    let loader = Loader::new().with_dialect(&npu(), npu())?;
    let mut model = loader.load_bytes("block.nnef", MODEL)?;
    model.rewrite(Pass::Lower)?;
    model.rewrite(Pass::Simplify)?;
    print!("{}", model.rewrite_with(&RuleSet::from_iter([fusion(&npu())?]))?);
    print!("{}", shapewright::syntax::swir::print(model.graph()));
    Ok(())
}
