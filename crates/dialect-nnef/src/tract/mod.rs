//! The operations of tract's registries, and their shape rules. Those of `tract_core` are declared here.
//!
//! As in tract, the default `false` marks an optional parameter of any type, and `scalar` means any element type.

mod core;
pub(crate) mod dtype;
pub(crate) mod onnx;
mod recurrent;
pub(crate) mod signal;
pub(crate) mod streaming;
pub(crate) mod transformers;

use ir_core::OpDecl;

use crate::family::{Family, Special, family};
use crate::standard::{elementwise, reduction, window};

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
        "tract_core_erf tract_core_gelu_exact tract_core_hard_swish tract_core_silu tract_core_round_even
         tract_core_bitnot",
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
    family("tract_core_is_nan", core::IS_NAN, core::classify),
    family("tract_core_is_inf", core::IS_INF, core::classify),
    family(
        "tract_core_cast",
        "fragment _(input: tensor<scalar>, to: string = false) -> (output: tensor<scalar>)",
        core::cast,
    )
    .refined(crate::constants::declare_cast),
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
    )
    .admitting_symbols(),
    family(
        "tract_core_einsum",
        "fragment _(inputs: tensor<scalar>[], expr: string, acc: string = false, output: string = '',
            compute_dt: string = false, out_dt: string = false) -> (result: tensor<scalar>)",
        core::einsum,
    ),
    family(
        "tract_core_einsum_q",
        "fragment _(inputs: tensor<scalar>[], expr: string, acc: string = false, output: string = '',
            bias: tensor<scalar> = 0, a0: tensor<integer>, a_scale: tensor<scalar>, b0: tensor<integer>,
            b_scale: tensor<scalar>, c0: tensor<integer>, c_scale: tensor<scalar>, compute_dt: string = false,
            out_dt: string = false) -> (result: tensor<scalar>)",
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
        "tract_core_scaled_rms_norm",
        "fragment _(input: tensor<scalar>, scale: tensor<scalar>, axis: integer, eps: scalar = 1e-6,
            out_dt: string = '', scale_dt: string = '') -> (output: tensor<scalar>)",
        core::scaled_rms_norm,
    ),
    family(
        "tract_core_layer_norm",
        "fragment _(input: tensor<scalar>, axis: integer, eps: scalar = 1e-5) -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_core_affine_layer_norm",
        "fragment _(input: tensor<scalar>, scale: tensor<scalar>, bias: tensor<scalar>, axis: integer,
            eps: scalar = 1e-5) -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_core_group_norm",
        "fragment _(input: tensor<scalar>, axis: integer, groups: integer, reduced_axes: integer[], eps: scalar = 1e-5)
            -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_core_clamped_swiglu",
        "fragment _(gate: tensor<scalar>, up: tensor<scalar>, alpha: scalar, limit: scalar)
            -> (output: tensor<scalar>)",
        core::clamped_swiglu,
    ),
    family(
        "tract_core_box tract_core_max_pool",
        "fragment _(input: tensor<scalar>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [],
            normalize: logical = false, ceil: logical = false) -> (output: tensor<scalar>)",
        window::pool,
    ),
    family(
        "tract_core_named_weight",
        "fragment _(label: string, shape: integer[], datum_type: string) -> (output: tensor<>)",
        core::declared,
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
        "fragment _(input: tensor<scalar>, axis: integer, dim: integer, value_off: ? = 0.0,
            value_on: ? = 1.0) -> (output: tensor<scalar>)",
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
    )
    .special(Special::Resize),
    family("tract_core_grid_sample", signal::GRID_SAMPLE, signal::grid_sample),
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
        "tract_core_istft",
        "fragment _(input: tensor<scalar>, axis: integer, frame: integer, stride: integer, window: string,
            onesided: logical = false, norm: string = 'window-product', custom_window: tensor<scalar> = false)
            -> (output: tensor<scalar>)",
        signal::istft,
    ),
    family(
        "tract_core_gru_seq",
        "fragment _(x: tensor<scalar>, w: tensor<scalar> = 0, r: tensor<scalar>, b: tensor<scalar> = 0,
            initial_h: tensor<scalar>, hidden: integer, chunk: integer, has_bias: logical = false,
            reset_every_turn: logical = false, emit_y: logical = true, projected: logical = false)
            -> (y: tensor<scalar>, y_h: tensor<scalar>)",
        recurrent::sequence,
    )
    .refined(OpDecl::impure),
    family(
        "tract_core_lstm_seq",
        "fragment _(x: tensor<scalar>, w: tensor<scalar> = 0, r: tensor<scalar>, b: tensor<scalar> = 0,
            initial_h: tensor<scalar>, initial_c: tensor<scalar>, hidden: integer, chunk: integer,
            has_bias: logical = false, reset_every_turn: logical = false, emit_y: logical = true,
            projected: logical = false) -> (y: tensor<scalar>, y_h: tensor<scalar>, y_c: tensor<scalar>)",
        recurrent::sequence,
    )
    .refined(OpDecl::impure),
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
