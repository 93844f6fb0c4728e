//! Shorthand for declaring operators.

use ir_core::{AttrKind, Attribute, OpDecl};

/// A list of `[before, after]` pairs.
pub(super) const PAIRS: AttrKind = AttrKind::List(&AttrKind::INTS);

/// An operator with this many arguments.
pub(super) fn operator(name: &str, arguments: usize) -> OpDecl {
    OpDecl::new(name).operands(arguments)
}

/// Adds attributes whose kind goes without saying.
pub(super) trait Declare {
    /// An attribute of the same kind as its default: a flag, a number, a string or a list of integers.
    fn with(self, name: &str, default: impl Into<Attribute>) -> Self;

    /// An element type that may be left unset.
    fn with_dtype(self, name: &str) -> Self;
}

impl Declare for OpDecl {
    fn with(self, name: &str, default: impl Into<Attribute>) -> Self {
        let default = default.into();
        let kind = match default {
            Attribute::Bool(_) => AttrKind::Bool,
            Attribute::Int(_) => AttrKind::Int,
            Attribute::Float(_) => AttrKind::Float,
            Attribute::String(_) => AttrKind::String,
            Attribute::List(_) => AttrKind::INTS,
            _ => AttrKind::Any,
        };
        self.attr_or(name, kind, default)
    }

    fn with_dtype(self, name: &str) -> Self {
        self.optional_attr(name, AttrKind::DType)
    }
}
