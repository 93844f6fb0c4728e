//! Visits one node: runs its rule or stands in for a missing one, and takes everything back if that fails.

use ir_core::{Diagnostic, LimitExceeded, Node, RegionId, Role, Severity, Type, Value};

use super::{Engine, Mark, Progress, Visit};
use crate::{NodeContext, ShapeError, ShapeRule, Status};

pub(crate) fn have_other_dtypes(left: &Type, right: &Type) -> bool {
    left.dtype().zip(right.dtype()).is_some_and(|(left, right)| left != right)
        || left.parts().zip(right.parts()).any(|(left, right)| have_other_dtypes(left, right))
}

impl<'a> Engine<'a> {
    /// Runs the node's rule. If it fails, only the error and the status of its results remain.
    #[inline(always)]
    pub(super) fn visit(&mut self, node: Node<'a>, mark: Mark) {
        self.state.budget.visits += 1;
        let progress = self.state.findings.progress[node.id()];
        if progress == Progress::Refused || self.is_exhausted() {
            return self.mark_errored(node);
        }
        self.state.findings.progress[node.id()] = Progress::Done;
        if progress != Progress::Unvisited {
            self.state.findings.of_nodes.remove(&node.id());
        }
        let (mut follows_error, mut has_incomplete_operand) = (false, false);
        for operand in node.operands().flatten() {
            self.refresh(operand);
            let slot = &self.state.facts[operand.id()];
            follows_error |= slot.status == Status::Errored;
            match &slot.fact.ty {
                Type::Tensor(it) => has_incomplete_operand |= it.dtype().is_none() || it.shape().rank().is_none(),
                Type::Unknown => has_incomplete_operand = true,
                _ => self.charge_operand(node, operand),
            }
        }
        // Before a first visit, only a user that was visited out of order can have said anything of the results.
        if progress != Progress::Unvisited || self.state.history.has_backward_flow {
            node.results().for_each(|result| self.refresh(result));
        }
        if node.region_count() > 0 {
            self.forget_regions(node);
        }
        let (number, epoch) = (self.state.budget.visits as u32, self.state.solver.epoch());
        let visit = Visit { node: node.id(), number, epoch };
        let engine = Engine { graph: self.graph, rules: self.rules, state: self.state };
        let mut cx = NodeContext { engine, node, visit, follows_error };
        let outcome = match node.role() {
            Role::Operation => cx.infer_operation(has_incomplete_operand),
            _ => cx.infer_structural(),
        };
        match outcome {
            Ok(()) if !cx.follows_error => self.check_declared_dtypes(node),
            outcome => cx.conclude(outcome, mark),
        }
    }

    /// A runtime tolerates a stale size, but refuses a model that declares another element type than its node gives.
    #[inline(always)]
    fn check_declared_dtypes(&mut self, node: Node<'_>) {
        for result in node.results() {
            if let Some(declared) = result.declared_type() {
                self.check_declared_dtype(node, result, declared);
            }
        }
    }

    #[inline(never)]
    fn check_declared_dtype(&mut self, node: Node<'_>, result: Value<'_>, declared: &Type) {
        if have_other_dtypes(declared, &self.fact(result).ty) {
            let inferred = self.fact(result).ty.map_dims(|size| self.graph.readable(size));
            let cause = format!("`{result}` is declared as {declared}, but it is {inferred}");
            self.state.findings.report(node.id(), node.diagnostic(Severity::Error, cause));
        }
    }

    #[cold]
    fn fail(&mut self, node: Node<'a>, mark: Mark, error: ShapeError) {
        self.roll_back(mark);
        if node.region().id() == RegionId::MAIN || self.state.solver.is_in_a_sure_region() {
            self.state.attempts.count_at_failure.get_or_insert(self.state.attempts.asked.len());
        }
        let is_static = matches!(error, ShapeError::Limit(LimitExceeded { .. }) | ShapeError::Reported);
        self.state.findings.progress[node.id()] = if is_static { Progress::Refused } else { Progress::Failed };
        self.state.findings.is_past_a_limit |= matches!(error, ShapeError::Limit(_));
        if !is_static && self.state.policy.is_probe && node.region().id() == RegionId::MAIN {
            self.state.findings.report(node.id(), Diagnostic::error("the case is impossible"));
            self.state.findings.is_aborted = true;
        } else if error != ShapeError::Reported {
            let mut diagnostic = self.state.describe_conflict(node, &error);
            self.abridge(&mut diagnostic);
            self.state.findings.of_nodes.insert(node.id(), vec![diagnostic]);
        }
        self.mark_errored(node);
    }

    /// Notes which of the node's results are open because of an error, so that nobody reports them again.
    #[inline(never)]
    fn mark_errored(&mut self, node: Node<'_>) {
        for result in node.results() {
            let slot = self.state.facts.untracked(result.id());
            if !slot.fact.ty.is_exact() {
                slot.status = Status::Errored;
            }
        }
    }

    pub(crate) fn warn(&mut self, node: Node<'_>, cause: impl std::fmt::Display) {
        let warning = node.diagnostic(Severity::Warning, cause);
        let said = self.state.findings.of_nodes.entry(node.id()).or_default();
        if !said.contains(&warning) {
            said.push(warning);
        }
    }
}

impl NodeContext<'_> {
    #[inline(always)]
    fn infer_operation(&mut self, has_incomplete_operand: bool) -> Result<(), ShapeError> {
        match self.engine.rules.rule_for(self.node.op_id()) {
            Some(rule) if has_incomplete_operand && self.node.region_count() == 0 => {
                self.infer_filling_in_operands(rule)
            }
            Some(rule) => rule.infer(self),
            None => Err(ShapeError::NoRule),
        }
    }

    /// Deals with any outcome but a plain success.
    #[inline(never)]
    fn conclude(mut self, outcome: Result<(), ShapeError>, mark: Mark) {
        let outcome = if outcome == Err(ShapeError::NoRule) { self.infer_without_rule() } else { outcome };
        match outcome {
            Ok(()) | Err(ShapeError::NotYetKnown) if self.follows_error => self.engine.mark_errored(self.node),
            Ok(()) | Err(ShapeError::NotYetKnown) => self.engine.check_declared_dtypes(self.node),
            Err(error) => self.engine.fail(self.node, mark, error),
        }
    }

    /// Runs the rule again if it changed anything: it may have filled in an operand that its first statement needed,
    /// and no other node will wake it for that.
    #[inline(never)]
    fn infer_filling_in_operands(&mut self, rule: &dyn ShapeRule) -> Result<(), ShapeError> {
        let mark = self.engine.state.facts.mark();
        match rule.infer(self) {
            Ok(()) | Err(ShapeError::NotYetKnown) if self.engine.state.facts.changed_since(mark).len() > 0 => {
                rule.infer(self)
            }
            outcome => outcome,
        }
    }

    fn infer_without_rule(&mut self) -> Result<(), ShapeError> {
        self.engine.state.findings.without_rule.insert(self.node.id());
        for region in 0..self.node.region_count() {
            self.infer_region(region, crate::Runs::Maybe, &[])?;
        }
        // Files carry stale sizes, as when a batch was freed by hand. A stale rank or element type is far rarer.
        self.take_declared_types(self.engine.state.options.trusts_declared_sizes)
    }

    #[inline(never)]
    fn infer_structural(&mut self) -> Result<(), ShapeError> {
        match self.node.attr("type").and_then(|ty| ty.get()) {
            Some(declared) => self.require_type(0, declared),
            None => self.take_declared_types(true),
        }
    }

    fn take_declared_types(&mut self, with_sizes: bool) -> Result<(), ShapeError> {
        for (index, result) in self.node.results().enumerate() {
            if let Some(declared) = result.declared_type() {
                let ty = self.engine.adopt(declared)?;
                self.set_type(index, if with_sizes { ty } else { ty.without_sizes() })?;
            }
        }
        Ok(())
    }
}
