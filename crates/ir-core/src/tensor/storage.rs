//! Elements that are fetched when they are first asked for.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use smol_str::SmolStr;

use super::{FileRange, check_length, count_of};
use crate::{DType, TensorShape};

/// Where a format keeps a tensor that must be found or decoded before it can be read.
pub trait TensorSource: Any + Send + Sync {
    /// The bytes, laid out as [`Tensor::bytes`](crate::Tensor::bytes) describes, or why they cannot be had.
    ///
    /// This is called once at most. The caller checks the length, and adds the tensor's name to the cause.
    fn load(&self) -> Result<Bytes, String>;
}

/// Why a tensor's elements cannot be had, or cannot make a tensor. It names the tensor, and the file if there is one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", .0.0, .0.1)]
pub struct DataError(Arc<(String, String)>);

impl DataError {
    #[cold]
    pub(super) fn new(tensor: String, cause: String) -> Self {
        Self(Arc::new((tensor, cause)))
    }

    /// What is wrong, without the tensor's name.
    pub fn cause(&self) -> &str {
        &self.0.1
    }
}

pub(super) enum Place {
    Nowhere,
    File(FileRange),
    Source(Box<dyn TensorSource>),
}

pub(super) struct Stored {
    pub name: SmolStr,
    pub place: Place,
    /// A failure is kept too, so that a tensor equals the same things for as long as it lives.
    loaded: OnceLock<Result<Bytes, DataError>>,
}

impl Stored {
    pub(super) fn new(name: &str, place: Place) -> Self {
        Self { name: name.into(), place, loaded: OnceLock::new() }
    }

    pub(super) fn load(&self, dtype: DType, shape: &TensorShape) -> Result<&Bytes, DataError> {
        let fetch = || {
            let bytes = match (&self.place, count_of(shape)) {
                (Place::Nowhere | Place::File(_), Some(0)) => Bytes::new(),
                (Place::Nowhere, _) => return Err("the model comes without its elements".to_owned()),
                (Place::File(range), count) => range.read(count.and_then(|count| dtype.bytes_for(count)))?,
                (Place::Source(source), _) => source.load()?,
            };
            check_length(dtype, shape, &bytes).map(|()| bytes)
        };
        self.loaded.get_or_init(|| fetch().map_err(|cause| self.error(cause))).as_ref().map_err(Clone::clone)
    }

    pub(super) fn error(&self, cause: String) -> DataError {
        DataError::new(format!("tensor `{}`", self.name), cause)
    }
}
