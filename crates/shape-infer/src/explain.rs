//! Where sizes came from, and the words for it.
//!
//! Each size carries a small tag that indexes [`Origins`]. A rule that only passes a size on passes its tag
//! on too, so an explanation skips those nodes for free, and arithmetic leaves the tag of one of its inputs.

use std::fmt::Write;

use ir_core::{Diagnostic, Dim, Graph, Node, Role, Severity, Symbol, Type, Value, ValueId};

use crate::engine::State;
use crate::solver::Kind;
use crate::{ShapeError, Shapes};

/// The place where a size first appeared.
#[derive(Clone, Copy, Debug)]
struct Origin {
    value: ValueId,
    field: Option<u32>,
    /// `None` for an element of the value.
    axis: Option<u32>,
    /// The tag of a size that this one was computed from, or 0. It is always an older one.
    parent: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Origins(Vec<Origin>);

impl Origins {
    /// Tags a size that `value` is the first to have.
    #[inline]
    pub(crate) fn stamp(&mut self, size: Dim, value: ValueId, field: Option<u32>, axis: Option<usize>) -> Dim {
        let Some(tag) = u32::try_from(self.0.len() + 1).ok().filter(|&tag| tag < Dim::DERIVED) else { return size };
        let parent = Some(size.origin() & !Dim::DERIVED).filter(|&parent| parent < tag).unwrap_or(0);
        self.0.push(Origin { value, field, axis: axis.map(|axis| axis as u32), parent });
        size.with_origin(tag)
    }

    /// The origin of `size`, then of what that was computed from, and so on.
    fn trace<'g>(&self, graph: &'g Graph, size: &Dim) -> impl Iterator<Item = (Value<'g>, Origin)> {
        let origin = |tag: u32| self.0.get((tag as usize).checked_sub(1)?).copied();
        std::iter::successors(origin(size.origin() & !Dim::DERIVED), move |child| origin(child.parent))
            .map_while(|origin| Some((graph.value(origin.value).ok()?, origin)))
    }
}

impl Origin {
    fn describe(self, value: Value<'_>) -> String {
        let part = self.axis.map_or("an element".to_owned(), |axis| format!("axis {axis}"));
        let field = self.field.map(|field| format!(" of field {field}")).unwrap_or_default();
        match value.producer() {
            Some(producer) => format!("{part}{field} of {producer}"),
            None => format!("{part}{field} of parameter `{value}`"),
        }
    }

    /// The size at this place in `ty`.
    fn size_in(self, ty: &Type) -> Option<&Dim> {
        let ty = self.field.map_or(Some(ty), |field| ty.parts().nth(field as usize))?;
        ty.dims()?.get(self.axis? as usize)
    }
}

/// The name under which a fresh symbol is shown: `?value.axis`.
pub(crate) fn readable(graph: &Graph, symbol: &Symbol) -> Option<Dim> {
    let (value, field, axis) = symbol.place()?;
    let value = graph.value(value).ok()?;
    // Names inside regions may repeat, and two symbols must never share one.
    let name = value.name().filter(|_| value.region().id() == ir_core::RegionId::MAIN)?;
    let field = field.map(|field| format!(".{field}")).unwrap_or_default();
    Some(Dim::named(&format!("?{name}{field}.{axis}")))
}

impl State {
    /// The error of a failed rule, with the operands' types, both sizes' origins and the constraints in the way.
    pub(crate) fn describe_conflict(&self, node: Node<'_>, error: &ShapeError) -> Diagnostic {
        const MOST_NOTES: usize = 4;
        let graph = node.graph();
        let mut diagnostic = node.diagnostic(Severity::Error, error);
        if matches!(error, ShapeError::Limit(_)) {
            return diagnostic;
        }
        for operand in node.operands().flatten().take(MOST_NOTES) {
            let ty = &self.slots[operand.id().index()].fact.ty;
            diagnostic = diagnostic.note(None, format!("operand `{operand}` is {ty}"));
        }
        let mut symbols = Vec::new();
        for size in error.sizes().into_iter().take(MOST_NOTES) {
            symbols.extend(size.symbols());
            let Some((value, origin)) = self.origins.trace(graph, size).next() else { continue };
            let verb = if size.origin() & Dim::DERIVED == 0 { "is" } else { "is computed from" };
            diagnostic = diagnostic.note(None, format!("{size} {verb} {}", origin.describe(value)));
            let declared =
                self.origins.trace(graph, size).last().and_then(|(root, at)| at.size_in(root.declared_type()?));
            symbols.extend(declared.into_iter().flat_map(Dim::symbols));
        }
        let in_the_way =
            self.solver.records().filter(|record| record.constraint.symbols().iter().any(|s| symbols.contains(s)));
        for record in in_the_way.take(if symbols.is_empty() { 0 } else { MOST_NOTES }) {
            let verb = if record.kind == Kind::Assumption { "assumes" } else { "demands" };
            let who =
                record.node.and_then(|id| graph.node(id).ok()).map_or("a precondition".into(), |node| node.to_string());
            diagnostic = diagnostic.note(None, format!("{who} {verb} {}", record.constraint));
        }
        diagnostic
    }
}

impl Shapes<'_> {
    /// Says in a few lines where each size of a value came from, skipping the nodes that only pass it on.
    pub fn explain(&self, value: ValueId) -> String {
        const MOST_STEPS: usize = 6;
        let Ok(value) = self.graph().value(value) else { return String::new() };
        let ty = self.type_of(value.id());
        let mut text = format!("{value}: {}\n", self.readable_type(ty));
        for (axis, size) in ty.dims().unwrap_or_default().iter().enumerate() {
            let _ = writeln!(text, "  axis {axis} = {}", self.readable(size));
            let steps: Vec<_> = self.state.origins.trace(self.graph(), size).collect();
            for (step, &(source, origin)) in steps.iter().enumerate() {
                if step >= MOST_STEPS && step + 1 < steps.len() {
                    continue;
                }
                let is_input = source.producer().is_some_and(|producer| producer.role() == Role::Pull);
                let there = origin.size_in(self.type_of(source.id())).filter(|_| step > 0 || is_input);
                let there = there.map(|size| format!(" = {}", self.readable(size))).unwrap_or_default();
                let _ = writeln!(text, "    from {}{there}", origin.describe(source));
            }
        }
        text
    }
}
