//! tract's loop, and the recurrent cells and layers that it fuses.
//!
//! A `scan` node has one region, and ties it to the outside by position:
//!
//! - The operands, and the region's parameters, are the scanned tensors, then `full` tensors that every trip sees
//!   whole, then the first values of `state` states. `scan` has an `[axis, step]` for each scanned tensor.
//! - The region gives the next value of each state, then one value for each result of the node. `output` has a
//!   `[mode, axis, step]` for each of those: `'full'` joins the trips' values along the axis, and `'last'` keeps one.

use ir_core::{AttrKind, Attribute, DType, Dim, OpDecl};
use shape_infer::{About, Fact, NodeContext, Runs, ShapeError, common};

use crate::family::Inferred;
use crate::standard::attributes::{check_length, list};

pub(super) fn scan_declaration(derived: OpDecl) -> OpDecl {
    const ENTRIES: AttrKind = AttrKind::List(&AttrKind::List(&AttrKind::Any));
    OpDecl::new(derived.name())
        .operands(1..)
        .results(0..)
        .regions(1)
        .attr("scan", ENTRIES)
        .attr("full", AttrKind::Int)
        .attr("state", AttrKind::Int)
        .attr("output", ENTRIES)
        .attr_or("skip", AttrKind::Int, 0)
        .attr_or("reset_every_turn", AttrKind::Bool, false)
        .attr_or("external_state", AttrKind::Bool, false)
        // A state may last from one run to the next.
        .impure()
}

pub(super) fn scan(cx: &mut NodeContext<'_>) -> Inferred {
    let (scanned, outputs) = (list::<[i64; 2]>(cx, "scan")?, list::<&[Attribute]>(cx, "output")?);
    let (full, states): (usize, usize) = (cx.attr("full")?, cx.attr("state")?);
    let first_state = scanned.len().saturating_add(full);
    check_length("scan`, `full` and `state", first_state.saturating_add(states), cx.operand_count())?;
    check_length("output", outputs.len(), cx.result_count())?;

    let mut parameters: Vec<Fact> = (0..cx.operand_count()).map(|operand| cx.operand(operand).clone().into()).collect();
    let mut trips = None;
    for (operand, &[axis, step]) in scanned.iter().enumerate() {
        let mut dims = cx.dims(operand)?.to_vec();
        let (axis, chunk) = (common::axis(axis, dims.len())?, Dim::from(step.saturating_abs()));
        cx.require_at_least(&chunk, 1).about("the length of a step")?;
        trips.get_or_insert(dims[axis].div_ceil(&chunk));
        dims[axis] = chunk;
        parameters[operand] = cx.operand(operand).with_dims(dims).into();
    }
    let trips = trips.ok_or(ShapeError::invalid("`scan` must not be empty"))?;

    // tract types the body when it loads the model, so the body must fit even if no trip is made.
    let results = cx.infer_region(0, Runs::Always, &parameters)?.ok_or(ShapeError::Reported)?;
    check_length("state` and `output", states + outputs.len(), results.len())?;
    for (first, next) in parameters[first_state..].iter().zip(&results) {
        cx.unify(&first.ty, &next.ty).about("a state")?;
    }
    for (result, (entry, fact)) in outputs.iter().zip(&results[states..]).enumerate() {
        let mut dims = fact.ty.dims().map(<[Dim]>::to_vec);
        match (entry.first().and_then(Attribute::get), entry.get(1).and_then(Attribute::get), &mut dims) {
            (Some("last"), _, _) | (Some("full"), _, None) => {}
            (Some("full"), Some(axis), Some(dims)) => {
                let axis = common::axis(axis, dims.len())?;
                dims[axis] *= &trips;
            }
            _ => return Err(ShapeError::invalid("an output must be 'full' or 'last'")),
        }
        cx.set_type(result, dims.map_or_else(|| fact.ty.clone(), |dims| fact.ty.with_dims(dims)))?;
    }
    Ok(())
}

/// A whole GRU or LSTM over `[batch, steps, features]`: every step's output, if it is wanted, then the last states.
pub(super) fn sequence(cx: &mut NodeContext<'_>) -> Inferred {
    let ([batch, steps, _], hidden): (_, Dim) = (cx.operand_dims(0)?, cx.attr("hidden")?);
    let emitted = if cx.attr("emit_y")? { steps } else { Dim::ZERO };
    cx.set_result(0, DType::F32, [&batch, &emitted, &hidden])?;
    (1..cx.result_count()).try_for_each(|state| cx.set_result(state, DType::F32, [&batch, &Dim::ONE, &hidden]))
}

/// The end of an LSTM or GRU cell. Each result has the shape of the previous state, which is the last operand.
pub(super) fn epilogue(cx: &mut NodeContext<'_>) -> Inferred {
    let state = cx.operand_count().saturating_sub(1);
    (0..cx.result_count()).try_for_each(|result| cx.set_result(result, cx.dtype(0), cx.shape(state)?))
}
