//! Infers an ONNX model through an operator of a custom domain.
//!
//! `custom_op.onnx` is three nodes: `image: f32[batch, 3, h, w]` goes through `com.example.Patches` with
//! `size = 16`, a MatMul and a Relu. Run this with `cargo run --example custom_onnx_op`.

use shapewright::Loader;
use shapewright::infer::{NodeContext, RuleTable, ShapeError};
use shapewright::ir::{AttrKind, Dim, OpDecl};

/// Cuts images into square patches, and flattens each patch.
fn patches(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let size: Dim = cx.attr("size")?;
    let [batch, channels, height, width] = cx.operand_dims(0)?;
    let count = cx.div_exact(&height, &size)? * cx.div_exact(&width, &size)?;
    cx.set_result(0, cx.dtype(0), [batch, count, channels * &size * &size])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = include_bytes!("custom_op.onnx");
    let loader = Loader::new();
    println!("Without a rule:\n{}", loader.load_bytes("custom_op.onnx", file)?.report().to_text()?);

    // A domain is a dialect of the same name.
    let declaration = OpDecl::new("Patches").operands(1).attr("size", AttrKind::Int);
    let domain = RuleTable::new("com.example").op(declaration, patches);
    let loader = loader.with_dialect(&domain, domain.clone())?;
    println!("With one:\n{}", loader.load_bytes("custom_op.onnx", file)?.report().to_text()?);
    Ok(())
}
