//! The report for people: what a model takes, gives and demands, then every value.

use ir_core::{Node, Value, ValueId};
use ir_syntax::plain_text;
use rustc_hash::FxHashMap;
use shape_infer::{Assumption, Demand, Status};

use super::Report;
use crate::Error;

/// A node in a remark, which may be repeated on any number of lines, so a huge name is left out.
fn brief(node: Node<'_>) -> String {
    const LONGEST_NAME: usize = 1000;
    let name = node.name().or_else(|| node.result(0)?.name()).unwrap_or_default();
    if name.len() > LONGEST_NAME { node.op().to_string() } else { node.to_string() }
}

impl<'m> Report<'m> {
    /// The inputs, outputs, constraints and assumptions, a count of exact and open values, and then each value.
    ///
    /// A report past the output-size limit is refused.
    pub fn to_text(&self) -> Result<String, Error> {
        let (constraints, assumptions) = self.printable_conditions().map_err(Error::OutputSize)?;
        let (graph, shapes) = (self.graph(), &self.shapes);
        let typed = |(name, value): (&str, Value<'m>)| {
            let declared = self.declared_beside(value).map(|ty| format!("  (declared {ty})")).unwrap_or_default();
            format!("{name}: {}{declared}", shapes.readable_type(shapes.type_of(value.id())))
        };
        let trusted = |value: Value<'_>| {
            format!("{value}: {}  (as declared)", value.declared_type().cloned().unwrap_or_default())
        };
        let demanded = |Demand { constraint, node, .. }: Demand| {
            let node = node.and_then(|node| graph.node(node).ok());
            let why = node.map_or("a precondition".into(), |node| format!("demanded by {}", brief(node)));
            format!("{}  ({why})", shapes.readable_constraint(&constraint))
        };
        let assumed = |Assumption { size, node, .. }| {
            let why = graph.node(node).map(|node| format!("  (assumed by {})", brief(node)));
            format!("{} >= 1{}", self.shown(&size), why.unwrap_or_default())
        };
        let losses = self.losses();
        let (mut values, mut exact, mut unreachable) = (Vec::new(), 0, 0);
        for (name, value) in self.named_values([]) {
            let remark = match (shapes.status(value.id()), losses.get(&value.id())) {
                (Status::Unreachable, _) => {
                    unreachable += 1;
                    "  (unreachable)".to_owned()
                }
                (Status::Errored, Some(node)) => format!("  (open since the error at {})", brief(*node)),
                (_, Some(node)) => format!("  (open since {})", brief(*node)),
                (_, None) => {
                    exact += usize::from(shapes.type_of(value.id()).is_exact());
                    String::new()
                }
            };
            values.push(typed((name, value)) + &remark);
        }
        let mut count = format!("values: {exact} exact, {} open", values.len() - exact - unreachable);
        count.extend((unreachable > 0).then(|| format!(", {unreachable} unreachable")));

        let sections: [(&str, Vec<String>); 6] = [
            ("inputs", graph.inputs().map(typed).collect()),
            ("outputs", graph.outputs().map(typed).collect()),
            (
                "functions",
                self.function_results().map(|(name, ty)| format!("{name}: {}", shapes.readable_type(&ty))).collect(),
            ),
            ("constraints", constraints.into_iter().map(demanded).collect()),
            (
                "assumptions",
                assumptions.into_iter().map(assumed).chain(shapes.trusted_declarations().map(trusted)).collect(),
            ),
            (&count, values),
        ];
        let mut text = String::new();
        for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            text.extend([heading, "\n"]);
            lines.iter().for_each(|line| text.extend(["  ", &plain_text(line), "\n"]));
        }
        Ok(text)
    }

    /// For each open value, the node at which knowledge was lost.
    fn losses(&self) -> FxHashMap<ValueId, Node<'m>> {
        let graph = self.graph();
        let mut losses = FxHashMap::default();
        let nodes = graph.regions().flat_map(|region| region.schedule()).filter_map(|node| graph.node(node).ok());
        for (node, result) in nodes.flat_map(|node| node.results().map(move |result| (node, result))) {
            let ty = self.shapes.type_of(result.id());
            if ty.is_exact() {
                continue;
            }
            let mut measured = None;
            ty.any_dim(|dim| dim.mentions(|symbol| symbol.value().inspect(|&value| measured = Some(value)).is_some()));
            let maker = measured.and_then(|value| graph.value(value).ok()?.producer());
            let upstream = || node.operands().flatten().find_map(|operand| losses.get(&operand.id()).copied());
            let inherited = if self.shapes.lacks_rule(node.id()) { None } else { maker.or_else(upstream) };
            losses.insert(result.id(), inherited.unwrap_or(node));
        }
        losses
    }
}
