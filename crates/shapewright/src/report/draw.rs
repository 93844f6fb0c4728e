//! A picture of the graph, with the types on its edges.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use ir_core::{Node, NodeId, Role, Value};
use ir_syntax::plain_text;
use petgraph::dot::{Config, Dot};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Report;
use crate::Error;
use crate::formats::has_extension;
use crate::target::Target;

/// The fill of each dialect's nodes, in the order of the graph's dialects.
const PALETTE: [&str; 6] = ["#cfe3f7", "#d5efd0", "#fbe8bf", "#e4d7f5", "#ccefec", "#f4dbe8"];

/// What to draw.
#[derive(Clone, Debug, Default)]
pub struct DrawOptions {
    around: Option<(String, usize)>,
}

impl DrawOptions {
    /// Keeps to the nodes within `steps` edges of the value with this name.
    #[must_use]
    pub fn with_neighbourhood(self, value: &str, steps: usize) -> Self {
        Self { around: Some((value.to_owned(), steps)) }
    }
}

impl<'m> Report<'m> {
    /// The graph in Graphviz's DOT language. Each dialect has a colour, errors are red and weights are folded away.
    pub fn to_dot(&self, options: &DrawOptions) -> Result<String, Error> {
        let folded = self.weights();
        let shown: Vec<Node<'m>> = match &options.around {
            Some((value, steps)) => neighbourhood(self.model.find_value_or_node(value)?, *steps, &folded),
            None => self.graph().nodes().filter(|node| !folded.contains(&node.id())).collect(),
        };
        let labelled = shown.iter().flat_map(|node| node.operands().flatten().chain(node.results()));
        self.output_size().add_values(labelled).map_err(Error::OutputSize)?;
        let fills = self.graph().dialects().map(|(dialect, _)| dialect).zip(PALETTE.into_iter().cycle()).collect();
        let mut picture = DiGraph::<String, String>::new();
        let places: FxHashMap<NodeId, NodeIndex> =
            shown.iter().map(|&node| (node.id(), picture.add_node(self.node_style(node, &folded, &fills)))).collect();
        let place = |node: Option<Node<'_>>| places.get(&node?.id()).copied();
        for &node in &shown {
            for operand in node.operands().flatten() {
                if let Some(from) = place(source(operand)) {
                    let label = quoted([format!(" {}", self.type_text(operand))]);
                    picture.add_edge(from, places[&node.id()], format!("label={label}"));
                }
            }
            if let Some(owner) = place(node.region().owner().filter(|_| node.role() == Role::Yield)) {
                picture.add_edge(places[&node.id()], owner, "style=dashed".to_owned());
            }
        }
        let config = [Config::GraphContentOnly, Config::NodeNoLabel, Config::EdgeNoLabel];
        let body =
            Dot::with_attr_getters(&picture, &config, &|_, edge| edge.weight().clone(), &|_, (_, style)| style.clone());
        Ok(format!(
            "digraph {{\n    ranksep=0.25\n    node [shape=box style=\"rounded,filled\" color=\"#777777\" fontname=Helvetica \
             fontsize=11]\n    edge [color=\"#777777\" fontname=Helvetica fontsize=10]\n{body}}}\n"
        ))
    }

    /// Writes the picture to a file: through Graphviz if its extension is `svg`, `png` or `pdf`, and as DOT if it is
    /// `dot`, `gv` or none. Any other is refused.
    pub fn draw(&self, path: impl AsRef<Path>, options: &DrawOptions) -> Result<(), Error> {
        let (path, dot) = (path.as_ref(), self.to_dot(options)?);
        let is_dot = path.extension().is_none() || has_extension(path, &["dot", "gv"]);
        let draw = || {
            let picture = match ["svg", "png", "pdf"].into_iter().find(|kind| has_extension(path, &[kind])) {
                Some(kind) => run_graphviz(&dot, kind)?,
                None if is_dot => dot.into_bytes(),
                None => return Err("a picture is written as .dot, .gv, .svg, .png or .pdf".into()),
            };
            self.model.check_may_replace(path, None)?;
            Target::File(path).put([&picture[..]], &[])
        };
        draw().map_err(|source| Error::Write { name: path.display().to_string(), source })
    }

    fn type_text(&self, value: Value<'_>) -> String {
        self.shapes.readable_type(self.shapes.type_of(value.id())).to_string()
    }

    fn has_error(&self, node: Node<'_>) -> bool {
        self.shapes.diagnostics_of(node.id()).iter().any(|said| said.is_error())
    }

    /// The nodes that depend on no input, and the inputs that stand for weights.
    fn weights(&self) -> FxHashSet<NodeId> {
        // Some formats pass weights as inputs. Then there are many, of fixed size, and none is a first operand.
        const MOST_DATA_INPUTS: usize = 4;
        let graph = self.graph();
        let has_weight_inputs = graph.inputs().count() > MOST_DATA_INPUTS;
        let is_weight_input = |input: Value<'_>| {
            let is_fixed =
                self.shapes.type_of(input.id()).dims().is_some_and(|dims| !dims.iter().any(|dim| dim.is_symbolic()));
            has_weight_inputs && is_fixed && input.uses().all(|used| used.position() > 0)
        };
        let mut weights = FxHashSet::default();
        for node in graph.regions().flat_map(|region| region.schedule()).filter_map(|node| graph.node(node).ok()) {
            let is_folded =
                |operand: Value<'_>| operand.producer().is_some_and(|producer| weights.contains(&producer.id()));
            let is_weight = match node.role() {
                Role::Pull => node.results().all(is_weight_input),
                Role::Operation => node.regions().len() == 0 && node.operands().flatten().all(is_folded),
                _ => false,
            };
            if is_weight && !self.has_error(node) {
                weights.insert(node.id());
            }
        }
        weights
    }

    fn node_style(&self, node: Node<'_>, folded: &FxHashSet<NodeId>, fills: &FxHashMap<&str, &str>) -> String {
        const MOST_WEIGHTS_SHOWN: usize = 3;
        let name = node.name().or_else(|| node.results().find_map(Value::name));
        if matches!(node.role(), Role::Pull | Role::Push) {
            let outline = if self.has_error(node) { " color=\"#cc0000\" penwidth=2" } else { "" };
            return format!("label={} shape=ellipse fillcolor=\"#eeeeee\"{outline}", quoted(name.map(str::to_owned)));
        }
        let is_weight =
            |operand: &Value<'_>| operand.producer().is_some_and(|producer| folded.contains(&producer.id()));
        let weights =
            node.operands().flatten().filter(is_weight).take(MOST_WEIGHTS_SHOWN).map(|weight| self.type_text(weight));
        let weights = Some(weights.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
        let errors = self.shapes.diagnostics_of(node.id()).iter().filter(|said| said.is_error());
        let causes = errors.map(|error| error.message.trim_start_matches(&format!("{node}: ")).to_owned());
        let label =
            quoted([node.op().to_string()].into_iter().chain(name.map(str::to_owned)).chain(weights).chain(causes));
        match fills.get(node.op().dialect()).unwrap_or(&"#eeeeee") {
            _ if self.has_error(node) => format!("label={label} fillcolor=\"#ffd9d9\" color=\"#cc0000\" penwidth=2"),
            fill => format!("label={label} fillcolor=\"{fill}\""),
        }
    }
}

/// The node that an edge for this value starts at: a parameter comes from its region's node.
fn source(value: Value<'_>) -> Option<Node<'_>> {
    value.producer().or_else(|| value.region().owner())
}

fn neighbourhood<'g>(value: Value<'g>, steps: usize, folded: &FxHashSet<NodeId>) -> Vec<Node<'g>> {
    let users = |value: Value<'g>| value.uses().map(|used| used.node());
    let mut seen = FxHashSet::default();
    let nearest = source(value).into_iter().chain(users(value).filter(|_| steps > 0));
    let mut nodes: Vec<Node<'g>> = nearest.filter(|node| seen.insert(node.id())).collect();
    let mut ring = 0..nodes.len();
    for _ in 1..steps {
        for at in ring.clone() {
            let around = nodes[at].operands().flatten().filter_map(source).chain(nodes[at].results().flat_map(users));
            nodes.extend(around.filter(|node| !folded.contains(&node.id()) && seen.insert(node.id())));
        }
        ring = ring.end..nodes.len();
        if ring.is_empty() {
            break;
        }
    }
    nodes.sort_by_key(|node| node.id());
    nodes
}

/// Lines as one DOT string that shows exactly them, cut short where they would swamp the picture.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    const LONGEST: usize = 100;
    let escape = |line: String| {
        let short: String = line.chars().take(LONGEST).chain(line.chars().nth(LONGEST).map(|_| '…')).collect();
        plain_text(&short).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", lines.into_iter().map(escape).collect::<Vec<_>>().join("\\n"))
}

fn run_graphviz(dot: &str, kind: &str) -> io::Result<Vec<u8>> {
    let mut input = tempfile::tempfile()?;
    input.write_all(dot.as_bytes())?;
    io::Seek::rewind(&mut input)?;
    let output = Command::new("dot").arg(format!("-T{kind}")).stdin(Stdio::from(input)).output().map_err(|error| {
        io::Error::other(format!("Graphviz's `dot` cannot be run ({error}); install Graphviz, or write a .dot file"))
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(format!("Graphviz failed: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}
