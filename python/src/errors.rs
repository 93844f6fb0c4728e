//! The package's exceptions, which carry the library's messages.

use pyo3::exceptions::PyException;
use pyo3::{PyErr, create_exception};
use shapewright::rewrite::RewriteError;
use shapewright::syntax::plain_text;

create_exception!(shapewright, Error, PyException, "The base of the package's exceptions.");
create_exception!(shapewright, ReadError, Error, "A file cannot be read, or its format cannot be told.");
create_exception!(shapewright, WriteError, Error, "A model cannot be written there, or in that format.");
create_exception!(shapewright, InvalidModelError, Error, "The model has errors, and this call needs a valid one.");
create_exception!(shapewright, UnknownNameError, Error, "The model has no value, input, symbol or rule of that name.");

pub(crate) fn raise(error: shapewright::Error) -> PyErr {
    use shapewright::Error::*;
    let message = plain_text(&error.to_string()).into_owned();
    match error {
        Read { .. } | UnknownFormat { .. } => ReadError::new_err(message),
        Write { .. } => WriteError::new_err(message),
        Malformed { .. } | Rewrite(RewriteError::InvalidGraph { .. }) => InvalidModelError::new_err(message),
        NoSuch { .. } => UnknownNameError::new_err(message),
        _ => Error::new_err(message),
    }
}

/// For an argument that has the right type and no meaning.
pub(crate) fn wrong(cause: impl std::fmt::Display) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(cause.to_string())
}
