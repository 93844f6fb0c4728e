//! The phases of one run over a whole graph.

use ir_core::{Diagnostic, Dim, FaultKind, Graph, Limit, Symbol, Type, verify};

use super::assumptions::Policy;
use super::{Dispatch, Engine, Progress, State};
use crate::solver::{Kind, Record};
use crate::{InferOptions, ShapeRule};

impl State {
    pub(super) fn run(graph: &Graph, rules: &dyn ShapeRule, options: &InferOptions, policy: Policy) -> Self {
        let mut state = State::new(graph, options, policy);
        let dispatch = Dispatch::new(graph, rules);
        Engine { graph, rules: &dispatch, state: &mut state }.run();
        state
    }
}

impl Engine<'_> {
    fn run(&mut self) {
        let faults =
            if self.state.policy.is_probe { Vec::new() } else { verify(self.graph, &self.state.options.limits) };
        for fault in &faults {
            let findings = &mut self.state.findings;
            (findings.has_faults, findings.progress[fault.node]) = (true, Progress::Refused);
            findings.report(fault.node, fault.diagnostic(self.graph));
        }
        if faults.iter().any(|fault| matches!(fault.kind, FaultKind::Limit(_))) {
            return;
        }
        self.renew_budget();
        self.declare_symbols();
        // A function's symbols are its own, so a fixed size or a precondition of the same name is not about them.
        self.without_assumptions_if(self.state.policy.case.is_some(), Self::infer_functions);
        self.fix_sizes();
        self.state_preconditions();
        if self.state.policy.case.is_some() && !self.state.findings.of_graph.is_empty() {
            return;
        }
        self.run_region(self.graph.main());
        if self.state.solver.epoch() > 0 && !self.state.findings.is_aborted {
            self.state.solver.shorten_solutions();
            // The main region's own values are resolved at its fixpoint.
            let has_remainders = self.state.solver.ranges().knows_remainders();
            let unfinished = self.graph.main().nodes().filter(|node| has_remainders || node.region_count() > 0);
            unfinished.for_each(|node| self.finish(node));
            self.commit();
        }
        if self.is_exhausted() {
            let exceeded = self.state.options.limits.check(Limit::Expansion, usize::MAX).err();
            let error =
                exceeded.map(|exceeded| Diagnostic::error(format!("inference takes too many steps: {exceeded}")));
            self.state.findings.of_graph.extend(error);
        }
    }

    pub(super) fn declare_symbols(&mut self) {
        // Substituting for each symbol in turn is quadratic in a size's complexity.
        const SMALL: usize = 8;
        let State { solver, policy, .. } = &mut *self.state;
        if policy.covers_every_run() {
            solver.admit_empty_inputs();
        }
        for (_, input) in self.graph.inputs() {
            input.declared_type().unwrap_or(&Type::Unknown).any_dim(|dim| {
                for symbol in dim.symbols() {
                    let at_zero = || dim.substitute(|other| (*other == symbol).then_some(Dim::ZERO));
                    let is_extent = dim.as_symbol().is_some() || (dim.complexity() <= SMALL && at_zero() == 0);
                    solver.declare_input(symbol, is_extent);
                }
                false
            });
        }
    }

    pub(super) fn fix_sizes(&mut self) {
        let State { solver, options, .. } = &mut *self.state;
        options.sizes.iter().for_each(|(name, &size)| solver.fix(Symbol::named(name), size.into()));
    }

    fn state_preconditions(&mut self) {
        let State { solver, options, findings, policy, .. } = &mut *self.state;
        let of_case = policy.case.iter().flat_map(|case| &case.given);
        for constraint in self.graph.preconditions().iter().chain(&options.given).chain(of_case) {
            let mark = solver.mark();
            if solver.require(Record { constraint: constraint.clone(), node: None, kind: Kind::Requirement }).is_err() {
                solver.roll_back(mark);
                let fixed =
                    |symbol: &Symbol| Some(format!(", as {symbol} is fixed to {}", options.sizes.get(symbol.name()?)?));
                let cause: String = constraint.symbols().iter().filter_map(fixed).collect();
                let shown = constraint.map_sizes(|size| self.graph.readable(size));
                findings.of_graph.push(Diagnostic::error(format!("the precondition {shown} cannot hold{cause}")));
            }
        }
        solver.commit();
    }
}
