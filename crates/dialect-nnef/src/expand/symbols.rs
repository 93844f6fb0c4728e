//! tract's symbols, and its assertions about them.

use ir_core::{Constraint, Diagnostic, Dim, Graph};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::ast::Extension;

#[derive(Default)]
pub(super) struct Symbols {
    names: FxHashSet<SmolStr>,
    /// Whether an unknown name is a new symbol, as it is in the shape of an input.
    pub(super) are_open: bool,
}

impl Symbols {
    /// Reads `tract_symbol` lines, and makes each `tract_assert` a precondition of `graph`.
    pub(super) fn declared_by(
        extensions: &[Extension<'_>],
        graph: &mut Graph,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut symbols = Self::default();
        for Extension { name, text } in extensions {
            match name.node.as_ref() {
                "tract_symbol" => {
                    symbols.names.insert(text.node.into());
                }
                // `scenario: S == 1` holds only in some runs.
                "tract_assert" if text.node.contains(':') => {}
                "tract_assert" => match assertion(text.node) {
                    Some(constraint) => {
                        symbols
                            .names
                            .extend(constraint.symbols().iter().filter_map(|symbol| symbol.name()).map(SmolStr::from));
                        graph.add_precondition(constraint);
                    }
                    None => diagnostics
                        .push(Diagnostic::warning("this assertion is not understood, and is ignored").at(text.span)),
                },
                _ => {}
            }
        }
        symbols
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(super) fn find(&mut self, name: &str) -> Option<Dim> {
        if self.are_open {
            self.names.insert(name.into());
        }
        self.contains(name).then(|| Dim::named(name))
    }
}

/// Parses a comparison of two sizes. tract writes `/` where a [`Dim`] has `//`.
fn assertion(text: &str) -> Option<Constraint> {
    let operator = ["==", "<=", ">=", "<", ">"].into_iter().find(|operator| text.contains(operator))?;
    let (left, right) = text.split_once(operator)?;
    let size = |side: &str| side.trim().replace('/', "//").parse::<Dim>().ok();
    let (left, right) = (size(left)?, size(right)?);
    Some(match operator {
        "==" => Constraint::equal(left, right),
        "<=" => Constraint::at_most(left, right),
        ">=" => Constraint::at_least(left, right),
        "<" => Constraint::at_most(left + 1, right),
        _ => Constraint::at_least(left, right + 1),
    })
}
