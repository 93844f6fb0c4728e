//! What a model reports, other than its types.

use pyo3::prelude::*;
use shapewright::{Error, Report, infer, ir};

use crate::errors::wrong;
use crate::sizes::{Bindings, Shown, lookup};

/// An error or a warning. It prints as the command line shows it.
#[pyclass(module = "shapewright", frozen, str = "{rendered}")]
pub(crate) struct Diagnostic {
    /// `"error"` or `"warning"`.
    #[pyo3(get)]
    pub severity: String,
    /// What is wrong, and at which node.
    #[pyo3(get)]
    pub message: String,
    /// The line in a text file.
    #[pyo3(get)]
    pub line: Option<usize>,
    /// What else is known of it.
    #[pyo3(get)]
    pub notes: Vec<String>,
    pub rendered: String,
}

#[pymethods]
impl Diagnostic {
    fn __repr__(&self) -> String {
        format!("<{}: {}>", self.severity, shapewright::syntax::plain_text(&self.message))
    }
}

/// A condition on sizes, such as `h % 16 == 0`.
#[pyclass(module = "shapewright", frozen, str = "{condition}")]
pub(crate) struct Constraint {
    pub condition: ir::Constraint,
    /// The node that it comes from, or `None` for a precondition.
    #[pyo3(get)]
    pub node: Option<String>,
}

#[pymethods]
impl Constraint {
    /// Whether it holds under these sizes of its symbols.
    #[pyo3(signature = (**sizes))]
    fn evaluate(&self, sizes: Option<Bindings>) -> PyResult<bool> {
        let verdict = self.condition.evaluate(lookup(&self.condition.symbols(), sizes)?);
        verdict.ok_or_else(|| wrong(format!("{} overflows or divides by zero at these sizes", self.condition)))
    }

    fn __repr__(&self) -> String {
        self.condition.to_string()
    }
}

/// The sizes that one symbol may take. It prints in words, and `in` tests a size.
#[pyclass(module = "shapewright", frozen, str = "{0}")]
pub(crate) struct SizeSet(pub infer::SizeSet);

#[pymethods]
impl SizeSet {
    /// Where the regular sizes start.
    #[getter]
    fn min(&self) -> i64 {
        self.0.min
    }

    /// Where they end, if they do.
    #[getter]
    fn max(&self) -> Option<i64> {
        self.0.max
    }

    /// Their period.
    #[getter]
    fn modulus(&self) -> i64 {
        self.0.modulus
    }

    /// Their remainders by the period.
    #[getter]
    fn residues(&self) -> Vec<i64> {
        self.0.residues.clone()
    }

    /// The regular sizes that are not accepted.
    #[getter]
    fn excluded(&self) -> Vec<i64> {
        self.0.except.clone()
    }

    /// The accepted sizes that are not regular.
    #[getter]
    fn also(&self) -> Vec<i64> {
        self.0.also.clone()
    }

    fn __contains__(&self, size: i64) -> bool {
        self.0.contains(size)
    }

    fn __repr__(&self) -> String {
        format!("<{}>", self.0)
    }
}

/// What one run of a model takes. It prints as the command line shows it.
///
/// A formula that is too large for one size is `None` here, until `dims` fixes its symbols.
#[pyclass(module = "shapewright", frozen, str = "{text}")]
pub(crate) struct Cost {
    pub macs: ir::Dim,
    pub weight_bytes: ir::Dim,
    pub activation_bytes: ir::Dim,
    pub peak_candidates: Vec<ir::Dim>,
    /// The nodes that the figures leave out, each with the reason.
    #[pyo3(get)]
    pub uncounted: Vec<String>,
    pub text: String,
}

impl Cost {
    pub(crate) fn of(report: &Report<'_>) -> Result<Self, Error> {
        let (costs, graph) = (report.cost(), report.shapes().graph());
        let size = |total: &infer::Total| report.shapes().readable(&total.to_dim());
        let uncounted =
            costs.uncounted.iter().filter_map(|(node, why)| Some(format!("{}: {why}", graph.node(*node).ok()?)));
        Ok(Self {
            macs: size(&costs.total.macs),
            weight_bytes: size(&costs.total.weight_bytes),
            activation_bytes: size(&costs.total.activation_bytes),
            peak_candidates: costs.peak.iter().map(|candidate| size(&candidate.bytes)).collect(),
            uncounted: uncounted.collect(),
            text: report.cost_to_text()?,
        })
    }
}

#[pymethods]
impl Cost {
    /// The multiply-adds of products and convolutions.
    #[getter]
    fn macs(&self) -> Shown {
        Shown(self.macs.clone())
    }

    /// The bytes of all constants.
    #[getter]
    fn weight_bytes(&self) -> Shown {
        Shown(self.weight_bytes.clone())
    }

    /// The bytes of all other values.
    #[getter]
    fn activation_bytes(&self) -> Shown {
        Shown(self.activation_bytes.clone())
    }

    /// The most bytes alive at once are the greatest of these. With fixed sizes there is one.
    #[getter]
    fn peak_candidates(&self) -> Vec<Shown> {
        self.peak_candidates.iter().cloned().map(Shown).collect()
    }
}
