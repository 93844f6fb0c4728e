//! Writes tract's loop: its region as a fragment, and a call that ties that to the outside by name.

use ir_core::{Attribute, Node};

use super::build::{call, keyword, named, tuple_or_only};
use super::error::{Written, inexpressible};
use super::writer::Writer;
use crate::ast::{
    Assignment, Declaration, Expr, ExprKind, Fragment, Name, Parameter, Pattern, Primitive, Spanned, TypeSpec,
};

fn tensor_parameter<'g>(name: &Name<'g>) -> Parameter<'g> {
    Parameter { name: name.clone(), ty: TypeSpec::Tensor(Some(Primitive::Scalar)), default: None }
}

fn quoted<'g>(name: &Name<'g>) -> Expr<'g> {
    Spanned::unplaced(ExprKind::String(name.node.clone()))
}

impl<'g> Writer<'_, 'g> {
    pub(super) fn scan(&mut self, node: Node<'g>, declaration: &Declaration<'g>) -> Written<Assignment<'g>> {
        let (body, parameters, results) = self.scan_body(node)?;
        let entries =
            |name| node.attr(name).and_then(Attribute::get::<Vec<&[Attribute]>>).ok_or_else(|| inexpressible(node));
        let count = |name| node.attr(name).and_then(Attribute::get::<usize>).ok_or_else(|| inexpressible(node));
        let (scanned, outputs, full, states) = (entries("scan")?, entries("output")?, count("full")?, count("state")?);
        let (next_states, results) = results.split_at_checked(states).ok_or_else(|| inexpressible(node))?;

        let mut lists: [Vec<Vec<Expr<'g>>>; 4] = Default::default();
        for (position, (parameter, operand)) in parameters.iter().zip(node.operands().flatten()).enumerate() {
            let mut entry = vec![quoted(parameter), self.operand(operand)?];
            let list = match (scanned.get(position), position.checked_sub(scanned.len().saturating_add(full))) {
                (Some(axis_and_step), _) => self.extend_entry(&mut entry, axis_and_step, node).map(|()| 0)?,
                (None, None) => 1,
                (None, Some(state)) => {
                    entry.extend(next_states.get(state).map(quoted));
                    2
                }
            };
            lists[list].push(entry);
        }
        for (result, fields) in results.iter().zip(outputs) {
            let mut entry = vec![quoted(result)];
            self.extend_entry(&mut entry, fields, node)?;
            lists[3].push(entry);
        }

        let mut arguments = vec![keyword("body", quoted(&body).node)];
        for (name, list) in ["scan", "full", "state", "output"].into_iter().zip(lists) {
            let tuples = list.into_iter().map(|entry| Spanned::unplaced(ExprKind::Tuple(entry)));
            arguments.push(keyword(name, ExprKind::Array(tuples.collect())));
        }
        self.attribute_arguments(node, &declaration.parameters[arguments.len()..], &mut arguments)?;
        let target = tuple_or_only(node.results().map(|result| Pattern::Name(self.name(result))).collect());
        Ok(Assignment { target, value: call(declaration.name.node.clone(), None, arguments) })
    }

    fn extend_entry(&mut self, entry: &mut Vec<Expr<'g>>, fields: &'g [Attribute], node: Node<'g>) -> Written<()> {
        fields.iter().try_for_each(|field| self.item((field, node)).map(|field| entry.push(field)))
    }

    /// Adds the loop's fragment. Gives its name, and those of its parameters and results.
    fn scan_body(&mut self, node: Node<'g>) -> Written<(Name<'g>, Vec<Name<'g>>, Vec<Name<'g>>)> {
        let region = node.regions().next().ok_or_else(|| inexpressible(node))?;
        let reads_outside =
            |inner: Node<'g>| inner.operands().flatten().any(|value| value.region().id() != region.id());
        if region.nodes().any(reads_outside) {
            return Err(inexpressible(node));
        }
        let parameters: Vec<_> = region.parameters().map(|parameter| self.name(parameter)).collect();
        let mut body = self.statements(region)?;
        let mut results = Vec::new();
        for value in region.results() {
            let name = named(self.fresh("result"));
            body.push(self.copy(name.clone(), value)?);
            results.push(name);
        }
        let name = named(self.fresh("scan_body"));
        let declaration = Declaration {
            name: name.clone(),
            generic: None,
            parameters: parameters.iter().map(tensor_parameter).collect(),
            results: results.iter().map(tensor_parameter).collect(),
        };
        self.fragments.push(Fragment { declaration, body: Some(body) });
        Ok((name, parameters, results))
    }
}
