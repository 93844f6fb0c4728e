//! The native half of the Python package. It converts values and calls the library, and decides nothing itself.

mod errors;
mod loading;
mod model;
mod results;
mod rules;
mod sizes;
mod weights;

use pyo3::prelude::*;
use shapewright::ir::Limits;

/// Does work without the GIL, on a stack that is deep enough for `limits` whichever thread calls.
fn released<T: Send>(py: Python<'_>, limits: &Limits, work: impl FnOnce() -> T + Send) -> T {
    let bytes = limits.stack_size();
    py.detach(|| stacker::maybe_grow(bytes, bytes, work))
}

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    released(py, &Limits::default(), || shapewright::cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        errors::{Error, InvalidModelError, ReadError, UnknownNameError, WriteError},
        loading::load,
        model::Model,
        results::{Constraint, Cost, Diagnostic, SizeSet},
        rules::Node,
        run_command,
        sizes::{Size, Type, maximum, minimum},
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's own name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
