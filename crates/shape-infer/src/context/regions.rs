//! How a rule reaches the regions of its node: branches, statically typed bodies and loops.

use ir_core::{Dim, Region, Type, Value};

use crate::engine::Entry;
use crate::solver::Solver;
use crate::{Fact, NodeContext, ShapeError, Status};

/// Whether a region runs whenever its node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runs {
    /// It does: an error inside is an error, and what it demands of outer sizes is demanded of the inputs.
    Always,
    /// It may not: an error inside makes it unreachable, with a warning, and its demands stay inside.
    Maybe,
}

/// What is known of a region from outside. A size that only has a meaning inside is unknown here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegionFacts {
    /// The parameters, with whatever the body required of them.
    pub parameters: Vec<Fact>,
    /// The results.
    pub results: Vec<Fact>,
}

/// What is known of a loop from outside.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopFacts {
    /// Each carried value after the last trip.
    pub carried: Vec<Fact>,
    /// What holds of the body's results in every trip, or `None` if the body cannot run.
    pub results: Option<Vec<Fact>>,
}

/// Inferring regions. Each call starts the region afresh, and the last one's facts are those reported for it.
impl<'a> NodeContext<'a> {
    fn region(&self, region: usize) -> Result<Region<'a>, ShapeError> {
        self.node.nested(region).ok_or_else(|| ShapeError::invalid(format!("region {region} is missing")))
    }

    fn run(
        &mut self,
        region: usize,
        entry: Entry,
        given: (&[Fact], &[Type]),
        inspect: impl FnOnce(&Solver, &RegionFacts),
    ) -> Result<Option<RegionFacts>, ShapeError> {
        let run = self.engine.infer_region(self.region(region)?, entry, given, self.visit, inspect)?;
        self.follows_error |= run.as_ref().is_some_and(|run| run.has_errors);
        Ok(run.map(|run| run.facts))
    }

    /// Infers a region with these facts about its parameters. Gives its results, or `None` if it cannot run.
    pub fn infer_region(
        &mut self,
        region: usize,
        runs: Runs,
        parameters: &[Fact],
    ) -> Result<Option<Vec<Fact>>, ShapeError> {
        let entry = if runs == Runs::Always { Entry::Always } else { Entry::Maybe };
        Ok(self.run(region, entry, (parameters, &[]), |_, _| {})?.map(|facts| facts.results))
    }

    /// Infers a region only to see what is known of `values` under these parameters. The values may lie inside it.
    ///
    /// Nothing is required or assumed, so this gives `None` if the region needs a new assumption, as it does if the
    /// region cannot run or has regions of its own. Infer the region properly afterwards.
    pub fn probe_region(
        &mut self,
        region: usize,
        parameters: &[Fact],
        values: &[Value<'_>],
    ) -> Result<Option<Vec<Fact>>, ShapeError> {
        let body = self.region(region)?;
        if body.nodes().any(|node| node.region_count() > 0) {
            return Ok(None);
        }
        let (mark, assumed_before) = (self.engine.state.solver.mark(), self.engine.state.solver.assumed().len());
        let can_run = self.infer_region(region, Runs::Maybe, parameters)?.is_some();
        let (old, new) = self.engine.state.solver.assumed().split_at(assumed_before);
        let holds = can_run && new.iter().all(|new| old.iter().any(|old| old.size == new.size));
        self.engine.state.solver.roll_back(mark);

        let graph = self.engine.graph;
        let is_inside = |id| graph.value(id).is_ok_and(|value| value.region().id() == body.id());
        let outside = |size: &Dim| match size.mentions(|symbol| symbol.value().is_some_and(is_inside)) {
            true => Dim::unknown(),
            false => size.clone(),
        };
        Ok(holds.then(|| values.iter().map(|&value| self.engine.fact(value).map_dims(outside)).collect()))
    }

    /// The whole rule of a node that runs one region: its operands are the parameters, and its results the region's.
    pub fn run_region(&mut self, region: usize) -> Result<(), ShapeError> {
        let body = self.region(region)?;
        if (body.parameters().len(), body.results().count()) != (self.operand_count(), self.result_count()) {
            return Err(ShapeError::invalid("the region must take the node's operands and give its results"));
        }
        let operands: Vec<Fact> = (0..self.operand_count()).map(|operand| self.fact(operand).clone()).collect();
        let results = self.infer_region(region, Runs::Always, &operands)?.unwrap_or_default();
        results.into_iter().enumerate().try_for_each(|(result, fact)| self.set_fact(result, fact))
    }

    /// Infers a region of a statically typed language, and requires types of its results.
    ///
    /// An error inside is an error even if the region never runs, and the region may fill in the missing
    /// types of outer values. What it demands of outer sizes stays inside.
    pub fn check_region(
        &mut self,
        region: usize,
        parameters: &[Fact],
        results: &[Type],
    ) -> Result<RegionFacts, ShapeError> {
        Ok(self.run(region, Entry::Typed, (parameters, results), |_, _| {})?.unwrap_or_default())
    }

    /// States that no run enters a region.
    pub fn rule_out_region(&mut self, region: usize) -> Result<(), ShapeError> {
        if self.engine.state.options.enters_skipped_regions {
            return self.infer_region(region, Runs::Maybe, &[]).map(drop);
        }
        self.engine.forget(self.region(region)?, Status::Unreachable);
        Ok(())
    }

    /// What holds of a value that has either of two facts, such as the result of a branch.
    pub fn join(&self, left: &Fact, right: &Fact) -> Fact {
        left.join(right, &|a, b| if self.provably_equal(a, b) == Some(true) { a.clone() } else { Dim::unknown() })
    }

    /// Infers the body of a loop, widening its parameters until they hold in every trip.
    ///
    /// `first` has the parameters of the first trip; those that are not carried must hold in every trip.
    /// Each of `carried` pairs a parameter with the result that becomes it. `trips` is the exact number of
    /// trips or [`Dim::unknown`]; with it, a size that grows by a fixed amount each trip has a closed form.
    pub fn infer_loop(
        &mut self,
        region: usize,
        first: &[Fact],
        carried: &[(usize, usize)],
        trips: &Dim,
    ) -> Result<LoopFacts, ShapeError> {
        let body = self.region(region)?;
        let (parameter_count, result_count) = (first.len().min(body.parameters().len()), body.results().count());
        if carried.iter().any(|&(parameter, result)| parameter >= parameter_count || result >= result_count) {
            return Err(ShapeError::invalid("the body does not take and give every carried value"));
        }
        let must_run = self.is_non_negative(&(trips - 1));
        let mut parameters = first.to_vec();
        if let Some(earlier) = self.engine.state.loop_invariants.get(&body.id()) {
            carried.iter().for_each(|&(at, _)| parameters[at] = self.join(&first[at], &earlier[at]));
        }
        let mut entry = if must_run { Entry::Always } else { Entry::Maybe };
        let initial = || carried.iter().map(|&(at, _)| first[at].clone()).collect();
        loop {
            let mut steps = Vec::new();
            let measure = |solver: &Solver, facts: &RegionFacts| steps = growth(solver, facts, first, carried);
            let Some(RegionFacts { results, .. }) = self.run(region, entry, (&parameters, &[]), measure)? else {
                let only_first = parameters == first;
                let unknown = || vec![Fact::default(); carried.len()];
                return Ok(LoopFacts { carried: if only_first { initial() } else { unknown() }, results: None });
            };
            let mut widened = parameters.clone();
            if self.bounds(trips).max().is_none_or(|most| most > 1) {
                carried.iter().for_each(|&(at, from)| widened[at] = self.join(&parameters[at], &results[from]));
            }
            if widened == parameters || self.follows_error && entry == Entry::Always || self.engine.is_exhausted() {
                let last = |(&(at, from), steps): (&(usize, usize), Vec<Dim>)| match *trips == 0 {
                    true => first[at].clone(),
                    false if must_run => grown(results[from].clone(), &first[at], &steps, trips),
                    false => grown(self.join(&first[at], &results[from]), &first[at], &steps, trips),
                };
                let carried = carried.iter().zip(steps).map(last).collect();
                self.engine.state.loop_invariants.insert(body.id(), parameters);
                return Ok(LoopFacts { carried, results: Some(results) });
            }
            (parameters, entry) = (widened, Entry::Maybe);
        }
    }
}

/// For each axis of each carried value, how much one trip adds to it, where that is the same in every trip.
fn growth(solver: &Solver, facts: &RegionFacts, first: &[Fact], carried: &[(usize, usize)]) -> Vec<Vec<Dim>> {
    // The body may have settled a size under an assumption that the first trip breaks, as an empty cache does.
    let covers = |before: &Dim, start: &Dim| solver.is_local(before) || solver.equal(before, start) == Some(true);
    let step = |((before, after), start): ((&Dim, &Dim), &Dim)| {
        Some(after - before).filter(|step| !solver.is_local(step) && covers(before, start))
    };
    let steps = |&(parameter, result): &(usize, usize)| {
        let dims = facts.parameters[parameter].ty.dims().zip(facts.results[result].ty.dims());
        let (before, after) = dims.filter(|(before, after)| before.len() == after.len()).unwrap_or_default();
        let sizes = before.iter().zip(after).zip(first[parameter].ty.dims().unwrap_or_default());
        sizes.map(|sizes| step(sizes).unwrap_or(Dim::unknown())).collect()
    };
    carried.iter().map(steps).collect()
}

/// `fact` with its unknown sizes filled in as `first + trips * step`.
fn grown(mut fact: Fact, first: &Fact, steps: &[Dim], trips: &Dim) -> Fact {
    if let (Some(dims), Some(start)) = (fact.ty.dims_mut(), first.ty.dims()) {
        for ((dim, start), step) in dims.iter_mut().zip(start).zip(steps).filter(|((dim, _), _)| dim.is_unknown()) {
            *dim = if *step == 0 { start.clone() } else { start + trips * step };
        }
    }
    fact
}
