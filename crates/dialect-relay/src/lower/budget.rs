//! Counts the work that the length of the text does not bound: lowering an expression again, reading metadata, and
//! the cases of a `match`.

use ir_core::{Limit, LimitExceeded, Limits};

use crate::syntax::ast::{Ast, ExprId, ExprKind};

pub(super) struct Budget<'a> {
    limits: &'a Limits,
    /// The steps that do not count, so that a long file is not refused for its length.
    free: usize,
    steps: usize,
}

impl<'a> Budget<'a> {
    pub(super) fn new(limits: &'a Limits, text: &str) -> Self {
        Self { limits, free: text.len(), steps: 0 }
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), LimitExceeded> {
        self.steps = self.steps.saturating_add(steps);
        self.limits.check(Limit::Expansion, self.steps.saturating_sub(self.free))
    }
}

/// The steps to lower an expression a second time, without those of its operands.
pub(super) fn steps_to_repeat(ast: &Ast, id: ExprId) -> usize {
    const PER_NODE: usize = 4;
    let expr = &ast[id];
    let copied = [Some(expr.span), expr.name, ast.placements.get(&id).copied()];
    let mut steps = PER_NODE + copied.into_iter().flatten().map(|span| span.range().len()).sum::<usize>();
    expr.kind.for_each_block(|block| steps += PER_NODE * (1 + block.statements.len()));
    if let ExprKind::Match { arms, .. } = &expr.kind {
        steps += arms.iter().map(|arm| arm.pattern_span.range().len()).sum::<usize>();
    }
    steps
}
