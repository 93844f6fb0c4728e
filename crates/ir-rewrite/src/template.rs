//! Fills a template in from a match, which gives a patch.

use std::sync::Arc;

use ir_core::{Attribute, GraphError, Node, NodeId, OpId, Value, ValueId};
use rustc_hash::FxHashMap;

use crate::pattern::{AttrTerm, NamedOp, NodeTerm, OpTerm, Pattern, Term};
use crate::well_formed::check_in_version;
use crate::{Match, Mismatch, Patch, RuleFault};

/// Fills in the templates of one match. They share the nodes that their patterns do.
pub(crate) struct Filler<'m, 'g> {
    found: &'m Match<'g>,
    pub patch: Patch,
    /// The node built for each term. Clones of a pattern share their term, so its address identifies it.
    shared: FxHashMap<*const NodeTerm, NodeId>,
    /// For each node, one more than the highest result that a template takes of it.
    result_counts: FxHashMap<*const NodeTerm, usize>,
}

fn unbound(name: &str) -> Mismatch {
    RuleFault::Unbound { name: name.to_owned() }.into()
}

impl From<GraphError> for Mismatch {
    fn from(error: GraphError) -> Self {
        Self::Inexpressible { cause: error.to_string() }
    }
}

impl<'m, 'g> Filler<'m, 'g> {
    pub(crate) fn new<'t>(found: &'m Match<'g>, patch: Patch, templates: impl Iterator<Item = &'t Pattern>) -> Self {
        let mut filler = Self { found, patch, shared: FxHashMap::default(), result_counts: FxHashMap::default() };
        templates.for_each(|template| filler.count_results(template));
        filler
    }

    fn count_results(&mut self, template: &Pattern) {
        match &template.term {
            Term::Each(results) => results.iter().for_each(|result| self.count_results(result)),
            Term::Result(term, index) => {
                let count = self.result_counts.entry(Arc::as_ptr(term)).or_default();
                let is_new = *count == 0;
                *count = index.unwrap_or(0).saturating_add(1).max(*count);
                if is_new {
                    term.operands.iter().for_each(|operand| self.count_results(operand));
                }
            }
            _ => {}
        }
    }

    /// The values that take the place of the root's results. An operation stands for all of them.
    pub(crate) fn results(&mut self, template: &Pattern) -> Result<Vec<ValueId>, Mismatch> {
        if let Term::Result(term, None) = &template.term {
            let node = self.node(term, Some(self.found.root.results().len()))?;
            return Ok(self.patch.node(node)?.results().map(Value::id).collect());
        }
        self.values(template)
    }

    /// The values that `template` stands for.
    pub(crate) fn values(&mut self, template: &Pattern) -> Result<Vec<ValueId>, Mismatch> {
        let mut values = Vec::new();
        self.splice(template, &mut values).map(|()| values.into_iter().flatten().collect())
    }

    fn splice(&mut self, template: &Pattern, into: &mut Vec<Option<ValueId>>) -> Result<(), Mismatch> {
        let (found, patch) = (self.found, &mut self.patch);
        match (&template.term, &template.name) {
            (Term::Any, Some(name)) => into.push(Some(patch.link(found.value(name).ok_or_else(|| unbound(name))?))),
            (Term::Run, Some(name)) => into.extend(found.run(name).iter().map(|value| value.map(|it| patch.link(it)))),
            (Term::Absent, _) => into.push(None),
            (Term::Exactly(value), _) => into.push(Some(patch.link(*value))),
            (Term::Constant(tensor), _) => {
                into.push(Some(patch.constant_beside(found.root.op().dialect(), tensor.clone())?.value()?))
            }
            (Term::Sizes(dialect, sizes), _) => {
                let cause = || Mismatch::Inexpressible { cause: format!("{sizes:?} cannot be computed at run time") };
                into.push(Some(patch.sizes(&**dialect, sizes, found.root, found.shapes).ok_or_else(cause)?));
            }
            (Term::Each(results), _) => results.iter().try_for_each(|result| self.splice(result, into))?,
            (Term::Result(term, index), _) => {
                let node = self.node(term, None)?;
                into.push(self.patch.node(node)?.result(index.unwrap_or(0)).map(Value::id));
            }
            _ => return Err(RuleFault::Misplaced { what: format!("`{template}`"), place: "in a template" }.into()),
        }
        Ok(())
    }

    fn matched(&self, name: &str) -> Result<Node<'g>, Mismatch> {
        self.found.node(name).ok_or_else(|| unbound(name))
    }

    fn node(&mut self, term: &Arc<NodeTerm>, results: Option<usize>) -> Result<NodeId, Mismatch> {
        if let Some(&node) = self.shared.get(&Arc::as_ptr(term)) {
            return Ok(node);
        }
        let (op, model) = match &term.op {
            OpTerm::Named(op) => (self.operation(op, term)?, None),
            OpTerm::Variable(name) => {
                self.matched(name).and_then(|model| Ok((self.patch.import(model.op())?, Some(model))))?
            }
        };
        let mut operands = Vec::new();
        term.operands.iter().try_for_each(|operand| self.splice(operand, &mut operands))?;
        let usual = model.map_or(self.patch.operation(op)?.decl().result_count().min(), |model| model.results().len());
        let named = self.result_counts.get(&Arc::as_ptr(term)).copied().unwrap_or(0);
        let count = match results {
            Some(of_root) => term.results.unwrap_or(of_root),
            None => term.results.unwrap_or(usual).max(named),
        };
        let model = term.attrs_of.as_ref().map(|name| self.matched(name)).transpose()?.or(model);
        let attributes = self.attributes(term, model)?;
        let attributes = attributes.iter().map(|&(name, value)| (name, value.clone()));
        let node = self.patch.build(op).operands(operands).attrs(attributes).results(count).finish()?;
        if let Some(original) = term.original.map(|id| self.found.root.graph().node(id)).transpose()? {
            self.patch.set_node_name(node, original.name().unwrap_or_default())?;
            self.patch.inherit_encoding(node, original.encoding())?;
        }
        self.shared.insert(Arc::as_ptr(term), node);
        Ok(node)
    }

    /// What no version of the dialect has is a fault of the rule. What only the graph's lacks makes the rule decline.
    fn operation(&mut self, op: &NamedOp, term: &NodeTerm) -> Result<OpId, Mismatch> {
        let dialect = self.patch.add_dialect(op, None);
        let id = self.patch.op_id_or_opaque(dialect, &op.operation)?;
        check_in_version(op, term, self.patch.operation(id)?).map(|()| id)
    }

    fn attributes<'t>(
        &self,
        term: &'t NodeTerm,
        model: Option<Node<'g>>,
    ) -> Result<Vec<(&'t str, &'t Attribute)>, Mismatch>
    where
        'g: 't,
    {
        let mut attrs: Vec<(&str, &Attribute)> = Vec::new();
        for (name, attr) in &term.attrs {
            let value = match attr {
                AttrTerm::Exactly(value) => value,
                AttrTerm::Variable(variable) => self.found.attr(variable).ok_or_else(|| unbound(variable))?,
            };
            attrs.push((name, value));
        }
        let Some(model) = model else { return Ok(attrs) };
        // Another operation may have other defaults, so those of the model are spelt out for it.
        let is_same_op = !matches!(&term.op, OpTerm::Named(op) if !op.is(model.op()));
        let declared = model.op().decl().attrs().iter().filter(|_| !is_same_op);
        for (name, value) in model.attrs().chain(declared.filter_map(|attr| Some((attr.name(), attr.default_value()?))))
        {
            if attrs.iter().all(|(known, _)| *known != name) {
                attrs.push((name, value));
            }
        }
        Ok(attrs)
    }
}
