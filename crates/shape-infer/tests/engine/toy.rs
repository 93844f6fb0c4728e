//! A dialect with one operation for each thing that a rule can do.

use ir_core::{AttrKind, Constraint, DType, Dim, OpDecl, TensorShape, Type};
use shape_infer::common::{self, Window};
use shape_infer::{Fact, NodeContext, RuleTable, Runs, ShapeError};

type Outcome = Result<(), ShapeError>;

pub(crate) fn toy() -> RuleTable {
    let unary = |name| OpDecl::new(name).operands(1);
    RuleTable::new("t")
        .op(unary("id"), |cx| cx.same_type(0, 0))
        .op(OpDecl::new("same").operands(2), |cx| cx.same_type(0, 0).and_then(|()| cx.same_type(1, 0)))
        .op(OpDecl::new("add").operands(2), add)
        .op(OpDecl::new("matmul").operands(2), matmul)
        .op(OpDecl::new("concat").operands(1..), concat)
        .op(unary("pool").attr("size", AttrKind::Int).attr_or("stride", AttrKind::Int, 1), pool)
        .op(unary("head").attr("end", AttrKind::Dim), head)
        .op(unary("reshape").attr("to", AttrKind::DIMS), reshape)
        .op(unary("filter"), filter)
        .op(unary("trim").attr("by", AttrKind::Int), trim)
        .op(unary("unless_empty").attr("need", AttrKind::String).results(0), unless_empty)
        .op(OpDecl::new("need").attr("that", AttrKind::String).results(0), need)
        .op(OpDecl::new("pair").operands(2), |cx| cx.set_type(0, Type::tuple([0, 1].map(|at| cx.operand(at).clone()))))
        .op(unary("call").attr("callee", AttrKind::Function), |cx| cx.call(cx.attr("callee")?))
        .op(OpDecl::new("if").regions(2), branch)
        .op(OpDecl::new("block").regions(1), block)
        .op(OpDecl::new("typed").regions(1), typed)
        .op(unary("loop").regions(1).attr_or("trips", AttrKind::Dim, Dim::unknown()), repeat)
}

fn add(cx: &mut NodeContext<'_>) -> Outcome {
    let (dtype, shape) = (cx.common_dtype([0, 1])?, common::broadcast_operands(cx, [0, 1])?);
    cx.set_result(0, dtype, shape)
}

fn matmul(cx: &mut NodeContext<'_>) -> Outcome {
    let dtype = cx.common_dtype([0, 1])?;
    let ([m, k], [k2, n]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    cx.require_equal(&k, &k2)?;
    cx.set_result(0, dtype, [m, n])
}

fn concat(cx: &mut NodeContext<'_>) -> Outcome {
    let all = 0..cx.operand_count();
    let (dtype, shape) = (cx.common_dtype(all.clone())?, common::concat_operands(cx, all, 0)?);
    cx.set_result(0, dtype, shape)
}

fn pool(cx: &mut NodeContext<'_>) -> Outcome {
    let [size] = cx.operand_dims(0)?;
    let count = Window::new(cx.attr::<i64>("size")?).stride(cx.attr("stride")?).slide(cx, &size)?;
    cx.set_result(0, cx.dtype(0), [count])
}

fn head(cx: &mut NodeContext<'_>) -> Outcome {
    let ([size], end) = (cx.operand_dims(0)?, cx.attr::<Dim>("end")?);
    let taken = common::slice(cx, &size, None, Some(&end), 1)?;
    cx.set_result(0, cx.dtype(0), [taken.length])
}

fn reshape(cx: &mut NodeContext<'_>) -> Outcome {
    let target: Vec<_> = cx.attr::<Vec<Dim>>("to")?.into_iter().map(|size| (size != -1).then_some(size)).collect();
    let dims = common::reshape(cx, &cx.dims(0)?, &target)?;
    cx.set_result(0, cx.dtype(0), dims)
}

fn filter(cx: &mut NodeContext<'_>) -> Outcome {
    let ([size], kept) = (cx.operand_dims(0)?, cx.fresh_size(0, 0));
    cx.require_at_most(&kept, size)?;
    cx.set_result(0, DType::F32, TensorShape::from([kept]))
}

fn need(cx: &mut NodeContext<'_>) -> Outcome {
    cx.require(cx.attr::<&str>("that")?.parse::<Constraint>().unwrap())
}

/// Drops some elements, or all if there are too few.
fn trim(cx: &mut NodeContext<'_>) -> Outcome {
    let [size] = cx.operand_dims(0)?;
    let left = size - cx.attr::<i64>("by")?;
    if let Some(left) = left.as_constant() {
        return cx.set_result(0, cx.dtype(0), [Dim::from(left.max(0))]);
    }
    cx.assume_positive(&left)?;
    cx.set_result(0, cx.dtype(0), [left])
}

/// Requires something only if the operand has elements.
fn unless_empty(cx: &mut NodeContext<'_>) -> Outcome {
    let [size] = cx.operand_dims(0)?;
    if size == 0 {
        return Ok(());
    }
    cx.assume_positive(&size)?;
    cx.require(cx.attr::<&str>("need")?.parse::<Constraint>().unwrap())
}

fn branch(cx: &mut NodeContext<'_>) -> Outcome {
    let branches = [cx.infer_region(0, Runs::Maybe, &[])?, cx.infer_region(1, Runs::Maybe, &[])?];
    let joined = branches.into_iter().flatten().flatten().reduce(|a, b| cx.join(&a, &b));
    cx.set_fact(0, joined.ok_or(ShapeError::invalid("neither branch can run"))?)
}

fn block(cx: &mut NodeContext<'_>) -> Outcome {
    let results = cx.infer_region(0, Runs::Always, &[])?;
    cx.set_fact(0, results.into_iter().flatten().next().unwrap_or_default())
}

fn typed(cx: &mut NodeContext<'_>) -> Outcome {
    let facts = cx.check_region(0, &[], &[cx.result(0).clone()])?;
    cx.set_fact(0, facts.results.into_iter().next().unwrap_or_default())
}

fn repeat(cx: &mut NodeContext<'_>) -> Outcome {
    let first: Fact = cx.fact(0).clone();
    let mut facts = cx.infer_loop(0, &[first], &[(0, 0)], &cx.attr("trips")?)?;
    cx.set_fact(0, facts.carried.remove(0))
}
