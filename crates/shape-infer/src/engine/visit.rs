//! Visits one node: runs its rule or stands in for a missing one, and takes everything back if that fails.

use ir_core::{LimitExceeded, Node, Op, RegionId, Role, Severity, Type};

use super::{Engine, Mark, Progress, Visit};
use crate::{NodeContext, ShapeError, Status};

pub(crate) fn have_other_dtypes(left: &Type, right: &Type) -> bool {
    left.dtype().zip(right.dtype()).is_some_and(|(left, right)| left != right)
        || left.parts().zip(right.parts()).any(|(left, right)| have_other_dtypes(left, right))
}

impl<'a> Engine<'a> {
    /// Runs the node's rule. If it fails, only the error and the status of its results remain.
    pub(super) fn visit(&mut self, node: Node<'a>, mark: Mark) {
        self.state.visits += 1;
        let index = node.id().index();
        if self.state.progress[index] == Progress::Refused || self.state.history.is_ruled_out || self.is_exhausted() {
            return self.mark_errored(node);
        }
        if std::mem::replace(&mut self.state.progress[index], Progress::Done) != Progress::Unvisited {
            self.state.diagnostics.remove(&node.id());
        }
        let mut follows_error = false;
        for operand in node.operands().flatten() {
            self.refresh(operand);
            self.charge_operand(node, operand);
            follows_error |= self.state.slots[operand.id().index()].status == Status::Errored;
        }
        node.results().for_each(|result| self.refresh(result));
        if node.regions().len() > 0 {
            self.forget_regions(node);
        }
        let visit = Visit { node: node.id(), number: self.state.visits as u32, epoch: self.state.solver.epoch() };
        let engine = Engine { graph: self.graph, rules: self.rules, state: self.state };
        let mut cx = NodeContext { engine, node, visit, follows_error };
        let outcome = match node.role() {
            Role::Operation => cx.infer_operation(),
            _ => cx.infer_structural(),
        };
        match outcome {
            Ok(()) | Err(ShapeError::NotYetKnown) if cx.follows_error => self.mark_errored(node),
            Ok(()) | Err(ShapeError::NotYetKnown) => self.check_declared_dtypes(node),
            Err(error) => self.fail(node, mark, &error),
        }
    }

    /// A runtime tolerates a stale size, but refuses a model that declares another element type than its node gives.
    #[inline]
    fn check_declared_dtypes(&mut self, node: Node<'_>) {
        for result in node.results() {
            if let Some(declared) = result.declared_type().filter(|it| have_other_dtypes(it, &self.fact(result).ty)) {
                let inferred = self.fact(result).ty.map_dims(|size| self.graph.readable(size));
                let error = node
                    .diagnostic(Severity::Error, format!("`{result}` is declared as {declared}, but it is {inferred}"));
                self.state.diagnostics.entry(node.id()).or_default().push(error);
            }
        }
    }

    /// Whether the rules know an operation's dialect. They are asked once for each operation that they do know.
    #[inline]
    fn recognizes(&mut self, op: Op<'_>) -> bool {
        let recognized = &mut self.state.recognized;
        if recognized.len() <= op.id().index() {
            recognized.resize(op.id().index() + 1, false);
        }
        let known = &mut recognized[op.id().index()];
        *known = *known || self.rules.recognizes(op.dialect());
        *known
    }

    #[cold]
    fn fail(&mut self, node: Node<'a>, mark: Mark, error: &ShapeError) {
        self.roll_back(mark);
        if node.region().id() == RegionId::MAIN || self.state.solver.is_in_a_sure_region() {
            let history = &mut self.state.history;
            history.before_failure.get_or_insert(history.attempted.len());
            let is_being_explored = self.state.policy.case.is_some() && !self.state.policy.assumes_nothing;
            history.is_ruled_out |= is_being_explored && node.region().id() == RegionId::MAIN;
        }
        let is_static = matches!(error, ShapeError::Limit(LimitExceeded { .. }) | ShapeError::Reported);
        self.state.progress[node.id().index()] = if is_static { Progress::Refused } else { Progress::Failed };
        if *error != ShapeError::Reported {
            let mut diagnostic = self.state.describe_conflict(node, error);
            self.abridge(&mut diagnostic);
            self.state.diagnostics.insert(node.id(), vec![diagnostic]);
        }
        self.mark_errored(node);
    }

    /// Notes which of the node's results are open because of an error, so that nobody reports them again.
    fn mark_errored(&mut self, node: Node<'_>) {
        for result in node.results() {
            let slot = &mut self.state.slots[result.id().index()];
            if !slot.fact.ty.is_exact() {
                slot.status = Status::Errored;
            }
        }
    }

    pub(crate) fn warn(&mut self, node: Node<'_>, cause: impl std::fmt::Display) {
        let warning = node.diagnostic(Severity::Warning, cause);
        let said = self.state.diagnostics.entry(node.id()).or_default();
        if !said.contains(&warning) {
            said.push(warning);
        }
    }
}

impl NodeContext<'_> {
    #[inline]
    fn infer_operation(&mut self) -> Result<(), ShapeError> {
        let rules = self.engine.rules;
        // Only a mark makes sure that the next change lengthens the trail.
        let (changes, can_teach) = (self.engine.mark().trail, self.has_untaught_operand());
        let mut outcome =
            if self.engine.recognizes(self.node.op()) { rules.infer(self) } else { Err(ShapeError::NoRule) };
        // What a rule stated last may be what its first statement needed, and no other node will wake it for that.
        if can_teach
            && self.engine.state.trail.len() > changes
            && matches!(outcome, Ok(()) | Err(ShapeError::NotYetKnown))
        {
            outcome = rules.infer(self);
        }
        if !matches!(outcome, Err(ShapeError::NoRule)) {
            return outcome;
        }
        self.engine.state.without_rule.insert(self.node.id());
        for region in 0..self.node.regions().len() {
            self.infer_region(region, crate::Runs::Maybe, &[])?;
        }
        // Files carry stale sizes, as when a batch was freed by hand. A stale rank or element type is far rarer.
        self.take_declared_types(self.engine.state.options.trusts_declared_sizes)
    }

    #[inline]
    fn has_untaught_operand(&self) -> bool {
        let is_incomplete = |operand| match &self.engine.fact(operand).ty {
            Type::Tensor(tensor) => tensor.dtype().is_none() || tensor.shape().rank().is_none(),
            ty => matches!(ty, Type::Unknown),
        };
        self.node.operands().flatten().any(is_incomplete) && self.node.regions().len() == 0
    }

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
