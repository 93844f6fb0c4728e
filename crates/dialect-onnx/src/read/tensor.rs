//! Reads tensors. A small one is decoded at once, and any other keeps only its place.

use ir_core::{Bytes, DType, Diagnostic, FileRange, Limit, Tensor, TensorShape, TensorSource};
use shape_infer::Contents;

use super::{Reader, Step, Stop};
use crate::dtype::dtype_from_code;
use crate::proto::{SparseTensorProto, Storage, TensorProto};

/// The shapes of recent tensors. A model has few, so most tensors need no memory for theirs.
#[derive(Default)]
pub(super) struct RecentShapes([TensorShape; 32]);

impl RecentShapes {
    fn get(&mut self, dims: &[i64]) -> Step<TensorShape> {
        let hash =
            dims.iter().fold(dims.len() as u64, |hash, &size| (hash ^ size as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let recent = &mut self.0[(hash >> 59) as usize];
        if recent.dims().is_none_or(|known| known != dims) {
            *recent = shape_of(dims)?;
        }
        Ok(recent.clone())
    }
}

impl Reader<'_> {
    /// `label` names the tensor in messages if it has no name of its own.
    pub(super) fn tensor(&mut self, proto: &TensorProto<'_>, label: &str) -> Step<Tensor> {
        self.limits.check(Limit::Rank, proto.dims.len())?;
        let tensor = self.dense(proto, label)?;
        if let Some(range) = tensor.file_range().filter(|_| Contents::are_followed(&tensor))
            && let Err(error) = tensor.bytes()
            && self.unreadable_files.insert(range.file.location().to_owned())
        {
            let cause = format!("small tensors are not read, so sizes may stay unknown: {}", error.cause());
            self.diagnostics.push(Diagnostic::warning(cause));
        }
        Ok(tensor)
    }

    /// A sparse tensor, as the dense one that it stands for.
    pub(super) fn sparse_tensor(&mut self, proto: &SparseTensorProto<'_>, label: &str) -> Step<Tensor> {
        self.limits.check(Limit::Rank, proto.dims.len())?;
        let values = self.dense(&proto.values, label)?;
        let indices = proto.indices.as_ref().map(|indices| self.dense(indices, label)).transpose()?;
        let (dtype, shape, name) = (values.dtype(), shape_of(&proto.dims)?, name_of(&proto.values, label));
        let source = Sparse { message: self.file.slice_ref(proto.message), dims: proto.dims.to_vec(), values, indices };
        Ok(Tensor::from_source(dtype, shape, name, source))
    }

    fn dense(&mut self, proto: &TensorProto<'_>, label: &str) -> Step<Tensor> {
        let (file, folder) = (self.file, self.folder);
        let Some(dtype) = dtype_from_code(proto.data_type) else {
            return Err(Stop::invalid(format_args!("there is no element type {}", proto.data_type)));
        };
        let (shape, name) = (self.shapes.get(&proto.dims)?, name_of(proto, label));
        let is_small = proto.element_count() <= Tensor::SMALL;
        match proto.storage {
            Storage::External => {
                let data = proto.external_data()?;
                let number = |text: Option<&str>| {
                    let refusal =
                        |text| Stop::invalid(format_args!("`{text}` is no offset or length of external data"));
                    text.map(|text| text.trim_ascii().parse::<u64>().map_err(|_| refusal(text))).transpose()
                };
                let range =
                    FileRange::new(folder.file(data.location), number(data.offset)?.unwrap_or(0), number(data.length)?);
                Ok(Tensor::in_file(dtype, shape, name, range))
            }
            Storage::Absent if proto.element_count() > 0 => Ok(Tensor::absent(dtype, shape, name)),
            _ if is_small => decode(file, proto, dtype, shape),
            storage => {
                // Raw bytes are measured without being read.
                if matches!(storage, Storage::Raw(_)) {
                    decode(file, proto, dtype, shape.clone())?;
                }
                Ok(Tensor::from_source(dtype, shape, name, Inline { message: file.slice_ref(proto.message), dtype }))
            }
        }
    }
}

fn name_of<'n>(proto: &TensorProto<'n>, label: &'n str) -> &'n str {
    if proto.name.is_empty() { label } else { proto.name }
}

fn shape_of(dims: &[i64]) -> Step<TensorShape> {
    match dims.iter().find(|&&size| size < 0) {
        Some(size) => Err(Stop::invalid(format_args!("a tensor cannot have size {size}"))),
        None => Ok(dims.into()),
    }
}

/// The elements that a message holds itself. Raw bytes and packed floats stay a slice of the file.
fn decode(file: &Bytes, proto: &TensorProto<'_>, dtype: DType, shape: TensorShape) -> Step<Tensor> {
    let tensor = match (proto.storage, dtype) {
        (_, DType::String) => Tensor::from_strings(shape, proto.strings()?),
        (Storage::Raw(bytes), _) => Tensor::from_bytes(dtype, shape, file.slice_ref(bytes)),
        _ => match proto.packed_floats()? {
            Some(bytes) => Tensor::from_bytes(dtype, shape, file.slice_ref(bytes)),
            // Each number is then a byte of several elements.
            None if matches!(dtype.bits(), Some(2 | 4)) => {
                Tensor::from_bytes(dtype, shape, Vec::from_iter(proto.codes()?.into_iter().map(|code| code as u8)))
            }
            None => Tensor::from_codes(dtype, shape, proto.codes()?),
        },
    };
    tensor.map_err(|error| Stop::invalid(format_args!("the tensor is malformed: {}", error.cause())))
}

/// A large tensor inside the model's file. The writer copies its message as it is.
pub(crate) struct Inline {
    pub message: Bytes,
    dtype: DType,
}

impl TensorSource for Inline {
    fn load(&self) -> Result<Bytes, String> {
        let proto = TensorProto::decode(&self.message).map_err(Stop::from);
        let tensor = proto.and_then(|proto| decode(&self.message, &proto, self.dtype, proto.dims[..].into()));
        tensor.map_err(|stop| stop.describe(&self.message))?.bytes().cloned().map_err(|error| error.to_string())
    }
}

/// The elements that are not zero, and where they are.
pub(crate) struct Sparse {
    message: Bytes,
    dims: Vec<i64>,
    values: Tensor,
    indices: Option<Tensor>,
}

impl Sparse {
    /// A few bytes can describe a dense tensor of any size.
    const MOST_ELEMENTS: usize = 1 << 28;

    /// The encoded tensor, unless a part of it lies in another file.
    pub(crate) fn whole_message(&self) -> Option<&[u8]> {
        let mut parts = self.indices.iter().chain([&self.values]);
        parts.all(|part| part.file_range().is_none()).then_some(&self.message)
    }

    /// The row-major position of each value. The file gives either those, or a row of coordinates for each.
    fn positions(&self, count: usize) -> Result<Vec<usize>, String> {
        let Some(indices) = &self.indices else { return Ok(Vec::new()) };
        let numbers: Vec<i128> = indices.ints().map_err(|error| error.cause().to_owned())?.collect();
        let sizes = if indices.shape().rank() == Some(2) { &self.dims[..] } else { &[count as i64] };
        let step = |position: usize, (&index, &size): (&i128, &i64)| {
            (0..i128::from(size)).contains(&index).then(|| position * size as usize + index as usize)
        };
        let rows = numbers.chunks(sizes.len().max(1));
        let positions: Option<Vec<usize>> = rows.map(|row| row.iter().zip(sizes).try_fold(0, step)).collect();
        positions
            .filter(|all| all.iter().all(|&position| position < count))
            .ok_or("an index is out of range".to_owned())
    }
}

impl TensorSource for Sparse {
    fn load(&self) -> Result<Bytes, String> {
        let count = self.dims.iter().fold(1usize, |count, &size| count.saturating_mul(size as usize));
        if count > Self::MOST_ELEMENTS {
            return Err(format!("a sparse tensor is only made dense up to {} elements", Self::MOST_ELEMENTS));
        }
        let positions = self.positions(count)?;
        if Some(positions.len()) != self.values.element_count() {
            return Err("it does not have one index for each value".to_owned());
        }
        let dense = || {
            if self.values.dtype() == DType::String {
                let mut strings = vec![&[][..]; count];
                positions.iter().zip(self.values.strings()?).for_each(|(&at, string)| strings[at] = string);
                return Tensor::from_strings([count], strings)?.bytes().cloned();
            }
            let parts = if matches!(self.values.dtype(), DType::C64 | DType::C128) { 2 } else { 1 };
            let slots = positions.iter().flat_map(|&at| at * parts..(at + 1) * parts);
            let given: rustc_hash::FxHashMap<usize, u64> = slots.zip(self.values.codes()?).collect();
            let codes = (0..count * parts).map(|slot| given.get(&slot).copied().unwrap_or(0));
            Tensor::from_codes(self.values.dtype(), [count], codes)?.bytes().cloned()
        };
        dense().map_err(|error| error.cause().to_owned())
    }
}
