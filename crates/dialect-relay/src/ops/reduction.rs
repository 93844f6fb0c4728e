//! Operators that run along axes: reductions, running sums and sorting.

use ir_core::{AttrKind, DType, Dim, OpDecl, TensorShape, Type};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::declare::{Declare, operator};
use super::elementwise::converted;
use super::normalization::along_axis;
use super::relation::{Outcome, dims_and_axis, keeping_dtype, state, with_dtype_from};

pub(super) fn add(mut table: RuleTable) -> RuleTable {
    let reduction = |name, arguments| {
        operator(name, arguments).optional_attr("axis", AttrKind::INTS).with("keepdims", false).with("exclude", false)
    };
    for name in ["all", "any", "max", "mean", "min", "prod", "sum"] {
        table = table.op(reduction(name, 1), keeping_dtype(reduce));
    }
    for name in ["argmax", "argmin"] {
        table = table.op(reduction(name, 1).with("select_last_index", false), find_extreme);
    }
    let sorting = |name| declare_sorting(operator(name, 1), true);
    let running =
        |name| operator(name, 1).optional_attr("axis", AttrKind::Int).with_dtype("dtype").with("exclusive", false);
    table
        .op(reduction("variance", 2).with("unbiased", false), keeping_dtype(variance))
        .op(running("cumsum"), with_dtype_from("dtype", running_sum))
        .op(running("cumprod"), with_dtype_from("dtype", running_sum))
        .op(sorting("sort"), |cx| along_axis(cx, &[]))
        .op(sorting("argsort"), argsort)
        .op(declare_top_k(operator("topk", 1).attr("k", AttrKind::Int)), |cx| top_k(cx, Some(cx.attr("k")?)))
        .op(operator("searchsorted", 2).with("right", false).attr_or("dtype", AttrKind::DType, DType::I32), search)
        .op(operator("unique", 1).with("sorted", true).with("return_counts", false), unique)
}

fn declare_sorting(decl: OpDecl, ascends: bool) -> OpDecl {
    decl.with("axis", -1).with("is_ascend", ascends).with_dtype("dtype")
}

/// Adds the attributes of `topk` other than `k`.
pub(super) fn declare_top_k(decl: OpDecl) -> OpDecl {
    declare_sorting(decl, false).with("ret_type", "both")
}

fn reduce(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let listed = cx.attr::<Option<Vec<i64>>>("axis")?.unwrap_or_default();
    let keeps: bool = cx.attr("keepdims")?;
    if listed.is_empty() && !keeps {
        return cx.shape(0).map(|_| Vec::new());
    }
    let dims = cx.dims(0)?;
    let mut reduced = common::axes(&listed, dims.len())?;
    // An empty list means every axis, with or without `exclude`.
    if listed.is_empty() || cx.attr("exclude")? {
        reduced = (0..dims.len()).filter(|axis| !reduced.contains(axis)).collect();
    }
    Ok(common::reduce(&dims, &reduced, keeps))
}

fn reduce_no_scalar(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    if cx.shape(0)?.rank() == Some(0) { Err(ShapeError::invalid("the data must not be a scalar")) } else { reduce(cx) }
}

fn find_extreme(cx: &mut NodeContext<'_>) -> Outcome {
    let dims = reduce_no_scalar(cx);
    state(cx, Some(DType::I32), dims)
}

fn variance(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    if let Some(rank) = cx.shape(0)?.rank() {
        cx.operand_of_rank(1, rank).about("the mean")?;
    }
    reduce_no_scalar(cx)
}

/// Without an axis, the data is flattened.
fn running_sum(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    match cx.attr::<Option<i64>>("axis")? {
        Some(_) => Ok(dims_and_axis(cx)?.0.to_vec()),
        None => Ok(vec![cx.shape(0)?.element_count()]),
    }
}

fn argsort(cx: &mut NodeContext<'_>) -> Outcome {
    converted(cx, cx.attr("dtype")?)?;
    dims_and_axis(cx).map(drop)
}

/// `k` is `None` if it is not known.
pub(super) fn top_k(cx: &mut NodeContext<'_>, k: Option<i64>) -> Outcome {
    let mut shape = cx.shape(0)?;
    if let Some(mut dims) = shape.dims().map(<[Dim]>::to_vec) {
        let axis = common::axis(cx.attr("axis")?, dims.len())?;
        // Any other `k` asks for all elements.
        if k.is_none_or(|k| k >= 1) {
            dims[axis] = k.map_or(Dim::unknown(), Dim::from);
            shape = TensorShape::from(dims);
        }
    }
    let values = Type::tensor(cx.dtype(0), &shape);
    let indices = Type::tensor(cx.attr::<Option<DType>>("dtype")?, shape);
    let both = Type::tuple([values.clone(), indices.clone()]);
    cx.set_type(0, cx.choice_attr("ret_type", &[("both", both), ("values", values), ("indices", indices)])?)
}

/// Gives a position for each element of the second argument. One sorted vector serves all, or each row has its own.
fn search(cx: &mut NodeContext<'_>) -> Outcome {
    cx.set_dtype(0, cx.attr::<DType>("dtype")?)?;
    cx.same_shape(1, 0)?;
    if (0..2).any(|operand| cx.operand(operand).dims() == Some(&[])) {
        return Err(ShapeError::invalid("the sorted sequence and the values each need at least one axis"));
    }
    match &*cx.dims(0)? {
        [rows @ .., _] if !rows.is_empty() => {
            cx.require_shape(1, [rows, &[Dim::unknown()]].concat()).about("the values")
        }
        _ => Ok(()),
    }
}

/// Gives the elements, two vectors of indices, the number of distinct elements and perhaps the count of each.
fn unique(cx: &mut NodeContext<'_>) -> Outcome {
    let [length] = cx.operand_dims(0)?;
    let integers = |length: &Dim| Type::tensor(DType::I32, [length]);
    let counts = cx.attr::<bool>("return_counts")?.then(|| integers(&length));
    let fields = [cx.operand(0).clone(), integers(&length), integers(&length), integers(&Dim::ONE)];
    cx.set_type(0, Type::tuple(fields.into_iter().chain(counts)))
}
