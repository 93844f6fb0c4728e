//! Writes a graph as `.swir`.

use std::collections::HashMap;
use std::fmt::{self, Write};

use ir_core::{Attribute, Dim, Graph, Node, Region, Role, Tensor, Type, Value};

use super::token::{is_plain_value_name, is_word};
use super::{VERSION, split_path};
use crate::plain_text;

type Comment<'c> = &'c dyn Fn(Value<'_>) -> Option<String>;

pub(super) fn print(graph: &Graph, comment: Comment<'_>) -> String {
    let numbers = vec![None; graph.value_bound()];
    let mut printer = Printer { graph, comment, out: String::new(), numbers, name_counts: HashMap::new() };
    printer.file().expect("writing to a string cannot fail");
    // A quoted symbol may still hold a Unicode control character. Its escape reads back as the same name.
    if printer.out.is_ascii() { printer.out } else { printer.out.lines().map(|line| plain_text(line) + "\n").collect() }
}

struct Printer<'g, 'c> {
    graph: &'g Graph,
    comment: Comment<'c>,
    out: String,
    /// For each value met so far, how many values of its name (or of none) came before it.
    numbers: Vec<Option<usize>>,
    name_counts: HashMap<Option<&'g str>, usize>,
}

/// What is left to print. Regions nest without limit here, so they wait on a stack.
enum Step<'g> {
    Node(Node<'g>),
    Open(Region<'g>),
    Close { is_last: bool },
}

/// A name, in quotes unless it is a word.
struct Name<'n>(&'n str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_word(self.0) && self.0 != "_" { f.write_str(self.0) } else { write!(f, "{:?}", self.0) }
    }
}

impl<'g> Printer<'g, '_> {
    fn file(&mut self) -> fmt::Result {
        let graph = self.graph;
        writeln!(self.out, "swir {VERSION} {{")?;
        for (dialect, version) in graph.dialects() {
            writeln!(
                self.out,
                "dialect {}{}",
                Name(dialect),
                version.map(|version| format!(" {version}")).unwrap_or_default()
            )?;
        }
        for function in graph.functions() {
            write!(self.out, "\nfunction @{:?}", function.name())?;
            self.parameters(function.body())?;
            if !function.result_types().is_empty() {
                write!(self.out, " -> {}", written_type(&Type::tuple(function.result_types().to_vec())))?;
            }
            self.out.push_str(" {\n");
            self.nodes(schedule(function.body()), 1)?;
            self.out.push_str("}\n");
        }
        self.out.push('\n');
        // Inputs and outputs keep their declared order, which the schedule need not follow.
        let with_role = |role| graph.main().nodes().filter(move |node| node.role() == role);
        self.nodes(with_role(Role::Pull).collect(), 0)?;
        for precondition in graph.written_preconditions() {
            writeln!(self.out, "require {precondition}")?;
        }
        let mut body = schedule(graph.main());
        body.retain(|node| !matches!(node.role(), Role::Pull | Role::Push));
        body.extend(with_role(Role::Push));
        self.nodes(body, 0)?;
        self.out.write_str("}\n")
    }

    fn nodes(&mut self, nodes: Vec<Node<'g>>, mut depth: usize) -> fmt::Result {
        let mut steps: Vec<Step<'g>> = nodes.into_iter().rev().map(Step::Node).collect();
        while let Some(step) = steps.pop() {
            match step {
                Step::Node(node) => {
                    self.indent(depth);
                    self.node(node)?;
                    if node.regions().len() == 0 {
                        self.end_line(node)?;
                    }
                    for (at, region) in node.regions().rev().enumerate() {
                        steps.extend([Step::Close { is_last: at == 0 }, Step::Open(region)]);
                    }
                }
                Step::Open(region) => {
                    self.out.push_str(" region");
                    self.parameters(region)?;
                    self.out.push_str(" {");
                    let first_of =
                        region.owner().filter(|owner| owner.regions().next().map(Region::id) == Some(region.id()));
                    match first_of {
                        Some(owner) => self.end_line(owner)?,
                        None => self.out.push('\n'),
                    }
                    steps.extend(schedule(region).into_iter().rev().map(Step::Node));
                    depth += 1;
                }
                Step::Close { is_last } => {
                    depth -= 1;
                    self.indent(depth);
                    self.out.push_str(if is_last { "}\n" } else { "}" });
                }
            }
        }
        Ok(())
    }

    fn indent(&mut self, depth: usize) {
        self.out.extend(std::iter::repeat_n("  ", depth));
    }

    fn end_line(&mut self, node: Node<'g>) -> fmt::Result {
        let comments: Vec<String> = node.results().filter_map(self.comment).collect();
        if comments.is_empty() {
            writeln!(self.out)
        } else {
            writeln!(self.out, "  # {}", plain_text(&comments.join(", ")))
        }
    }

    fn node(&mut self, node: Node<'g>) -> fmt::Result {
        match (node.role(), node.result(0).or(node.operand(0))) {
            (role @ (Role::Pull | Role::Push), Some(value)) => {
                self.out.push_str(if role == Role::Pull { "input " } else { "output " });
                self.value(value)?;
                if node.name() != value.name() {
                    write!(self.out, " as {:?}", node.name().unwrap_or_default())?;
                }
                self.annotation(if role == Role::Pull {
                    value.declared_type()
                } else {
                    node.attr("type").and_then(|ty| ty.get())
                })?;
                let default = node.attr("default").filter(|default| **default != Attribute::None);
                default.map_or(Ok(()), |default| write!(self.out, " = {}", written_attribute(default)))
            }
            (Role::Yield, _) => {
                self.out.push_str("yield(");
                self.list(node.operands(), Self::operand)?;
                self.out.write_char(')')
            }
            _ => self.operation(node),
        }
    }

    fn operation(&mut self, node: Node<'g>) -> fmt::Result {
        self.list(node.results(), Self::definition)?;
        self.out.push_str(if node.results().len() > 0 { " = " } else { "" });
        let (op, path) = (node.op(), node.op().to_string());
        match is_word(&path)
            && split_path(&path, |name| self.graph.has_dialect(name)) == Some((op.dialect(), op.name()))
        {
            true => write!(self.out, "{path}(")?,
            false => write!(self.out, "{:?}.{:?}(", op.dialect(), op.name())?,
        }
        self.list(node.operands(), Self::operand)?;
        self.out.push_str(if node.operands().len() > 0 && node.attrs().len() > 0 { ", " } else { "" });
        self.list(node.attrs(), |printer, (name, value)| {
            write!(printer.out, "{} = {}", Name(name), written_attribute(value))
        })?;
        self.out.push(')');
        node.name().map_or(Ok(()), |name| write!(self.out, " as {name:?}"))
    }

    fn list<T>(&mut self, items: impl Iterator<Item = T>, item: impl Fn(&mut Self, T) -> fmt::Result) -> fmt::Result {
        items.enumerate().try_for_each(|(at, each)| {
            self.out.push_str(if at == 0 { "" } else { ", " });
            item(self, each)
        })
    }

    fn parameters(&mut self, region: Region<'g>) -> fmt::Result {
        self.out.push('(');
        self.list(region.parameters(), Self::definition)?;
        self.out.write_char(')')
    }

    fn definition(&mut self, value: Value<'g>) -> fmt::Result {
        self.value(value)?;
        self.annotation(value.declared_type())
    }

    fn annotation(&mut self, ty: Option<&Type>) -> fmt::Result {
        ty.map_or(Ok(()), |ty| write!(self.out, ": {}", written_type(ty)))
    }

    fn operand(&mut self, value: Option<Value<'g>>) -> fmt::Result {
        match value {
            Some(value) => self.value(value),
            None => self.out.write_char('_'),
        }
    }

    fn value(&mut self, value: Value<'g>) -> fmt::Result {
        let number = *self.numbers[value.id().index()].get_or_insert_with(|| {
            let count = self.name_counts.entry(value.name()).or_default();
            std::mem::replace(count, *count + 1)
        });
        match value.name() {
            None => return write!(self.out, "%{number}"),
            Some(name) if is_plain_value_name(name) => write!(self.out, "%{name}")?,
            Some(name) => write!(self.out, "%{name:?}")?,
        }
        if number == 0 { Ok(()) } else { write!(self.out, "~{number}") }
    }
}

/// The nodes of a region, each after those that it reads, and the `yield` last.
fn schedule(region: Region<'_>) -> Vec<Node<'_>> {
    let mut nodes: Vec<_> = region.scheduled().collect();
    nodes.sort_by_key(|node| node.role() == Role::Yield);
    nodes
}

/// A fresh symbol holds a value's id, which means nothing in a file.
fn written_type(ty: &Type) -> Type {
    ty.map_dims(Dim::without_fresh_symbols)
}

/// A small tensor is spelt out even if it was stored elsewhere.
fn written_attribute(attribute: &Attribute) -> Attribute {
    attribute.map_dims(Dim::without_fresh_symbols).map_items(&mut |item| {
        let stored = item.get::<&Tensor>().filter(|tensor| tensor.is_stored() && tensor.is_small())?;
        stored.reshaped(stored.shape()).ok().map(Attribute::from)
    })
}
