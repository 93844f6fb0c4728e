//! The front end of a compiler for an imaginary accelerator: it fuses, converts and outlines an ONNX transformer.
//!
//! Run it with `cargo run --example npu_compiler -- [MODEL.onnx]`. docs/compiler.md walks through it.

use std::error::Error;

use shapewright::infer::common::broadcast_operands;
use shapewright::infer::{BindError, NodeContext, RuleTable, ShapeError, Shapes};
use shapewright::ir::{AttrKind, DType, FromAttribute, Graph, GraphError, Node, OpDecl, Type, ValueId};
use shapewright::onnx::Domain::Default as Onnx;
use shapewright::onnx::dtype_code;
use shapewright::rewrite::{
    Conversion, Converted, Match, OperationCounts, Patch, RewriteError, RewriteReport, Rewriter, Rule, RuleError,
    RuleSet, Target, TypeConverter, op, partition, run, var,
};
use shapewright::{Loader, Model};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The operators of ONNX that the accelerator has, each with its own name for it.
const BORROWED: [(&str, &str); 13] = [
    ("Add", "add"),
    ("Div", "div"),
    ("Erf", "erf"),
    ("Gemm", "gemm"),
    ("LayerNormalization", "layer_norm"),
    ("MatMul", "matmul"),
    ("Mul", "mul"),
    ("Reshape", "reshape"),
    ("Sigmoid", "sigmoid"),
    ("Softmax", "softmax"),
    ("Sub", "sub"),
    ("Tanh", "tanh"),
    ("Transpose", "transpose"),
];

/// Our dialect. A borrowed operator keeps its rule, so `npu.add` of two shapes still knows its elements.
///
/// It also keeps its meaning in the model's own opset: Softmax changed at 13.
fn npu(opset: Option<u32>) -> Result<RuleTable, BindError> {
    let fused = OpDecl::new("add_layer_norm").operands(4).results(2).attr("epsilon", AttrKind::Float);
    let launch = OpDecl::new("launch").operands(0..).results(0..).regions(1);
    let own = RuleTable::new("npu").op(fused, add_layer_norm).op(launch, |cx| cx.run_region(0));
    BORROWED.iter().try_fold(own, |table, (theirs, ours)| table.op_like(ours, &Onnx, theirs, opset))
}

/// Gives the normalised sum, and then the sum itself.
fn add_layer_norm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let sum = broadcast_operands(cx, [0, 1])?;
    let ty = Type::tensor(cx.operand(0).dtype(), sum);
    cx.set_type(0, ty.clone())?;
    cx.set_type(1, ty)
}

/// The residual sum is read again further on. It becomes the second result, so that it is not computed twice.
fn fusion(npu: &RuleTable) -> Result<Rule, RuleError> {
    let sum = op(&Onnx, "Add", [var("a"), var("b")]).named("sum");
    let norm = op(&Onnx, "LayerNormalization", [sum, var("scale"), var("shift")]).results(1);
    let operands = [var("a"), var("b"), var("scale"), var("shift")];
    let fused = op(npu, "add_layer_norm", operands).attr_var("epsilon", "epsilon").results(2);
    Rule::matching("fuse-add-layer-norm", norm.attr_var("epsilon", "epsilon"))
        .when(is_along_last_axis)
        .replacing("sum", fused.clone().result(1))
        .to(fused.result(0))
}

fn is_along_last_axis(found: &Match<'_>) -> bool {
    let node = found.root();
    let rank = node.operand(0).and_then(|input| found.shapes().type_of(input.id()).dims()).map(<[_]>::len);
    let axis = node.attr("axis").and_then(i64::from_attribute);
    axis == Some(-1) || axis.zip(rank).is_some_and(|(axis, rank)| axis + 1 == rank as i64)
}

/// One rule for each borrowed operator. The accelerator normalises along the last axis alone.
fn lowerings(npu: &RuleTable) -> Result<RuleSet, RuleError> {
    let lowering = |&(theirs, ours): &(&str, &str)| {
        let normalises = matches!(theirs, "Softmax" | "LayerNormalization");
        Rule::matching(&format!("lower-{ours}"), op(&Onnx, theirs, [run("operands")]).results(1).node("node"))
            .when(move |found| !normalises || is_along_last_axis(found))
            .to(op(npu, ours, [run("operands")]).attrs_of("node"))
    };
    BORROWED.iter().map(lowering).collect()
}

/// The accelerator computes in `f16`.
fn half_precision() -> TypeConverter {
    let convert = |ty: &Type| {
        let tensor = ty.as_tensor().filter(|tensor| tensor.dtype() == Some(DType::F32))?;
        Some(tensor.clone().with_dtype(DType::F16).into())
    };
    let cast = |graph: &mut Graph, value: ValueId, ty: &Type| -> Result<ValueId, GraphError> {
        graph.op(&Onnx, "Cast", [value]).attr("to", ty.dtype().and_then(dtype_code).unwrap_or_default()).value()
    };
    TypeConverter::new(convert, cast)
}

fn conversion(npu: &RuleTable) -> Result<Conversion, RuleError> {
    let target =
        Target::new().with_dialect(npu).with_op(&Onnx, "Constant").with_types(|ty| ty.dtype() != Some(DType::F32));
    Ok(Conversion::new(target, lowerings(npu)?).with_types(half_precision()))
}

/// A pass that moves each group of the accelerator's nodes into a `launch`.
fn outline(rewriter: &mut Rewriter<'_>, npu: &RuleTable) -> Result<(), RewriteError> {
    let is_ours = |node: Node<'_>| node.op().dialect() == "npu" || node.op().decl().is_constant();
    for group in partition(rewriter.graph().main(), is_ours) {
        let patch = rewriter.read(|shapes| Patch::outline(shapes, &group, npu, "launch"))?;
        rewriter.commit(patch)?;
    }
    Ok(())
}

fn compile(model: &mut Model, npu: &RuleTable) -> Outcome<Converted> {
    let (graph, rules) = model.edit();
    let mut rewriter = Rewriter::new(graph, rules);
    let mut report: RewriteReport = rewriter.apply(&RuleSet::from_iter([fusion(npu)?]))?;
    let mut converted = rewriter.convert(&conversion(npu)?)?;
    report.extend(&converted.report);
    report.extend(&rewriter.run(|rewriter| outline(rewriter, npu))?);
    converted.report = report;
    Ok(converted)
}

fn open_values(shapes: &Shapes<'_>) -> usize {
    shapes.graph().values().filter(|value| !shapes.type_of(value.id()).is_exact()).count()
}

fn load(loader: &Loader) -> Outcome<Model> {
    Ok(match std::env::args_os().nth(1) {
        Some(path) => loader.load(path)?,
        None => loader.load_bytes("tiny_transformer.swir", include_str!("tiny_transformer.swir"))?,
    })
}

fn main() -> Outcome<()> {
    // Reading is cheap, as no weight is touched, and the first reading tells the opset.
    let plain = load(&Loader::new())?;
    let opset = plain.graph().dialects().find_map(|(name, version)| version.filter(|_| name == "onnx"));
    let npu = npu(opset)?;
    let mut model = load(&Loader::new().with_dialect(&npu, npu.clone())?)?;

    let Converted { report, left, .. } = compile(&mut model, &npu)?;
    print!("{report}\n{}", OperationCounts::of(plain.graph()).beside(&OperationCounts::of(model.graph())));
    println!("\nleft for the host:");
    left.iter().for_each(|illegal| println!("  {illegal}"));

    let (before, after) = (open_values(&plain.infer()), open_values(&model.infer()));
    println!("\nopen values: {before} before, {after} after");
    if after > before { Err("the compiler lost sizes".into()) } else { Ok(()) }
}
