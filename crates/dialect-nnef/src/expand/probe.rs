//! Infers a tensor while the graph is still being built, for `shape_of` and for tensors that tract takes as attributes.
//!
//! Only the nodes that the tensor depends on are inferred, each once, in a scratch graph. So a document that asks
//! at every layer still takes linear time.

use ir_core::{DType, Dim, Graph, GraphError, Node, OpDecl, Region, RegionId, Span, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::common::elements;
use shape_infer::{Contents, Fact, InferOptions, Real, RuleTable, Shapes, Status, infer_with};

use super::Expander;
use super::value::Value;
use crate::Tract;
use crate::catalog::Catalog;
use crate::fault::{Fault, Outcome};

/// What has been inferred. `None` is a tensor that has a shape error, which the caller's own inference will report.
pub(super) type Facts = FxHashMap<ValueId, Option<Fact>>;

impl Expander<'_, '_> {
    pub(super) fn shape_of(&mut self, tensor: ValueId, span: Span) -> Outcome<Vec<Dim>> {
        let dims = self.fact(tensor)?.ty.dims().map(<[Dim]>::to_vec);
        dims.ok_or_else(|| Fault::at(span, "the shape of this tensor is needed here, but is not known"))
    }

    /// The items of a tensor as an attribute: one integer for rank 0, else an array. Any of them may be unknown.
    pub(super) fn contents(&mut self, tensor: ValueId, span: Span) -> Outcome<Value> {
        if let Some(literal) = self.literals.get(&tensor).cloned() {
            return self.spend(literal.size(), span).map(|()| literal);
        }
        let fact = self.fact(tensor)?;
        let (ty, items) = (&fact.ty, elements::ints(&fact));
        let items = items
            .ok_or_else(|| Fault::at(span, format!("a tensor of type {ty} cannot stand for an attribute")))?
            .to_vec();
        self.spend(items.len(), span)?;
        Ok(match (items.as_slice(), ty.dims()) {
            ([only], Some([])) => only.clone().into(),
            _ => Value::array(items.into_iter().map(Value::from)),
        })
    }

    /// An item of a tensor. It stays a tensor if it would otherwise lose its element type.
    pub(super) fn item_of(&mut self, tensor: ValueId, item: Value, span: Span) -> Outcome<Value> {
        let is_integer = item.dim().is_some();
        match self.fact(tensor)?.ty.dtype().filter(|&dtype| is_integer && dtype != DType::I64) {
            Some(dtype) => {
                let literal = self.tensor(&item, span)?;
                self.cast(literal, dtype, span).map(Value::Tensor)
            }
            None => Ok(item),
        }
    }

    fn fact(&mut self, tensor: ValueId) -> Outcome<Fact> {
        if !self.facts.contains_key(&tensor) {
            self.infer_cone(tensor)?;
        }
        self.facts.get(&tensor).cloned().flatten().ok_or(Fault::Echo)
    }

    /// Adds `tensor`, and all that it depends on, to the facts.
    fn infer_cone(&mut self, tensor: ValueId) -> Result<(), GraphError> {
        let (mut pending, mut seen) = (vec![self.graph.value(tensor)?], FxHashSet::default());
        let (mut nodes, mut sources) = (Vec::new(), Vec::new());
        while let Some(value) = pending.pop() {
            let has_rule = |node: &Node<'_>| Catalog::of_dialect(node.op().dialect()).is_some();
            match value.producer().filter(|node| has_rule(node) && !self.facts.contains_key(&value.id())) {
                Some(node) if seen.insert(node.id()) => {
                    pending.extend(node.operands().flatten());
                    nodes.push(node);
                }
                Some(_) => {}
                None => sources.push(value),
            }
        }
        nodes.sort_by_key(|node| node.id());

        let known = sources.iter().map(|value| {
            let declared = || Some(value.declared_type().cloned().unwrap_or(Type::Unknown).into());
            self.facts.get(&value.id()).cloned().unwrap_or_else(declared)
        });
        let known = known_facts(known.collect());
        let mut copy = Scratch::default();
        if self.is_lenient() {
            copy.graph.add_dialect(&Tract::Core, None);
        }
        for (index, source) in sources.iter().enumerate() {
            copy.values.insert(source.id(), copy.graph.op(&known, "fact", []).attr("index", index).value()?);
        }
        nodes.into_iter().try_for_each(|node| copy.node(node, RegionId::MAIN))?;

        let mut rules = crate::rules();
        rules.bind(&known, known.clone()).ok();
        let shapes =
            infer_with(&copy.graph, &rules, &InferOptions::default().with_limits(self.setting.options.limits.clone()));
        for (&original, &value) in &copy.values {
            self.facts.entry(original).or_insert_with(|| portable_fact(&shapes, value));
        }
        Ok(())
    }
}

/// A dialect whose one operation gives one of `facts`.
fn known_facts(facts: Vec<Option<Fact>>) -> RuleTable {
    RuleTable::new("known").op(OpDecl::new("fact").attr("index", ir_core::AttrKind::Int), move |cx| {
        let fact = facts.get(cx.attr::<usize>("index")?).cloned().flatten();
        cx.set_fact(0, fact.ok_or(shape_infer::ShapeError::Reported)?)
    })
}

/// What is known of a value, less the fresh symbols, which mean nothing outside the scratch graph.
fn portable_fact(shapes: &Shapes<'_>, value: ValueId) -> Option<Fact> {
    let portable = |size: &Dim| if size.has_fresh_symbol() { Dim::unknown() } else { size.clone() };
    let portable_real = |real: &Real| match real {
        Real::Ratio(numerator, denominator) => Real::Ratio(portable(numerator), portable(denominator)),
        _ => real.clone(),
    };
    let contents = match shapes.contents(value) {
        Some(Contents::Ints(items)) => Some(Contents::ints(items.iter().map(portable))),
        Some(Contents::Progression(pair)) => Some(Contents::Progression(pair.each_ref().map(portable).into())),
        Some(Contents::Reals(items)) => Some(Contents::Reals(items.iter().map(portable_real).collect())),
        _ => None,
    };
    (shapes.status(value) != Status::Errored).then(|| Fact::new(shapes.type_of(value).map_dims(portable), contents))
}

/// The scratch graph, and its value for each of the original's.
#[derive(Default)]
struct Scratch {
    graph: Graph,
    values: FxHashMap<ValueId, ValueId>,
}

impl Scratch {
    fn node(&mut self, node: Node<'_>, within: RegionId) -> Result<(), GraphError> {
        let regions = node.regions().map(|region| self.region(region)).collect::<Result<Vec<_>, _>>()?;
        let dialect = match Catalog::of_dialect(node.op().dialect()) {
            Some(catalog) => self.graph.add_dialect(&catalog.table, None),
            None => self.graph.add_opaque_dialect(node.op().dialect(), None),
        };
        let op = self.graph.op_id_or_opaque(dialect, node.op().name())?;
        let operands = node.operands().map(|operand| self.values.get(&operand?.id()).copied());
        let builder =
            self.graph.build(op).operands(operands).attrs(node.attrs().map(|(name, value)| (name, value.clone())));
        let builder = regions.into_iter().fold(builder, |builder, region| builder.region(region));
        let copy = builder.results(node.results().len()).within(within).finish()?;
        self.values.extend(node.results().zip(self.graph.node(copy)?.results()).map(|(old, new)| (old.id(), new.id())));
        Ok(())
    }

    /// Regions are made of fragments, so they nest no deeper than calls may.
    fn region(&mut self, region: Region<'_>) -> Result<RegionId, GraphError> {
        let copy = self.graph.add_region();
        for parameter in region.parameters() {
            self.values.insert(parameter.id(), self.graph.add_parameter(copy, Type::Unknown)?);
        }
        region
            .nodes()
            .filter(|node| node.role() == ir_core::Role::Operation)
            .try_for_each(|node| self.node(node, copy))?;
        self.graph.set_results(copy, region.results().filter_map(|result| self.values.get(&result.id()).copied()))?;
        Ok(copy)
    }
}
