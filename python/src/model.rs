//! A model with its shapes. It never changes: each transformation gives a new one.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};
use shapewright::infer::{Assumption, Demand};
use shapewright::ir::{self, Limits, NodeId, Value};
use shapewright::syntax::{Style, render};
use shapewright::{Error, Format, Pass, Report};

use crate::errors::{InvalidModelError, raise};
use crate::loading::named;
use crate::released;
use crate::results::{Constraint, Cost, Diagnostic, SizeSet};
use crate::sizes::Type;
use crate::weights::array_of;

self_cell::self_cell! {
    struct Inferred {
        owner: shapewright::Model,
        #[covariant]
        dependent: Report,
    }
}

/// A model with its inferred shapes. `model[name]` is the type of a value.
#[pyclass(module = "shapewright", frozen, mapping)]
pub(crate) struct Model {
    inferred: Inferred,
    limits: Limits,
}

impl Model {
    pub(crate) fn inferring(
        py: Python<'_>,
        limits: Limits,
        make: impl FnOnce() -> Result<shapewright::Model, Error> + Send,
    ) -> PyResult<Self> {
        let inferred = released(py, &limits, || make().map(|model| Inferred::new(model, |model| model.report())));
        Ok(Self { inferred: inferred.map_err(raise)?, limits })
    }

    fn model(&self) -> &shapewright::Model {
        self.inferred.borrow_owner()
    }

    fn report(&self) -> &Report<'_> {
        self.inferred.borrow_dependent()
    }

    fn work<'s, T: Send>(
        &'s self,
        py: Python<'_>,
        work: impl FnOnce(&'s Report<'s>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        released(py, &self.limits, || work(self.report())).map_err(raise)
    }

    fn type_of(&self, value: Value<'_>) -> Type {
        let shapes = self.report().shapes();
        Type(shapes.readable_type(shapes.type_of(value.id())))
    }

    fn types_of<'py, 'g>(
        &self,
        py: Python<'py>,
        values: impl Iterator<Item = (&'g str, Value<'g>)>,
    ) -> PyResult<Bound<'py, PyDict>> {
        values.map(|(name, value)| (name, self.type_of(value))).into_py_dict(py)
    }

    fn constraint(&self, condition: &ir::Constraint, node: Option<NodeId>) -> Constraint {
        let node = node.and_then(|node| self.model().graph().node(node).ok()).map(|node| node.to_string());
        Constraint { condition: self.report().shapes().readable_constraint(condition), node }
    }

    fn demands(&self, demands: &[Demand]) -> Vec<Constraint> {
        demands.iter().map(|demand| self.constraint(&demand.constraint, demand.node)).collect()
    }
}

fn borrowed(names: &Option<Vec<String>>) -> Vec<&str> {
    names.iter().flatten().map(String::as_str).collect()
}

#[pymethods]
impl Model {
    /// Whether the model has no error.
    #[getter]
    fn is_valid(&self) -> bool {
        self.report().is_valid()
    }

    /// Raises `InvalidModelError` with every diagnostic, unless the model is valid.
    fn check(&self) -> PyResult<()> {
        let errors = || self.report().render_diagnostics(Style::Plain).trim_end().to_owned();
        if self.is_valid() { Ok(()) } else { Err(InvalidModelError::new_err(errors())) }
    }

    /// Every error and warning.
    #[getter]
    fn diagnostics(&self) -> Vec<Diagnostic> {
        let source = self.model().source();
        let convert = |it: &ir::Diagnostic| Diagnostic {
            severity: it.severity.to_string(),
            message: it.message.clone(),
            line: it.span.map(|span| source.position(span.start()).line),
            notes: it.notes.iter().map(|note| note.message.clone()).collect(),
            rendered: render(it, source, Style::Plain),
        };
        self.report().diagnostics().iter().map(convert).collect()
    }

    /// The type of each input, by name.
    #[getter]
    fn inputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.types_of(py, self.model().graph().inputs())
    }

    /// The type of each output, by name.
    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.types_of(py, self.model().graph().outputs())
    }

    /// The type of every value that has a name.
    #[getter]
    fn types<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.types_of(py, self.report().values())
    }

    fn __getitem__(&self, name: &str) -> PyResult<Type> {
        Ok(self.type_of(self.model().find_value(name).map_err(raise)?))
    }

    fn __contains__(&self, name: &str) -> bool {
        self.model().graph().find_value(name).is_some()
    }

    /// What the inputs' sizes satisfy in every successful run.
    #[getter]
    fn constraints(&self) -> Vec<Constraint> {
        self.demands(&self.report().shapes().constraints())
    }

    /// What inference took for granted. Where one is false, no type is promised.
    #[getter]
    fn assumptions(&self) -> Vec<Constraint> {
        let convert = |it: Assumption| self.constraint(&Assumption::in_words(&it.size), Some(it.node));
        self.report().shapes().assumptions().into_iter().map(convert).collect()
    }

    /// The sizes that each free symbol may take, by name.
    #[getter]
    fn accepted_sizes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.check()?;
        let symbols = self.work(py, |report| Ok(&report.accepted_sizes().symbols))?;
        symbols.iter().map(|it| (self.report().name_of(&it.symbol), SizeSet(it.sizes.clone()))).into_py_dict(py)
    }

    /// The constraints that `accepted_sizes` does not tell. Most tie several symbols together.
    #[getter]
    fn joint_constraints(&self, py: Python<'_>) -> PyResult<Vec<Constraint>> {
        self.check()?;
        Ok(self.demands(self.work(py, |report| Ok(&report.accepted_sizes().joint))?))
    }

    /// The accepted size of a symbol that is closest to `size`.
    fn nearest(&self, py: Python<'_>, symbol: &str, size: usize) -> PyResult<Option<i64>> {
        self.check()?;
        self.work(py, |report| report.nearest_size(symbol, size))
    }

    /// The multiply-adds and the bytes of one run.
    fn cost(&self, py: Python<'_>) -> PyResult<Cost> {
        self.check()?;
        self.work(py, Cost::of)
    }

    /// Says where each size of a value came from.
    fn explain(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.work(py, |report| report.explain(name))
    }

    /// The names of the constants.
    #[getter]
    fn weight_names(&self) -> Vec<&str> {
        self.model().weights().map(|(name, _)| name).collect()
    }

    /// A constant, as a read-only numpy array over the model's own bytes.
    fn weight<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        array_of(py, &self.model().weight(name).map_err(raise)?)
    }

    /// The part that computes `outputs` from `inputs`. Either defaults to the model's own.
    #[pyo3(signature = (inputs=None, outputs=None))]
    fn extract(&self, py: Python<'_>, inputs: Option<Vec<String>>, outputs: Option<Vec<String>>) -> PyResult<Self> {
        self.check()?;
        Self::inferring(py, self.limits.clone(), || self.model().extract(&borrowed(&inputs), &borrowed(&outputs)))
    }

    /// The model after a pass of the command line's `rewrite`, without the rules that `skip` names.
    #[pyo3(signature = (name, *, skip=None))]
    fn rewrite(&self, py: Python<'_>, name: &str, skip: Option<Vec<String>>) -> PyResult<Self> {
        self.check()?;
        let pass = named("pass", name, Pass::ALL, Pass::name)?;
        Self::inferring(py, self.limits.clone(), || {
            let mut model = self.model().clone();
            Pass::rules_without(&[pass], &borrowed(&skip))?
                .iter()
                .try_for_each(|rules| model.rewrite_with(rules).map(drop))?;
            Ok(model)
        })
    }

    /// The simplified model.
    #[pyo3(signature = (*, skip=None))]
    fn simplify(&self, py: Python<'_>, skip: Option<Vec<String>>) -> PyResult<Self> {
        self.rewrite(py, Pass::Simplify.name(), skip)
    }

    /// Writes the model with its shapes, in the format that is given, or that the extension names, or else in its own.
    #[pyo3(signature = (path, format=None))]
    fn save(&self, py: Python<'_>, path: PathBuf, format: Option<&str>) -> PyResult<()> {
        self.check()?;
        let given = format.map(|name| named("format", name, Format::ALL, Format::name)).transpose()?;
        let format = given.or(Format::of_path(&path)).unwrap_or(self.model().format());
        let warnings = self.work(py, |report| self.model().save_as(report.shapes(), path, format))?;
        let warn = py.import("warnings")?.getattr("warn")?;
        warnings.iter().try_for_each(|warning| warn.call1((&warning.message,)).map(drop))
    }

    /// The model with its shapes as bytes, in its own format unless another is named.
    #[pyo3(signature = (format=None))]
    fn to_bytes<'py>(&self, py: Python<'py>, format: Option<&str>) -> PyResult<Bound<'py, PyBytes>> {
        self.check()?;
        let format =
            format.map_or(Ok(self.model().format()), |name| named("format", name, Format::ALL, Format::name))?;
        let mut bytes = Vec::new();
        self.work(py, |report| self.model().write(report.shapes(), format, &mut bytes))?;
        Ok(PyBytes::new(py, &bytes))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let summary = self.work(py, |report| Ok(report.to_short_text()? + &report.render_diagnostics(Style::Plain)))?;
        Ok(summary.trim_end().to_owned())
    }

    fn _repr_html_(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<pre>{}</pre>", py.import("html")?.call_method1("escape", (self.__repr__(py)?,))?))
    }
}
