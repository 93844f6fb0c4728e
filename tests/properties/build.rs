//! Turns a network into a graph of four dialects.

use std::collections::HashMap;
use std::sync::LazyLock;

use shapewright::dialects::{Canonical, CanonicalRule, TestDialect};
use shapewright::infer::{MultiDialectRule, NodeContext, RuleTable, ShapeError, common};
use shapewright::ir::{AttrKind, Attribute, DType, Dialect, DialectType, Dim, Graph, OpDecl, RegionId, Type, ValueId};

use crate::network::{Assignment, Id, Input, Network, SYMBOLS, Size, Step};

static SMALL: LazyLock<TestDialect> = LazyLock::new(|| TestDialect::new(&[2, 3]));
static LARGE: LazyLock<TestDialect> = LazyLock::new(|| TestDialect::new(&[4, 5]));

/// The shared shape functions that the canonical dialect has no use for, and whose sizes are not linear.
static ARRAYS: LazyLock<RuleTable> = LazyLock::new(|| {
    RuleTable::new("arrays")
        .op(OpDecl::new("broadcast").operands(2), |cx| {
            let shape = common::broadcast_operands(cx, [0, 1])?;
            cx.set_result(0, DType::F32, shape)
        })
        .op(OpDecl::new("regroup").operands(1).attr("width", AttrKind::INTS), |cx| {
            let (dims, [width]) = (cx.dims(0)?, cx.attr("width")?);
            let dims = common::reshape(cx, &dims, &[None, Some(width)])?;
            cx.set_result(0, DType::F32, dims)
        })
        .op(OpDecl::new("slice").operands(1).attr("axis", AttrKind::Int).attr("range", AttrKind::INTS), slice)
});

fn slice(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (mut dims, [start, end, step]): (_, [i64; 3]) = (cx.dims(0)?.to_vec(), cx.attr("range")?);
    let axis = common::axis(cx.attr("axis")?, dims.len())?;
    dims[axis] = common::slice(cx, &dims[axis], Some(&start.into()), Some(&end.into()), step)?.length;
    cx.set_result(0, DType::F32, dims)
}

pub(crate) static RULES: LazyLock<MultiDialectRule> = LazyLock::new(|| {
    let mut rules = MultiDialectRule::new();
    rules.bind(&Canonical, CanonicalRule).unwrap().bind(&*ARRAYS, ARRAYS.clone()).unwrap();
    rules.bind(&*SMALL, SMALL.clone()).unwrap().bind(&*LARGE, LARGE.clone()).unwrap();
    rules
});

pub(crate) fn ty(domain: &str, dims: impl IntoIterator<Item = Dim>) -> Type {
    match domain {
        "tensor" => Type::tensor(DType::F32, Vec::from_iter(dims)),
        _ => DialectType::new(&format!("canonical.{domain}")).with_parameters([DType::F32]).with_dims(dims).into(),
    }
}

/// How to build a graph.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options<'o> {
    /// Sizes to write in place of the symbols.
    pub assignment: Option<Assignment>,
    /// For the inputs in turn, what to leave out of the type: a bit for each axis, or all of it if above 191.
    pub hidden: &'o [u8],
    /// For the steps in turn, a priority. Of those whose operands are there, the lowest is added first.
    pub priorities: &'o [u8],
}

pub(crate) struct Built {
    pub graph: Graph,
    pub values: HashMap<Id, ValueId>,
}

pub(crate) fn build(network: &Network, options: Options<'_>) -> Built {
    let mut built = Built { graph: Graph::new(), values: HashMap::new() };
    for (at, input) in network.inputs.iter().enumerate() {
        let ty = input_type(input, options.assignment, options.hidden.get(at).copied().unwrap_or(0));
        built.values.insert(input.id, built.graph.input(&format!("v{}", input.id), ty));
    }
    let mut waiting: Vec<_> = network.steps.iter().enumerate().collect();
    waiting.sort_by_key(|(at, _)| options.priorities.get(*at));
    while !waiting.is_empty() {
        let is_ready = |(_, step): &(usize, &Step)| !waiting.iter().any(|(_, other)| reads(step, other.id));
        let (_, step) = waiting.remove(waiting.iter().position(is_ready).expect("a network has no cycle"));
        built.add(step, built.graph.main().id(), options.assignment);
    }
    built
}

fn reads(step: &Step, id: Id) -> bool {
    step.operands.contains(&id) || step.blocks.iter().flat_map(|block| &block.steps).any(|inner| reads(inner, id))
}

fn dim(size: Size, assignment: Option<Assignment>) -> Dim {
    match (size, assignment) {
        (Size::Fixed(size), _) => size.into(),
        (Size::Symbol(symbol), None) => Dim::named(SYMBOLS[symbol]),
        (Size::Symbol(symbol), Some(assignment)) => assignment[symbol].into(),
    }
}

fn input_type(input: &Input, assignment: Option<Assignment>, hidden: u8) -> Type {
    let shown = |(axis, &size)| if hidden >> axis & 1 == 1 { Dim::unknown() } else { dim(size, assignment) };
    if hidden > 191 { Type::Unknown } else { ty(input.domain, input.sizes.iter().enumerate().map(shown)) }
}

impl Built {
    fn add(&mut self, step: &Step, home: RegionId, assignment: Option<Assignment>) {
        let mut regions = Vec::new();
        for block in &step.blocks {
            let region = self.graph.add_region();
            self.values
                .extend(block.parameter.map(|id| (id, self.graph.add_parameter(region, Type::Unknown).unwrap())));
            block.steps.iter().for_each(|inner| self.add(inner, region, assignment));
            self.graph.set_results(region, [self.values[&block.result]]).unwrap();
            regions.push(region);
        }
        let (dialect, op): (&dyn Dialect, _) = match step.op {
            "fixed_2x3" => (&*SMALL, "fixed"),
            "fixed_4x5" => (&*LARGE, "fixed"),
            "counted_loop" => (&*LARGE, "loop"),
            "identity" | "same_shape" | "opaque" | "loop" | "branch" => (&*SMALL, step.op),
            "broadcast" | "regroup" | "slice" => (&*ARRAYS, step.op),
            _ => (&Canonical, step.op),
        };
        let operands = step.operands.iter().filter(|_| op != "branch").map(|id| self.values[id]);
        let attribute = |(name, list): &(&'static str, Vec<i64>)| {
            (*name, if *name == "axis" { list[0].into() } else { Attribute::from(list.clone()) })
        };
        let trips =
            step.choice.filter(|_| step.op == "counted_loop").map(|trips| ("trips", dim(trips, assignment).into()));
        let node = self.graph.op(dialect, op, operands).attrs(step.attributes.iter().map(attribute).chain(trips));
        let value = regions.into_iter().fold(node.within(home), |node, region| node.region(region)).value().unwrap();
        self.graph.set_name(value, &format!("v{}", step.id)).unwrap();
        self.values.insert(step.id, value);
    }
}
