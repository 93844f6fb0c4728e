//! The form in which built-in operations are declared: in NNEF's own syntax, beside their shape rule.

use ir_core::OpDecl;
use shape_infer::{NodeContext, ShapeError};

pub(crate) type Inferred = Result<(), ShapeError>;
pub(crate) type Rule = fn(&mut NodeContext<'_>) -> Inferred;

/// Marks an operation whose call takes more than making one node from its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    Input,
    Variable,
    Update,
    /// tract accepts axes that the standard refuses.
    Softmax,
    /// tract gives it another meaning than the standard does.
    DiffersInTract,
    Scan,
    /// Its scales may be in a tensor file.
    Resize,
    /// `min` or `max`, which tract also applies to sizes.
    Extremum,
}

/// Operations that differ only in name.
pub(crate) struct Family {
    /// As a document spells them, with spaces between.
    pub(crate) names: &'static str,
    /// A fragment declaration with `_` for its name.
    pub(crate) declaration: &'static str,
    /// `None` for an input, which becomes an input of the graph and not an operation.
    pub(crate) rule: Option<Rule>,
    pub(crate) special: Option<Special>,
    pub(crate) admits_symbols: bool,
    pub(crate) refine: fn(OpDecl) -> OpDecl,
}

pub(crate) const fn family(names: &'static str, declaration: &'static str, rule: Rule) -> Family {
    Family {
        names,
        declaration,
        rule: Some(rule),
        special: None,
        admits_symbols: false,
        refine: std::convert::identity,
    }
}

impl Family {
    pub(crate) const fn input(names: &'static str, declaration: &'static str) -> Self {
        Self {
            names,
            declaration,
            rule: None,
            special: Some(Special::Input),
            admits_symbols: false,
            refine: std::convert::identity,
        }
    }

    pub(crate) const fn special(self, special: Special) -> Self {
        Self { special: Some(special), ..self }
    }

    /// tract takes an unknown name in the attributes for a new symbol.
    pub(crate) const fn admitting_symbols(self) -> Self {
        Self { admits_symbols: true, ..self }
    }

    /// Adds to the graph's declaration what NNEF's syntax cannot say.
    pub(crate) const fn refined(self, refine: fn(OpDecl) -> OpDecl) -> Self {
        Self { refine, ..self }
    }
}
