//! Operands for a rule under test: inputs, of which some have known elements.
//!
//! An input has a type and no more, so elements come from a one-operation dialect that sits beside the rule.

use std::sync::LazyLock;

use ir_core::{AttrKind, Attribute, Dialect, Dim, Graph, OpDecl, Type, ValueId};

use crate::{Contents, NodeContext, Real, RuleTable, ShapeError, ShapeRule};

static GIVEN: LazyLock<RuleTable> = LazyLock::new(|| {
    RuleTable::new("given").op(OpDecl::new("elements").operands(1).attr("are", AttrKind::Any), |cx| {
        cx.same_type(0, 0)?;
        let contents = match cx.dtype(0).is_some_and(|dtype| dtype.is_float()) {
            true => Contents::Reals(cx.attr::<Vec<f64>>("are")?.into_iter().map(Real::Constant).collect()),
            false => Contents::ints(cx.attr::<Vec<Dim>>("are")?),
        };
        cx.set_contents(0, contents);
        Ok(())
    })
});

/// Adds an input of this type, whose elements are those listed if there is a list.
pub(crate) fn operand(graph: &mut Graph, name: &str, ty: Type, elements: Option<Attribute>) -> ValueId {
    let input = graph.input(name, ty);
    let Some(elements) = elements else { return input };
    graph.op(&*GIVEN, "elements", [input]).attr("are", elements).value().expect("the input was just added")
}

/// Makes the symbols that only attributes and elements mention sizes of an input, so that constraints name them.
pub(crate) fn declare_symbols(graph: &mut Graph) {
    let mut pending: Vec<&Attribute> = graph.nodes().flat_map(|node| node.attrs()).map(|(_, value)| value).collect();
    let mut symbols = Vec::new();
    while let Some(attribute) = pending.pop() {
        match attribute {
            Attribute::Dim(size) => symbols.extend(size.symbols()),
            Attribute::List(items) => pending.extend(items.iter()),
            _ => {}
        }
    }
    symbols.sort();
    symbols.dedup();
    graph.input("symbols", Type::tensor(None, symbols));
}

/// A rule, and beside it the one that [`operand`] needs.
pub(crate) struct WithGiven<'r>(pub &'r dyn ShapeRule);

impl ShapeRule for WithGiven<'_> {
    fn recognizes(&self, dialect: &str) -> bool {
        dialect == GIVEN.name() || self.0.recognizes(dialect)
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        if cx.node().op().dialect() == GIVEN.name() { GIVEN.infer(cx) } else { self.0.infer(cx) }
    }
}
