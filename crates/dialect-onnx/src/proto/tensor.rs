//! `TensorProto`: a tensor's name and shape, and where its elements are.

use smallvec::SmallVec;

use super::wire::{Decoded, Field, for_each_field, repeated_in};

const FLOAT_DATA: u32 = 4;
const INT32_DATA: u32 = 5;
const STRING_DATA: u32 = 6;
const INT64_DATA: u32 = 7;
const DOUBLE_DATA: u32 = 10;
const UINT64_DATA: u32 = 11;

/// Where a tensor's elements are.
#[derive(Clone, Copy, Default)]
pub(crate) enum Storage<'a> {
    /// Nowhere that we read, as when weights have been stripped.
    #[default]
    Absent,
    /// Little-endian bytes.
    Raw(&'a [u8]),
    /// Repeated fields: see [`TensorProto::codes`].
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
    pub(crate) length: Option<&'a str>,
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
    pub(crate) const DIMS: u32 = 1;
    pub(crate) const DATA_TYPE: u32 = 2;
    pub(crate) const STRING_DATA: u32 = STRING_DATA;
    pub(crate) const NAME: u32 = 8;
    pub(crate) const RAW_DATA: u32 = 9;
    pub(crate) const EXTERNAL_DATA: u32 = 13;
    pub(crate) const DATA_LOCATION: u32 = 14;
    /// Every field that holds elements, or says where they are.
    pub(crate) const ELEMENTS: [u32; 9] = [
        FLOAT_DATA,
        INT32_DATA,
        STRING_DATA,
        INT64_DATA,
        DOUBLE_DATA,
        UINT64_DATA,
        Self::RAW_DATA,
        Self::EXTERNAL_DATA,
        Self::DATA_LOCATION,
    ];

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let (mut tensor, mut is_external) = (Self { message, ..Self::default() }, false);
        for_each_field(message, |field| {
            match field.number() {
                Self::DIMS => field.ints(|size| tensor.dims.push(size))?,
                Self::DATA_TYPE => tensor.data_type = field.int()?,
                Self::NAME => tensor.name = field.text()?,
                Self::RAW_DATA if !field.bytes()?.is_empty() => tensor.storage = Storage::Raw(field.bytes()?),
                Self::DATA_LOCATION => is_external = field.int()? == 1,
                FLOAT_DATA | INT32_DATA | STRING_DATA | INT64_DATA | DOUBLE_DATA | UINT64_DATA
                    if matches!(tensor.storage, Storage::Absent) =>
                {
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

    /// It saturates, and a negative size counts as a huge one.
    #[inline]
    pub(crate) fn element_count(&self) -> usize {
        self.dims.iter().fold(1, |count, &size| count.saturating_mul(size.try_into().unwrap_or(usize::MAX)))
    }

    /// The bits of each number in the repeated fields, as raw storage would hold them.
    pub(crate) fn codes(&self) -> Decoded<Vec<u64>> {
        let mut codes = Vec::new();
        for_each_field(self.message, |field| match field.number() {
            FLOAT_DATA => field.floats(|float| codes.push(float.to_bits().into())),
            DOUBLE_DATA => field.doubles(|double| codes.push(double.to_bits())),
            INT32_DATA | INT64_DATA | UINT64_DATA => field.ints(|int| codes.push(int.cast_unsigned())),
            _ => Ok(()),
        })?;
        Ok(codes)
    }

    /// The bytes of floats or doubles that are all packed in one field, and so laid out as raw storage is.
    pub(crate) fn packed_floats(&self) -> Decoded<Option<&'a [u8]>> {
        let (mut packed, mut fields) = (None, 0);
        for_each_field(self.message, |field| {
            if matches!(field.number(), FLOAT_DATA | DOUBLE_DATA) {
                (packed, fields) = (field.bytes().ok(), fields + 1);
            }
            Ok(())
        })?;
        Ok(packed.filter(|_| fields == 1))
    }

    pub(crate) fn strings(&self) -> Decoded<Vec<&'a [u8]>> {
        repeated_in(self.message, STRING_DATA)
    }

    pub(crate) fn external_data(&self) -> Decoded<ExternalData<'a>> {
        let mut external = ExternalData::default();
        for_each_field(self.message, |field| {
            if field.number() == Self::EXTERNAL_DATA {
                match entry(field.bytes()?, Field::bytes)? {
                    (b"location", location) => external.location = location,
                    (b"offset", offset) => external.offset = Some(offset),
                    (b"length", length) => external.length = Some(length),
                    _ => {}
                }
            }
            Ok(())
        })?;
        Ok(external)
    }
}

#[derive(Default)]
pub(crate) struct SparseTensorProto<'a> {
    /// Its name is that of the whole.
    pub(crate) values: TensorProto<'a>,
    pub(crate) indices: Option<TensorProto<'a>>,
    pub(crate) dims: SmallVec<[i64; 6]>,
    pub(crate) message: &'a [u8],
}

impl<'a> SparseTensorProto<'a> {
    pub(crate) const VALUES: u32 = 1;

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut sparse = Self { message, ..Self::default() };
        for_each_field(message, |field| {
            match field.number() {
                Self::VALUES => sparse.values = TensorProto::decode(field.bytes()?)?,
                2 => sparse.indices = Some(TensorProto::decode(field.bytes()?)?),
                3 => field.ints(|size| sparse.dims.push(size))?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(sparse)
    }
}

/// A `StringStringEntryProto`.
pub(crate) fn key_and_value(message: &[u8]) -> Decoded<(&str, &str)> {
    entry(message, Field::text)
}

/// A `StringStringEntryProto` whose key `as_key` reads. A key that is only compared need not be checked to be text.
#[inline(always)]
fn entry<'a, K: Default>(message: &'a [u8], as_key: impl Fn(&Field<'a>) -> Decoded<K>) -> Decoded<(K, &'a str)> {
    let (mut key, mut value) = (K::default(), "");
    for_each_field(message, |field| {
        match field.number() {
            1 => key = as_key(&field)?,
            2 => value = field.text()?,
            _ => {}
        }
        Ok(())
    })?;
    Ok((key, value))
}
