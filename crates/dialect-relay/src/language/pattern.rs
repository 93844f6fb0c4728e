//! The patterns of a `match`, as its attribute holds them.

use ir_core::{Attribute, Type};

/// One pattern. Its variables are, from left to right, the parameters of its arm's region.
#[derive(Clone, Copy)]
pub(crate) enum Pattern<'a> {
    Wildcard,
    /// A variable with its declared type.
    Variable(&'a Type),
    Tuple(&'a [Attribute]),
    /// A constructor with its type as a function, and the patterns of its fields.
    Constructor {
        name: &'a str,
        ty: &'a Type,
        fields: &'a [Attribute],
    },
}

impl<'a> Pattern<'a> {
    pub(crate) fn of(attribute: &'a Attribute) -> Self {
        match attribute {
            Attribute::Type(declared) => Self::Variable(declared),
            Attribute::List(items) => match &**items {
                [Attribute::String(name), Attribute::Type(ty), Attribute::List(fields)] => {
                    Self::Constructor { name, ty, fields }
                }
                fields => Self::Tuple(fields),
            },
            _ => Self::Wildcard,
        }
    }
}

impl From<Pattern<'_>> for Attribute {
    fn from(pattern: Pattern) -> Self {
        match pattern {
            Pattern::Wildcard => Self::None,
            Pattern::Variable(declared) => declared.clone().into(),
            Pattern::Tuple(fields) => fields.into(),
            Pattern::Constructor { name, ty, fields } => [Self::from(name), ty.clone().into(), fields.into()].into(),
        }
    }
}
