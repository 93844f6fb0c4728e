//! Elementwise operators, and those that make, measure, reduce and rearrange tensors.
//!
//! Exporters compute shapes with these operators, so their rules follow the contents of small tensors too.

mod arithmetic;
mod cast;
mod create;
mod cut;
mod elementwise;
mod gather;
mod grow;
pub(super) mod join;
mod layout;
pub(super) mod precision;
pub(super) mod real;
mod reduction;
mod scatter;
mod select;
mod summary;
mod unary;

use arithmetic::Binary;
use elementwise::{binary, variadic};
use reduction::reduce_by;
use unary::{Unary, unary};

use super::Rule;
use super::operands::{along_axis, same_shape};

pub(super) const RULES: &[(&str, Rule)] = &[
    ("Abs", |cx| unary(cx, Unary::Abs)),
    ("Acos", same_shape),
    ("Acosh", same_shape),
    ("Add", |cx| binary(cx, Binary::Add)),
    ("And", |cx| binary(cx, Binary::And)),
    ("ArgMax", reduction::arg_extreme),
    ("ArgMin", reduction::arg_extreme),
    ("Asin", same_shape),
    ("Asinh", same_shape),
    ("Atan", same_shape),
    ("Atanh", same_shape),
    ("BitCast", cast::bit_cast),
    ("BitShift", elementwise::bit_shift),
    ("BitwiseAnd", |cx| binary(cx, Binary::BitwiseAnd)),
    ("BitwiseNot", same_shape),
    ("BitwiseOr", |cx| binary(cx, Binary::BitwiseOr)),
    ("BitwiseXor", |cx| binary(cx, Binary::BitwiseXor)),
    ("Cast", cast::cast),
    ("CastLike", cast::cast_like),
    ("Ceil", |cx| unary(cx, Unary::Ceil)),
    ("Celu", same_shape),
    ("CenterCropPad", grow::center_crop_pad),
    ("Clip", elementwise::clip),
    ("Compress", select::compress),
    ("Concat", join::concat),
    ("Constant", create::constant),
    ("ConstantOfShape", create::constant_of_shape),
    ("Cos", same_shape),
    ("Cosh", same_shape),
    ("CumProd", |cx| unary::cumulative(cx, Binary::Mul)),
    ("CumSum", |cx| unary::cumulative(cx, Binary::Add)),
    ("DepthToSpace", layout::depth_to_space),
    ("Div", |cx| binary(cx, Binary::Div)),
    ("Elu", same_shape),
    ("Equal", |cx| binary(cx, Binary::Equal)),
    ("Erf", same_shape),
    ("Exp", same_shape),
    ("Expand", grow::expand),
    ("Expm1", same_shape),
    ("EyeLike", create::eye_like),
    ("Flatten", layout::flatten),
    ("Floor", |cx| unary(cx, Unary::Floor)),
    ("Gather", gather::gather),
    ("GatherElements", gather::gather_elements),
    ("GatherND", gather::gather_nd),
    ("GeGLU", elementwise::same_shapes),
    ("Gelu", same_shape),
    ("Greater", |cx| binary(cx, Binary::Greater)),
    ("GreaterOrEqual", |cx| binary(cx, Binary::GreaterOrEqual)),
    ("HardSigmoid", same_shape),
    ("HardSwish", same_shape),
    ("Identity", unary::identity),
    ("IsInf", same_shape),
    ("IsNaN", same_shape),
    ("LeakyRelu", same_shape),
    ("Less", |cx| binary(cx, Binary::Less)),
    ("LessOrEqual", |cx| binary(cx, Binary::LessOrEqual)),
    ("Log", same_shape),
    ("Log1p", same_shape),
    ("LogCumSumExp", along_axis),
    ("Max", |cx| variadic(cx, Binary::Max)),
    ("Mean", elementwise::variadic_shape),
    ("Min", |cx| variadic(cx, Binary::Min)),
    ("Mish", same_shape),
    ("Mod", elementwise::modulo),
    ("Mul", |cx| binary(cx, Binary::Mul)),
    ("Neg", |cx| unary(cx, Unary::Neg)),
    ("NonZero", select::non_zero),
    ("Not", |cx| unary(cx, Unary::Not)),
    ("OneHot", create::one_hot),
    ("Or", |cx| binary(cx, Binary::Or)),
    ("PRelu", elementwise::prelu),
    ("Pad", grow::pad),
    ("Pow", |cx| binary(cx, Binary::Pow)),
    ("Range", create::range),
    ("Reciprocal", |cx| unary(cx, Unary::Reciprocal)),
    ("ReduceL1", reduction::reduce),
    ("ReduceL2", reduction::reduce),
    ("ReduceLogSum", reduction::reduce),
    ("ReduceLogSumExp", reduction::reduce),
    ("ReduceMax", |cx| reduce_by(cx, Binary::Max)),
    ("ReduceMean", reduction::reduce),
    ("ReduceMin", |cx| reduce_by(cx, Binary::Min)),
    ("ReduceProd", |cx| reduce_by(cx, Binary::Mul)),
    ("ReduceSum", |cx| reduce_by(cx, Binary::Add)),
    ("ReduceSumSquare", reduction::reduce),
    ("Relu", |cx| unary(cx, Unary::Relu)),
    ("Reshape", layout::reshape),
    ("ReverseSequence", layout::reverse_sequence),
    ("Round", |cx| unary(cx, Unary::Round)),
    ("Scatter", scatter::scatter_elements),
    ("ScatterElements", scatter::scatter_elements),
    ("ScatterND", scatter::scatter_nd),
    ("Selu", same_shape),
    ("Shape", create::shape),
    ("Shrink", same_shape),
    ("Sigmoid", same_shape),
    ("Sign", |cx| unary(cx, Unary::Sign)),
    ("Sin", same_shape),
    ("Sinh", same_shape),
    ("Size", create::size),
    ("Slice", cut::slice),
    ("Softplus", same_shape),
    ("Softsign", same_shape),
    ("SpaceToDepth", layout::space_to_depth),
    ("Split", cut::split),
    ("Sqrt", |cx| unary(cx, Unary::Sqrt)),
    ("Squeeze", layout::squeeze),
    ("Sub", |cx| binary(cx, Binary::Sub)),
    ("Sum", |cx| variadic(cx, Binary::Add)),
    ("SwiGLU", elementwise::same_shapes),
    ("Swish", same_shape),
    ("Tan", same_shape),
    ("Tanh", same_shape),
    ("TensorScatter", scatter::tensor_scatter),
    ("ThresholdedRelu", same_shape),
    ("Tile", grow::tile),
    ("TopK", reduction::top_k),
    ("Transpose", layout::transpose),
    ("Trilu", select::trilu),
    ("Unique", select::unique),
    ("Unsqueeze", layout::unsqueeze),
    ("Where", select::choose),
    ("Xor", |cx| binary(cx, Binary::Xor)),
];
