//! The built-in operator domains, each a dialect.

use std::sync::OnceLock;

use ir_core::{Dialect, Op, OpTable};

use crate::rules::{Rule, rule_for};
use crate::signature::{self, Signature, Table};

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

/// An operator, over a run of opsets.
pub(crate) struct Operator {
    pub(crate) signature: Signature,
    pub(crate) rule: Option<Rule>,
}

/// A domain's operators, and the declarations at the same positions.
struct Operators {
    /// A model uses few of them, so each is read when it is first needed.
    entries: Vec<OnceLock<Box<Operator>>>,
    declarations: OpTable,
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

    /// The built-in operator that a node's operation is.
    #[inline(always)]
    pub(crate) fn operator(self, op: Op<'_>) -> Option<&'static Operator> {
        let Operators { entries, declarations } = self.operators();
        // An operator that a user has declared in another way is not ours to infer.
        if self == Self::Microsoft && is_redeclared(op, declarations) {
            return None;
        }
        let position = op.position_in(declarations)?;
        Some(entries[position].get().map_or_else(|| self.operator_at(position), Box::as_ref))
    }

    pub(crate) fn has_operator(self, name: &str) -> bool {
        self.operators().declarations.find(name, None).is_some()
    }

    #[cold]
    fn operator_at(self, position: usize) -> &'static Operator {
        self.operators().entries[position].get_or_init(|| {
            let text = Table::of(self).entry(position);
            let signature =
                signature::parse(text).unwrap_or_else(|| panic!("a built-in signature is malformed:\n{text}"));
            Box::new(Operator { rule: rule_for(self, signature.name), signature })
        })
    }

    /// A table is read when it is first needed, and never changes.
    #[inline]
    fn operators(self) -> &'static Operators {
        static TABLES: [OnceLock<Operators>; Domain::ALL.len()] = [const { OnceLock::new() }; _];
        TABLES[self as usize].get_or_init(|| {
            let declare = move |position| self.operator_at(position).signature.declarations().collect();
            Operators {
                entries: std::iter::repeat_with(OnceLock::new).take(Table::of(self).names().len()).collect(),
                declarations: OpTable::lazy(Table::of(self).names(), declare),
            }
        })
    }
}

#[inline(never)]
fn is_redeclared(op: Op<'_>, ours: &OpTable) -> bool {
    ours.find(op.name(), op.version()) != Some(op.decl())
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
