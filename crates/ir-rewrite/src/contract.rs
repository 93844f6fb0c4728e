//! What a graph demands of its inputs, which no rewrite may loosen.
//!
//! A guard's answer may rest on a constraint from anywhere in the graph, and a node may stop demanding one just
//! because its operand was replaced. So nothing is traced: the demands are compared before and after.

use ir_core::{Constraint, Dim, Graph, GraphError, Symbol, Type, Value, ValueId};
use rustc_hash::FxHashSet;
use shape_infer::Shapes;

/// The constraints and input types that inference found for a graph.
#[derive(Debug, Default)]
pub(crate) struct Contract {
    /// Assumptions are among them, since a rewrite that relied on one is only right where it holds.
    constraints: Vec<Constraint>,
    /// The types of inputs whose declarations leave something open, without fresh symbols.
    inputs: Vec<(ValueId, Type)>,
}

/// The equations that an input's inferred type implies for unnamed axes, such as `'?w.0' == '?v.0'`.
///
/// They are kept as constraints, since declaring them would change the graph's interface.
fn axis_equations<'t>(input: Value<'t>, ty: &'t Type) -> impl Iterator<Item = Constraint> + 't {
    let declared = input.declared_type().and_then(Type::dims).unwrap_or_default();
    let is_unnamed = move |field: Option<u32>, axis: u32| {
        field.is_none() && declared.get(axis as usize).is_some_and(Dim::is_unknown)
    };
    let input = input.id();
    let fields = (0..).map(Some).zip(ty.parts()).filter(move |_| matches!(ty, Type::Tuple(_)));
    std::iter::once((None, ty)).chain(fields).flat_map(move |(field, part)| {
        (0..).zip(part.dims().unwrap_or_default()).filter_map(move |(axis, size)| {
            let own = Dim::from(Symbol::fresh(input, field, axis));
            (*size != own && (size.has_fresh_symbol() || is_unnamed(field, axis))).then(|| Constraint::equal(own, size))
        })
    })
}

impl Contract {
    pub(crate) fn of(shapes: &Shapes<'_>) -> Self {
        let graph = shapes.graph();
        let inputs: FxHashSet<ValueId> = graph.inputs().map(|(_, input)| input.id()).collect();
        let is_on_inputs = |size: &Dim| !size.mentions(|symbol| symbol.value().is_some_and(|of| !inputs.contains(&of)));
        let assumed = shapes.assumptions().into_iter().map(|assumed| assumed.size).filter(is_on_inputs);
        let assumed = assumed.map(|size| Constraint::at_least(size, 1));
        let open = graph.inputs().filter(|(_, input)| !input.declared_type().is_some_and(Type::is_exact));
        let open: Vec<_> = open.map(|(_, input)| (input.id(), shapes.type_of(input.id()))).collect();
        let equations = open
            .iter()
            .flat_map(|&(input, ty)| graph.value(input).into_iter().flat_map(move |input| axis_equations(input, ty)))
            .filter(|equation| equation.sizes().all(is_on_inputs));
        let demanded = shapes.constraints().into_iter().map(|demand| demand.constraint);
        Self {
            constraints: demanded.chain(assumed).chain(equations).collect(),
            inputs: open.iter().map(|&(input, ty)| (input, ty.map_dims(Dim::without_fresh_symbols))).collect(),
        }
    }

    /// The part that no longer follows from `shapes`.
    pub(crate) fn lost_in(&self, shapes: &Shapes<'_>) -> Self {
        let now = Self::of(shapes);
        let (stated, typed): (FxHashSet<_>, FxHashSet<_>) =
            (now.constraints.iter().collect(), now.inputs.iter().collect());
        let is_lost =
            |constraint: &&Constraint| !stated.contains(constraint) && shapes.proves(constraint) != Some(true);
        let is_forgotten = |input: &&(ValueId, Type)| !typed.contains(input) && *shapes.type_of(input.0) != input.1;
        Self {
            constraints: self.constraints.iter().filter(is_lost).cloned().collect(),
            inputs: self.inputs.iter().filter(is_forgotten).cloned().collect(),
        }
    }

    /// Also demands the sizes that the options fixed, on which any edit may have relied.
    pub(crate) fn with_fixed_sizes(mut self, shapes: &Shapes<'_>) -> Self {
        let fixed = shapes.fixed_sizes().map(|(symbol, size)| Constraint::equal(Dim::named(symbol), size));
        self.constraints.extend(fixed);
        self
    }

    /// Writes the demands into the graph itself, and gives the preconditions that are new to it.
    pub(crate) fn impose(mut self, graph: &mut Graph) -> Result<Vec<Constraint>, GraphError> {
        for (input, found) in self.inputs {
            // Declared sizes stay as they are: the constraints say the rest.
            let declared = graph.value(input)?.declared_type();
            let ty = declared.and_then(Type::dims).map(|dims| found.with_dims(dims.iter().cloned())).unwrap_or(found);
            if declared != Some(&ty) {
                graph.declare_type(input, ty)?;
            }
        }
        if self.constraints.is_empty() {
            return Ok(Vec::new());
        }
        let mut known: FxHashSet<Constraint> = graph.preconditions().iter().cloned().collect();
        self.constraints.retain(|constraint| known.insert(constraint.clone()));
        self.constraints.iter().for_each(|constraint| graph.add_precondition(constraint.clone()));
        Ok(self.constraints)
    }
}
