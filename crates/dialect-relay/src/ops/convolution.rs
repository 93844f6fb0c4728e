//! Convolutions and their transposes, in one to three dimensions and any layout.

use ir_core::{AttrKind, Attribute, Dim, OpDecl};
use shape_infer::{About, NodeContext, RuleTable};
use smallvec::SmallVec;

use super::declare::{Declare, operator};
use super::layout::{Layout, View};
use super::relation::{Outcome, default_weight_dtype, with_dtype_from, wrong_length};
use super::window::{PerAxis, SPATIAL_AXES, Windows};

pub(super) fn add(mut table: RuleTable) -> RuleTable {
    for spatial in SPATIAL_AXES {
        for (suffix, is_transposed) in [("", false), ("_transpose", true)] {
            let convolution = Convolution { spatial, is_transposed };
            let decl = convolution.declare(operator(&format!("nn.conv{}d{suffix}", spatial.len()), 2));
            let shape = move |cx: &mut NodeContext<'_>| {
                default_weight_dtype(cx)?;
                Ok(convolution.apply(cx)?.dims)
            };
            table = table.op(decl, with_dtype_from("out_dtype", shape));
        }
    }
    let conv2d = |name| Convolution::CONV2D.declare(operator(name, 2));
    let winograd = conv2d("nn.contrib_conv2d_winograd_without_weight_transform").attr("tile_size", AttrKind::Int);
    [conv2d("nn.contrib_conv2d_NCHWc"), conv2d("nn.contrib_depthwise_conv2d_NCHWc"), winograd]
        .into_iter()
        .fold(table, |table, decl| table.op(decl, with_dtype_from("out_dtype", with_packed_weight)))
}

/// A convolution whose weight TVM has rearranged for one kernel, so that only the attributes give its sizes.
fn with_packed_weight(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let sizes = PerAxis::read(cx, "kernel_size", 2)?;
    let (kernel, channels) = ([sizes.get(0)?, sizes.get(1)?], cx.attr("channels")?);
    let layout = Layout::arranging(cx, "data_layout", &["NCHW"])?;
    let data = layout.view(cx, 0)?;
    Convolution::CONV2D.result(cx, &data, &channels, &kernel)
}

/// One operator of the family.
#[derive(Clone, Copy)]
pub(super) struct Convolution {
    /// The letters of the spatial axes.
    spatial: &'static str,
    is_transposed: bool,
}

/// What a convolution gives.
pub(super) struct Convolved {
    pub(super) dims: Vec<Dim>,
    pub(super) channels: Dim,
}

impl Convolution {
    pub(super) const CONV2D: Self = Self { spatial: "HW", is_transposed: false };
    pub(super) const CONV2D_TRANSPOSE: Self = Self { spatial: "HW", is_transposed: true };

    /// Adds the attributes to an operator.
    pub(super) fn declare(self, decl: OpDecl) -> OpDecl {
        let Self { spatial, is_transposed } = self;
        let each = |value: i64| vec![value; spatial.len()];
        let decl = decl
            .with("strides", each(1))
            .with("padding", if spatial.len() == 1 && !is_transposed { vec![0, 0] } else { each(0) })
            .with("dilation", each(1))
            .with("groups", 1)
            .optional_attr("channels", AttrKind::Dim)
            .optional_attr("kernel_size", AttrKind::DIMS)
            .with("data_layout", format!("NC{spatial}"))
            .with("kernel_layout", format!("{}{spatial}", if is_transposed { "IO" } else { "OI" }))
            .with("out_layout", "")
            .with_dtype("out_dtype");
        if is_transposed { decl.with("output_padding", each(0)) } else { decl }
    }

    /// Relates the data to the weight, and gives the result's sizes.
    pub(super) fn apply(self, cx: &mut NodeContext<'_>) -> Outcome<Convolved> {
        let data_layout = Layout::arranging(cx, "data_layout", &["NC", self.spatial])?;
        let group_axis = if cx.attr::<&str>("kernel_layout")?.contains('G') { "G" } else { "" };
        let kernel_layout = Layout::arranging(cx, "kernel_layout", &[group_axis, "OI", self.spatial])?;

        let data = data_layout.view(cx, 0)?;
        let channels: Option<Dim> = cx.attr("channels")?;
        self.require_weight(cx, &kernel_layout, &data.size(b'C'), channels.as_ref())?;
        let weight = kernel_layout.view(cx, 1)?;
        // TVM takes the sizes from the attributes only if both are there.
        let is_declared = channels.is_some() && cx.attr::<Option<&[Attribute]>>("kernel_size")?.is_some();
        let channels = match channels {
            Some(channels) if is_declared || !self.is_transposed => channels,
            _ => weight.size(b'O') * weight.size(b'G'),
        };
        let mut kernel: SmallVec<[Dim; 3]> = self.spatial.bytes().map(|letter| weight.size(letter)).collect();
        if self.is_transposed && !is_declared {
            misread_like_tvm(cx, &mut kernel, !group_axis.is_empty())?;
        }
        Ok(Convolved { dims: self.result(cx, &data, &channels, &kernel)?, channels })
    }

    /// The result's sizes, given its channels and the kernel's size on each spatial axis.
    fn result(self, cx: &mut NodeContext<'_>, data: &View<'_>, channels: &Dim, kernel: &[Dim]) -> Outcome<Vec<Dim>> {
        let out_layout = match cx.attr("out_layout")? {
            "" => data.layout().clone(),
            _ => Layout::arranging(cx, "out_layout", &["NC", self.spatial])?,
        };
        let windows = Windows::read(cx, self.spatial.len())?;
        out_layout.shape(|letter| {
            let Some(axis) = self.spatial_axis(letter) else {
                return Ok(if letter == b'C' { channels.clone() } else { data.size(letter) });
            };
            let window = windows.on(axis, kernel[axis].clone())?;
            if !self.is_transposed {
                return window.slide(cx, &data.size(letter));
            }
            let extra: i64 = PerAxis::read(cx, "output_padding", self.spatial.len())?.get(axis)?;
            Ok(window.spread(cx, &data.size(letter))? + extra)
        })
    }

    fn spatial_axis(self, letter: u8) -> Option<usize> {
        self.spatial.bytes().position(|spatial| spatial == letter)
    }

    /// Requires the weight to have the sizes that the data and the attributes give. An untyped weight learns them.
    fn require_weight(
        self,
        cx: &mut NodeContext<'_>,
        layout: &Layout<'_>,
        inputs: &Dim,
        outputs: Option<&Dim>,
    ) -> Outcome {
        let kernel_size: Option<&[Attribute]> = cx.attr("kernel_size")?;
        if let Some(sizes) = kernel_size.filter(|sizes| sizes.len() != self.spatial.len()) {
            return Err(wrong_length("kernel_size", self.spatial.len(), sizes.len()));
        }
        let groups = Dim::from(cx.positive_attr("groups")?);
        let [inputs, outputs] = self.weight_channels(cx, layout, &groups, inputs, outputs)?;
        let expected = layout.shape(|letter| {
            Ok(match letter {
                b'G' => groups.clone(),
                b'I' => inputs.clone(),
                b'O' => outputs.clone(),
                _ => self.spatial_axis(letter).and_then(|axis| kernel_size?[axis].get()).unwrap_or(Dim::unknown()),
            })
        })?;
        if cx.shape(1)?.rank().is_none() {
            return cx.require_shape(1, expected);
        }
        let found = cx.operand_of_rank(1, expected.len()).map_err(|error| error.about(layout.to_string()))?;
        for ((letter, found), expected) in layout.letters().zip(&*found).zip(&expected) {
            cx.require_equal(found, expected).about(match letter {
                b'G' => "the weight's groups and `groups`",
                b'I' => "the input channels of the weight and of the data",
                b'O' => "the weight's output channels and `channels`",
                _ => "the weight's size and `kernel_size`",
            })?;
        }
        Ok(())
    }

    /// The sizes of the weight's `I` and `O` axes, of which one or both count only one group's channels.
    fn weight_channels(
        self,
        cx: &mut NodeContext<'_>,
        layout: &Layout<'_>,
        groups: &Dim,
        inputs: &Dim,
        outputs: Option<&Dim>,
    ) -> Outcome<[Dim; 2]> {
        let outputs = outputs.cloned().unwrap_or(Dim::unknown());
        if *groups == 1 {
            return Ok([inputs.clone(), outputs]);
        }
        let group_inputs = cx.div_exact(inputs, groups).about("the input channels and `groups`")?;
        let group_outputs = cx.div_exact(&outputs, groups).about("`channels` and `groups`")?;
        if layout.letters().any(|letter| letter == b'G') {
            return Ok([group_inputs, group_outputs]);
        }
        if self.is_transposed {
            return Ok([inputs.clone(), group_outputs]);
        }
        // A depthwise weight may also have the channels on `O` and their multiplier on `I`.
        let has_multiplier = group_outputs.as_constant() > Some(1)
            && cx.provably_equal(inputs, groups) != Some(false)
            && cx.shape(1)?.rank().is_some()
            && layout.view(cx, 1)?.size(b'O') == *groups;
        Ok(if has_multiplier { [group_outputs, inputs.clone()] } else { [group_inputs, outputs] })
    }
}

/// Follows TVM where it misreads the weight of a transposed convolution, and warns.
///
/// A program's annotations are TVM's types, so any other answer would refuse what TVM prints.
fn misread_like_tvm(cx: &mut NodeContext<'_>, kernel: &mut [Dim], has_group_axis: bool) -> Outcome {
    const UNLESS: &str = "unless both `channels` and `kernel_size` are given";
    if !has_group_axis && cx.positive_attr("groups")? > 1 {
        cx.warn(format!("as in TVM, the result's type has the channels of only one group {UNLESS}"));
    }
    if let [_, height, width] = kernel
        && height != width
    {
        std::mem::swap(height, width);
        cx.warn(format!("as in TVM, the result's type has the kernel's height and width swapped {UNLESS}"));
    }
    Ok(())
}
