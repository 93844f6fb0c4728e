//! Puts the nodes of a region or of a function in the place of the node that runs them.

use ir_core::{Attribute, Copier, Diagnostic, Dim, Function, Graph, Node, Region, RegionId, Role, Symbol, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use crate::{Patch, RewriteError};

const INLINE: &str = "inline";

impl Patch {
    /// Replaces a node by one of its regions, such as the branch that is taken. `arguments` are its parameters.
    pub fn inline_region(node: Node<'_>, region: usize, arguments: &[Value<'_>]) -> Result<Self, RewriteError> {
        let body = node.nested(region).ok_or(ir_core::GraphError::NoSuchIndex(region))?;
        Self::inline(node, body, arguments, Copier::for_draft())
    }

    /// Replaces a call by the body of the function that one of its attributes names. Its operands are the arguments.
    ///
    /// It fails if an attribute in the body has a symbol that no argument gives a size.
    pub fn inline_call(call: Node<'_>, shapes: &Shapes<'_>) -> Result<Self, RewriteError> {
        let function = callees(call).next().ok_or_else(|| RewriteError::NoCall { node: call.to_string() })?;
        let (body, arguments) = (function.body(), Vec::from_iter(call.operands().flatten()));
        // A function's symbols are its own. Each stands for the first size that an argument gives it.
        let mut sizes = FxHashMap::default();
        for (parameter, argument) in body.parameters().zip(&arguments) {
            if let Some(declared) = parameter.declared_type() {
                bind_symbols(declared, shapes.type_of(argument.id()), &mut sizes);
            }
        }
        let mut copier = Copier::for_draft();
        for node in body.nodes().flat_map(|node| std::iter::once(node).chain(node.descendants())) {
            // A declared type is a hint and may lose a size, but an attribute would change its meaning.
            let declared = node.results().filter_map(Value::declared_type).flat_map(Type::symbols);
            declared.for_each(|symbol| copier.map_symbol(symbol, Dim::unknown()));
            if let Some(symbol) = node.attrs().flat_map(|(_, value)| value.symbols()).find(|it| !sizes.contains_key(it))
            {
                return Err(refusal(call, format!("no argument gives the size `{symbol}` of `{}`", function.name())));
            }
        }
        sizes.into_iter().for_each(|(symbol, size)| copier.map_symbol(symbol, size));
        Self::inline(call, body, &arguments, copier)
    }

    fn inline(
        node: Node<'_>,
        body: Region<'_>,
        arguments: &[Value<'_>],
        mut copier: Copier,
    ) -> Result<Self, RewriteError> {
        let (expected, found) = (body.parameters().len(), arguments.len());
        if expected != found {
            return Err(refusal(node, format!("the body has {expected} parameter(s), and is given {found}")));
        }
        let (expected, found) = (node.results().len(), body.results().count());
        if expected != found {
            return Err(RewriteError::ResultCount { rule: INLINE.to_owned(), node: node.to_string(), expected, found });
        }
        let mut patch = Self::new(INLINE, node.graph());
        body.parameters()
            .zip(arguments)
            .for_each(|(parameter, &argument)| copier.map(parameter.id(), patch.link(argument)));
        patch.copy(&mut copier, body.scheduled().filter(|node| node.role() == Role::Operation), RegionId::MAIN)?;
        for (old, given) in node.results().zip(body.results()) {
            let new = copier.get(given.id()).unwrap_or_else(|| patch.link(given));
            // The outer name is the one that users know.
            if old.name().is_some() {
                patch.set_name(new, "")?;
            }
            patch.replace(old, new);
        }
        patch.remove(node.id());
        Ok(patch)
    }
}

fn refusal(node: Node<'_>, cause: String) -> RewriteError {
    let cause = Box::new(Diagnostic::error(cause));
    RewriteError::InvalidReplacement { rule: INLINE.to_owned(), node: node.to_string(), cause }
}

/// Notes the argument's size for each symbol that is a whole axis of the parameter, or of one of its parts.
fn bind_symbols(parameter: &Type, argument: &Type, sizes: &mut FxHashMap<Symbol, Dim>) {
    for (own, given) in parameter.dims().unwrap_or_default().iter().zip(argument.dims().unwrap_or_default()) {
        if let Some(symbol) = own.as_symbol().filter(|_| !given.is_unknown()) {
            sizes.entry(symbol.clone()).or_insert_with(|| given.clone());
        }
    }
    parameter.parts().zip(argument.parts()).for_each(|(parameter, argument)| bind_symbols(parameter, argument, sizes));
}

/// The functions that a node's attributes name.
fn callees(node: Node<'_>) -> impl Iterator<Item = Function<'_>> {
    let mut names = Vec::new();
    for (_, value) in node.attrs() {
        value.for_each_item(&mut |item| {
            names.extend(if let Attribute::Function(name) = item { Some(name) } else { None })
        });
    }
    names.into_iter().filter_map(move |name| node.graph().function(name))
}

/// Removes each function that the main graph cannot reach, and says how many there were.
pub fn remove_unused_functions(graph: &mut Graph) -> usize {
    let (mut pending, mut used) = (vec![graph.main()], FxHashSet::default());
    while let Some(region) = pending.pop() {
        pending.extend(region.nodes().flat_map(Node::regions));
        pending.extend(region.nodes().flat_map(callees).filter(|it| used.insert(it.index())).map(Function::body));
    }
    let unused = graph.functions().filter(|function| !used.contains(&function.index()));
    let unused: Vec<String> = unused.map(|function| function.name().to_owned()).collect();
    unused.iter().rev().for_each(|name| graph.remove_function(name));
    unused.len()
}
