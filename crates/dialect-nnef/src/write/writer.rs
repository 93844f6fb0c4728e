//! The writer's state: the names of values, and what the document's head must declare for its body.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Region, Role, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use super::build::{call, named, positional};
use super::error::{Written, inexpressible};
use super::extras::Extras;
use crate::ast::{Assignment, Declaration, Expr, ExprKind, Fragment, Name, Pattern, Spanned};
use crate::dialect::Tract;
use crate::leniency::is_lenient_graph;
use crate::syntax::is_identifier;

pub(super) struct Writer<'a, 'g> {
    pub(super) shapes: &'a Shapes<'g>,
    /// What lies beside the document, unless it stands alone.
    pub(super) folder: Option<&'a Extras>,
    /// Whether the document needs what only tract accepts. It is only ever set.
    pub(super) is_lenient: bool,
    /// The registries that a document in tract's flavour declares.
    pub(super) registries: BTreeSet<Tract>,
    pub(super) names: FxHashMap<ValueId, Cow<'g, str>>,
    /// Every name of the graph, and those made up since.
    pub(super) taken: FxHashSet<Cow<'g, str>>,
    pub(super) symbols: BTreeSet<String>,
    /// The declarations of custom operations, by their text.
    pub(super) custom: BTreeMap<&'g str, Declaration<'g>>,
    /// The bodies of loops, inner ones first.
    pub(super) fragments: Vec<Fragment<'g>>,
}

impl<'a, 'g> Writer<'a, 'g> {
    /// Where values share a name, it goes to an input, then an output, then any other value.
    pub(super) fn new(shapes: &'a Shapes<'g>, folder: Option<&'a Extras>) -> Self {
        let graph = shapes.graph();
        let (mut names, mut taken) = (FxHashMap::default(), FxHashSet::default());
        let others = graph.values().filter_map(|value| Some((value.name()?, value)));
        for (name, value) in graph.inputs().chain(graph.outputs()).chain(others) {
            if !name.is_empty() && !names.contains_key(&value.id()) && taken.insert(Cow::Borrowed(name)) {
                names.insert(value.id(), Cow::Borrowed(name));
            }
        }
        Self {
            shapes,
            folder,
            is_lenient: is_lenient_graph(graph) || !taken.iter().all(|name| is_identifier(name)),
            registries: [Tract::Core].into(),
            names,
            taken,
            symbols: BTreeSet::new(),
            custom: BTreeMap::new(),
            fragments: Vec::new(),
        }
    }

    /// A name that nothing else has.
    pub(super) fn fresh(&mut self, stem: &str) -> Cow<'g, str> {
        let stem = if is_identifier(stem) { stem } else { "value" };
        let mut name = format!("{stem}_{}", self.taken.len());
        while !self.taken.insert(name.clone().into()) {
            name.push('_');
        }
        name.into()
    }

    pub(super) fn name(&mut self, value: Value<'g>) -> Name<'g> {
        if let Some(name) = self.names.get(&value.id()) {
            return named(name.clone());
        }
        let name = self.fresh(value.producer().map_or("parameter", |producer| producer.op().name()));
        self.names.insert(value.id(), name.clone());
        named(name)
    }

    /// The value's name, or the literal that it came from.
    pub(super) fn operand(&mut self, value: Value<'g>) -> Written<Expr<'g>> {
        match self.inline_literal(value) {
            Some(literal) => self.item(literal),
            None => Ok(Spanned::unplaced(ExprKind::Name(self.name(value).node))),
        }
    }

    pub(super) fn statements(&mut self, region: Region<'g>) -> Written<Vec<Assignment<'g>>> {
        let (graph, mut body) = (self.shapes.graph(), Vec::new());
        for node in region.schedule().into_iter().filter_map(|id| graph.node(id).ok()) {
            match (node.role(), node.result(0)) {
                (Role::Pull, Some(input)) => body.push(self.external(input)?),
                (Role::Operation, Some(result)) if Self::quantization_of(node).is_some() => {
                    let (name, operand) = (self.name(result), node.operand(0).ok_or_else(|| inexpressible(node))?);
                    if self.name(operand).node != name.node {
                        body.push(self.copy(name, operand)?);
                    }
                }
                (Role::Operation, first) if first.and_then(|value| self.inline_literal(value)).is_none() => {
                    body.push(self.statement(node)?);
                }
                _ => {}
            }
        }
        Ok(body)
    }

    /// An output is a name, so one whose value already has another name needs a copy.
    pub(super) fn output(
        &mut self,
        name: &'g str,
        value: Value<'g>,
        body: &mut Vec<Assignment<'g>>,
    ) -> Written<Name<'g>> {
        if self.names.get(&value.id()).is_some_and(|own| own == name) {
            return Ok(named(name));
        }
        let is_free = is_identifier(name) && self.taken.insert(name.into());
        let name = named(if is_free { name.into() } else { self.fresh(name) });
        body.push(self.copy(name.clone(), value)?);
        Ok(name)
    }

    pub(super) fn copy(&mut self, name: Name<'g>, value: Value<'g>) -> Written<Assignment<'g>> {
        let arguments = vec![positional(self.operand(value)?)];
        Ok(Assignment { target: Pattern::Name(name), value: call("copy", None, arguments) })
    }
}
