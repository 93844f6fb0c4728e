//! The `qnn` operators: those of ordinary networks, with a scale and a zero point for each quantized tensor.

use ir_core::DType::{F16, F32, I8, I16, I32, I64, U8, U16};
use ir_core::{AttrKind, DType, Dim, TensorShape, Type};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::contraction::{batch_matmul, declare_batch_matmul, declare_dense, weighted};
use super::convolution::Convolution;
use super::declare::{Declare, operator};
use super::elementwise::{binary, converted, same_tensor};
use super::joining::concatenate;
use super::pooling::{declare_windowed_pool, windowed_pool};
use super::relation::{Outcome, keeping_dtype, tensor_fields, with_dtype_from};

const QUANTIZED: &[DType] = &[I8, U8, I16, U16, I32];
const BYTES: &[DType] = &[I8, U8];
const UNARY: [&str; 9] = ["abs", "erf", "exp", "hardswish", "log", "rsqrt", "sigmoid", "sqrt", "tanh"];

pub(super) fn add(table: RuleTable) -> RuleTable {
    let conversion = |name| operator(name, 3).attr("out_dtype", AttrKind::DType).with("axis", -1);
    let rescaling = operator("qnn.requantize", 5).with("axis", -1).with("rounding", "None");
    let arithmetic = |name| operator(name, 8).with("lhs_axis", -1).with("rhs_axis", -1);
    let pooling = declare_windowed_pool(operator("qnn.avg_pool2d", 5), "HW").with("count_include_pad", false);
    let transposed = Convolution::CONV2D_TRANSPOSE.declare(operator("qnn.conv2d_transpose", 6));
    let unary = UNARY.into_iter().map(|name| operator(&format!("qnn.{name}"), 5));
    unary
        .chain([operator("qnn.leaky_relu", 5).with("alpha", 0.25)])
        .fold(table, |table, decl| table.op(decl, |cx| require_unary_quantization(cx).and_then(|()| same_tensor(cx))))
        .op(operator("qnn.softmax", 5).with("axis", -1), softmax)
        .op(pooling, keeping_dtype(average_pool))
        .op(transposed, with_dtype_from("out_dtype", convolve_transposed))
        .op(declare_batch_matmul(operator("qnn.batch_matmul", 6)), with_dtype_from("out_dtype", multiply_batches))
        .op(conversion("qnn.quantize"), |cx| convert(cx, &[F32], QUANTIZED))
        .op(conversion("qnn.dequantize"), |cx| convert(cx, QUANTIZED, &[F16, F32]))
        .op(rescaling.with("compute_dtype", "None").with_dtype("out_dtype"), requantize)
        .op(arithmetic("qnn.add"), quantized_binary)
        .op(arithmetic("qnn.subtract"), quantized_binary)
        .op(arithmetic("qnn.mul"), quantized_binary)
        .op(operator("qnn.concatenate", 5).with("axis", 0), quantized_concatenate)
        .op(Convolution::CONV2D.declare(operator("qnn.conv2d", 6)), with_dtype_from("out_dtype", convolve))
        .op(declare_dense(operator("qnn.dense", 6)), with_dtype_from("out_dtype", dense))
}

/// One of the two numbers that say what a quantized element stands for.
#[derive(Clone, Copy)]
struct Parameter {
    name: &'static str,
    dtype: DType,
}

const SCALE: Parameter = Parameter { name: "the scale", dtype: F32 };
const ZERO_POINT: Parameter = Parameter { name: "the zero point", dtype: I32 };

impl Parameter {
    fn scalar(self) -> Type {
        Type::tensor(self.dtype, TensorShape::scalar())
    }

    fn require_scalar(self, cx: &mut NodeContext<'_>, operand: usize) -> Outcome {
        cx.require_type(operand, &self.scalar()).about(self.name)
    }

    /// Requires an argument to hold one number, or one for each channel.
    fn require_per_channel(
        self,
        cx: &mut NodeContext<'_>,
        operand: usize,
        channels: impl FnOnce(&NodeContext<'_>) -> Outcome<Dim>,
    ) -> Outcome {
        cx.require_dtype(operand, self.dtype).about(self.name)?;
        let may_be_single = |dims: &[Dim]| dims.iter().all(|size| cx.provably_equal(size, &Dim::ONE) != Some(false));
        if cx.shape(operand)?.dims().is_none_or(|dims| dims.len() <= 1 && may_be_single(dims)) {
            return Ok(());
        }
        let channels = channels(cx)?;
        cx.require_shape(operand, [channels]).map_err(|error| error.about(format!("{} of each channel", self.name)))
    }
}

/// Requires the arguments from `first` on to be the scale and the zero point of `data`, along the named axis.
fn require_quantization(cx: &mut NodeContext<'_>, data: usize, first: usize, axis_name: &str) -> Outcome {
    let channels = |cx: &NodeContext<'_>| match &*cx.dims(data)? {
        [] => Ok(Dim::ONE),
        [only] => Ok(only.clone()),
        dims => Ok(dims[common::axis(cx.attr(axis_name)?, dims.len())?].clone()),
    };
    SCALE.require_per_channel(cx, first, channels)?;
    ZERO_POINT.require_per_channel(cx, first + 1, channels)
}

/// Requires the last two arguments to be one scale and one zero point for the result.
fn require_result_quantization(cx: &mut NodeContext<'_>) -> Outcome {
    let first = cx.operand_count().saturating_sub(2);
    SCALE.require_scalar(cx, first).and_then(|()| ZERO_POINT.require_scalar(cx, first + 1)).about("the result")
}

/// Refuses an element type that is known and not among those allowed.
fn check_dtype(subject: &str, dtype: Option<DType>, allowed: &[DType]) -> Outcome {
    let Some(dtype) = dtype.filter(|dtype| !allowed.contains(dtype)) else { return Ok(()) };
    let allowed: Vec<_> = allowed.iter().map(|dtype| dtype.name()).collect();
    Err(ShapeError::invalid(format!("{subject} must be {}, but is {dtype}", allowed.join(" or "))))
}

/// Checks the element types of the data and of the result.
fn check_dtypes(cx: &NodeContext<'_>, data: &[DType], result: &[DType]) -> Outcome {
    check_dtype("the data", cx.dtype(0), data)?;
    check_dtype("`out_dtype`", Some(cx.attr("out_dtype")?), result)
}

fn convert(cx: &mut NodeContext<'_>, from: &[DType], to: &[DType]) -> Outcome {
    check_dtypes(cx, from, to)?;
    converted(cx, cx.attr("out_dtype")?)?;
    require_quantization(cx, 0, 1, "axis")
}

fn requantize(cx: &mut NodeContext<'_>) -> Outcome {
    require_result_quantization(cx)?;
    convert(cx, &[I8, U8, I16, I32, I64], &[I8, U8, I16, I32])
}

/// After the data come one scale and one zero point for it, and then for the result.
fn require_unary_quantization(cx: &mut NodeContext<'_>) -> Outcome {
    check_dtype("the data", cx.dtype(0), BYTES)?;
    SCALE.require_scalar(cx, 1).and_then(|()| ZERO_POINT.require_scalar(cx, 2)).about("the data")?;
    require_result_quantization(cx)
}

fn softmax(cx: &mut NodeContext<'_>) -> Outcome {
    check_dtype("the data", cx.dtype(0), &[DType::I8])?;
    require_unary_quantization(cx).and_then(|()| same_tensor(cx))
}

fn average_pool(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    require_unary_quantization(cx)?;
    windowed_pool(cx, "HW")
}

fn quantized_binary(cx: &mut NodeContext<'_>) -> Outcome {
    require_result_quantization(cx)?;
    binary(cx)?;
    require_quantization(cx, 0, 2, "lhs_axis")?;
    require_quantization(cx, 1, 4, "rhs_axis")
}

fn quantized_concatenate(cx: &mut NodeContext<'_>) -> Outcome {
    require_result_quantization(cx)?;
    let count = tensor_fields(cx)?.len();
    for (operand, parameter) in [(1, SCALE), (2, ZERO_POINT)] {
        let each = Type::tuple(std::iter::repeat_n(parameter.scalar(), count));
        cx.require_type(operand, &each).map_err(|error| error.about(format!("{} of each tensor", parameter.name)))?;
    }
    concatenate(cx)
}

fn convolve(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    check_dtypes(cx, &[I8, U8, I16], &[I16, I32, I64])?;
    check_dtype("the weight", cx.dtype(1), &[I8, U8, I16])?;
    let convolved = Convolution::CONV2D.apply(cx)?;
    require_layer_quantization(cx, convolved.channels)?;
    Ok(convolved.dims)
}

fn convolve_transposed(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    check_dtypes(cx, &[I8, U8, I16, U16], &[I16, I32, I64])?;
    check_dtype("the weight", cx.dtype(1), BYTES)?;
    for (operand, parameter) in [(2, ZERO_POINT), (3, ZERO_POINT), (4, SCALE), (5, SCALE)] {
        cx.require_dtype(operand, parameter.dtype).about(parameter.name)?;
    }
    Ok(Convolution::CONV2D_TRANSPOSE.apply(cx)?.dims)
}

fn multiply_batches(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    check_dtypes(cx, BYTES, &[I32])?;
    check_dtype("the weight", cx.dtype(1), BYTES)?;
    require_layer_quantization(cx, Dim::ONE)?;
    batch_matmul(cx)
}

fn dense(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    check_dtypes(cx, &[I8, U8, I16, U16], &[I32, I64])?;
    check_dtype("the weight", cx.dtype(1), BYTES)?;
    let dims = weighted(cx, false, true)?;
    require_layer_quantization(cx, dims.last().cloned().unwrap_or(Dim::unknown()))?;
    Ok(dims)
}

/// After the data and the weight come their two zero points, and then their two scales.
fn require_layer_quantization(cx: &mut NodeContext<'_>, channels: Dim) -> Outcome {
    ZERO_POINT.require_scalar(cx, 2).and_then(|()| SCALE.require_scalar(cx, 4)).about("the data")?;
    SCALE.require_per_channel(cx, 5, |_| Ok(channels)).about("the weight")
}
