//! Decides whether a graph, and a blurred copy of it, obey the laws.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_core::{Attribute, Constraint, Dim, Node, NodeId, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use super::dice::Dice;
use super::{Law, Laws, Violation, blur};
use crate::notation::{Call, Operand, WithGiven, braced, build};
use crate::{Contents, Fact, NodeContext, Real, ShapeError, ShapeRule, Shapes, infer};

/// Any inference may break a law, if only by panicking.
pub(super) type Judged<T> = Result<T, Box<Violation>>;

/// What inference found of a valid graph, or its first error.
pub(super) type Outcome = Result<Found, String>;

pub(super) struct Found {
    pub nodes: Vec<NodeFacts>,
    constraints: Vec<Constraint>,
    assumptions: Vec<Dim>,
}

impl Found {
    /// What is known of one node from its results alone.
    pub(super) fn of_results(results: Vec<Fact>) -> Self {
        let nodes = vec![NodeFacts { operands: Vec::new(), results }];
        Self { nodes, constraints: Vec::new(), assumptions: Vec::new() }
    }
}

pub(super) struct NodeFacts {
    pub operands: Vec<Type>,
    pub results: Vec<Fact>,
}

fn outcome(shapes: &Shapes<'_>, nodes: &[NodeId]) -> Outcome {
    if let Some(error) = shapes.diagnostics().iter().find(|diagnostic| diagnostic.is_error()) {
        return Err(error.message.clone());
    }
    if nodes.iter().any(|&node| shapes.lacks_rule(node)) {
        return Err("there is no rule".into());
    }
    let type_of = |value: Value<'_>| shapes.type_of(value.id()).clone();
    let facts = |node: Node<'_>| NodeFacts {
        operands: node.operands().map(|operand| operand.map(type_of).unwrap_or_default()).collect(),
        results: node.results().map(|value| Fact::new(type_of(value), shapes.contents(value.id()).cloned())).collect(),
    };
    Ok(Found {
        nodes: nodes.iter().filter_map(|&node| shapes.graph().node(node).ok()).map(facts).collect(),
        constraints: shapes.constraints().into_iter().map(|demand| demand.constraint).collect(),
        assumptions: shapes.assumptions().into_iter().map(|assumed| assumed.size).collect(),
    })
}

/// Runs a dialect's code on these calls, and makes a panic in it a violation.
pub(super) fn guarded<T>(calls: &[Call], run: impl FnOnce() -> T) -> Judged<T> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let cause = message.unwrap_or("it does").to_owned();
        Box::new(Violation { law: Law::NoPanic, sharp: calls.to_vec(), blurred: calls.to_vec(), cause })
    })
}

/// Runs a rule twice at each visit.
struct Twice<'r>(&'r dyn ShapeRule);

impl ShapeRule for Twice<'_> {
    fn recognizes(&self, dialect: &str) -> bool {
        self.0.recognizes(dialect)
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        match self.0.infer(cx) {
            Ok(()) | Err(ShapeError::NotYetKnown) => self.0.infer(cx),
            failure => failure,
        }
    }
}

impl Laws<'_> {
    pub(super) fn infer(&self, calls: &[Call]) -> Judged<Outcome> {
        self.infer_by(self.rule, calls)
    }

    fn infer_by(&self, rule: &dyn ShapeRule, calls: &[Call]) -> Judged<Outcome> {
        guarded(calls, || {
            let (graph, nodes) = build(self.dialect, calls).map_err(|error| error.to_string())?;
            outcome(&infer(&graph, &WithGiven(rule)), &nodes)
        })
    }

    /// Reports a violation, unless its law is waived.
    pub(super) fn broken(&self, violation: Violation) -> Judged<()> {
        let is_waived =
            |(law, op): &(Law, String)| *law == violation.law && violation.sharp.iter().any(|it| it.op == *op);
        if self.waived.iter().any(is_waived) { Ok(()) } else { Err(Box::new(violation)) }
    }

    /// Tries each law once on a graph in which everything is known.
    pub(super) fn try_calls(&self, sharp: &[Call], dice: &mut Dice) -> Judged<()> {
        if let [call] = sharp {
            // Dice of its own leave the other laws' cases the same, whether or not the operation folds.
            self.try_fold(call, &mut Dice::new((self.seed, call.to_string())))?;
        }
        let Ok(known) = self.infer(sharp)? else { return Ok(()) };
        let symbolic = blur::symbolize(sharp, &self.operations, dice);
        self.try_blurred(Law::Substitution, sharp, &known, &symbolic)?;
        let vague = blur::forget(if dice.chance(30) { &symbolic } else { sharp }, self.hides_element_types, dice);
        self.try_blurred(Law::Monotonicity, sharp, &known, &vague)?;
        self.try_blurred(Law::Idempotence, sharp, &known, if dice.chance(30) { &symbolic } else { &vague })
    }

    /// Tries symbols that stand for 0 and 1, in each combination. Chance seldom pairs the two, and many rules differ there.
    pub(super) fn try_corners(&self, valid: &[Call]) -> Judged<()> {
        const NODES: usize = 6;
        let has_sizes = |operand: &&Operand| matches!(operand, Operand::Given(ty, None) if ty.any_dim(|_| true));
        let is_free = |call: &&Call| call.operands.iter().filter(has_sizes).count() >= call.operands.len().min(2);
        for sharp in valid.iter().filter(is_free).take(NODES).flat_map(Call::corners) {
            let sharp = [sharp];
            if let Ok(known) = self.infer(&sharp)? {
                self.try_blurred(Law::Substitution, &sharp, &known, &sharp.each_ref().map(blur::symbolize_types))?;
            }
        }
        Ok(())
    }

    /// Tries one law on a blurred copy of a valid graph.
    pub(super) fn try_blurred(&self, law: Law, sharp: &[Call], known: &Found, blurred: &[Call]) -> Judged<()> {
        let cause = match (law, self.infer(blurred)?) {
            (Law::Idempotence, Ok(once)) => change(&once, &self.infer_by(&Twice(self.rule), blurred)?),
            (Law::Idempotence, _) => None,
            (_, Ok(found)) => disagreement(&found, known),
            // An error may also mean that only empty inputs can run, or that an assumption is false.
            (_, Err(_)) if self.is_degenerate(sharp, known, blurred) => None,
            (_, Err(error)) => Some(format!("a valid graph is refused: {error}")),
        };
        let violation = |cause| Violation { law, sharp: sharp.to_vec(), blurred: blurred.to_vec(), cause };
        cause.map_or(Ok(()), |cause| self.broken(violation(cause)))
    }

    /// Whether a size or a symbol is 0, or an assumption of some first part of the graph does not hold.
    fn is_degenerate(&self, sharp: &[Call], known: &Found, blurred: &[Call]) -> bool {
        let mut types = known.nodes.iter().flat_map(|node| node.results.iter().map(|fact| &fact.ty));
        let assumes_falsely = |length: usize| match self.infer(&blurred[..length]) {
            Ok(Ok(found)) => found.assumptions.iter().any(|size| size.evaluate(blur::size_of) < Some(1)),
            _ => false,
        };
        sharp.iter().any(|call| call.sizes().contains(&0))
            || types.any(|ty| ty.any_dim(|size| *size == 0))
            || blurred.iter().any(blur::has_symbol_for_zero)
            || (1..blurred.len()).any(assumes_falsely)
    }
}

fn describe(fact: &Fact) -> String {
    match &fact.contents {
        None => fact.ty.to_string(),
        Some(Contents::Ints(elements)) => format!("{} {}", fact.ty, braced(elements.iter())),
        Some(Contents::Items(items)) => format!("{} {}", fact.ty, braced(items.iter().map(describe))),
        Some(other) => format!("{} {other:?}", fact.ty),
    }
}

/// Each operand and result of two runs on one graph, with its name.
fn paired(left: &Found, right: &Found) -> Vec<(String, Fact, Fact)> {
    let mut pairs = Vec::new();
    for (node, (left, right)) in left.nodes.iter().zip(&right.nodes).enumerate() {
        for (at, (left, right)) in left.operands.iter().zip(&right.operands).enumerate() {
            pairs.push((format!("operand {at} of %{node}"), left.clone().into(), right.clone().into()));
        }
        for (at, (left, right)) in left.results.iter().zip(&right.results).enumerate() {
            pairs.push((format!("result {at} of %{node}"), left.clone(), right.clone()));
        }
    }
    pairs
}

fn change(once: &Found, twice: &Outcome) -> Option<String> {
    match twice {
        Err(error) => Some(format!("it fails: {error}")),
        Ok(twice) => {
            // Sizes that the constraints make equal may be spelt either way.
            let value =
                |fact: &Fact| fact.map_dims(|size| size.substitute(|symbol| blur::size_of(symbol).map(Dim::from)));
            let (name, first, second) =
                paired(once, twice).into_iter().find(|(_, first, second)| value(first) != value(second))?;
            Some(format!("{name} is {}, and then {}", describe(&first), describe(&second)))
        }
    }
}

/// How what was found of a blurred graph contradicts what is known of the sharp one, if it does.
pub(super) fn disagreement(found: &Found, known: &Found) -> Option<String> {
    let pairs = paired(found, known).into_iter().map(|(name, vague, sharp)| {
        let mut sizes = Sizes::default();
        let is_alike = sizes.align_facts(&vague, &sharp);
        (name, vague, sharp, is_alike, sizes.0)
    });
    let pairs: Vec<_> = pairs.collect();
    // A fresh symbol stands for whatever size is first found in its place.
    let mut fresh = FxHashMap::<&Symbol, i64>::default();
    for (vague, sharp) in pairs.iter().flat_map(|(.., sizes)| sizes) {
        if let Some(symbol) = vague.as_symbol() {
            fresh.entry(symbol).or_insert(*sharp);
        }
    }
    let size_of = |symbol: &Symbol| blur::size_of(symbol).or(fresh.get(symbol).copied());
    if found.assumptions.iter().any(|size| size.evaluate(size_of) < Some(1)) {
        return None;
    }
    if let Some(constraint) = found.constraints.iter().find(|constraint| constraint.evaluate(size_of) == Some(false)) {
        return Some(format!("the constraint {constraint} rules out a valid graph"));
    }
    let differs = |(vague, sharp): &(Dim, i64)| vague.evaluate(size_of).is_some_and(|value| value != *sharp);
    let (name, vague, sharp, ..) = pairs.iter().find(|(.., is_alike, sizes)| !is_alike || sizes.iter().any(differs))?;
    Some(format!("{name} is {}, but should be {}", describe(vague), describe(sharp)))
}

/// Sizes of a blurred graph, each with the constant in its place in the sharp one.
#[derive(Default)]
struct Sizes(Vec<(Dim, i64)>);

/// Each of these lines up the sizes of two things, and says whether they agree in all else.
impl Sizes {
    fn align(&mut self, vague: &[Dim], sharp: &[Dim]) -> bool {
        self.0.extend(vague.iter().zip(sharp).filter_map(|(vague, sharp)| Some((vague.clone(), sharp.as_constant()?))));
        vague.len() == sharp.len()
    }

    fn align_types(&mut self, vague: &Type, sharp: &Type) -> bool {
        let params_agree = |pair: (&Attribute, &Attribute)| match pair {
            (Attribute::None, _) | (_, Attribute::None) | (Attribute::Type(_), Attribute::Type(_)) => true,
            (vague, sharp) => vague == sharp,
        };
        let is_alike = match (vague, sharp) {
            (Type::Unknown, _) | (_, Type::Unknown) => return true,
            (Type::Tensor(a), Type::Tensor(b)) => a.dtype().zip(b.dtype()).is_none_or(|(a, b)| a == b),
            (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
            (Type::Sequence(_), Type::Sequence(_)) | (Type::Optional(_), Type::Optional(_)) => true,
            (Type::Dialect(a), Type::Dialect(b)) => {
                a.name() == b.name() && a.parameters().iter().zip(b.parameters()).all(params_agree)
            }
            _ => vague == sharp,
        };
        is_alike
            && vague.dims().zip(sharp.dims()).is_none_or(|(vague, sharp)| self.align(vague, sharp))
            && vague.parts().zip(sharp.parts()).all(|(vague, sharp)| self.align_types(vague, sharp))
    }

    fn align_facts(&mut self, vague: &Fact, sharp: &Fact) -> bool {
        let has_elements = !sharp.ty.dims().unwrap_or_default().contains(&Dim::ZERO);
        let contents_agree = match vague.contents.as_ref().zip(sharp.contents.as_ref()).filter(|_| has_elements) {
            Some((Contents::Ints(a), Contents::Ints(b))) => self.align(a, b),
            Some((Contents::Reals(a), Contents::Reals(b))) => a.len() == b.len() && a.iter().zip(&**b).all(reals_agree),
            Some((Contents::Extremes(a), Contents::Extremes(b))) => self.align(&**a, &**b),
            Some((Contents::Extremes(ends), Contents::Ints(elements))) => {
                let extremes = [Dim::min, Dim::max].map(|pick| elements.iter().cloned().reduce(|a, b| pick(&a, b)));
                self.align(&**ends, &extremes.map(|end| end.unwrap_or(Dim::unknown())))
            }
            Some((Contents::Progression(line), Contents::Ints(elements))) => self.align(
                &(0..elements.len()).map(|at| &line[0] + &line[1] * Dim::from(at)).collect::<Vec<_>>(),
                elements,
            ),
            Some((Contents::Items(a), Contents::Items(b))) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| self.align_facts(a, b))
            }
            Some((Contents::Length(a), Contents::Length(b))) => self.align(&[Dim::clone(a)], &[Dim::clone(b)]),
            Some((Contents::Length(a), Contents::Items(b))) => self.align(&[Dim::clone(a)], &[b.len().into()]),
            _ => true,
        };
        // Any element type holds of a sequence that has no items.
        let is_empty = matches!(&sharp.contents, Some(Contents::Items(items)) if items.is_empty());
        contents_agree && (is_empty || self.align_types(&vague.ty, &sharp.ty))
    }
}

fn reals_agree((vague, sharp): (&Real, &Real)) -> bool {
    // Elements may have been rounded to 16 bits on the way.
    const TOLERANCE: f64 = 1e-2;
    let value = |real: &Real| match real {
        Real::Constant(value) => Some(*value),
        Real::Ratio(above, below) => {
            Some(above.evaluate(blur::size_of)? as f64 / below.evaluate(blur::size_of)? as f64)
        }
    };
    !value(vague).zip(value(sharp)).is_some_and(|(vague, sharp)| (vague - sharp).abs() > TOLERANCE * sharp.abs())
}
