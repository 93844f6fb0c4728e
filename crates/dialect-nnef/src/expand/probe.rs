//! Infers a tensor while the graph is still being built, for `shape_of` and for tensors that tract takes as attributes.
//!
//! Only the nodes that the tensor depends on are inferred, each once, in a scratch graph. So a document that asks
//! at every layer still takes linear time.

use ir_core::{Copier, DType, Dim, Graph, GraphError, Node, OpDecl, RegionId, Span, Type, ValueId};
use rustc_hash::FxHashSet;
use shape_infer::common::elements;
use shape_infer::{Contents, Fact, InferOptions, Real, RuleTable, Shapes, Status, infer_with};

use super::Expander;
use super::value::Value;
use crate::catalog::Catalog;
use crate::dialect::Tract;
use crate::fault::{Fault, Outcome};
use crate::rules::rules;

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
            self.infer_with_ancestors(tensor)?;
        }
        self.facts.get(&tensor).cloned().flatten().ok_or(Fault::AlreadyReported)
    }

    /// Adds `tensor`, and all that it depends on, to the facts.
    fn infer_with_ancestors(&mut self, tensor: ValueId) -> Result<(), GraphError> {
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
        let (mut scratch, mut copier) = (Graph::new(), Copier::new());
        scratch.add_dialects_of(&self.graph);
        if self.is_lenient() {
            scratch.add_dialect(&Tract::Core, None);
        }
        for (index, source) in sources.iter().enumerate() {
            copier.map(source.id(), scratch.op(&known, "fact", []).attr("index", index).value()?);
        }
        nodes.iter().try_for_each(|&node| copier.node(node, &mut scratch, RegionId::MAIN).map(drop))?;

        let mut rules = rules();
        rules.bind(&known, known.clone()).ok();
        let shapes =
            infer_with(&scratch, &rules, &InferOptions::default().with_limits(self.setting.options.limits.clone()));
        for original in nodes.into_iter().flat_map(Node::results).chain(sources) {
            let value = copier.value(original)?;
            self.facts.entry(original.id()).or_insert_with(|| portable_fact(&shapes, value));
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
    let portable = Dim::without_fresh_symbols;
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
