//! The operations of NNEF 1.0.5, and their shape rules.
//!
//! A compound operation's rule is what its definition implies. Where tract differs, [`crate::leniency`] decides.

pub(crate) mod attributes;
pub(crate) mod convolution;
pub(crate) mod dtype;
pub(crate) mod elementwise;
pub(crate) mod layout;
pub(crate) mod reduction;
pub(crate) mod slice;
pub(crate) mod window;

use ir_core::OpDecl;

use crate::constants;
use crate::family::{Family, Special, family};
use crate::leniency::declare_as_tract;

pub(crate) const OPERATIONS: &[Family] = &[
    // Tensors that come from outside.
    Family::input("external", "fragment _<? = scalar>(shape: integer[]) -> (output: tensor<?>)"),
    family("constant", "fragment _<? = scalar>(shape: integer[], value: ?[]) -> (output: tensor<?>)", layout::constant)
        .refined(constants::declare_literal),
    family(
        "variable",
        "fragment _<? = scalar>(shape: integer[], label: string) -> (output: tensor<?>)",
        layout::declared,
    )
    .special(Special::Variable)
    .refined(constants::declare_variable),
    family(
        "update",
        "fragment _<?>(variable: tensor<?>, value: tensor<?>) -> (result: tensor<?>)",
        elementwise::update,
    )
    .special(Special::Update)
    .refined(OpDecl::impure),
    // Element by element.
    family("copy", "fragment _<?>(x: tensor<?>) -> (y: tensor<?>)", elementwise::keeps_integers),
    family("floor ceil round", "fragment _(x: tensor<scalar>) -> (y: tensor<scalar>)", elementwise::keeps_integers),
    family("neg", "fragment _(x: tensor<scalar>) -> (y: tensor<scalar>)", elementwise::neg),
    family(
        "rcp exp log log2 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh abs sign sqr sqrt rsqr rsqrt
         sigmoid relu gelu silu softplus",
        "fragment _(x: tensor<scalar>) -> (y: tensor<scalar>)",
        elementwise::unary,
    ),
    family("not", "fragment _(x: tensor<logical>) -> (y: tensor<logical>)", elementwise::unary),
    family("leaky_relu", "fragment _(x: tensor<scalar>, alpha: scalar) -> (y: tensor<scalar>)", elementwise::unary),
    family("elu", "fragment _(x: tensor<scalar>, alpha: scalar = 1.0) -> (y: tensor<scalar>)", elementwise::unary),
    family(
        "selu",
        "fragment _(x: tensor<scalar>, alpha: scalar = 1.67326319, lambda: scalar = 1.05070102)
            -> (y: tensor<scalar>)",
        elementwise::unary,
    ),
    // Not in the specification's text, but in the libraries of both Khronos and tract.
    family("softabs", "fragment _(x: tensor<scalar>, epsilon: scalar) -> (y: tensor<scalar>)", elementwise::unary),
    family("cast", "fragment _<?>(input: tensor<>) -> (output: tensor<?>)", elementwise::cast),
    family(
        "add mul",
        "fragment _(x: tensor<scalar>, y: tensor<scalar>) -> (z: tensor<scalar>)",
        elementwise::arithmetic,
    )
    .refined(OpDecl::commutative),
    family(
        "sub div pow",
        "fragment _(x: tensor<scalar>, y: tensor<scalar>) -> (z: tensor<scalar>)",
        elementwise::arithmetic,
    ),
    family(
        "min max",
        "fragment _(x: tensor<scalar>, y: tensor<scalar>) -> (z: tensor<scalar>)",
        elementwise::arithmetic,
    )
    .special(Special::Extremum),
    family(
        "eq ne",
        "fragment _(x: tensor<scalar>, y: tensor<scalar>) -> (z: tensor<logical>)",
        elementwise::comparison,
    )
    .refined(OpDecl::commutative),
    family(
        "lt gt le ge",
        "fragment _(x: tensor<scalar>, y: tensor<scalar>) -> (z: tensor<logical>)",
        elementwise::comparison,
    ),
    family(
        "and or",
        "fragment _(x: tensor<logical>, y: tensor<logical>) -> (z: tensor<logical>)",
        elementwise::broadcasting,
    )
    .refined(OpDecl::commutative),
    family(
        "select",
        "fragment _<?>(condition: tensor<logical>, true_value: tensor<?>, false_value: tensor<?>)
            -> (output: tensor<?>)",
        elementwise::select,
    ),
    family(
        "prelu",
        "fragment _(x: tensor<scalar>, alpha: tensor<scalar>) -> (y: tensor<scalar>)",
        elementwise::broadcasting,
    ),
    family(
        "clamp",
        "fragment _(x: tensor<scalar>, a: tensor<scalar>, b: tensor<scalar>) -> (y: tensor<scalar>)",
        elementwise::broadcasting,
    ),
    family(
        "batch_normalization",
        "fragment _(input: tensor<scalar>, mean: tensor<scalar>, variance: tensor<scalar>,
            offset: tensor<scalar>, scale: tensor<scalar>, epsilon: scalar) -> (output: tensor<scalar>)",
        elementwise::broadcasting,
    ),
    family("add_n", "fragment _(x: tensor<scalar>[]) -> (y: tensor<scalar>)", elementwise::add_n),
    family("copy_n", "fragment _<?>(x: tensor<?>, times: integer) -> (y: tensor<?>[])", elementwise::copy_n),
    family(
        "linear_quantize",
        "fragment _(x: tensor<scalar>, min: tensor<scalar>, max: tensor<scalar>, bits: integer)
            -> (y: tensor<scalar>)",
        elementwise::quantize,
    ),
    family(
        "min_max_linear_quantize",
        "fragment _(x: tensor<scalar>, min: tensor<scalar>, max: tensor<scalar>, bits: integer, signed: logical,
            symmetric: logical) -> (y: tensor<scalar>)",
        elementwise::quantize,
    ),
    family(
        "zero_point_linear_quantize",
        "fragment _(x: tensor<scalar>, zero_point: tensor<integer>, scale: tensor<scalar>, bits: integer,
            signed: logical, symmetric: logical) -> (y: tensor<scalar>)",
        elementwise::quantize,
    ),
    family(
        "logarithmic_quantize",
        "fragment _(x: tensor<scalar>, max: tensor<scalar>, bits: integer) -> (y: tensor<scalar>)",
        elementwise::quantize,
    ),
    // Sliding windows.
    family(
        "conv",
        "fragment _(input: tensor<scalar>, filter: tensor<scalar>, bias: tensor<scalar> = 0.0,
            border: string = 'constant', padding: (integer, integer)[] = [], stride: integer[] = [],
            dilation: integer[] = [], groups: integer = 1) -> (output: tensor<scalar>)",
        convolution::conv,
    ),
    family(
        "deconv",
        "fragment _(input: tensor<scalar>, filter: tensor<scalar>, bias: tensor<scalar> = 0.0,
            border: string = 'constant', padding: (integer, integer)[] = [], stride: integer[] = [],
            dilation: integer[] = [], output_shape: integer[] = [], groups: integer = 1) -> (output: tensor<scalar>)",
        convolution::deconv,
    )
    .special(Special::DiffersInTract)
    .refined(declare_as_tract),
    family(
        "separable_conv",
        "fragment _(input: tensor<scalar>, plane_filter: tensor<scalar>, point_filter: tensor<scalar>,
            bias: tensor<scalar> = 0.0, border: string = 'constant', padding: (integer, integer)[] = [],
            stride: integer[] = [], dilation: integer[] = [], groups: integer = 1) -> (output: tensor<scalar>)",
        convolution::separable_conv,
    ),
    family(
        "separable_deconv",
        "fragment _(input: tensor<scalar>, plane_filter: tensor<scalar>, point_filter: tensor<scalar>,
            bias: tensor<scalar> = 0.0, border: string = 'constant', padding: (integer, integer)[] = [],
            stride: integer[] = [], dilation: integer[] = [], output_shape: integer[] = [], groups: integer = 1)
            -> (output: tensor<scalar>)",
        convolution::separable_deconv,
    ),
    family(
        "box",
        "fragment _(input: tensor<scalar>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [],
            normalize: logical = false) -> (output: tensor<scalar>)",
        window::pool,
    ),
    family(
        "debox",
        "fragment _(input: tensor<scalar>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [],
            output_shape: integer[] = [], normalize: logical = false) -> (output: tensor<scalar>)",
        window::debox,
    ),
    family(
        "max_pool avg_pool rms_pool",
        "fragment _(input: tensor<scalar>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [])
            -> (output: tensor<scalar>)",
        window::pool,
    ),
    family(
        "max_pool_with_index",
        "fragment _(input: tensor<scalar>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [])
            -> (output: tensor<scalar>, index: tensor<integer>)",
        window::pool_with_index,
    ),
    family(
        "argmax_pool",
        "fragment _(input: tensor<scalar>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [])
            -> (index: tensor<integer>)",
        window::argmax_pool,
    ),
    family(
        "sample",
        "fragment _(input: tensor<scalar>, index: tensor<integer>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [])
            -> (output: tensor<scalar>)",
        window::sample,
    ),
    family(
        "desample",
        "fragment _(input: tensor<scalar>, index: tensor<integer>, size: integer[], border: string = 'constant',
            padding: (integer, integer)[] = [], stride: integer[] = [], dilation: integer[] = [],
            output_shape: integer[] = []) -> (output: tensor<scalar>)",
        window::desample,
    ),
    family(
        "nearest_downsample area_downsample",
        "fragment _(input: tensor<scalar>, factor: integer[]) -> (output: tensor<scalar>)",
        window::downsample,
    ),
    family(
        "nearest_upsample",
        "fragment _(input: tensor<scalar>, factor: integer[]) -> (output: tensor<scalar>)",
        window::upsample,
    ),
    family(
        "multilinear_upsample",
        "fragment _(input: tensor<scalar>, factor: integer[], method: string = 'symmetric',
            border: string = 'replicate') -> (output: tensor<scalar>)",
        window::multilinear_upsample,
    ),
    family(
        "local_response_normalization",
        "fragment _(input: tensor<scalar>, size: integer[], alpha: scalar = 1.0, beta: scalar = 0.5,
            bias: scalar = 1.0) -> (output: tensor<scalar>)",
        window::normalization,
    ),
    family(
        "local_mean_normalization",
        "fragment _(input: tensor<scalar>, size: integer[]) -> (output: tensor<scalar>)",
        window::normalization,
    ),
    family(
        "local_variance_normalization local_contrast_normalization",
        "fragment _(input: tensor<scalar>, size: integer[], bias: scalar = 0.0, epsilon: scalar = 0.0)
            -> (output: tensor<scalar>)",
        window::normalization,
    ),
    family(
        "avg_roi_pool max_roi_pool",
        "fragment _(input: tensor<scalar>, rois: tensor<scalar>, batch_index: tensor<integer>,
            output_size: integer[]) -> (output: tensor<scalar>)",
        window::roi,
    ),
    family(
        "roi_resample",
        "fragment _(input: tensor<scalar>, rois: tensor<scalar>, batch_index: tensor<integer>,
            output_size: integer[], method: string = 'symmetric') -> (output: tensor<scalar>)",
        window::roi,
    ),
    family(
        "avg_roi_align max_roi_align",
        "fragment _(input: tensor<scalar>, rois: tensor<scalar>, batch_index: tensor<integer>,
            output_size: integer[], sampling_rate: integer[], resize_method: string = 'symmetric')
            -> (output: tensor<scalar>)",
        window::roi,
    ),
    // Reductions and products.
    family(
        "sum_reduce",
        "fragment _(input: tensor<scalar>, axes: integer[], normalize: logical = false)
            -> (output: tensor<scalar>)",
        reduction::reduce,
    ),
    family(
        "max_reduce min_reduce mean_reduce",
        "fragment _(input: tensor<scalar>, axes: integer[]) -> (output: tensor<scalar>)",
        reduction::reduce,
    ),
    family(
        "argmax_reduce argmin_reduce",
        "fragment _(input: tensor<scalar>, axes: integer[]) -> (output: tensor<integer>)",
        reduction::arg_reduce,
    ),
    family(
        "all_reduce any_reduce",
        "fragment _(input: tensor<logical>, axes: integer[]) -> (output: tensor<logical>)",
        reduction::logical_reduce,
    ),
    family(
        "moments",
        "fragment _(input: tensor<scalar>, axes: integer[]) -> (mean: tensor<scalar>, variance: tensor<scalar>)",
        reduction::reduce,
    ),
    family(
        "softmax",
        "fragment _(x: tensor<scalar>, axes: integer[] = [1]) -> (y: tensor<scalar>)",
        reduction::softmax,
    )
    .special(Special::Softmax)
    .refined(declare_as_tract),
    family(
        "l1_normalization l2_normalization",
        "fragment _(input: tensor<scalar>, axes: integer[], bias: scalar = 0.0, epsilon: scalar = 0.0)
            -> (output: tensor<scalar>)",
        reduction::normalize,
    ),
    family(
        "matmul",
        "fragment _(A: tensor<scalar>, B: tensor<scalar>, transposeA: logical = false,
            transposeB: logical = false) -> (C: tensor<scalar>)",
        reduction::matmul,
    ),
    family(
        "linear",
        "fragment _(input: tensor<scalar>, filter: tensor<scalar>, bias: tensor<scalar> = 0.0)
            -> (output: tensor<scalar>)",
        reduction::linear,
    ),
    // Moving items.
    family(
        "reshape",
        "fragment _<?>(input: tensor<?>, shape: integer[], axis_start: integer = 0, axis_count: integer = -1)
            -> (output: tensor<?>)",
        layout::reshape,
    ),
    family("squeeze", "fragment _<?>(input: tensor<?>, axes: integer[]) -> (output: tensor<?>)", layout::squeeze),
    family("unsqueeze", "fragment _<?>(input: tensor<?>, axes: integer[]) -> (output: tensor<?>)", layout::unsqueeze),
    family("transpose", "fragment _<?>(input: tensor<?>, axes: integer[]) -> (output: tensor<?>)", layout::transpose),
    family(
        "split",
        "fragment _<?>(value: tensor<?>, axis: integer, ratios: integer[]) -> (values: tensor<?>[])",
        layout::split,
    ),
    family("concat", "fragment _<?>(values: tensor<?>[], axis: integer) -> (value: tensor<?>)", layout::concat),
    family("stack", "fragment _<?>(values: tensor<?>[], axis: integer) -> (value: tensor<?>)", layout::stack),
    family("unstack", "fragment _<?>(value: tensor<?>, axis: integer) -> (values: tensor<?>[])", layout::unstack),
    family(
        "slice",
        "fragment _<?>(input: tensor<?>, axes: integer[], begin: integer[], end: integer[],
            stride: integer[] = []) -> (output: tensor<?>)",
        slice::slice,
    )
    .admitting_symbols()
    .special(Special::DiffersInTract)
    .refined(declare_as_tract),
    family(
        "pad",
        "fragment _(input: tensor<scalar>, padding: (integer, integer)[], border: string = 'constant',
            value: scalar = 0.0) -> (output: tensor<scalar>)",
        layout::pad,
    ),
    family("tile", "fragment _<?>(input: tensor<?>, repeats: integer[]) -> (output: tensor<?>)", layout::tile),
    family(
        "gather",
        "fragment _<?>(input: tensor<?>, indices: tensor<integer>, axis: integer = 0) -> (output: tensor<?>)",
        layout::gather,
    ),
];
