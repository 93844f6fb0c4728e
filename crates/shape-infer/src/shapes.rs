//! The entry point, and the results of inference.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ir_core::{
    Constraint, Diagnostic, Dim, Graph, Interval, Limits, NodeId, Role, Severity, Symbol, Type, Value, ValueId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::{State, have_other_dtypes};
use crate::solver::{Assumption, Kind, Record};
use crate::{Contents, ShapeRule, Signature};

/// Verifies `graph` and infers the type of every value.
pub fn infer<'g>(graph: &'g Graph, rules: &dyn ShapeRule) -> Shapes<'g> {
    infer_with(graph, rules, &InferOptions::default())
}

/// Like [`infer`], with options.
///
/// ```
/// use shape_infer::{InferOptions, MultiDialectRule, infer_with};
///
/// let mut graph = ir_core::Graph::new();
/// let x = graph.input("x", "f32[batch, 2 * batch]".parse()?);
/// let shapes = infer_with(&graph, &MultiDialectRule::new(), &InferOptions::default().with_size("batch", 4));
/// assert_eq!(shapes.type_of(x).to_string(), "f32[4, 8]");
/// # Ok::<(), ir_core::ParseError>(())
/// ```
pub fn infer_with<'g>(graph: &'g Graph, rules: &dyn ShapeRule, options: &InferOptions) -> Shapes<'g> {
    Shapes { graph, state: Box::new(State::infer(graph, rules, options.clone())) }
}

/// How to run inference.
#[derive(Clone, Debug, Default)]
pub struct InferOptions {
    pub(crate) limits: Limits,
    pub(crate) sizes: BTreeMap<String, usize>,
    /// Preconditions beyond the graph's own.
    pub(crate) given: Vec<Constraint>,
    pub(crate) trusts_declared_sizes: bool,
    pub(crate) makes_no_assumptions: bool,
    pub(crate) enters_skipped_regions: bool,
}

impl InferOptions {
    /// Sets the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Infers as if `size` stood wherever the graph has the symbol of this name, unless a function
    /// [binds](Signature::binds) it.
    #[must_use]
    pub fn with_size(mut self, symbol: &str, size: usize) -> Self {
        self.sizes.insert(symbol.to_owned(), size);
        self
    }

    pub(crate) fn given(mut self, precondition: Constraint) -> Self {
        self.given.push(precondition);
        self
    }

    /// Takes the declared sizes of a result whose operation has no rule, and not only its element type and rank.
    ///
    /// Every fact then holds only if those are right. [`Shapes::trusted_declarations`] lists them.
    #[must_use]
    pub fn with_declared_sizes_trusted(self) -> Self {
        Self { trusts_declared_sizes: true, ..self }
    }

    /// States only what holds in every successful run, at empty sizes too. Whatever changes a model needs this.
    ///
    /// It costs a further run for each assumption, to see what becomes of the facts without it. Integer arithmetic on
    /// sizes is still taken not to overflow.
    #[must_use]
    pub fn without_assumptions(self) -> Self {
        Self { makes_no_assumptions: true, ..self }
    }

    /// Also infers a branch that is known not to be taken, as a runtime does when it loads a model.
    ///
    /// A region is then [unreachable](Status::Unreachable) only if something in it is at fault.
    #[must_use]
    pub fn with_skipped_regions_entered(self) -> Self {
        Self { enters_skipped_regions: true, ..self }
    }
}

/// Why a value's type says as much or as little as it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The type is all that could be found, which may be nothing.
    #[default]
    Inferred,
    /// The value is in a region that no successful run enters.
    Unreachable,
    /// The type is open because of an error, here or upstream.
    Errored,
}

/// A constraint, with the node that demands it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demand {
    /// What the sizes must satisfy.
    pub constraint: Constraint,
    /// The node, or `None` for a precondition of the graph.
    pub node: Option<NodeId>,
}

/// What an [update](SuspendedShapes::update) changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// Whether the edits reached too far to be followed. If not, the constraints and assumptions are as they were.
    pub were_inferred_afresh: bool,
    /// The values that were exact, and are now open.
    pub opened: Vec<ValueId>,
}

/// What inference found: types, constraints, assumptions and diagnostics.
///
/// It borrows its graph, so the graph cannot change while it can be read. To edit, [`suspend`](Self::suspend) it.
///
/// ```
/// use ir_core::{Graph, OpDecl};
/// use shape_infer::{RuleTable, infer};
///
/// let mine = RuleTable::new("mine").op(OpDecl::new("neg").operands(1), |cx| cx.same_type(0, 0));
/// let mut graph = Graph::new();
/// let x = graph.input("x", "f32[n]".parse()?);
///
/// let suspended = infer(&graph, &mine).suspend();
/// let y = graph.op(&mine, "neg", [x]).value()?;
/// let shapes = suspended.update(&graph, &mine);
/// assert_eq!(shapes.type_of(y).to_string(), "f32[n]");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shapes<'g> {
    graph: &'g Graph,
    pub(crate) state: Box<State>,
}

/// [`Shapes`] that have let go of their graph. Nothing can be read from them until they are updated.
#[derive(Clone, Debug)]
pub struct SuspendedShapes(pub(crate) Box<State>);

impl SuspendedShapes {
    /// Catches up with the edits to `graph`, under the same rules as before. The result equals a run from scratch.
    ///
    /// Where the edits leave the constraints as they were, only their forward cone is revisited.
    pub fn update<'g>(self, graph: &'g Graph, rules: &dyn ShapeRule) -> Shapes<'g> {
        Shapes { graph, state: self.0.update(graph, rules) }
    }

    /// Whether a value was exact when the shapes were last brought up to date.
    pub fn was_exact(&self, value: ValueId) -> bool {
        self.0.facts.get(value).is_some_and(|slot| slot.fact.ty.is_exact())
    }

    /// Like [`Shapes::depends_on`], for any of several values that have not changed since.
    pub fn any_depends_on<'g>(&self, values: impl IntoIterator<Item = Value<'g>>, nodes: &[ir_core::Node<'g>]) -> bool {
        self.0.history.levels.depends_on(values, nodes)
    }

    /// Catches up with edits that only put equal values in one another's place, as rewriting does.
    ///
    /// All that was known stays known, so this costs about a visit for each new node, whatever was removed. The
    /// result is true of every run that the graph had before, and may say more than a run from scratch would.
    pub fn carry_over<'g>(mut self, graph: &'g Graph, rules: &dyn ShapeRule) -> Shapes<'g> {
        match self.0.carry_over(graph, rules) {
            Some(()) => Shapes { graph, state: self.0 },
            None => infer_with(graph, rules, &self.0.options),
        }
    }
}

impl<'g> Shapes<'g> {
    /// The graph that these shapes are of.
    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    /// The options that these shapes were inferred with.
    pub fn options(&self) -> &InferOptions {
        &self.state.options
    }

    /// These shapes [without assumptions](InferOptions::without_assumptions), inferred again if they made any.
    pub fn unconditional(&self, rules: &dyn ShapeRule) -> Cow<'_, Self> {
        match self.state.solver.assumed().is_empty() {
            true => Cow::Borrowed(self),
            false => {
                Cow::Owned(Shapes { graph: self.graph, state: Box::new(self.state.unconditional(self.graph, rules)) })
            }
        }
    }

    /// The rules that these shapes were inferred with, if they [can be shared](ShapeRule::shared).
    pub fn rules(&self) -> Option<&dyn ShapeRule> {
        self.state.rules.as_ref().map(|shared| &*shared.0)
    }

    /// What the last [update](SuspendedShapes::update) changed.
    pub fn changes(&self) -> &Changes {
        &self.state.history.changes
    }

    /// Whether `value` is computed, in any number of steps, from a result of one of `nodes` in its own region.
    pub fn depends_on<'v>(&self, value: Value<'v>, nodes: &[ir_core::Node<'v>]) -> bool {
        self.state.history.levels.depends_on([value], nodes)
    }

    /// Lets go of the graph, so that it can be edited.
    pub fn suspend(self) -> SuspendedShapes {
        SuspendedShapes(self.state)
    }

    fn slot(&self, value: ValueId) -> Option<&crate::engine::Slot> {
        self.graph.value(value).ok().and_then(|_| self.state.facts.get(value))
    }

    /// The type of a value. That of a value which is not in the graph is unknown.
    pub fn type_of(&self, value: ValueId) -> &Type {
        self.slot(value).map_or(&Type::Unknown, |slot| &slot.fact.ty)
    }

    /// What is known of a value's elements.
    pub fn contents(&self, value: ValueId) -> Option<&Contents> {
        self.slot(value)?.fact.contents.as_ref()
    }

    /// Whether a value is reachable, and whether an error is why its type is open.
    pub fn status(&self, value: ValueId) -> Status {
        self.slot(value).map_or(Status::Unreachable, |slot| slot.status)
    }

    /// The inferred signature of a function of the graph's table.
    pub fn signature(&self, function: &str) -> Option<&Signature> {
        self.state.signatures.get(self.graph.function(function)?.index())
    }

    /// The size that [`InferOptions::with_size`] gave to a symbol.
    pub fn fixed_size(&self, symbol: &str) -> Option<usize> {
        self.state.options.sizes.get(symbol).copied()
    }

    /// Each symbol that [`InferOptions::with_size`] fixed, with its size.
    pub fn fixed_sizes(&self) -> impl Iterator<Item = (&str, usize)> {
        self.state.options.sizes.iter().map(|(symbol, &size)| (symbol.as_str(), size))
    }

    /// Whether a node's operation had no rule.
    pub fn lacks_rule(&self, node: NodeId) -> bool {
        self.state.findings.without_rule.contains(&node)
    }

    /// The values whose declared sizes were [taken on trust](InferOptions::with_declared_sizes_trusted).
    pub fn trusted_declarations(&self) -> impl Iterator<Item = Value<'g>> {
        let nodes = self.state.findings.without_rule.iter().filter(|_| self.state.options.trusts_declared_sizes);
        let results = nodes.filter_map(|&node| self.graph.node(node).ok()).flat_map(|node| node.results());
        results.filter(|value| value.declared_type().is_some_and(|ty| ty.any_dim(|size| !size.is_unknown())))
    }

    /// The number of times that a rule ran, in the last run or update.
    pub fn visits(&self) -> usize {
        self.state.budget.visits
    }

    /// What the inputs' sizes satisfy in every successful run: simplified, without duplicates, in the order found.
    pub fn constraints(&self) -> Vec<Demand> {
        let says_more_than_types = |record: &Record| {
            record.kind == Kind::Requirement || record.constraint.symbols().iter().all(|symbol| !symbol.is_fresh())
        };
        let demand = |Record { constraint, node, .. }| Demand { constraint: constraint.without_broadcast(), node };
        let demands = self.input_records().filter(says_more_than_types).map(demand).collect();
        strongest(demands, |by: &Demand, demand| by.constraint.implies(&demand.constraint))
    }

    /// The graph's preconditions on sizes that depend on data, which the [constraints](Self::constraints) leave out.
    pub fn preconditions_on_data(&self) -> Vec<Demand> {
        let is_on_data =
            |stated: &&Constraint| stated.symbols().iter().any(|symbol| !self.state.solver.is_input(symbol));
        self.graph
            .preconditions()
            .iter()
            .filter(is_on_data)
            .map(|stated| Demand { constraint: stated.clone(), node: None })
            .collect()
    }

    /// What is known of any symbols that pass `test`, those that depend on data too. Assumptions are not among it.
    pub fn constraints_on(&self, test: impl Fn(&Symbol) -> bool) -> Vec<Constraint> {
        let required = self.state.solver.records().filter(|record| record.kind != Kind::Assumption);
        let relevant = required.filter(|record| record.constraint.symbols().iter().all(&test));
        strongest(relevant.map(|record| record.constraint.without_broadcast()).collect(), Constraint::implies)
    }

    fn input_records(&self) -> impl Iterator<Item = Record> {
        let solver = &self.state.solver;
        solver.records().filter(move |record| {
            let is_implied =
                || record.constraint.as_range().is_none() && solver.decide(&record.constraint) == Some(true);
            record.kind != Kind::Assumption
                && record.constraint.symbols().iter().all(|symbol| solver.is_input(symbol))
                && (record.kind == Kind::Solution || !is_implied())
        })
    }

    /// What was assumed, without duplicates. Where an assumption does not hold, no other result is promised.
    pub fn assumptions(&self) -> Vec<Assumption> {
        let mut seen = FxHashSet::default();
        let distinct = self.state.solver.assumed().iter().filter(|assumed| seen.insert(&assumed.size));
        strongest(distinct.cloned().collect(), |by: &Assumption, it| (&it.size - &by.size).bounds().min() >= Some(0))
    }

    /// Whether a constraint holds in every successful run, if either answer can be proved.
    pub fn proves(&self, constraint: &Constraint) -> Option<bool> {
        self.state.solver.decide(constraint)
    }

    /// The range of a size over all successful runs.
    pub fn bounds(&self, size: &Dim) -> Interval {
        self.state.solver.ranges().bounds(&self.state.solver.resolve(size))
    }

    /// `size` as it is shown: each fresh symbol is named after its value, as in `'?boxes.0'`.
    ///
    /// Only the main region's names are unique, so a size that needs any other is unknown.
    pub fn readable(&self, size: &Dim) -> Dim {
        self.graph.readable(size)
    }

    /// `constraint` with each size made [`readable`](Self::readable).
    pub fn readable_constraint(&self, constraint: &Constraint) -> Constraint {
        constraint.map_sizes(|size| self.readable(size))
    }

    /// `ty` with each size made [`readable`](Self::readable).
    pub fn readable_type(&self, ty: &Type) -> Type {
        ty.map_dims(|size| self.readable(size))
    }

    /// Adds what was found apart from inference, such as by the reader. An error makes the shapes invalid.
    #[must_use]
    pub fn with_diagnostics(mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.state.findings.of_graph.splice(..0, diagnostics);
        self
    }

    /// Whether no error was found.
    pub fn is_valid(&self) -> bool {
        !self.recorded_diagnostics().any(Diagnostic::is_error)
    }

    fn recorded_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let live = self.state.findings.of_nodes.iter().filter(|(node, _)| self.graph.node(**node).is_ok());
        self.state.findings.of_graph.iter().chain(live.flat_map(|(_, said)| said))
    }

    /// What the verifier and the rule had to say of one node.
    pub fn diagnostics_of(&self, node: NodeId) -> &[Diagnostic] {
        self.state.findings.of_nodes.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Every error and warning.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.recorded_diagnostics().cloned().chain(self.missing_rules()).chain(self.stale_declarations()).collect()
    }

    /// One warning for each operation without a rule, at its first node.
    fn missing_rules(&self) -> Vec<Diagnostic> {
        let (mut firsts, mut counts) = (Vec::new(), FxHashMap::default());
        for node in self.state.findings.without_rule.iter().filter_map(|&id| self.graph.node(id).ok()) {
            let count = counts.entry(node.op().id()).or_insert(0);
            firsts.extend((*count == 0).then_some(node));
            *count += 1;
        }
        // A suggestion looks at every operation, which a file full of unknown ones must not pay for each time.
        const MOST_SUGGESTIONS: usize = 100;
        let warn = |(position, node): (usize, ir_core::Node<'_>)| {
            let op = node.op();
            let others = match counts[&op.id()] {
                1 => String::new(),
                count => format!(" ({count} nodes)"),
            };
            let names = op.siblings().iter().map(|decl| decl.name());
            let hint = match (op.is_opaque() && position < MOST_SUGGESTIONS)
                .then(|| ir_core::closest_name(op.name(), names))
                .flatten()
            {
                Some(closest) if closest != op.name() => format!("; did you mean `{closest}`?"),
                _ => String::new(),
            };
            node.diagnostic(Severity::Warning, format!("this operation has no shape rule{others}{hint}"))
        };
        firsts.into_iter().enumerate().map(warn).collect()
    }

    fn stale_declarations(&self) -> Vec<Diagnostic> {
        let mut stale: Vec<_> = self
            .graph
            .declared_types()
            .filter_map(|(value, declared)| {
                let producer = value.producer().filter(|producer| producer.role() == Role::Operation)?;
                let inferred = self.type_of(value.id());
                let cause =
                    || format!("`{value}` is declared as {declared}, but it is {}", self.readable_type(inferred));
                // A wrong element type is an error, which has been recorded.
                (self.contradicts(inferred, declared) && !have_other_dtypes(inferred, declared))
                    .then(|| (value.id(), producer.diagnostic(Severity::Warning, cause())))
            })
            .collect();
        stale.sort_by_key(|(value, _)| *value);
        stale.into_iter().map(|(_, warning)| warning).collect()
    }

    /// Whether no value can have both types.
    pub fn contradicts(&self, left: &Type, right: &Type) -> bool {
        let differ = |(a, b): (&[Dim], &[Dim])| {
            a.len() != b.len() || a.iter().zip(b).any(|(a, b)| self.state.solver.equal(a, b) == Some(false))
        };
        match (left, right) {
            (Type::Unknown, _) | (_, Type::Unknown) => false,
            (Type::Variable(a), Type::Variable(b)) => a != b,
            (Type::Dialect(a), Type::Dialect(b)) if a.name() != b.name() => true,
            (Type::Tuple(a), Type::Tuple(b)) if a.len() != b.len() => true,
            _ => {
                std::mem::discriminant(left) != std::mem::discriminant(right)
                    || left.dtype().zip(right.dtype()).is_some_and(|(a, b)| a != b)
                    || left.dims().zip(right.dims()).is_some_and(differ)
                    || left.parts().zip(right.parts()).any(|(a, b)| self.contradicts(a, b))
            }
        }
    }
}

/// The items that no other implies. Comparing every pair is for lists short enough that someone will read them.
fn strongest<T>(mut items: Vec<T>, implies: impl Fn(&T, &T) -> bool) -> Vec<T> {
    const MOST_COMPARED: usize = 64;
    for at in (0..items.len()).rev().take_while(|&at| at < MOST_COMPARED) {
        if items.iter().enumerate().any(|(other, by)| other != at && implies(by, &items[at])) {
            items.remove(at);
        }
    }
    items
}
