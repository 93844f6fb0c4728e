//! Sizes and types. A number is an `int`, the unknown is `None`, and any other size is a `Size`.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use shapewright::ir::{self, DType, Dim, Symbol, TensorShape};

use crate::errors::{UnknownNameError, wrong};

/// A size that depends on symbols, such as `(h + 1) // 2`.
#[pyclass(module = "shapewright", frozen, eq, hash, str = "{0}", from_py_object)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Size(Dim);

/// A size as Python gives it.
#[derive(FromPyObject)]
pub(crate) enum Given {
    #[pyo3(annotation = "Size")]
    Formula(Size),
    #[pyo3(annotation = "int")]
    Number(i64),
}

impl From<Given> for Dim {
    fn from(size: Given) -> Self {
        match size {
            Given::Formula(Size(size)) => size,
            Given::Number(number) => number.into(),
        }
    }
}

/// An axis of a shape, which may also be a size in writing.
#[derive(FromPyObject)]
pub(crate) enum Axis {
    #[pyo3(annotation = "Size | int")]
    Size(Given),
    #[pyo3(annotation = "str")]
    Text(String),
}

pub(crate) fn shape_of(axes: Vec<Option<Axis>>) -> PyResult<TensorShape> {
    let size = |axis| match axis {
        Some(Axis::Size(Given::Number(number @ ..0))) => Err(wrong(format!("{number} is not a size"))),
        Some(Axis::Size(size)) => Ok(size.into()),
        Some(Axis::Text(text)) => text.parse().map_err(|error| wrong(format!("`{text}`: {error}"))),
        None => Ok(Dim::unknown()),
    };
    axes.into_iter().map(size).collect()
}

/// A size as Python gets it.
pub(crate) struct Shown(pub Dim);

impl<'py> IntoPyObject<'py> for Shown {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        if self.0.is_symbolic() {
            Size(self.0).into_bound_py_any(py)
        } else {
            self.0.as_constant().into_bound_py_any(py)
        }
    }
}

pub(crate) type Bindings = HashMap<String, i64>;

/// Looks each symbol up in `sizes`, once they are all known to be there.
pub(crate) fn lookup(symbols: &[Symbol], sizes: Option<Bindings>) -> PyResult<impl Fn(&Symbol) -> Option<i64>> {
    let sizes = sizes.unwrap_or_default();
    let size_of = move |symbol: &Symbol| sizes.get(symbol.name()?).copied();
    match symbols.iter().find(|symbol| size_of(symbol).is_none()) {
        Some(missing) => Err(UnknownNameError::new_err(format!("no size is given for {missing}"))),
        None => Ok(size_of),
    }
}

fn divisor(size: impl Into<Dim>) -> PyResult<Dim> {
    Some(size.into()).filter(|size| *size != 0).ok_or_else(|| PyZeroDivisionError::new_err("a size is divided by zero"))
}

/// What `__reduce__` gives: a function, and the arguments with which it makes the object again.
type Reduced<'py> = (Bound<'py, PyAny>, (String,));

/// Pickles `value` as its text, which the `_parse` of its class reads back.
fn reduced<'py, T: Display + FromStr>(class: Bound<'py, PyType>, value: &T) -> PyResult<Reduced<'py>> {
    let text = value.to_string();
    // A rule may see a symbol that means something only within one inference, and has no text form.
    if text.parse::<T>().is_err() {
        return Err(PyTypeError::new_err(format!("cannot pickle {text}")));
    }
    Ok((class.getattr("_parse")?, (text,)))
}

#[pymethods]
impl Size {
    /// The symbol of this name.
    #[new]
    fn new(name: &str) -> Self {
        Self(Dim::named(name))
    }

    /// The names of the symbols that it depends on.
    #[getter]
    fn symbols(&self) -> Vec<String> {
        self.0.symbols().iter().map(|symbol| symbol.name().map_or_else(|| symbol.to_string(), str::to_owned)).collect()
    }

    /// The number that it is under these sizes of its symbols.
    #[pyo3(signature = (**sizes))]
    fn evaluate(&self, sizes: Option<Bindings>) -> PyResult<i64> {
        let number = self.0.evaluate(lookup(&self.0.symbols(), sizes)?);
        number.ok_or_else(|| wrong(format!("{} overflows or divides by zero at these sizes", self.0)))
    }

    #[classmethod]
    fn _parse(_class: &Bound<'_, PyType>, text: &str) -> PyResult<Self> {
        text.parse().map(Self).map_err(wrong)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduced(py.get_type::<Self>(), &self.0)
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    fn __neg__(&self) -> Shown {
        Shown(-&self.0)
    }

    fn __add__(&self, other: Given) -> Shown {
        Shown(&self.0 + Dim::from(other))
    }

    fn __radd__(&self, other: Given) -> Shown {
        self.__add__(other)
    }

    fn __sub__(&self, other: Given) -> Shown {
        Shown(&self.0 - Dim::from(other))
    }

    fn __rsub__(&self, other: Given) -> Shown {
        Shown(Dim::from(other) - &self.0)
    }

    fn __mul__(&self, other: Given) -> Shown {
        Shown(&self.0 * Dim::from(other))
    }

    fn __rmul__(&self, other: Given) -> Shown {
        self.__mul__(other)
    }

    fn __floordiv__(&self, other: Given) -> PyResult<Shown> {
        Ok(Shown(&self.0 / divisor(other)?))
    }

    fn __rfloordiv__(&self, other: Given) -> Shown {
        Shown(Dim::from(other) / &self.0)
    }

    fn __mod__(&self, other: Given) -> PyResult<Shown> {
        Ok(Shown(&self.0 % divisor(other)?))
    }

    fn __rmod__(&self, other: Given) -> Shown {
        Shown(Dim::from(other) % &self.0)
    }
}

/// The smaller of two sizes, as a formula.
#[pyfunction]
pub(crate) fn minimum(left: Given, right: Given) -> Shown {
    Shown(Dim::from(left).min(Dim::from(right)))
}

/// The greater of two sizes, as a formula.
#[pyfunction]
pub(crate) fn maximum(left: Given, right: Given) -> Shown {
    Shown(Dim::from(left).max(Dim::from(right)))
}

/// The type of a value. It prints as `f32[batch, 3]`.
#[pyclass(module = "shapewright", frozen, eq, hash, str = "{0}", from_py_object)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Type(pub ir::Type);

#[pymethods]
impl Type {
    /// A tensor's type. Either part may be `None`, for unknown.
    #[new]
    fn new(dtype: Option<&str>, shape: Option<Vec<Option<Axis>>>) -> PyResult<Self> {
        let dtype = dtype.map(|name| name.parse::<DType>().map_err(wrong)).transpose()?;
        Ok(Self(ir::Type::tensor(dtype, shape.map_or(Ok(TensorShape::unknown()), shape_of)?)))
    }

    /// A tensor's element type, such as `"f32"`, if it is known.
    #[getter]
    fn dtype(&self) -> Option<&'static str> {
        self.0.dtype().map(DType::name)
    }

    /// A tensor's sizes, if its rank is known.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.0.dims().map(|dims| PyTuple::new(py, dims.iter().cloned().map(Shown))).transpose()
    }

    /// The fields of a tuple, or what a sequence or an optional holds.
    #[getter]
    fn parts(&self) -> Vec<Type> {
        self.0.parts().cloned().map(Type).collect()
    }

    #[classmethod]
    fn _parse(_class: &Bound<'_, PyType>, text: &str) -> PyResult<Self> {
        text.parse().map(Self).map_err(wrong)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduced(py.get_type::<Self>(), &self.0)
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
