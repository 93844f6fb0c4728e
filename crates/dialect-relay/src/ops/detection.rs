//! Operators that cut regions out of an image, and those that filter detected boxes.

use ir_core::{AttrKind, DType, Dim, Type};
use shape_infer::{NodeContext, RuleTable};

use super::declare::{Declare, operator};
use super::layout::Layout;
use super::relation::{Outcome, keeping_dtype, with_dtype_from};
use super::vision::image_size;

pub(super) fn add(table: RuleTable) -> RuleTable {
    let cropping = operator("image.crop_and_resize", 3)
        .with("layout", "NCHW")
        .with("method", "bilinear")
        .optional_attr("crop_size", AttrKind::DIMS)
        .with("extrapolation_value", 0.0)
        .with_dtype("out_dtype");
    let pooling = |name| {
        let decl = operator(name, 2).attr("pooled_size", AttrKind::DIMS);
        decl.attr("spatial_scale", AttrKind::Float).with("layout", "NCHW")
    };
    let pooled = || keeping_dtype(|cx: &mut NodeContext<'_>| regions(cx, "pooled_size"));
    let boxes = |name, arguments| operator(name, arguments).with("id_index", 0).with("score_index", 1);
    let suppression = boxes("vision.non_max_suppression", 5)
        .with("force_suppress", false)
        .with("top_k", -1)
        .with("coord_start", 2)
        .with("return_indices", true)
        .with("invalid_to_bottom", false);
    table
        .op(cropping, with_dtype_from("out_dtype", |cx: &mut NodeContext<'_>| regions(cx, "crop_size")))
        .op(pooling("vision.roi_align").with("sample_ratio", -1).with("mode", "avg"), pooled())
        .op(pooling("vision.roi_pool"), pooled())
        .op(boxes("vision.get_valid_counts", 2).optional_attr("score_threshold", AttrKind::Any), valid_counts)
        .op(suppression, non_max_suppression)
        .op(operator("vision.all_class_non_max_suppression", 5).with("output_format", "onnx"), suppress_in_each_class)
}

/// One image of the named size for each row of the second argument.
fn regions(cx: &mut NodeContext<'_>, size_name: &str) -> Outcome<Vec<Dim>> {
    let (mut sizes, [count, _]) = (image_size(cx, size_name, "HW")?, cx.operand_dims(1)?);
    sizes.push((b'N', count));
    Layout::arranging(cx, "layout", &["NCHW"])?.view(cx, 0)?.resized(&sizes)
}

/// Gives the number of valid boxes of each image, the boxes, and their old indices.
fn valid_counts(cx: &mut NodeContext<'_>) -> Outcome {
    let [batch, boxes, _] = cx.operand_dims(0)?;
    let (counts, indices) = (Type::tensor(DType::I32, [&batch]), Type::tensor(DType::I32, [batch, boxes]));
    cx.set_type(0, Type::tuple([counts, cx.operand(0).clone(), indices]))
}

/// Gives either the boxes, or the indices of those that are kept and their number.
fn non_max_suppression(cx: &mut NodeContext<'_>) -> Outcome {
    let ([batch, boxes, _], [_]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    if !cx.attr::<bool>("return_indices")? {
        return cx.same_type(0, 0);
    }
    cx.set_type(0, Type::tuple([boxes, Dim::ONE].map(|length| Type::tensor(DType::I32, [batch.clone(), length]))))
}

/// Gives room for the indices of every box in every class, and last the number that are kept.
fn suppress_in_each_class(cx: &mut NodeContext<'_>) -> Outcome {
    let ([batch, boxes, _], [_, classes, _]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    let (room, indices) = (classes * boxes, |dims: &[Dim]| Type::tensor(DType::I64, dims));
    let result = match cx.choice_attr("output_format", &[("onnx", true), ("tensorflow", false)])? {
        true => Type::tuple([indices(&[batch * room, 3.into()]), indices(&[Dim::ONE])]),
        false => {
            let scores = Type::tensor(DType::F32, [&batch, &room]);
            Type::tuple([indices(&[batch.clone(), room, 2.into()]), scores, indices(&[batch])])
        }
    };
    cx.set_type(0, result)
}
