//! Finds the facts that hold in every case of a [split](super::cases).

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use ir_core::{Dim, Graph, Node, RegionId, Symbol, TensorShape, Type, Value};
use rustc_hash::FxHashMap;

use super::{Dispatch, Engine, Slot, State};
use crate::solver::{Kind, Record};
use crate::{Contents, Fact, ShapeRule, Status};

impl State {
    /// `size` in this run's terms. A fresh symbol is the size of some axis, for which this run may have a formula.
    fn translate(&self, size: &Dim) -> Dim {
        size.substitute(|symbol| {
            let (value, field, axis) = symbol.place()?;
            let ty = &self.facts.get(value)?.fact.ty;
            field.map_or(Some(ty), |field| ty.parts().nth(field as usize))?.dims()?.get(axis as usize).cloned()
        })
    }
}

/// What holds in every one of the cases.
///
/// `run_unsplit` infers with no assumption, so all that it finds holds. It has the formulas that each case simplifies in
/// its own way, and is run only for a size on which the cases cannot agree.
pub(super) fn merge(
    graph: &Graph,
    rules: &dyn ShapeRule,
    cases: &[Cow<'_, State>],
    run_unsplit: impl Fn() -> State,
) -> State {
    let unsplit_run = OnceCell::new();
    let is_of_inputs = |size: &Dim| {
        let unsplit = unsplit_run.get_or_init(&run_unsplit);
        !size.is_unknown() && !unsplit.findings.has_errors() && !size.mentions(|it| !unsplit.solver.is_input(it))
    };
    let mut merged = State { solver: cases[0].solver.with_only_its_inputs(), ..State::clone(&cases[0]) };
    // A warning of one case, such as that a region never runs, need not be true of another.
    for (node, said) in &mut merged.findings.of_nodes {
        said.retain(|it| cases.iter().all(|case| case.findings.of_nodes.get(node).is_some_and(|own| own.contains(it))));
    }
    merged.findings.without_rule.extend(cases.iter().flat_map(|case| &case.findings.without_rule));
    let mut others = Vec::from_iter(cases[1..].iter().map(|case| Translator::to(case)));
    let mut known = FxHashMap::default();
    for region in graph.regions() {
        for value in region.parameters().chain(region.scheduled().flat_map(Node::results)) {
            let first = &cases[0].facts[value.id()];
            if first.status != Status::Unreachable && others.iter_mut().all(|other| other.agrees(value, &first.fact)) {
                let slot = merged.facts.untracked(value.id());
                (slot.resolved_at, slot.is_open) = (0, true);
                continue;
            }
            let slots = cases.iter().map(|case| (&**case, &case.facts[value.id()]));
            let (cases, slots): (Vec<&State>, Vec<&Slot>) =
                slots.filter(|(_, slot)| slot.status != Status::Unreachable).unzip();
            let Some(&first) = slots.first() else { continue };
            let facts: Vec<&Fact> = slots.iter().map(|slot| &slot.fact).collect();
            let mut local: FxHashMap<Vec<Dim>, Dim> = FxHashMap::default();
            let known = if region.id() == RegionId::MAIN { &mut known } else { &mut local };
            let general = |axis| {
                let dims = unsplit_run.get_or_init(&run_unsplit).facts[value.id()].fact.ty.dims()?;
                dims.get(axis).filter(|size| is_of_inputs(size)).cloned()
            };
            let fact = Common { cases: &cases, known }.fact(value, &facts, general);
            *merged.facts.untracked(value.id()) = Slot { fact, resolved_at: 0, is_open: true, ..first.clone() };
        }
    }

    merged.solver.admit_empty_inputs();
    let dispatch = Dispatch::new(graph, rules);
    let mut engine = Engine { graph, rules: &dispatch, state: &mut merged };
    engine.renew_budget();
    engine.declare_symbols();
    engine.fix_sizes();
    let is_general = |record: &Record| record.kind != Kind::Assumption && record.constraint.sizes().all(is_of_inputs);
    let general = unsplit_run.get().map(|unsplit| unsplit.solver.records().filter(is_general));
    let is_common = |record: &Record| {
        cases[1..].iter().all(|case| {
            let own = record.constraint.map_sizes(|size| case.translate(size));
            case.solver.decide(&own) == Some(true) || case.solver.has_required(&own)
        })
    };
    for record in general.into_iter().flatten().chain(cases[0].solver.records().filter(is_common)) {
        // These all hold together in the first case.
        _ = merged.solver.require(Record { kind: Kind::Requirement, ..record });
    }
    merged.solver.commit();
    merged
}

/// Puts the sizes of the first case in the terms of another. A network has few distinct ones, so they are remembered.
struct Translator<'a> {
    case: &'a State,
    known: FxHashMap<Dim, Dim>,
}

impl<'a> Translator<'a> {
    fn to(case: &'a State) -> Self {
        Self { case, known: FxHashMap::default() }
    }

    /// Whether this case plainly has the same fact about a tensor.
    fn agrees(&mut self, value: Value<'_>, fact: &Fact) -> bool {
        let Slot { fact: own, status, .. } = &self.case.facts[value.id()];
        let have_same_contents = match (&fact.contents, &own.contents) {
            (Some(Contents::Ints(first)), Some(Contents::Ints(own))) => self.are_same(first, own),
            (first, own) => first.is_none() || (first == own && !fact.any_dim(Dim::is_symbolic)),
        };
        let have_same_type = match (&fact.ty, &own.ty) {
            (Type::Tensor(first), Type::Tensor(own)) if first.dtype() == own.dtype() => {
                first.shape().dims().zip(own.shape().dims()).is_some_and(|(first, own)| self.are_same(first, own))
            }
            _ => false,
        };
        *status == Status::Unreachable || (have_same_type && have_same_contents)
    }

    fn are_same(&mut self, first: &[Dim], own: &[Dim]) -> bool {
        let case = self.case;
        let mut is_same = |size: &Dim, own: &Dim| match self.known.get(size) {
            Some(known) => known == own,
            None => self.known.entry(size.clone()).or_insert(case.solver.resolve(&case.translate(size))) == own,
        };
        first.len() == own.len()
            && first.iter().zip(own).all(|(size, own)| {
                size == own || size.is_unknown() || (size.is_symbolic() && !own.is_unknown() && is_same(size, own))
            })
    }
}

/// Finds what the facts about one value, one from each case, have in common.
struct Common<'a> {
    cases: &'a [&'a State],
    /// The answer for each list of sizes met so far. Two sizes that agree in every case share one.
    known: &'a mut FxHashMap<Vec<Dim>, Dim>,
}

impl Common<'_> {
    fn fact(&mut self, value: Value<'_>, facts: &[&Fact], general: impl Fn(usize) -> Option<Dim>) -> Fact {
        let first = facts[0];
        let dims: Option<Vec<&[Dim]>> = facts.iter().map(|fact| fact.ty.as_tensor()?.shape().dims()).collect();
        let dtype = first.ty.dtype().filter(|&dtype| facts.iter().all(|fact| fact.ty.dtype() == Some(dtype)));
        let ty = match dims.filter(|dims| dims.iter().all(|own| own.len() == dims[0].len())) {
            Some(dims) => {
                let own =
                    |axis: usize| general(axis).unwrap_or_else(|| Symbol::fresh(value.id(), None, axis as u32).into());
                let size = |axis: usize| self.size(dims.iter().map(|dims| dims[axis].clone()).collect(), || own(axis));
                Type::tensor(dtype, (0..dims[0].len()).map(size).collect::<TensorShape>())
            }
            None if self.all_agree(facts, |fact| fact.ty.clone().into()) => first.ty.clone(),
            None => {
                let shapeless = facts.iter().map(|fact| Fact::from(fact.ty.without_shapes()));
                shapeless.reduce(|all, own| all.join(&own, &|_, _| Dim::unknown())).unwrap_or_default().ty
            }
        };
        let elements =
            |fact: &&Fact| if let Some(Contents::Ints(ints)) = &fact.contents { Some(ints.clone()) } else { None };
        let lists: Option<Vec<Arc<[Dim]>>> = facts.iter().map(elements).collect();
        let contents = match lists.filter(|lists| lists.iter().all(|list| list.len() == lists[0].len())) {
            Some(lists) => {
                let element = |at: usize| self.size(lists.iter().map(|list| list[at].clone()).collect(), Dim::unknown);
                Some(Contents::Ints((0..lists[0].len()).map(element).collect()))
            }
            None => first.contents.clone().filter(|_| self.all_agree(facts, Fact::clone)),
        };
        Fact { ty, contents }
    }

    /// Whether a part of the first fact, in each case's terms, is that part of the case's own.
    fn all_agree(&self, facts: &[&Fact], part: impl Fn(&Fact) -> Fact) -> bool {
        let first = part(facts[0]);
        let agrees = |(case, fact): (&&State, &&Fact)| {
            first.map_dims(|size| case.solver.resolve(&case.translate(size))) == part(fact)
        };
        self.cases.iter().zip(facts).skip(1).all(agrees)
    }

    /// One of the sizes that is right in every case, or else `otherwise`.
    fn size(&mut self, sizes: Vec<Dim>, otherwise: impl FnOnce() -> Dim) -> Dim {
        if sizes.iter().any(Dim::is_unknown) {
            return otherwise();
        }
        if sizes.iter().all(|size| *size == sizes[0]) {
            return sizes[0].clone();
        }
        if let Some(known) = self.known.get(&sizes) {
            return known.clone();
        }
        let holds = |candidate: &&Dim| {
            let mut each = self.cases.iter().zip(&sizes);
            each.all(|(case, own)| case.solver.equal(&case.translate(candidate), own) == Some(true))
        };
        let common = sizes.iter().find(holds).cloned().unwrap_or_else(otherwise);
        if !common.is_unknown() {
            self.known.insert(sizes, common.clone());
        }
        common
    }
}
