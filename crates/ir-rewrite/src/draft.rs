//! A replacement, worked out beside the graph. It borrows nothing, so it outlives the shapes that it was matched under.

use std::sync::Arc;

use ir_core::{Attribute, Graph, GraphError, Node, NodeId, OpId, Tensor, Value, ValueId};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::pattern::{AttrTerm, NamedOp, NodeTerm, OpTerm, Pattern, Term};
use crate::{Match, RuleFault};

pub(crate) struct Draft {
    pub rule: SmolStr,
    pub root: NodeId,
    /// The nodes that the pattern matched, each before those that it reads.
    pub matched: Vec<NodeId>,
    /// Each comes after those that it reads.
    nodes: Vec<NewNode>,
    results: Vec<Source>,
}

struct NewNode {
    op: NewOp,
    operands: Vec<Source>,
    attrs: Vec<(SmolStr, Attribute)>,
    results: usize,
}

enum NewOp {
    Named(NamedOp),
    Known(OpId),
    Constant(Tensor),
}

#[derive(Clone, Copy)]
enum Source {
    Existing(Option<ValueId>),
    New { node: usize, result: usize },
}

impl Draft {
    pub(crate) fn new(rule: &SmolStr, template: &Pattern, found: &Match<'_>) -> Result<Self, RuleFault> {
        let mut drafter = Drafter { found, nodes: Vec::new(), shared: FxHashMap::default() };
        let mut results = Vec::new();
        if let Term::Result(term, None) = &template.term {
            let count = term.results.unwrap_or(found.root.results().len());
            let node = drafter.node(term)?;
            drafter.nodes[node].results = count;
            results.extend((0..count).map(|result| Source::New { node, result }));
        } else {
            drafter.splice(template, &mut results)?;
        }
        let matched = found.nodes.iter().map(|node| node.id()).collect();
        Ok(Self { rule: rule.clone(), root: found.root.id(), matched, nodes: drafter.nodes, results })
    }

    /// Whether the replacement reads a value that passes `test`.
    pub(crate) fn reads(&self, test: impl Fn(ValueId) -> bool) -> bool {
        let mut sources = self.nodes.iter().flat_map(|node| &node.operands).chain(&self.results);
        sources.any(|source| matches!(*source, Source::Existing(Some(value)) if test(value)))
    }

    /// Adds the new nodes beside the root, with nothing reading them yet, and gives the values that would replace
    /// its results. `added` lists the nodes even if this fails.
    pub(crate) fn build(&mut self, graph: &mut Graph, added: &mut Vec<NodeId>) -> Result<Vec<ValueId>, GraphError> {
        let root = graph.node(self.root)?;
        let (region, span, call_site) = (root.region().id(), root.span(), root.call_site());
        let dialect = root.op().dialect().to_owned();
        for new in self.nodes.drain(..) {
            let operands = resolve(graph, added, &new.operands)?;
            let builder = match &new.op {
                NewOp::Named(op) => graph.op(op, &op.operation, []),
                NewOp::Known(op) => graph.build(*op),
                NewOp::Constant(tensor) => graph.constant_beside(&dialect, tensor.clone())?,
            };
            let builder = new.attrs.into_iter().fold(builder, |builder, (name, value)| builder.attr(&name, value));
            let builder = builder.operands(operands).results(new.results);
            added.push(builder.within(region).span(span).called_from(call_site).finish()?);
        }
        Ok(resolve(graph, added, &self.results)?.into_iter().flatten().collect())
    }
}

fn resolve(graph: &Graph, added: &[NodeId], sources: &[Source]) -> Result<Vec<Option<ValueId>>, GraphError> {
    let value = |source: &Source| match *source {
        Source::Existing(value) => value.map(|value| graph.value(value)).transpose(),
        Source::New { node, result } => Ok(graph.node(added[node])?.result(result)),
    };
    sources.iter().map(|source| Ok(value(source)?.map(Value::id))).collect()
}

/// Fills a template in from a match.
struct Drafter<'m, 'g> {
    found: &'m Match<'g>,
    nodes: Vec<NewNode>,
    shared: FxHashMap<*const NodeTerm, usize>,
}

fn unbound(name: &str) -> RuleFault {
    RuleFault::Unbound { name: name.to_owned() }
}

impl<'g> Drafter<'_, 'g> {
    /// Appends the values that `template` stands for.
    fn splice(&mut self, template: &Pattern, into: &mut Vec<Source>) -> Result<(), RuleFault> {
        let existing = |value: &Option<Value<'_>>| Source::Existing(value.map(Value::id));
        match (&template.term, &template.name) {
            (Term::Any, Some(name)) => into.push(existing(&Some(self.found.value(name).ok_or_else(|| unbound(name))?))),
            (Term::Run, Some(name)) => into.extend(self.found.run(name).iter().map(existing)),
            (Term::Absent, _) => into.push(Source::Existing(None)),
            (Term::Exactly(value), _) => into.push(Source::Existing(Some(*value))),
            (Term::Constant(tensor), _) => {
                into.push(Source::New { node: self.nodes.len(), result: 0 });
                self.nodes.push(NewNode {
                    op: NewOp::Constant(tensor.clone()),
                    operands: Vec::new(),
                    attrs: Vec::new(),
                    results: 1,
                });
            }
            (Term::Each(results), _) => results.iter().try_for_each(|result| self.splice(result, into))?,
            (Term::Result(term, index), _) => {
                let (node, result) = (self.node(term)?, index.unwrap_or(0));
                self.nodes[node].results = self.nodes[node].results.max(result.saturating_add(1));
                into.push(Source::New { node, result });
            }
            _ => return Err(RuleFault::Misplaced { what: format!("`{template}`"), place: "in a template" }),
        }
        Ok(())
    }

    fn matched(&self, name: &str) -> Result<Node<'g>, RuleFault> {
        self.found.node(name).ok_or_else(|| unbound(name))
    }

    fn node(&mut self, term: &Arc<NodeTerm>) -> Result<usize, RuleFault> {
        if let Some(&index) = self.shared.get(&Arc::as_ptr(term)) {
            return Ok(index);
        }
        let mut operands = Vec::new();
        term.operands.iter().try_for_each(|operand| self.splice(operand, &mut operands))?;
        let (op, usual_results, model) = match &term.op {
            OpTerm::Named(op) => {
                let least = op.table.find(&op.operation, None).map_or(1, |decl| decl.result_count().min());
                (NewOp::Named(op.clone()), least, None)
            }
            OpTerm::Variable(name) => {
                let model = self.matched(name)?;
                (NewOp::Known(model.op().id()), model.results().len(), Some(model))
            }
        };
        let model = term.attrs_of.as_ref().map(|name| self.matched(name)).transpose()?.or(model);
        let attrs = self.attributes(term, model)?;
        self.shared.insert(Arc::as_ptr(term), self.nodes.len());
        self.nodes.push(NewNode { op, operands, attrs, results: term.results.unwrap_or(usual_results) });
        Ok(self.nodes.len() - 1)
    }

    fn attributes(&self, term: &NodeTerm, model: Option<Node<'g>>) -> Result<Vec<(SmolStr, Attribute)>, RuleFault> {
        let mut attrs = Vec::new();
        for (name, attr) in &term.attrs {
            let value = match attr {
                AttrTerm::Exactly(value) => value,
                AttrTerm::Variable(variable) => self.found.attr(variable).ok_or_else(|| unbound(variable))?,
            };
            attrs.push((name.clone(), value.clone()));
        }
        let Some(model) = model else { return Ok(attrs) };
        // Another operation may have other defaults, so those of the model are spelt out for it.
        let is_same_op = !matches!(&term.op, OpTerm::Named(op) if !op.is(model.op()));
        let declared = model.op().decl().attrs().iter().filter(|_| !is_same_op);
        for (name, value) in model.attrs().chain(declared.filter_map(|attr| Some((attr.name(), attr.default_value()?))))
        {
            if attrs.iter().all(|(known, _)| known != name) {
                attrs.push((name.into(), value.clone()));
            }
        }
        Ok(attrs)
    }
}
