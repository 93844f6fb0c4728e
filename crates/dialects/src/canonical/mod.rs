//! The canonical dialect: the operations of convolutional networks, free of any memory layout.
//!
//! Only a tensor has numbered axes. An encoder takes it into a [`Domain`], whose axes have meanings, and a
//! decoder takes it back; their [`AxisMap`] is the only place where a layout is written down.
//!
//! ```
//! use dialects::canonical::{AxisMap, Canonical, CanonicalRule};
//! use ir_core::Graph;
//!
//! let mut graph = Graph::new();
//! let image = graph.input("image", "f32[n, 8, 4, 3]".parse()?);
//! let x = graph.op(&Canonical, "feature_encode", [image]).attr("axes", AxisMap::NHWC).value()?;
//! let y = graph.op(&Canonical, "max_pool2d", [x]).attr("window", [2, 2]).attr("stride", [2, 2]).value()?;
//!
//! let shapes = shape_infer::infer(&graph, &CanonicalRule);
//! assert_eq!(shapes.type_of(y).to_string(), "canonical.feature<f32>[n, 3, 4, 2]");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The operands of a node share one element type, which its result has too. No axis counts from the end.
//! `window` and `stride` are `[vertical, horizontal]` (default 1), and `pad` is `[top, bottom, left, right]`
//! (default 0). A window that would overhang the padded input is dropped, but one must fit. A maximum ignores the
//! padding. An average counts it as zeros under the convention `"full"`, and leaves it out under `"valid"`.
//!
//! | Operation | Operands | Attributes | Result |
//! | --- | --- | --- | --- |
//! | `const_gen` | | `value` | that tensor |
//! | `forward`, `relu`, `relu6`, `tanh`, `eltwise_sqrt` | any domain | | as the operand |
//! | `eltwise_add`, `_sub`, `_mul`, `_div`, `_max` | two of one type | | as the operands |
//! | `feature_encode`, `filter_encode`, `depthwise_filter_encode`, `matrix_encode` | tensor | `axes` | that domain |
//! | `feature_decode`, `filter_decode`, `depthwise_filter_decode`, `matrix_decode` | that domain | `axes` | tensor |
//! | `bias_encode`, `bias_decode` | vector, or bias | | bias, or vector |
//! | `max_pool2d` | feature | `window`, `stride`, `pad` | feature |
//! | `avg_pool2d` | feature | the same, and `convention` (`"full"` or `"valid"`) | feature |
//! | `conv2d`, `transposed_conv2d` | feature, filter | `stride`, `pad` | feature |
//! | `depthwise_conv2d` | feature, depthwise filter | `stride`, `pad` | feature |
//! | `feature_bias_add` | feature, bias | | as the feature |
//! | `tensor_bias_add` | tensor, bias | `axis` (0) | as the tensor |
//! | `matmul` | matrix, matrix | | matrix |
//! | `fixed_reshape` | tensor | `shape`, each size at least 1 | that shape |
//! | `tensor_concat` | tensor, tensor | `axis` (0) | the sizes added on that axis |
//! | `tensor_broadcast` | tensor | `axes`, `sizes` | those axes, which were 1, have those sizes |
//! | `tensor_reduce` | tensor | `axes`, `function` (`"mean"`) | those axes are 1 |
//! | `tensor_softmax` | tensor | `axis` (0) | as the operand |
//! | `tensor_transpose` | tensor | `perm` | axis `i` is the operand's `perm[i]` |
//! | `tensor_constant_pad` | tensor, tensor of one element | `front`, `back` | each size is `front + size + back` |
//!
//! The operations from tensors to a tensor [fold](shape_infer::fold()). Integers wrap, and divide toward zero.

mod cost;
mod domain;
mod fold;
mod layers;
mod operands;
mod simplify;
mod tensors;

use std::sync::LazyLock;

pub use domain::{AxisMap, Domain};
use ir_core::{Dialect, Dim, OpTable, Tensor};
use shape_infer::{CostContext, FoldContext, NodeContext, RuleTable, ShapeError, ShapeRule};
pub use simplify::simplify;

const NAME: &str = "canonical";

static TABLE: LazyLock<RuleTable> = LazyLock::new(|| tensors::declare(layers::declare(RuleTable::new(NAME))));

/// The canonical dialect, which is also its own [`ShapeRule`]. The [module](self) lists its operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Canonical;

/// [`Canonical`], by the name that reads best where it stands for its rule.
pub use Canonical as CanonicalRule;

impl Dialect for Canonical {
    fn name(&self) -> &str {
        NAME
    }

    fn operations(&self) -> OpTable {
        TABLE.operations()
    }
}

impl ShapeRule for Canonical {
    fn shared(&self) -> Option<std::sync::Arc<dyn ShapeRule>> {
        Some(std::sync::Arc::new(*self))
    }

    fn recognizes(&self, dialect: &str) -> bool {
        dialect == NAME
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        TABLE.infer(cx)
    }

    fn fold(&self, cx: &mut FoldContext<'_>) -> Option<Vec<Tensor>> {
        fold::fold(cx).map(|result| vec![result])
    }

    fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
        // An operation that the dialect does not declare has no known cost.
        cx.node().op().position_in(&TABLE.operations())?;
        cost::cost(cx)
    }

    fn covers(&self, dialect: &str, op: &str) -> bool {
        TABLE.covers(dialect, op)
    }
}
