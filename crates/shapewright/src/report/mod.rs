//! Everything found about one model, for people and for programs.

mod checks;
mod cost;
mod draw;
mod fixed;
mod json;
mod open;
mod sizes;
mod text;

use std::fmt;
use std::sync::OnceLock;

pub use checks::Checks;
pub use draw::DrawOptions;
use ir_core::{Diagnostic, Dim, Graph, LimitExceeded, RegionId, Role, Type, Value};
use ir_syntax::{Style, plain_text, render};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::{AcceptedSizes, Assumption, Demand, Shapes};

use crate::output_size::OutputSize;
use crate::{Error, Model};

/// A model's shapes, with the diagnostics of reading and of inference together.
///
/// ```
/// let text = "swir 1\ndialect canonical\ninput %x: f32[n, 8]\n%y = canonical.tensor_concat(%x, %x)\noutput %y";
/// let model = shapewright::Loader::new().load_bytes("twice.swir", text)?;
/// let report = model.report();
/// assert!(report.is_valid());
/// assert!(report.to_text()?.contains("y: f32[2*n, 8]"));
/// println!("{}", report.explain("y")?);
/// # Ok::<(), shapewright::Error>(())
/// ```
pub struct Report<'m> {
    model: &'m Model,
    shapes: Shapes<'m>,
    diagnostics: Vec<Diagnostic>,
    accepted: OnceLock<AcceptedSizes>,
}

impl<'m> Report<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let shapes = model.infer();
        let mut diagnostics = fixed::broken_constraints(model).unwrap_or_else(|| shapes.diagnostics());
        if let Some(error) = diagnostics.iter_mut().find(|it| it.is_error()).filter(|_| !model.loader.sizes.is_empty())
        {
            *error = fixed::with_nearest_sizes(model, error.clone());
        }
        let mut warnings = shapes.export_warnings(model.rules());
        if !warnings.is_empty() {
            let blameless = fixed::frozen_by_given_shapes(model);
            warnings.retain(|(node, _)| !blameless.contains(&node.id()));
        }
        for (node, warning) in warnings {
            let line = model.format.source_line(node).map(|line| format!("exported from {line}"));
            diagnostics.push(line.into_iter().fold(warning, |warning, line| warning.note(None, line)));
        }
        diagnostics.extend(fixed::absent_axes(model, &shapes));
        diagnostics.extend(shared_names("inputs", model.graph().inputs()));
        diagnostics.extend(shared_names("outputs", model.graph().outputs()));
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start()));
        Self { model, shapes, diagnostics, accepted: OnceLock::new() }
    }

    /// The shapes.
    pub fn shapes(&self) -> &Shapes<'m> {
        &self.shapes
    }

    /// Each name that the report lists, with its value.
    pub fn values(&self) -> impl Iterator<Item = (&'m str, Value<'m>)> {
        self.named_values(self.graph().inputs())
    }

    /// Every error and warning, in the order of the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether there is no error.
    pub fn is_valid(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The diagnostics as a terminal shows them. Past a hundred, errors before warnings, they are only counted.
    pub fn render_diagnostics(&self, style: Style) -> String {
        const MOST_SHOWN: usize = 100;
        let mut shown: Vec<(usize, &Diagnostic)> = self.diagnostics.iter().enumerate().collect();
        shown.sort_by_key(|(_, diagnostic)| !diagnostic.is_error());
        shown.truncate(MOST_SHOWN);
        shown.sort_by_key(|&(position, _)| position);
        let (source, others) = (self.model.source(), self.diagnostics.len() - shown.len());
        let rendered = shown.iter().map(|(_, diagnostic)| render(diagnostic, source, style) + "\n");
        rendered.chain((others > 0).then(|| format!("and {others} more in {}\n", plain_text(source.name())))).collect()
    }

    /// Says where each size of the value with this name came from. A node's name means its first result.
    pub fn explain(&self, name: &str) -> Result<String, Error> {
        let value = self.model.find_value_or_node(name)?;
        let mut size = self.output_size();
        size.add_constraints(&self.shapes.constraints()).map_err(Error::OutputSize)?;
        size.add_type(self.shapes.type_of(value.id())).map_err(Error::OutputSize)?;
        let mut lines = self.shapes.explain(value.id());
        // An input or output may go by another name than its value does.
        if let Some(heading) = lines.first_mut().filter(|_| self.graph().find_value(name).is_some())
            && let Some(rest) = heading.strip_prefix(&format!("{value}:"))
        {
            *heading = format!("{name}:{rest}");
        }
        Ok(lines.iter().map(|line| plain_text(line) + "\n").collect())
    }

    fn graph(&self) -> &'m Graph {
        self.model.graph()
    }

    fn output_size(&self) -> OutputSize<'_> {
        OutputSize::new(&self.shapes, &self.model.loader.limits)
    }

    /// The constraints and assumptions of a whole report, unless that is too long to print.
    fn printable_conditions(&self) -> Result<(Vec<Demand>, Vec<Assumption>), LimitExceeded> {
        let (constraints, assumptions) =
            ([self.shapes.constraints(), self.shapes.preconditions_on_data()].concat(), self.shapes.assumptions());
        let (mut size, graph) = (self.output_size(), self.graph());
        size.add_constraints(&constraints)?;
        assumptions.iter().try_for_each(|assumed| size.add_size(&assumed.size))?;
        size.add_values(graph.values().filter(|value| value.name().is_some()))?;
        size.add_values(graph.inputs().chain(graph.outputs()).map(|(_, value)| value))?;
        self.function_results().try_for_each(|(_, ty)| size.add_type(&ty))?;
        Ok((constraints, assumptions))
    }

    /// Each name with its value, and then the `aliases` that are still free. Where a name repeats, an output has it, or
    /// else an input or a value of the main region.
    fn named_values(
        &self,
        aliases: impl IntoIterator<Item = (&'m str, Value<'m>)>,
    ) -> impl Iterator<Item = (&'m str, Value<'m>)> {
        let graph = self.graph();
        let named = move |is_main: bool| {
            let values = graph.values().filter(move |value| (value.region().id() == RegionId::MAIN) == is_main);
            values.filter_map(|value| Some((value.name()?, value)))
        };
        let mut seen = FxHashSet::default();
        let mut outer = FxHashMap::default();
        graph.outputs().chain(graph.inputs()).for_each(|(name, value)| _ = outer.entry(name).or_insert(value));
        let names = named(true).chain(graph.outputs()).chain(named(false)).chain(aliases);
        let names = names.filter(move |(name, _)| seen.insert(*name));
        names.map(move |(name, value)| (name, outer.get(name).copied().unwrap_or(value)))
    }

    /// Like [`Shapes::readable`], but an assumption must not print as `?`, so any value's or node's name will do.
    fn readable_assumption(&self, assumed: &Dim) -> Dim {
        assumed.substitute(|symbol| {
            let readable = self.shapes.readable(&symbol.clone().into());
            let value = self.graph().value(symbol.value()?).ok()?;
            let name = value.name().or_else(|| value.producer()?.name()).map(str::to_owned);
            let name = name.or_else(|| Some(value.producer().or(value.region().owner())?.op().to_string()))?;
            Some(if readable.is_unknown() { Dim::named(&format!("?{name}.{}", symbol.axis()?)) } else { readable })
        })
    }

    /// What the file declares of a value, if that has sizes and inference could not tell them.
    fn declared_beside(&self, value: Value<'m>) -> Option<&'m Type> {
        let is_result = value.producer().is_some_and(|node| node.role() == Role::Operation);
        let declared = value.declared_type().filter(|ty| is_result && ty.any_dim(|size| !size.is_unknown()))?;
        (!self.shapes.type_of(value.id()).is_exact()).then_some(declared)
    }

    /// Each function's name with the type of its result.
    fn function_results(&self) -> impl Iterator<Item = (&'m str, Type)> {
        self.graph().functions().filter_map(|function| match &self.shapes.signature(function.name())?.results[..] {
            [only] => Some((function.name(), only.clone())),
            several => Some((function.name(), Type::tuple(several.to_vec()))),
        })
    }
}

impl fmt::Debug for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").field("diagnostics", &self.diagnostics).finish_non_exhaustive()
    }
}

/// A warning for each value that has the name of an earlier one, since a name can stand for only one of them.
fn shared_names<'g>(kind: &str, named: impl Iterator<Item = (&'g str, Value<'g>)>) -> Vec<Diagnostic> {
    let mut firsts = FxHashMap::default();
    let later = named.filter(|&(name, value)| *firsts.entry(name).or_insert(value.id()) != value.id());
    later
        .map(|(name, _)| Diagnostic::warning(format!("two {kind} are named `{name}`; the name means the first")))
        .collect()
}
