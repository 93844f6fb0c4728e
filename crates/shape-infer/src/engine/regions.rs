//! Infers a region in a scope of its own.
//!
//! Whatever is learned inside is undone on the way out, since the region may run with other sizes
//! the next time or not at all. Only what is certain to hold outside is then stated again there.

use ir_core::{Dim, Node, Region, Severity, Type, Value, ValueId};

use super::{Engine, Mark, Progress, Slot, Source, Visit};
use crate::solver::{Kind, Solver};
use crate::{Fact, RegionFacts, ShapeError, Status};

/// What a region's contradictions and demands mean for the graph around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    /// It runs whenever its node does: errors are errors, and its demands hold outside.
    Always,
    /// It may not run: an error makes it unreachable, and nothing that it demands holds outside.
    Maybe,
    /// It may not run but is typed statically: errors are errors, and it may fill in missing outer types.
    Typed,
}

/// What a run of a region found.
pub(crate) struct RegionRun {
    pub facts: RegionFacts,
    pub has_errors: bool,
}

/// `fact` with each size forgotten that means nothing outside the innermost region.
pub(crate) fn without_locals(solver: &Solver, fact: &Fact) -> Fact {
    fact.map_dims(|dim| if solver.is_local(dim) { Dim::unknown() } else { dim.clone() })
}

/// `required` with no sizes in those parts, at any depth, of which `known` has the rank.
fn without_known_sizes(required: &Type, known: &Type) -> Type {
    let mut known_parts = known.parts();
    let mut ty = required.map_parts(|part| without_known_sizes(part, known_parts.next().unwrap_or(&Type::Unknown)));
    if let (Some(_), Some(dims)) = (known.dims(), ty.dims_mut()) {
        dims.fill(Dim::unknown());
    }
    ty
}

impl<'a> Engine<'a> {
    /// Infers `region`, and gives `None` if it cannot run.
    ///
    /// `inspect` sees the final facts while local symbols still have their meaning.
    pub(crate) fn infer_region(
        &mut self,
        region: Region<'a>,
        entry: Entry,
        (parameters, results): (&[Fact], &[Type]),
        visit: Visit,
        inspect: impl FnOnce(&Solver, &RegionFacts),
    ) -> Result<Option<RegionRun>, ShapeError> {
        let mark = Mark { solver: self.state.solver.enter_region(entry == Entry::Always), ..self.mark() };
        let attempted = self.state.attempts.asked.len();
        let mut outcome = self.run_with(region, parameters, results, visit);
        // A fault that rests on the region's own assumptions does not show that it can never run.
        if entry == Entry::Maybe && self.state.attempts.asked.len() > attempted && self.first_failure(region).is_some()
        {
            self.roll_back(mark);
            self.state.attempts.asked.truncate(attempted);
            outcome = self.without_assumptions_if(true, |engine| engine.run_with(region, parameters, results, visit));
        }
        self.conclude(region, entry, (mark, outcome), visit, inspect)
    }

    /// Leaves a region after a run. This is apart from the run, so that nested regions do not each hold its stack.
    fn conclude(
        &mut self,
        region: Region<'a>,
        entry: Entry,
        (mark, outcome): (Mark, Result<(), ShapeError>),
        visit: Visit,
        inspect: impl FnOnce(&Solver, &RegionFacts),
    ) -> Result<Option<RegionRun>, ShapeError> {
        let inside = self.region_facts(region);
        let solver = &self.state.solver;
        inspect(solver, &inside);
        let outside = |facts: &[Fact]| facts.iter().map(|fact| without_locals(solver, fact)).collect();
        let facts = RegionFacts { parameters: outside(&inside.parameters), results: outside(&inside.results) };
        let refinements = self.leave(region, mark, entry);
        let demands = self.state.solver.leave_region(mark.solver);
        outcome?;

        let first_failure = self.first_failure(region);
        if let (Entry::Maybe, Some(failure)) = (entry, first_failure) {
            self.rule_out_because(region, failure);
            return Ok(None);
        }
        for mut record in demands {
            record.kind = if record.kind == Kind::Solution { Kind::Requirement } else { record.kind };
            let constraint = record.constraint.clone();
            self.state.solver.require(record).map_err(|_| ShapeError::Unsatisfiable(constraint))?;
        }
        for (value, ty) in refinements {
            self.refine(value, ty, Source::User, visit)?;
        }
        let is_errored = |value: Value<'_>| self.state.facts[value.id()].status == Status::Errored;
        Ok(Some(RegionRun { facts, has_errors: first_failure.is_some() || region.results().any(is_errored) }))
    }

    fn first_failure(&self, region: Region<'a>) -> Option<Node<'a>> {
        let failed = |node: &Node<'_>| self.state.findings.progress[node.id()] == Progress::Failed;
        all_nodes(region).filter(failed).min_by_key(|node| node.id())
    }

    /// Runs `region` afresh, with these facts about its parameters and types demanded of its results.
    pub(super) fn run_with(
        &mut self,
        region: Region<'a>,
        parameters: &[Fact],
        results: &[Type],
        visit: Visit,
    ) -> Result<(), ShapeError> {
        self.forget(region, Status::Inferred);
        self.state_parameters(region, parameters, visit)?;
        self.run_region(region);
        // Demands come second, so that a result of the wrong type is blamed and not the node that made it.
        self.demand_results(region, results, visit)
    }

    fn state_parameters(&mut self, region: Region<'a>, parameters: &[Fact], visit: Visit) -> Result<(), ShapeError> {
        for (index, parameter) in region.parameters().enumerate() {
            let given = parameters.get(index).cloned().unwrap_or_default();
            let declared = self.adopt(parameter.declared_type().unwrap_or(&Type::Unknown))?;
            let ty = self.meet(&given.ty, &declared, Some(visit.node))?;
            self.refine(parameter, ty, Source::Producer, visit)?;
            if let Some(contents) = given.contents {
                self.set_contents(parameter, contents);
            }
        }
        Ok(())
    }

    fn demand_results(&mut self, region: Region<'a>, results: &[Type], visit: Visit) -> Result<(), ShapeError> {
        let mark = self.mark();
        for (result, ty) in region.results().zip(results) {
            self.refine(result, ty.clone(), Source::User, visit)?;
        }
        self.settle_region(region, mark);
        Ok(())
    }

    pub(super) fn region_facts(&self, region: Region<'_>) -> RegionFacts {
        let fact = |value| self.fact(value).map_dims(|dim| self.state.solver.resolve(dim));
        RegionFacts {
            parameters: region.parameters().map(fact).collect(),
            results: region.results().map(fact).collect(),
        }
    }

    /// Restores the outer values that the region changed, and gives the types that they may keep.
    pub(super) fn leave(&mut self, region: Region<'_>, mark: Mark, entry: Entry) -> Vec<(Value<'a>, Type)> {
        let graph = self.graph;
        let outer = |id: ValueId| graph.value(id).ok().filter(|value| value.region().id() != region.id());
        let mut refinements: Vec<(Value<'a>, Type)> = Vec::new();
        for value in self.state.facts.changed_since(mark.facts).filter_map(outer) {
            if entry != Entry::Maybe && self.state.facts[value.id()].is_refined_by_user {
                let resolved = self.fact(value).ty.map_dims(|dim| self.state.solver.resolve(dim));
                refinements.push((value, without_locals(&self.state.solver, &resolved.into()).ty));
            }
        }
        self.state.facts.roll_back(mark.facts, |id| outer(id).is_some());
        if entry == Entry::Typed {
            // Sizes that were known before are conditional inside; only missing ones may be filled in.
            for (value, ty) in &mut refinements {
                *ty = without_known_sizes(ty, &self.fact(*value).ty);
            }
        }
        refinements
    }

    /// Marks a region unreachable, and turns the error that shows it to be so into a warning.
    fn rule_out_because(&mut self, region: Region<'_>, failure: Node<'_>) {
        let mut said = self.state.findings.of_nodes.remove(&failure.id()).unwrap_or_default();
        self.forget(region, Status::Unreachable);
        for diagnostic in &mut said {
            diagnostic.severity = Severity::Warning;
            diagnostic.message += ", so its region can never run";
        }
        self.state.findings.of_nodes.insert(failure.id(), said);
    }

    pub(super) fn forget_regions(&mut self, node: Node<'_>) {
        node.regions().for_each(|region| self.forget(region, Status::Inferred));
    }

    /// Drops everything found inside a region, except the errors that hold wherever a node stands.
    pub(crate) fn forget(&mut self, region: Region<'_>, status: Status) {
        let state = &mut *self.state;
        let mut reset = |value: Value<'_>| *state.facts.untracked(value.id()) = Slot { status, ..Slot::default() };
        region.parameters().for_each(&mut reset);
        let mut count = 0;
        for node in all_nodes(region) {
            count += 1;
            node.results().chain(node.regions().flat_map(Region::parameters)).for_each(&mut reset);
            if state.findings.progress[node.id()] != Progress::Refused {
                state.findings.forget(node.id());
            }
        }
        self.charge_restart(count);
    }
}

/// The nodes of a region, at any depth.
fn all_nodes(region: Region<'_>) -> impl Iterator<Item = Node<'_>> {
    region.nodes().flat_map(|node| std::iter::once(node).chain(node.descendants()))
}
