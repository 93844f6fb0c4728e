//! `TensorProto`: a tensor's name and shape, and where its elements are.

use smallvec::SmallVec;

use super::wire::{Decoded, for_each_field};

const FLOAT_DATA: u32 = 4;
const INT32_DATA: u32 = 5;
const STRING_DATA: u32 = 6;
const INT64_DATA: u32 = 7;
const DOUBLE_DATA: u32 = 10;
const UINT64_DATA: u32 = 11;

/// Where a tensor's elements are.
#[derive(Clone, Copy, Default)]
pub(crate) enum Storage<'a> {
    /// Nowhere that we read, as when weights have been stripped or the tensor is sparse.
    #[default]
    Absent,
    /// Little-endian bytes.
    Raw(&'a [u8]),
    /// Repeated fields: see [`TensorProto::for_each_element`].
    Typed,
    /// Another file: see [`TensorProto::external_data`].
    External,
}

/// The place of a tensor's bytes in another file.
#[derive(Default)]
pub(crate) struct ExternalData<'a> {
    pub(crate) location: &'a str,
    /// In decimal, if given.
    pub(crate) offset: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct TensorProto<'a> {
    pub(crate) name: &'a str,
    pub(crate) data_type: i64,
    pub(crate) dims: SmallVec<[i64; 6]>,
    pub(crate) storage: Storage<'a>,
    pub(crate) message: &'a [u8],
}

impl<'a> TensorProto<'a> {
    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let (mut tensor, mut is_external) = (Self { message, ..Self::default() }, false);
        for_each_field(message, |field| {
            match field.number() {
                1 => field.ints(|size| tensor.dims.push(size))?,
                2 => tensor.data_type = field.int()?,
                8 => tensor.name = field.text()?,
                9 if !field.bytes()?.is_empty() => tensor.storage = Storage::Raw(field.bytes()?),
                14 => is_external = field.int()? == 1,
                FLOAT_DATA | INT32_DATA | STRING_DATA | INT64_DATA | DOUBLE_DATA | UINT64_DATA => {
                    tensor.storage = Storage::Typed;
                }
                _ => {}
            }
            Ok(())
        })?;
        if is_external {
            tensor.storage = Storage::External;
        }
        Ok(tensor)
    }

    /// A `SparseTensorProto`, as the dense tensor that it stands for.
    pub(crate) fn decode_sparse(message: &'a [u8]) -> Decoded<Self> {
        let (mut values, mut dims) = (Self::default(), SmallVec::new());
        for_each_field(message, |field| {
            match field.number() {
                1 => values = Self::decode(field.bytes()?)?,
                3 => field.ints(|size| dims.push(size))?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self { dims, storage: Storage::Absent, message, ..values })
    }

    /// Gives `push` the bits of each number in the repeated fields, as raw storage would hold them.
    pub(crate) fn for_each_element(&self, mut push: impl FnMut(u64)) -> Decoded<()> {
        for_each_field(self.message, |field| match field.number() {
            FLOAT_DATA => field.floats(|float| push(float.to_bits().into())),
            DOUBLE_DATA => field.doubles(|double| push(double.to_bits())),
            INT32_DATA | INT64_DATA | UINT64_DATA => field.ints(|int| push(int.cast_unsigned())),
            _ => Ok(()),
        })
    }

    pub(crate) fn external_data(&self) -> Decoded<ExternalData<'a>> {
        let mut external = ExternalData::default();
        for_each_field(self.message, |field| {
            if field.number() == 13 {
                match key_and_value(field.bytes()?)? {
                    ("location", location) => external.location = location,
                    ("offset", offset) => external.offset = Some(offset),
                    _ => {}
                }
            }
            Ok(())
        })?;
        Ok(external)
    }
}

fn key_and_value(entry: &[u8]) -> Decoded<(&str, &str)> {
    let (mut key, mut value) = ("", "");
    for_each_field(entry, |field| {
        match field.number() {
            1 => key = field.text()?,
            2 => value = field.text()?,
            _ => {}
        }
        Ok(())
    })?;
    Ok((key, value))
}
