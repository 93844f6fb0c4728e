//! The built-in operator domains, each a dialect.

use std::sync::OnceLock;

use ir_core::{Dialect, Op, OpTable};

use crate::signature::{Signature, parse_table};

/// An operator domain of ONNX or of onnxruntime. A graph records its opset as the dialect's version.
///
/// It is its own [`ShapeRule`](shape_infer::ShapeRule).
///
/// ```
/// use dialect_onnx::Domain;
/// use ir_core::Dialect;
///
/// let operators = Domain::Default.operations();
/// assert!(operators.find("Gelu", Some(20)).is_some());
/// assert!(operators.find("Gelu", Some(19)).is_none());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Domain {
    /// The domain that files call `""` or `ai.onnx`. Its dialect is named `onnx`.
    ///
    /// It includes the few operators that onnxruntime adds, such as `SimplifiedLayerNormalization`.
    Default,
    /// `ai.onnx.ml`: classical machine learning.
    Ml,
    /// `ai.onnx.preview`.
    Preview,
    /// `ai.onnx.preview.training`: gradients and optimisers.
    Training,
    /// `com.microsoft`: the fused and quantised operators of onnxruntime.
    ///
    /// You may still bind a dialect of this name. Each operator that it declares replaces the built-in one.
    Microsoft,
}

/// A domain's table, in the forms that the graph and the rules need.
struct Operators {
    signatures: Vec<Signature>,
    declarations: OpTable,
    /// For each declaration, the index of its signature.
    signature_of: Vec<usize>,
}

impl Domain {
    /// Every domain.
    pub const ALL: &[Domain] = &[Self::Default, Self::Ml, Self::Preview, Self::Training, Self::Microsoft];

    /// The newest opset whose operators are all known.
    pub fn newest_opset(self) -> u32 {
        match self {
            Self::Default => 29,
            Self::Ml => 5,
            Self::Preview | Self::Training | Self::Microsoft => 1,
        }
    }

    /// The domain whose dialect has this name.
    pub(crate) fn of_dialect(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|domain| domain.name() == name)
    }

    /// Every signature, in the order that [`Domain::signature_index`] refers to.
    pub(crate) fn signatures(self) -> &'static [Signature] {
        &self.operators().signatures
    }

    #[inline]
    pub(crate) fn signature_index(self, op: Op<'_>) -> Option<usize> {
        let operators = self.operators();
        let position = op.position_in(&operators.declarations)?;
        // An operator that a user has declared in another way is not ours to infer.
        let is_ours =
            self != Self::Microsoft || operators.declarations.find(op.name(), op.version()) == Some(op.decl());
        operators.signature_of.get(position).copied().filter(|_| is_ours)
    }

    /// A table is read when it is first needed, and never changes.
    #[inline]
    fn operators(self) -> &'static Operators {
        static TABLES: [OnceLock<Operators>; Domain::ALL.len()] = [const { OnceLock::new() }; _];
        TABLES[self as usize].get_or_init(|| {
            Operators::new(match self {
                Self::Default => {
                    concat!(include_str!("signature/onnxruntime.txt"), include_str!("signature/ai.onnx.txt"))
                }
                Self::Ml => include_str!("signature/ai.onnx.ml.txt"),
                Self::Preview => include_str!("signature/ai.onnx.preview.txt"),
                Self::Training => include_str!("signature/ai.onnx.preview.training.txt"),
                Self::Microsoft => include_str!("signature/com.microsoft.txt"),
            })
        })
    }
}

impl Operators {
    fn new(table: &'static str) -> Self {
        let signatures = parse_table(table).expect("the built-in signatures are well formed");
        let (mut declarations, mut signature_of) = (OpTable::default(), Vec::new());
        for (index, signature) in signatures.iter().enumerate() {
            for decl in signature.declarations() {
                declarations.push(decl);
                signature_of.push(index);
            }
        }
        Self { signatures, declarations, signature_of }
    }
}

impl Dialect for Domain {
    fn name(&self) -> &str {
        match self {
            Self::Default => "onnx",
            Self::Ml => "ai.onnx.ml",
            Self::Preview => "ai.onnx.preview",
            Self::Training => "ai.onnx.preview.training",
            Self::Microsoft => "com.microsoft",
        }
    }

    fn size_arithmetic(&self) -> Option<&dyn ir_core::SizeArithmetic> {
        Some(&crate::size_arithmetic::Vectors)
    }

    fn newest_version(&self) -> Option<u32> {
        Some(self.newest_opset())
    }

    fn operations(&self) -> OpTable {
        self.operators().declarations.clone()
    }
}
