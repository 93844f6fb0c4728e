//! The registries `tract_pulse` and `tract_extra`, whose operations keep a state from one run to the next.

use ir_core::{Dim, OpDecl};
use shape_infer::NodeContext;

use super::core::{along_axis, with_axis};
use crate::family::{Family, Inferred, family};

pub(crate) const PULSE: &[Family] = &[
    family(
        "tract_pulse_delay",
        "fragment _(input: tensor<scalar>, axis: integer, delay: integer, overlap: integer, zero_pad: logical = false)
            -> (output: tensor<scalar>)",
        delay,
    )
    .refined(OpDecl::impure),
    family(
        "tract_pulse_cumsum",
        "fragment _(input: tensor<scalar>, axis: integer, exclusive: logical, skip: integer)
            -> (output: tensor<scalar>)",
        along_axis,
    )
    .refined(OpDecl::impure),
    family(
        "tract_pulse_mask",
        "fragment _(input: tensor<scalar>, axis: integer, begin: integer, end: integer, value: ?)
            -> (output: tensor<scalar>)",
        along_axis,
    )
    .refined(OpDecl::impure)
    .admitting_symbols(),
    family(
        "tract_pulse_pulse_pad",
        "fragment _(input: tensor<scalar>, axis: integer, before: integer, after: integer, begin_input: integer,
            end_input: integer, border: string, value: ? = false, overlap: integer) -> (output: tensor<scalar>)",
        along_axis,
    )
    .refined(OpDecl::impure)
    .admitting_symbols(),
];

pub(crate) const EXTRA: &[Family] = &[family(
    "tract_extra_exp_unit_norm tract_extra_exp_mean_norm",
    "fragment _(input: tensor<scalar>, state: tensor<scalar>, axis: integer, alpha: scalar, skip: integer = 0,
        stateless: logical = false, complex: logical = false, epsilon: scalar = 1e-14, scaling_factor: scalar = false)
        -> (output: tensor<scalar>)",
    along_axis,
)
.refined(OpDecl::impure)];

/// Each pulse comes with the end of the one before.
fn delay(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = with_axis(cx, |cx, size| Ok(size + cx.attr::<Dim>("overlap")?))?;
    cx.set_result(0, cx.dtype(0), dims)
}
