//! Shape rules that are Python functions.

use std::collections::BTreeMap;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use shapewright::Loader;
use shapewright::infer::{NodeContext, RuleTable, ShapeError};
use shapewright::ir::{Attribute, Constraint, Dim, OpDecl};

use crate::errors::{raise, wrong};
use crate::sizes::{Given, Shown, Type};
use crate::weights::array_of;

/// What a shape rule sees of its node.
#[pyclass(module = "shapewright")]
pub(crate) struct Node {
    /// The type of each input, or `None` for one that is left out.
    #[pyo3(get)]
    inputs: Vec<Option<Type>>,
    /// The attributes, by name.
    #[pyo3(get)]
    attrs: Py<PyDict>,
    /// How many types the rule must give.
    #[pyo3(get)]
    output_count: usize,
    elements: Vec<Option<Vec<Dim>>>,
    required: Vec<Constraint>,
}

#[pymethods]
impl Node {
    /// The elements of a small integer input, such as a shape, if they are known.
    fn elements(&self, input: usize) -> Option<Vec<Shown>> {
        Some(self.elements.get(input)?.clone()?.into_iter().map(Shown).collect())
    }

    /// States that the node runs only if two sizes are equal.
    fn require_equal(&mut self, left: Given, right: Given) {
        self.required.push(Constraint::equal(left, right));
    }

    /// States that the node runs only if `size >= least`.
    fn require_at_least(&mut self, size: Given, least: Given) {
        self.required.push(Constraint::at_least(size, least));
    }
}

fn attribute<'py>(py: Python<'py>, value: &Attribute) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Attribute::None => Ok(py.None().into_bound(py)),
        Attribute::Bool(flag) => flag.into_bound_py_any(py),
        Attribute::Int(number) => number.into_bound_py_any(py),
        Attribute::Float(number) => number.into_bound_py_any(py),
        Attribute::String(text) => text.into_bound_py_any(py),
        Attribute::Dim(size) => Shown(size.clone()).into_bound_py_any(py),
        Attribute::Type(ty) => Type(ty.clone()).into_bound_py_any(py),
        Attribute::Tensor(tensor) => array_of(py, tensor),
        Attribute::List(items) => {
            Ok(PyList::new(py, items.iter().map(|item| attribute(py, item)).collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        other => other.to_string().into_bound_py_any(py),
    }
}

/// Calls a rule, and gives its types with what it required.
fn call(py: Python<'_>, rule: &Py<PyAny>, cx: &NodeContext<'_>) -> PyResult<(Vec<Type>, Vec<Constraint>)> {
    let (attrs, operands) = (PyDict::new(py), 0..cx.operand_count());
    cx.node().attrs().try_for_each(|(name, value)| attrs.set_item(name, attribute(py, value)?))?;
    let node = Node {
        inputs: operands.clone().map(|at| cx.has_operand(at).then(|| Type(cx.operand(at).clone()))).collect(),
        attrs: attrs.unbind(),
        output_count: cx.result_count(),
        elements: operands.map(|at| cx.ints(at).map(|elements| elements.to_vec())).collect(),
        required: Vec::new(),
    };
    let node = Bound::new(py, node)?;
    let answer = rule.bind(py).call1((&node,))?;
    let is_list = answer.is_instance_of::<PyList>() || answer.is_instance_of::<PyTuple>();
    let types = if is_list { answer.extract()? } else { vec![answer.extract()?] };
    Ok((types, std::mem::take(&mut node.try_borrow_mut()?.required)))
}

fn infer(rule: &Py<PyAny>, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // A rule may take each tensor's shape apart without a check.
    let has_shape =
        |at| !cx.has_operand(at) || cx.operand(at).dims().is_some() || cx.operand(at).parts().next().is_some();
    if !(0..cx.operand_count()).all(has_shape) {
        return Err(ShapeError::NotYetKnown);
    }
    let answer = Python::attach(|py| {
        call(py, rule, cx).map_err(|error| {
            // Ctrl-C is no fault of the rule, so it is raised again once the call returns.
            if error.is_instance_of::<PyKeyboardInterrupt>(py) {
                let _ = py.import("_thread").and_then(|module| module.call_method0("interrupt_main"));
            }
            format!("its rule raised {error}")
        })
    });
    let (types, required) = answer.map_err(ShapeError::invalid)?;
    if types.len() != cx.result_count() {
        return Err(ShapeError::invalid(format!(
            "its rule gave {} type(s) for {} output(s)",
            types.len(),
            cx.result_count()
        )));
    }
    required.into_iter().try_for_each(|constraint| cx.require(constraint))?;
    types.into_iter().enumerate().try_for_each(|(result, ty)| cx.set_type(result, ty.0))
}

/// The loader with a rule for each operation, which is named `dialect.name`.
pub(crate) fn with_rules(loader: Loader, rules: BTreeMap<String, Py<PyAny>>) -> PyResult<Loader> {
    const MOST_OMISSIBLE: usize = 32;
    let mut tables: BTreeMap<String, RuleTable> = BTreeMap::new();
    for (path, rule) in rules {
        let (dialect, name) =
            path.rsplit_once('.').ok_or_else(|| wrong(format!("`{path}` is not of the form domain.Operator")))?;
        // Nothing says that the operation is free of effects, so no pass may merge or remove it.
        let decl = OpDecl::new(name).operands(0..).results(0..).other_attrs().impure();
        let table = tables.remove(dialect).unwrap_or_else(|| RuleTable::new(dialect));
        tables.insert(
            dialect.to_owned(),
            table.op((0..MOST_OMISSIBLE).fold(decl, OpDecl::omissible), move |cx| infer(&rule, cx)),
        );
    }
    tables.values().try_fold(loader, |loader, table| loader.with_dialect(table, table.clone())).map_err(raise)
}
