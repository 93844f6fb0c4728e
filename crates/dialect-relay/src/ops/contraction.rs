//! Matrix products and Einstein summation.

use ir_core::{AttrKind, Dim, OpDecl};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::declare::{Declare, operator};
use super::relation::{Outcome, default_weight_dtype, field_dims, shared_dtype, state, tensor_fields, with_dtype_from};

pub(super) fn add(table: RuleTable) -> RuleTable {
    let packed = declare_dense(operator("nn.contrib_dense_pack", 2)).with("weight_layout", "NC");
    table
        .op(declare_dense(operator("nn.dense", 2)), with_dtype_from("out_dtype", dense))
        .op(transposable(declare_dense(operator("nn.matmul", 2))), with_dtype_from("out_dtype", matmul))
        .op(packed, with_dtype_from("out_dtype", packed_dense))
        .op(declare_batch_matmul(operator("nn.batch_matmul", 2)), with_dtype_from("out_dtype", batch_matmul))
        .op(operator("einsum", 1).attr("equation", AttrKind::String), einsum)
}

/// Adds the attributes of `nn.dense` to an operator.
pub(super) fn declare_dense(decl: OpDecl) -> OpDecl {
    decl.optional_attr("units", AttrKind::Dim).with_dtype("out_dtype")
}

/// Adds the attributes of `nn.batch_matmul` to an operator.
pub(super) fn declare_batch_matmul(decl: OpDecl) -> OpDecl {
    transposable(decl.with_dtype("out_dtype"))
}

fn transposable(decl: OpDecl) -> OpDecl {
    decl.with("transpose_a", false).with("transpose_b", false)
}

/// The weight's units are cut into blocks, whose number is its first size and whose length is its third.
fn packed_dense(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let [rows, _] = cx.operand_dims(0)?;
    match &*cx.dims(1)? {
        [blocks, _, block] | [blocks, _, block, _] => Ok(vec![rows, blocks * block]),
        dims => Err(ShapeError::invalid(format!("the weight must have rank 3 or 4, but has rank {}", dims.len()))),
    }
}

fn dense(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    default_weight_dtype(cx)?;
    weighted(cx, false, true)
}

fn matmul(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    default_weight_dtype(cx)?;
    weighted(cx, cx.attr("transpose_a")?, cx.attr("transpose_b")?)
}

/// The shape of data of any rank times a matrix of weights. An untyped weight learns its sizes.
pub(super) fn weighted(cx: &mut NodeContext<'_>, transposes_data: bool, transposes_weight: bool) -> Outcome<Vec<Dim>> {
    let units = cx.attr::<Option<Dim>>("units")?.unwrap_or(Dim::unknown());
    let mut dims = cx.dims(0)?.to_vec();
    let inner = match (dims.len(), transposes_data) {
        (rank @ 1.., false) => dims.remove(rank - 1),
        (rank @ 2.., true) => dims.remove(rank - 2),
        (rank, _) => {
            let least = 1 + usize::from(transposes_data);
            return Err(ShapeError::invalid(format!("the data must have rank {least} or more, but has rank {rank}")));
        }
    };
    if cx.shape(1)?.rank().is_none() {
        cx.require_shape(1, swapped_if(transposes_weight, [&inner, &units]))?;
    }
    let [weight_inner, columns] = swapped_if(transposes_weight, cx.operand_dims(1)?);
    cx.require_equal(&inner, &weight_inner).about("the inner sizes of the data and of the weight")?;
    dims.push(cx.require_equal(&columns, &units).about("the weight's size and `units`")?);
    Ok(dims)
}

fn swapped_if<T>(swaps: bool, [first, second]: [T; 2]) -> [T; 2] {
    if swaps { [second, first] } else { [first, second] }
}

pub(super) fn batch_matmul(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let mut matrices = |operand, flag| -> Outcome<[Dim; 3]> {
        let [batch, rows, columns] = cx.operand_dims(operand)?;
        let [rows, columns] = swapped_if(cx.attr(flag)?, [rows, columns]);
        Ok([batch, rows, columns])
    };
    let (left, right) = (matrices(0, "transpose_a")?, matrices(1, "transpose_b")?);
    common::matmul(cx, &left, &right)
}

fn einsum(cx: &mut NodeContext<'_>) -> Outcome {
    let (equation, fields) = (cx.attr("equation")?, tensor_fields(cx)?);
    let dims = field_dims(&fields).and_then(|shapes| common::einsum(cx, equation, &shapes));
    state(cx, shared_dtype(&fields)?, dims)
}
