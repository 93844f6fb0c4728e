//! The one rule of Relay's typing that needs the finished inference: every value must have a type.

use ir_core::{Attribute, Diagnostic, Node, Span, Type, Value};
use shape_infer::Shapes;

use super::op;

/// An error for each parameter whose type inference left open. Every other open type follows from one of these.
///
/// There are none if the module has a type error, an operator without a rule or missing metadata, since each of
/// those leaves types open too. A syntax error does as well, so call this only if the reader reported none.
pub fn untyped_parameters(shapes: &Shapes) -> Vec<Diagnostic> {
    let graph = shapes.graph();
    let inputs = graph.inputs().map(|(_, input)| (input, input.producer().and_then(|pull| pull.span())));
    let of_globals =
        graph.functions().flat_map(|global| global.body().parameters().map(move |value| (value, global.span())));
    let of_closures = graph.regions().filter_map(|region| Some((region, region.owner()?.span())));
    let of_closures = of_closures.flat_map(|(region, span)| region.parameters().map(move |value| (value, span)));
    let error = |(parameter, span): (Value, Option<Span>)| {
        let name = parameter.to_string();
        let own = name.find("/%").map_or(&*name, |slash| &name[slash + 1..]);
        Diagnostic::error(format!("the type of `{own}` cannot be inferred; declare it")).at(span)
    };
    let is_untyped = |(parameter, _): &(Value, _)| lacks_shape(shapes.type_of(parameter.id()));
    let errors: Vec<_> = inputs.chain(of_globals).chain(of_closures).filter(is_untyped).map(error).collect();
    if errors.is_empty() || !shapes.is_valid() || graph.nodes().any(hides_types) { Vec::new() } else { errors }
}

/// An open element type alone is no fault: TVM would take the data's, where the rules claim nothing.
fn lacks_shape(ty: &Type) -> bool {
    matches!(ty, Type::Unknown | Type::Tensor(_)) && ty.dims().is_none() || ty.parts().any(lacks_shape)
}

fn hides_types(node: Node) -> bool {
    match node.op().name() {
        op::INVALID | op::UNCHECKED => true,
        op::CONSTANT => node.attr("value") == Some(&Attribute::None),
        _ => node.op().is_opaque(),
    }
}
