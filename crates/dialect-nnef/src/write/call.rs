//! Writes one node as an assignment, laying its operands and results out as its declaration has them.

use ir_core::{Attribute, DType, Limits, Node, Type, Value};

use super::build::{call, keyword, positional, tuple_or_only};
use super::error::{PrintError, Written, inexpressible};
use super::writer::Writer;
use crate::ast::{
    Argument, Assignment, Declaration, ExprKind, Parameter, Pattern, Primitive, Spanned, TypeSpec, parse_declaration,
};
use crate::catalog::Catalog;
use crate::constants::DATA;
use crate::declare::DECLARATION;
use crate::family::Special;

/// The standard's name for an element type, if it has one.
fn standard_item(dtype: DType) -> Option<Primitive> {
    Some(Primitive::stored_as(dtype)).filter(|item| item.dtype() == Some(dtype))
}

/// Shares `items` among tensor parameters: one each, and the rest to the only array. `None` if that is ambiguous.
fn distribute<'i, T>(parameters: &[&Parameter<'_>], mut items: &'i [T]) -> Option<Vec<&'i [T]>> {
    let singles = parameters.iter().filter(|parameter| matches!(parameter.ty, TypeSpec::Tensor(_))).count();
    let rest = items.len().saturating_sub(singles);
    let mut take = |parameter: &&Parameter<'_>| {
        let count = match &parameter.ty {
            TypeSpec::Tensor(_) => 1,
            TypeSpec::Array(item) if matches!(**item, TypeSpec::Tensor(_)) && parameters.len() == singles + 1 => rest,
            _ => return None,
        };
        items.split_off(..count.min(items.len()))
    };
    parameters.iter().map(&mut take).collect::<Option<_>>().filter(|_| items.is_empty())
}

impl<'g> Writer<'_, 'g> {
    pub(super) fn external(&mut self, input: Value<'g>) -> Written<Assignment<'g>> {
        let name = self.name(input);
        let declared = input.declared_type().filter(|ty| Type::is_exact(ty));
        let ty = declared.unwrap_or_else(|| self.shapes.type_of(input.id()));
        let (dtype, dims) = ty.dtype().zip(ty.dims()).ok_or_else(|| PrintError::Input(name.node.to_string()))?;
        let shape = keyword("shape", self.sizes(dims)?);
        self.is_lenient |= standard_item(dtype).is_none() || dims.iter().any(|size| *size == 0);
        let is_quantized = self.folder.is_some_and(|extras| extras.quantized.contains(name.node.as_ref()));
        let value = match standard_item(dtype).or(is_quantized.then_some(Primitive::Scalar)) {
            Some(item) => call("external", Some(item), vec![shape]),
            None => call("tract_core_external", None, vec![shape, dtype_argument("datum_type", dtype)]),
        };
        Ok(Assignment { target: Pattern::Name(name), value })
    }

    pub(super) fn statement(&mut self, node: Node<'g>) -> Written<Assignment<'g>> {
        let op = node.op();
        let Some(catalog) = Catalog::of_dialect(op.dialect()) else { return self.custom_statement(node) };
        let operation = catalog.find_in_graph(op.name()).ok_or_else(|| inexpressible(node))?;
        self.is_lenient |= operation.registry.is_some();
        self.registries.extend(operation.registry);
        if operation.special == Some(Special::Scan) {
            return self.scan(node, &operation.signature.declaration);
        }
        if let Some((result, array)) = node.result(0).zip(self.array_literal(node)?) {
            return Ok(Assignment { target: Pattern::Name(self.name(result)), value: array });
        }
        self.invocation(node, &operation.signature.declaration)
    }

    fn custom_statement(&mut self, node: Node<'g>) -> Written<Assignment<'g>> {
        let text = node.attr(DECLARATION).and_then(Attribute::get).ok_or_else(|| inexpressible(node))?;
        let declaration = match self.custom.remove(text) {
            Some(known) => known,
            None => parse_declaration(text, &Limits::default()).tree.ok_or_else(|| inexpressible(node))?,
        };
        let assignment = self.invocation(node, &declaration);
        self.custom.insert(text, declaration);
        assignment
    }

    fn invocation(&mut self, node: Node<'g>, declaration: &Declaration<'g>) -> Written<Assignment<'g>> {
        let mut arguments = self.tensor_arguments(node, declaration)?;
        self.attribute_arguments(node, &declaration.parameters, &mut arguments)?;
        let dtype = declaration.generic_attribute().and_then(|name| node.attr(name)?.get::<DType>());
        // A declared default would win over what the operands say.
        let has_default = declaration.generic.is_some_and(|generic| generic.default.is_some());
        let deduced =
            || node.results().chain(node.operands().flatten()).find_map(|each| self.shapes.type_of(each.id()).dtype());
        let generic = dtype.or_else(|| deduced().filter(|_| has_default)).map(Primitive::stored_as);
        let mut value = call(declaration.name.node.clone(), generic, arguments);
        if let Some(dtype) = dtype.filter(|&dtype| standard_item(dtype).is_none()) {
            self.is_lenient = true;
            // A variable has the type of its file, and a cast would drop that file's scale.
            if self.folder.is_none() || node.attr(DATA).is_none_or(|data| *data == Attribute::None) {
                value = call("tract_core_cast", None, vec![positional(value), dtype_argument("to", dtype)]);
            }
        }
        Ok(Assignment { target: self.target(node, declaration)?, value })
    }

    fn tensor_arguments(&mut self, node: Node<'g>, declaration: &Declaration<'g>) -> Written<Vec<Argument<'g>>> {
        let parameters: Vec<_> = declaration.parameters.iter().filter(|parameter| parameter.ty.has_tensor()).collect();
        let operands: Vec<_> = node.operands().collect();
        let (mut arguments, mut needs_names) = (Vec::new(), false);
        let leading = declaration.parameters.iter().take_while(|parameter| parameter.ty.has_tensor()).count();
        let shares = distribute(&parameters, &operands).ok_or_else(|| inexpressible(node))?;
        for (position, (parameter, operands)) in parameters.iter().zip(shares).enumerate() {
            let mut items =
                operands.iter().flatten().map(|&operand| self.operand(operand)).collect::<Written<Vec<_>>>()?;
            let value = match parameter.ty {
                TypeSpec::Array(_) if !items.is_empty() || parameter.default.is_none() => {
                    Some(Spanned::unplaced(ExprKind::Array(items)))
                }
                _ => items.pop(),
            };
            // Only the parameters before the first attribute or default can go by position.
            needs_names |= value.is_none() || position >= leading;
            arguments.extend(value.map(|value| Argument { name: needs_names.then(|| parameter.name.clone()), value }));
        }
        Ok(arguments)
    }

    /// Appends the attributes among `parameters` that the node sets.
    pub(super) fn attribute_arguments(
        &mut self,
        node: Node<'g>,
        parameters: &[Parameter<'g>],
        arguments: &mut Vec<Argument<'g>>,
    ) -> Written<()> {
        for parameter in parameters.iter().filter(|parameter| !parameter.ty.has_tensor()) {
            let set = node.attrs().find(|&(name, value)| name == parameter.name.node && *value != Attribute::None);
            if let Some((name, attribute)) = set {
                arguments.push(keyword(name, self.literal(attribute, &parameter.ty, node)?));
            }
        }
        Ok(())
    }

    fn target(&mut self, node: Node<'g>, declaration: &Declaration<'g>) -> Written<Pattern<'g>> {
        let (declared, results): (Vec<_>, Vec<_>) = (declaration.results.iter().collect(), node.results().collect());
        let mut parts = Vec::new();
        for (result, values) in declared.iter().zip(distribute(&declared, &results).ok_or_else(|| inexpressible(node))?)
        {
            let mut names: Vec<_> = values.iter().map(|&value| Pattern::Name(self.name(value))).collect();
            parts.push(match result.ty {
                TypeSpec::Array(_) => Pattern::Array(Spanned::unplaced(names)),
                _ => names.pop().ok_or_else(|| inexpressible(node))?,
            });
        }
        Ok(tuple_or_only(parts))
    }
}

fn dtype_argument<'g>(name: &'static str, dtype: DType) -> Argument<'g> {
    keyword(name, ExprKind::String(dtype.name().into()))
}
