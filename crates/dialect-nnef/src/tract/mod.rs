//! The operations of tract's `tract_core` and `tract_transformers` registries, and their shape rules.
//!
//! As in tract, the default `false` marks an optional parameter of any type, and `scalar` means any element type.

mod core;
mod recurrent;
mod signal;
mod transformers;

use ir_core::DType;

use crate::catalog::{Catalog, Family, Special, family};
use crate::flavour::TRACT_PREFIX;
use crate::standard::{elementwise, reduction};

pub(crate) const CORE_NAME: &str = "tract_core";

/// The names that tract adds to the standard's without its prefix.
const UNPREFIXED: [&str; 2] = ["recip", "square"];

/// Whether a document that calls this operation needs tract. A standard name is turned away without a lookup.
#[inline]
pub(crate) fn has_operation(name: &str) -> bool {
    (name.starts_with(TRACT_PREFIX) || UNPREFIXED.contains(&name))
        && Catalog::all().any(|catalog| catalog.find(name).is_some())
}

/// An element type as tract spells it. Its symbolic sizes are `i64` here, and a quantized type is its storage.
pub(crate) fn parse_dtype(name: &str) -> Option<DType> {
    let name = name.split('(').next()?.to_ascii_lowercase();
    match name.as_str() {
        "tdim" => Some(DType::I64),
        "complexf32" => Some(DType::C64),
        "complexf64" => Some(DType::C128),
        other => other.strip_prefix('q').unwrap_or(other).parse().ok(),
    }
}

pub(crate) const CORE: &[Family] = &[
    Family::input("tract_core_external", "fragment _(datum_type: string, shape: integer[]) -> (output: tensor<>)"),
    // tract adds these to the standard's names.
    family("recip square", "fragment _(x: tensor<scalar>) -> (y: tensor<scalar>)", elementwise::unary),
    family(
        "tract_shl tract_shr tract_core_bitand tract_core_bitor tract_core_bitxor",
        "fragment _(x: tensor<scalar>, y: tensor<scalar>) -> (z: tensor<scalar>)",
        elementwise::arithmetic,
    ),
    family(
        "tract_core_xor",
        "fragment _(x: tensor<scalar>, y: tensor<scalar>) -> (z: tensor<logical>)",
        elementwise::broadcasting,
    ),
    family(
        "tract_core_erf tract_core_hard_swish tract_core_silu tract_core_round_even tract_core_bitnot",
        "fragment _(x: tensor<scalar>) -> (y: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_core_gelu_approx",
        "fragment _(input: tensor<scalar>, fast_impl: logical = false) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_core_pow_const",
        "fragment _(input: tensor<scalar>, exponent: scalar) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family("tract_core_is_nan", "fragment _(x: tensor<scalar>) -> (y: tensor<logical>)", core::test),
    family(
        "tract_core_is_inf",
        "fragment _(input: tensor<scalar>, detect_positive: logical = true, detect_negative: logical = true)
            -> (output: tensor<logical>)",
        core::test,
    ),
    family(
        "tract_core_cast",
        "fragment _(input: tensor<scalar>, to: string = false) -> (output: tensor<scalar>)",
        core::cast,
    ),
    family("tract_core_shape_of", "fragment _(input: tensor<scalar>) -> (output: tensor<integer>)", core::shape_of),
    family(
        "tract_core_range",
        "fragment _(start: tensor<integer>, end: tensor<integer>, step: tensor<integer>)
            -> (output: tensor<scalar>)",
        core::range,
    ),
    family(
        "tract_core_broadcast",
        "fragment _(input: tensor<scalar>, shape: integer[]) -> (output: tensor<scalar>)",
        core::broadcast,
    ),
    family(
        "tract_core_einsum",
        "fragment _(inputs: tensor<scalar>[], expr: string, acc: string, output: string = '')
            -> (result: tensor<scalar>)",
        core::einsum,
    ),
    family(
        "tract_core_einsum_q",
        "fragment _(inputs: tensor<scalar>[], expr: string, acc: string, output: string, bias: tensor<scalar> = 0,
            a0: tensor<integer>, a_scale: tensor<scalar>, b0: tensor<integer>, b_scale: tensor<scalar>,
            c0: tensor<integer>, c_scale: tensor<scalar>) -> (result: tensor<scalar>)",
        core::quantized_einsum,
    )
    // The bias follows the two factors.
    .refined(|decl| decl.omissible(2)),
    family(
        "tract_core_qconv",
        "fragment _(input: tensor<scalar>, filter: tensor<scalar>, bias: tensor<scalar> = 0, groups: integer = 0,
            dilation: integer[], stride: integer[], padding: (integer, integer)[], border: string,
            a0: tensor<integer> = 0, a_scale: tensor<scalar> = 1.0, b0: tensor<integer> = 0,
            b_scale: tensor<scalar> = 1.0, c0: tensor<integer> = 0, c_scale: tensor<scalar> = 1.0,
            output_dt: string = '') -> (output: tensor<scalar>)",
        core::quantized_conv,
    ),
    family(
        "tract_core_product_reduce",
        "fragment _(input: tensor<scalar>, axes: integer[]) -> (output: tensor<scalar>)",
        reduction::reduce,
    ),
    family(
        "tract_core_argmax_reduce_last tract_core_argmin_reduce_last",
        "fragment _(input: tensor<scalar>, axes: integer[]) -> (output: tensor<integer>)",
        reduction::arg_reduce,
    ),
    family(
        "tract_core_softmax",
        "fragment _(x: tensor<scalar>, axes: integer[], exp: string = false) -> (output: tensor<scalar>)",
        reduction::softmax,
    ),
    family(
        "tract_core_log_softmax",
        "fragment _(x: tensor<scalar>, axes: integer[]) -> (output: tensor<scalar>)",
        reduction::softmax,
    ),
    family(
        "tract_core_rms_norm",
        "fragment _(input: tensor<scalar>, axis: integer, eps: scalar = 1e-6) -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_core_cumsum",
        "fragment _(input: tensor<scalar>, axis: integer, exclusive: logical = false, reverse: logical = false)
            -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_core_topk",
        "fragment _(input: tensor<scalar>, k: tensor<integer>, axis: integer, largest: logical)
            -> (values: tensor<scalar>, indices: tensor<integer>)",
        core::topk,
    ),
    family(
        "tract_core_trilu",
        "fragment _(input: tensor<scalar>, k: tensor<integer>, upper: logical) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_core_one_hot",
        "fragment _(input: tensor<scalar>, axis: integer, dim: integer, value_off: scalar = 0.0,
            value_on: scalar = 1.0) -> (output: tensor<scalar>)",
        core::one_hot,
    ),
    family(
        "tract_core_gather",
        "fragment _(input: tensor<scalar>, indices: tensor<scalar>, axis: integer, datum_type: string = false)
            -> (output: tensor<scalar>)",
        core::gather,
    ),
    family(
        "tract_core_gather_elements",
        "fragment _(input: tensor<scalar>, indices: tensor<scalar>, axis: integer) -> (output: tensor<scalar>)",
        core::gather_elements,
    ),
    family(
        "tract_core_gather_nd",
        "fragment _(input: tensor<scalar>, indices: tensor<scalar>, batch_dims: integer)
            -> (output: tensor<scalar>)",
        core::gather_nd,
    ),
    family(
        "tract_core_scatter_elements",
        "fragment _(input: tensor<scalar>, indices: tensor<scalar>, updates: tensor<scalar>, axis: integer,
            reduction: string = 'none') -> (output: tensor<scalar>)",
        core::scatter_elements,
    ),
    family(
        "tract_core_scatter_nd",
        "fragment _(input: tensor<scalar>, indices: tensor<scalar>, updates: tensor<scalar>,
            reduction: string = 'none') -> (output: tensor<scalar>)",
        core::scatter,
    ),
    family(
        "tract_core_dyn_slice",
        "fragment _(input: tensor<scalar>, start: tensor<integer>, end: tensor<integer>, len: integer,
            axis: integer) -> (output: tensor<scalar>)",
        core::dyn_slice,
    ),
    family(
        "tract_core_downsample",
        "fragment _(input: tensor<scalar>, axis: integer, stride: integer, modulo: integer = 0)
            -> (output: tensor<scalar>)",
        core::downsample,
    ),
    family(
        "tract_core_resize",
        "fragment _(input: tensor<scalar>, scales: tensor<scalar> = false, sizes: tensor<scalar> = false,
            coord_transformer: string = 'half_pixel', interpolator: string = 'nearest',
            nearest_mode: string = 'floor') -> (output: tensor<scalar>)",
        signal::resize,
    ),
    family(
        "tract_core_grid_sample",
        "fragment _(input: tensor<scalar>, grid: tensor<scalar>, mode: string = 'bilinear',
            padding_mode: string = 'zeros', align_corners: logical = false) -> (output: tensor<scalar>)",
        signal::grid_sample,
    ),
    family(
        "tract_core_fft",
        "fragment _(input: tensor<scalar>, axis: integer, inverse: logical) -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_core_stft",
        "fragment _(input: tensor<scalar>, axis: integer, frame: integer, stride: integer,
            window: tensor<scalar> = false) -> (output: tensor<scalar>)",
        signal::stft,
    ),
    family(
        "tract_core_lstm_epilogue",
        "fragment _(preact: tensor<scalar>, c_prev: tensor<scalar>, hidden: integer) -> (ht: tensor<scalar>,
            ct: tensor<scalar>)",
        recurrent::epilogue,
    ),
    family(
        "tract_core_gru_epilogue",
        "fragment _(xh: tensor<scalar>, rh: tensor<scalar>, h_prev: tensor<scalar>, hidden: integer)
            -> (output: tensor<scalar>)",
        recurrent::epilogue,
    ),
    family(
        "tract_core_scan",
        "fragment _(body: string, scan: (string, tensor<scalar>, integer, integer)[],
            full: (string, tensor<scalar>)[], state: (string, tensor<scalar>, string)[],
            output: (string, string, integer, integer)[], skip: integer = 0, reset_every_turn: logical = false,
            external_state: logical = false) -> (outputs: tensor<scalar>[])",
        recurrent::scan,
    )
    .special(Special::Scan)
    .refined(recurrent::scan_declaration),
];

pub(crate) const TRANSFORMERS: &[Family] = &[
    family("tract_transformers_silu", "fragment _(x: tensor<scalar>) -> (y: tensor<scalar>)", elementwise::unary),
    family(
        "tract_transformers_gelu_approx",
        "fragment _(input: tensor<scalar>, fast_impl: logical = false) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_transformers_rms_norm",
        "fragment _(input: tensor<scalar>, axis: integer, eps: scalar = 1e-6) -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_transformers_apply_rope",
        "fragment _(input: tensor<scalar>, cos: tensor<scalar>, sin: tensor<scalar>) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_transformers_scaled_masked_softmax",
        "fragment _(input: tensor<scalar>, mask: tensor<scalar>, scale: scalar,
            post_softmax_mask: logical = false) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_transformers_sdpa",
        "fragment _(q: tensor<scalar>, k: tensor<scalar>, v: tensor<scalar>, mask: tensor<scalar> = false,
            scale: scalar = false, datum_type: string, acc_datum_type: string, is_causal: logical)
            -> (output: tensor<scalar>)",
        transformers::sdpa,
    ),
    family(
        "tract_transformers_dyn_kv_cache",
        "fragment _(input: tensor<scalar>, name: string, axis: integer, datum_type: string,
            past_sequence_shape: integer[], input_sequence_shape: integer[]) -> (output: tensor<scalar>)",
        transformers::kv_cache,
    )
    .refined(ir_core::OpDecl::impure),
    family(
        "tract_transformers_gdn_recurrent tract_qwen35_gdn_recurrent",
        "fragment _(query: tensor<scalar>, key: tensor<scalar>, value: tensor<scalar>, log_decay: tensor<scalar>,
            beta: tensor<scalar>, initial_state: tensor<scalar>) -> (output: tensor<scalar>,
            final_state: tensor<scalar>)",
        transformers::gdn_recurrent,
    ),
];
