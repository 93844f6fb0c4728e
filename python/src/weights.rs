//! Shows a tensor to numpy where it lies.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use shapewright::ir::{Bytes, Tensor};

use crate::errors::ReadError;

/// Bytes that an array reads. The array holds this, and this holds the file.
#[pyclass(module = "shapewright", frozen)]
struct Storage(Bytes);

#[pymethods]
impl Storage {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (interface, is_read_only) = (PyDict::new(py), true);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("shape", (self.0.len(),))?;
        interface.set_item("data", (self.0.as_ptr() as usize, is_read_only))?;
        Ok(interface)
    }
}

/// numpy's element type. For one that is narrower than a byte there is none.
fn dtype_of<'py>(py: Python<'py>, tensor: &Tensor) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (name, bits) = (tensor.dtype().name(), tensor.dtype().bits().unwrap_or(0));
    let extra = |name: &str| py.import("ml_dtypes")?.getattr(name).map(Some);
    let plain = |code: &str| py.import("numpy")?.call_method1("dtype", (code,)).map(Some);
    match (name, bits) {
        ("bool", _) => plain("?"),
        ("bf16", _) => extra("bfloat16"),
        ("f8e8m0", _) => extra("float8_e8m0fnu"),
        (_, ..8) => Ok(None),
        (_, 8) if tensor.dtype().is_float() => extra(&name.replacen("f8", "float8_", 1)),
        _ => plain(&format!("<{}{}", &name[..1], bits / 8)),
    }
}

/// A read-only array over a tensor's bytes. Packed elements come as their bytes, and only strings are copied.
pub(crate) fn array_of<'py>(py: Python<'py>, tensor: &Tensor) -> PyResult<Bound<'py, PyAny>> {
    let unreadable = |cause: shapewright::ir::DataError| ReadError::new_err(cause.to_string());
    let (numpy, shape) = (py.import("numpy")?, PyTuple::new(py, tensor.sizes().unwrap_or_default())?);
    if tensor.dtype() == shapewright::ir::DType::String {
        let strings = Vec::from_iter(tensor.strings().map_err(unreadable)?);
        return numpy.call_method1("array", (strings, "O"))?.call_method1("reshape", (shape,));
    }
    let bytes = py.detach(|| tensor.bytes().cloned()).map_err(unreadable)?;
    let flat = numpy.call_method1("asarray", (Storage(bytes),))?;
    match dtype_of(py, tensor)? {
        Some(dtype) => flat.call_method1("view", (dtype,))?.call_method1("reshape", (shape,)),
        None => Ok(flat),
    }
}
