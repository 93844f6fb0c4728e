//! Computes a list of sizes afresh from what is at hand, where that takes fewer nodes than the way it was exported.
//!
//! The sources are the graph's inputs and values that already come before the list, so no cycle can arise. Equal
//! lists in different places are merged afterwards, which leaves each size computed once for the graph.

use ir_core::{DType, Dim, Expression, Node, NodeId, RegionId, Tensor, Value, ValueId};
use ir_rewrite::{Match, Pattern, constant};
use rustc_hash::FxHashSet;

use super::facts::{Facts, is_used_once, operator, opset};
use super::templates::{vector, with_axes};
use super::{Rules, any_of, onnx, rule};

#[rustfmt::skip]
const OPERATORS: &[&str] = &[
    "Add", "Cast", "Concat", "Div", "Gather", "Max", "Min", "Mul", "Neg", "ReduceProd", "Reshape", "Shape", "Size",
    "Slice", "Squeeze", "Sub", "Unsqueeze", "Where",
];

/// How many values before a list are looked at, and how long a list may be.
const MOST_VALUES: usize = 48;

pub(super) fn rules() -> Rules {
    vec![rule("recompute-sizes", any_of(OPERATORS), recompute)]
}

/// A way to compute some sizes.
struct Plan {
    template: Pattern,
    /// The nodes that it adds.
    nodes: usize,
    /// The longest path from a measured tensor, through new and old nodes.
    depth: usize,
    /// The values that it reads.
    reads: Vec<ValueId>,
}

impl Plan {
    fn constant(template: Pattern) -> Self {
        Self { template, nodes: 0, depth: 0, reads: Vec::new() }
    }

    fn existing(value: Value<'_>, depth: usize) -> Self {
        Self { template: value.into(), nodes: 0, depth, reads: vec![value.id()] }
    }

    fn then(self, node: impl FnOnce(Pattern) -> Pattern) -> Self {
        Self { template: node(self.template), nodes: self.nodes + 1, depth: self.depth + 1, ..self }
    }

    fn joining(parts: Vec<Self>, node: impl FnOnce(Vec<Pattern>) -> Pattern) -> Self {
        Self {
            nodes: 1 + parts.iter().map(|part| part.nodes).sum::<usize>(),
            depth: 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0),
            reads: parts.iter().flat_map(|part| &part.reads).copied().collect(),
            template: node(parts.into_iter().map(|part| part.template).collect()),
        }
    }
}

/// A scalar or a vector of sizes that the graph computes already.
struct Known<'g> {
    value: Value<'g>,
    elements: &'g [Dim],
    is_scalar: bool,
    depth: usize,
}

/// What a [`Plan`] for the root's result may read.
struct Sources<'g> {
    root: Node<'g>,
    lists: Vec<Known<'g>>,
    /// The tensors whose shapes may be taken.
    tensors: Vec<(Value<'g>, &'g [Dim])>,
    /// The depth of each value visited so far.
    depths: Vec<(ValueId, usize)>,
}

fn as_list<'g>(found: &Match<'g>, value: Value<'g>, depth: usize) -> Option<Known<'g>> {
    let (elements, rank) = (found.elements_of(value)?, found.sizes_of(value)?.len());
    let is_list = rank <= 1 && found.dtype_of(value)? == DType::I64 && !elements.iter().any(Dim::is_unknown);
    is_list.then_some(Known { value, elements, is_scalar: rank == 0, depth })
}

impl<'g> Sources<'g> {
    /// Notes what comes before `value`, and gives its depth.
    fn visit(&mut self, found: &Match<'g>, value: Value<'g>, budget: &mut usize) -> usize {
        if let Some(&(_, depth)) = self.depths.iter().find(|(known, _)| *known == value.id()) {
            return depth;
        }
        let Some(node) = value.producer().filter(|_| *budget > 0 && value.as_constant().is_none()) else { return 0 };
        *budget -= 1;
        let mut depth = 1;
        for operand in node.operands().flatten() {
            if matches!(operator(node), "Shape" | "Size") {
                self.tensors.extend(found.sizes_of(operand).map(|sizes| (operand, sizes)));
            } else if found.shapes().contents(operand.id()).is_some() {
                depth = depth.max(1 + self.visit(found, operand, budget));
            }
        }
        self.depths.push((value.id(), depth));
        self.lists.extend(as_list(found, value, depth).filter(|_| node.id() != self.root.id()));
        depth
    }

    /// Notes the tensors that lead up to the only user of `list`. None of them can depend on it.
    fn add_tensors_before_user(&mut self, found: &Match<'g>, list: Value<'g>) {
        let user = list.uses().next().map(|used| used.node()).filter(|_| is_used_once(list));
        let user = user.filter(|user| user.region().id() == list.region().id());
        let first = user.and_then(|user| user.operand(0)).filter(|first| first.id() != list.id());
        let before = std::iter::successors(first, |tensor| tensor.producer()?.operand(0)).take(MOST_VALUES);
        self.tensors.extend(before.filter_map(|tensor| Some((tensor, found.sizes_of(tensor)?))));
    }

    /// A vector of these sizes, from a single source.
    fn run(&self, sizes: &[Dim]) -> Option<Plan> {
        if let Some(numbers) = sizes.iter().map(Dim::as_constant).collect::<Option<Vec<_>>>() {
            return Some(Plan::constant(vector(numbers)));
        }
        let same = self.lists.iter().find(|known| !known.is_scalar && known.elements == sizes);
        let measured = || {
            self.tensors.iter().find_map(|&(tensor, own)| {
                let start = own.windows(sizes.len()).position(|window| window == sizes)?;
                let shape = |x| match own.len() == sizes.len() {
                    true => onnx("Shape", [x]),
                    false => onnx("Shape", [x]).attr("start", start).attr("end", start + sizes.len()),
                };
                (own.len() == sizes.len() || opset(self.root) >= 15).then(|| Plan::existing(tensor, 0).then(shape))
            })
        };
        same.map(|known| Plan::existing(known.value, known.depth)).or_else(measured).or_else(|| self.pick(sizes, false))
    }

    /// These sizes, gathered from a vector that has them all.
    fn pick(&self, sizes: &[Dim], is_scalar: bool) -> Option<Plan> {
        self.lists.iter().filter(|known| !known.is_scalar).find_map(|known| {
            let index = |size| known.elements.iter().position(|own| own == size).map(|at| at as i64);
            let indices = numbers(sizes.iter().map(index).collect::<Option<_>>()?, is_scalar);
            Some(Plan::existing(known.value, known.depth).then(|list| onnx("Gather", [list, indices])))
        })
    }

    /// One size, as a scalar or as a vector of one.
    fn size(&self, size: &Dim, is_scalar: bool) -> Option<Plan> {
        if let Some(number) = size.as_constant() {
            return Some(Plan::constant(numbers(vec![number], is_scalar)));
        }
        let alone = std::slice::from_ref(size);
        let scalar = self.lists.iter().find(|known| known.is_scalar && known.elements == alone);
        let scalar = scalar.map(|known| Plan::existing(known.value, known.depth));
        let reshaped = |plan: Plan, name| plan.then(|x| with_axes(name, x, vec![0], self.root));
        let ways = match is_scalar {
            true => [scalar, self.pick(alone, true), self.run(alone).map(|plan| reshaped(plan, "Squeeze"))],
            false => [self.run(alone), scalar.map(|plan| reshaped(plan, "Unsqueeze")), None],
        };
        let ways = ways.into_iter().flatten().chain(self.formula(size, is_scalar));
        ways.min_by_key(|plan| (plan.nodes, plan.depth))
    }

    fn formula(&self, size: &Dim, is_scalar: bool) -> Option<Plan> {
        let is_natural = |size: &Dim| size.bounds().min() >= Some(0);
        let (name, terms) = match size.expression() {
            Expression::Sum(terms) => ("Add", terms),
            Expression::Product(factors) => ("Mul", factors),
            Expression::Quotient(left, right) if is_natural(&left) && is_natural(&right) => ("Div", vec![left, right]),
            Expression::Min(sizes) if opset(self.root) >= 12 => ("Min", sizes),
            Expression::Max(sizes) if opset(self.root) >= 12 => ("Max", sizes),
            _ => return None,
        };
        let mut terms = terms.iter().map(|term| self.size(term, is_scalar));
        let first = terms.next()??;
        terms.try_fold(first, |so_far, term| Some(Plan::joining(vec![so_far, term?], |both| onnx(name, both))))
    }

    /// A vector of these sizes, joined from the longest runs that have a source.
    fn list(&self, mut sizes: &[Dim]) -> Option<Plan> {
        let mut parts = Vec::new();
        while let Some(first) = sizes.first() {
            let longest = (2..=sizes.len()).rev().find_map(|length| Some((self.run(&sizes[..length])?, length)));
            let (part, length) = longest.or_else(|| Some((self.size(first, false)?, 1)))?;
            parts.push(part);
            sizes = &sizes[length..];
        }
        if parts.len() > 1 {
            Some(Plan::joining(parts, |parts| onnx("Concat", parts).attr("axis", 0)))
        } else {
            parts.pop()
        }
    }
}

fn numbers(numbers: Vec<i64>, is_scalar: bool) -> Pattern {
    if is_scalar { constant(Tensor::scalar(numbers[0])) } else { vector(numbers) }
}

/// How many nodes go with `root`, if the values in `kept` stay.
fn freed_with(root: Node<'_>, kept: &[ValueId]) -> usize {
    let (mut gone, mut pending) = (FxHashSet::<NodeId>::from_iter([root.id()]), vec![root]);
    while let Some(node) = pending.pop().filter(|_| gone.len() < MOST_VALUES) {
        for before in node.operands().flatten().filter_map(Value::producer) {
            let is_free =
                |value: Value<'_>| !kept.contains(&value.id()) && value.uses().all(|it| gone.contains(&it.node().id()));
            let may_go =
                !operator(before).is_empty() && before.op().decl().is_pure() && !before.op().decl().is_constant();
            if may_go && before.results().all(is_free) && gone.insert(before.id()) {
                pending.push(before);
            }
        }
    }
    gone.len()
}

fn recompute(found: &Match<'_>) -> Option<Pattern> {
    let root = found.root();
    let list = as_list(found, root.result(0)?, 0).filter(|list| list.elements.len() <= MOST_VALUES)?;
    // A function sees no input of the graph.
    let sees_inputs = root.region().ancestors().any(|region| region.id() == RegionId::MAIN);
    let inputs = root.graph().inputs().map(|(_, input)| input).filter(|_| sees_inputs);
    let tensors = inputs.filter_map(|input| Some((input, found.sizes_of(input)?))).collect();
    let mut sources = Sources { root, lists: Vec::new(), tensors, depths: Vec::new() };
    let depth = sources.visit(found, list.value, &mut { MOST_VALUES });
    sources.add_tensors_before_user(found, list.value);

    let plan = if list.is_scalar { sources.size(list.elements.first()?, true) } else { sources.list(list.elements) }?;
    // At equal node counts prefer the shallower plan: once all users do, the deeper chain is dead.
    ((plan.nodes, plan.depth) < (freed_with(root, &plan.reads), depth)).then_some(plan.template)
}
