//! Turns the arguments of `load` into a loader.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use shapewright::ir::{Constraint, Limit, Limits};
use shapewright::{Format, Loader};

use crate::errors::{raise, wrong};
use crate::model::Model;
use crate::rules::with_rules;
use crate::sizes::{Axis, shape_of};

const LARGEST_STACK: usize = 1 << 30;

/// The one of `all` that has this name.
pub(crate) fn named<T: Copy>(what: &'static str, name: &str, all: &[T], name_of: fn(T) -> &'static str) -> PyResult<T> {
    let found = all.iter().copied().find(|&choice| name_of(choice) == name);
    found.ok_or_else(|| raise(shapewright::Error::no_such(what, name, all.iter().map(|&choice| name_of(choice)))))
}

/// Reads a model from a path, from bytes or from an `onnx.ModelProto`, and infers it.
///
/// A model with faults is no exception: see `Model.is_valid` and `Model.diagnostics`.
#[pyfunction]
#[pyo3(signature = (source, *, format=None, dims=None, inputs=None, assume=None, rules=None, trust_declared=false, limits=None, mmap=false))]
#[allow(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]
pub(crate) fn load(
    source: &Bound<'_, PyAny>,
    format: Option<&str>,
    dims: Option<BTreeMap<String, i64>>,
    inputs: Option<BTreeMap<String, Vec<Option<Axis>>>>,
    assume: Option<Vec<String>>,
    rules: Option<BTreeMap<String, Py<PyAny>>>,
    trust_declared: bool,
    limits: Option<BTreeMap<String, usize>>,
    mmap: bool,
) -> PyResult<Model> {
    let limit = |limits: Limits, (name, most): (String, usize)| {
        Ok::<_, PyErr>(limits.with(named("limit", &name, Limit::ALL, Limit::name)?, most))
    };
    let limits = limits.into_iter().flatten().try_fold(Limits::default(), limit)?;
    if limits.stack_size() > LARGEST_STACK {
        return Err(wrong("there is no stack for so high a nesting limit"));
    }
    let loader = if mmap { Loader::new() } else { Loader::new().without_mapping() };
    let mut loader = with_rules(loader.with_limits(limits.clone()), rules.unwrap_or_default())?;
    for (symbol, size) in dims.into_iter().flatten() {
        loader = loader.with_size(&symbol, size.try_into().map_err(|_| wrong(format!("{size} is not a size")))?);
    }
    for (name, axes) in inputs.into_iter().flatten() {
        loader = loader.with_input(&name, shape_of(axes)?);
    }
    for text in assume.into_iter().flatten() {
        let stated = Constraint::parse_stated(&text).map_err(|error| wrong(format!("`{text}`: {error}")))?;
        loader = stated.into_iter().fold(loader, Loader::with_constraint);
    }
    if let Some(name) = format {
        loader = loader.with_format(named("format", name, Format::ALL, Format::name)?);
    }
    if trust_declared {
        loader = loader.with_declared_sizes_trusted();
    }

    let (py, serialize) = (source.py(), source.getattr_opt("SerializeToString")?);
    match serialize.map_or(Ok(source.clone()), |serialize| serialize.call0())?.extract::<PyBackedBytes>() {
        Ok(bytes) => {
            Model::inferring(py, limits, || loader.load_bytes(&format!("model.{}", format.unwrap_or("onnx")), bytes))
        }
        Err(_) => {
            let path: PathBuf = source.extract()?;
            Model::inferring(py, limits, || loader.load(path))
        }
    }
}
