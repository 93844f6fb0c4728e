//! The report for people: what a model takes, gives and demands, then every value.

use indexmap::IndexMap;
use ir_core::{Node, Value};
use ir_syntax::plain_text;
use shape_infer::{Assumption, Demand, Status, SymbolSizes};

use super::Report;
use crate::Error;

/// A node in a remark, which may be repeated on any number of lines, so a huge name is left out.
fn brief(node: Node<'_>) -> String {
    const LONGEST_NAME: usize = 1000;
    let name = node.name().or_else(|| node.result(0)?.name()).unwrap_or_default();
    if name.len() > LONGEST_NAME { node.op().to_string() } else { node.to_string() }
}

/// Each heading that has lines, with those below it.
pub(super) fn sections<'a>(all: impl IntoIterator<Item = (&'a str, Vec<String>)>) -> String {
    let mut text = String::new();
    for (heading, lines) in all.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        text.extend([heading, "\n"]);
        lines.iter().for_each(|line| text.extend(["  ", &plain_text(line), "\n"]));
    }
    text
}

impl<'m> Report<'m> {
    /// The inputs, outputs, accepted sizes, constraints and assumptions, and then each value.
    ///
    /// A report past the output-size limit is refused.
    pub fn to_text(&self) -> Result<String, Error> {
        let (constraints, assumptions) = self.printable_conditions().map_err(Error::OutputSize)?;
        let (graph, shapes, losses) = (self.graph(), &self.shapes, self.losses());
        let trusted = |value: Value<'_>| {
            format!("{value}: {}  (as declared)", value.declared_type().cloned().unwrap_or_default())
        };
        let remarked = |(name, value): (&str, Value<'m>)| {
            let remark = match (shapes.status(value.id()), losses.get(&value.id())) {
                (Status::Unreachable, _) => "  (unreachable)".to_owned(),
                (Status::Errored, Some(node)) => format!("  (open since the error at {})", brief(*node)),
                (_, Some(node)) => format!("  (open since {})", brief(*node)),
                (_, None) => String::new(),
            };
            self.typed((name, value)) + &remark
        };
        let assumed = assumptions.iter().map(|assumed| self.assumption_in_words(assumed));
        let limits = |own: &SymbolSizes| !own.sizes.is_all();
        let has_limits = self.is_valid() && self.accepted_sizes().symbols.iter().any(limits);
        Ok(sections([
            ("inputs", graph.inputs().map(|input| self.typed(input)).collect()),
            ("outputs", graph.outputs().map(|output| self.typed(output)).collect()),
            (
                "functions",
                self.function_results().map(|(name, ty)| format!("{name}: {}", shapes.readable_type(&ty))).collect(),
            ),
            ("accepted sizes", if has_limits { self.sizes_in_words(limits, false) } else { Vec::new() }),
            ("constraints", constraints.iter().map(|demand| self.demand_in_words(demand)).collect()),
            ("assumptions", assumed.chain(shapes.trusted_declarations().map(trusted)).collect()),
            (&self.count_of_values(), self.named_values([]).map(remarked).collect()),
        ]))
    }

    /// The inputs, outputs and accepted sizes, and the open values by the operation at which they start.
    pub fn to_short_text(&self) -> Result<String, Error> {
        self.printable_conditions().map_err(Error::OutputSize)?;
        let mut by_operation: IndexMap<_, (Node<'m>, usize, usize)> = IndexMap::new();
        for (node, values) in self.open_values() {
            let (_, nodes, total) = by_operation.entry(node.op().id()).or_insert((node, 0, 0));
            (*nodes, *total) = (*nodes + 1, *total + values);
        }
        let open = by_operation.into_values().map(|(first, nodes, values)| {
            let others = if nodes > 1 { format!(" and {} more like it", nodes - 1) } else { String::new() };
            let why = if self.shapes.lacks_rule(first.id()) { ", which has no shape rule" } else { "" };
            format!("  {values} open since {}{others}{why}", brief(first))
        });
        let (sizes, assumed) = match self.is_valid() {
            true => (self.sizes_in_words(|_| true, false), &self.accepted_sizes().assumptions[..]),
            false => Default::default(),
        };
        let text = sections([
            ("inputs", self.graph().inputs().map(|input| self.typed(input)).collect()),
            ("outputs", self.graph().outputs().map(|output| self.typed(output)).collect()),
            ("accepted sizes", sizes),
            ("assumptions", assumed.iter().map(|assumed| self.assumption_in_words(assumed)).collect()),
        ]);
        Ok(text
            + &String::from_iter(
                [self.count_of_values()].into_iter().chain(open).map(|line| plain_text(&line).into_owned() + "\n"),
            ))
    }

    fn typed(&self, (name, value): (&str, Value<'m>)) -> String {
        let declared = self.declared_beside(value).map(|ty| format!("  (declared {ty})")).unwrap_or_default();
        format!("{name}: {}{declared}", self.shapes.readable_type(self.shapes.type_of(value.id())))
    }

    pub(super) fn demand_in_words(&self, demand: &Demand) -> String {
        let node = demand.node.and_then(|node| self.graph().node(node).ok());
        let why = node.map_or("a precondition".into(), |node| format!("demanded by {}", brief(node)));
        format!("{}  ({why})", self.shapes.readable_constraint(&demand.constraint))
    }

    pub(super) fn assumption_in_words(&self, assumed: &Assumption) -> String {
        let why = self.graph().node(assumed.node).map(|node| format!("  (assumed by {})", brief(node)));
        format!("{}{}", Assumption::in_words(&self.readable_assumption(&assumed.size)), why.unwrap_or_default())
    }

    fn count_of_values(&self) -> String {
        let [mut exact, mut open, mut unreachable] = [0; 3];
        for (_, value) in self.named_values([]) {
            *match self.shapes.status(value.id()) {
                Status::Unreachable => &mut unreachable,
                _ if self.shapes.type_of(value.id()).is_exact() => &mut exact,
                _ => &mut open,
            } += 1;
        }
        let unreachable = if unreachable > 0 { format!(", {unreachable} unreachable") } else { String::new() };
        format!("values: {exact} exact, {open} open{unreachable}")
    }
}
