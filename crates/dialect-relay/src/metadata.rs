//! The JSON after `#[metadata]`: a graph of TVM objects that `meta[KEY][N]` points into.
//!
//! Nodes name each other by index, and node 0 is null. Every index is checked when it is followed.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ir_core::{Bytes, TensorSource};
use serde::Deserialize;

/// How much of the metadata is read for one step of the expansion limit.
pub(crate) const BYTES_A_STEP: usize = 16;

/// Why the metadata cannot say what a reference stands for.
#[derive(Debug, thiserror::Error)]
pub(crate) enum MetadataError {
    #[error("the metadata has no such entry")]
    NoEntry,
    #[error("the metadata points to a node {0}, which it does not have")]
    NoNode(usize),
    #[error("a `{kind}` in the metadata has no valid `{field}`")]
    Field { kind: String, field: &'static str },
    #[error("the metadata holds a `{found}` where {wanted} must be")]
    Kind { found: String, wanted: &'static str },
    #[error("the constant's data is cut short or is no TVM array")]
    Array,
    #[error("the constant's element type `{0}` is not supported")]
    ElementType(String),
    #[error("the name of a size may have at most {} bytes", crate::LONGEST_NAME)]
    LongName,
    #[error(transparent)]
    Limit(#[from] ir_core::LimitExceeded),
}

/// A string that borrows from the file unless it has escapes. Arrays are most of a file, and are not copied.
#[derive(Debug, Deserialize)]
struct Text<'s>(#[serde(borrow)] Cow<'s, str>);

#[derive(Debug, Deserialize)]
pub(crate) struct Metadata<'s> {
    root: usize,
    #[serde(borrow)]
    nodes: Vec<Node<'s>>,
    #[serde(borrow, default, rename = "b64ndarrays")]
    arrays: Vec<Text<'s>>,
    /// The node that lists the entries of each key.
    #[serde(skip)]
    lists: HashMap<String, usize>,
    /// The text that was parsed, and a copy of it that weights may keep.
    #[serde(skip)]
    json: (&'s str, Bytes),
}

#[derive(Debug, Deserialize)]
pub(crate) struct Node<'s> {
    #[serde(borrow)]
    type_key: Text<'s>,
    #[serde(borrow, default)]
    attrs: BTreeMap<&'s str, Text<'s>>,
    #[serde(default)]
    keys: Vec<String>,
    /// The elements of an array or the values of a map.
    #[serde(default)]
    pub(crate) data: Vec<usize>,
    /// The value of a string or of a boxed number.
    #[serde(default, rename = "repr_str")]
    pub(crate) text: String,
}

/// What leads a constant's data, and the elements if they are few.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Array {
    /// The element type as Relay spells it.
    pub(crate) dtype: String,
    pub(crate) dims: Vec<i64>,
    /// Little-endian.
    pub(crate) bytes: Option<Vec<u8>>,
}

impl<'s> Metadata<'s> {
    pub(crate) fn parse(json: &'s str, shared: Bytes) -> Result<Self, serde_json::Error> {
        let mut metadata: Self = serde_json::from_str(json)?;
        metadata.json = (json, shared);
        if let Some(root) = metadata.nodes.get(metadata.root) {
            metadata.lists = root.keys.iter().cloned().zip(root.data.iter().copied()).collect();
        }
        Ok(metadata)
    }

    /// Whether a named size has 64 bits.
    pub(crate) fn has_wide_variables(&self) -> bool {
        let mut variables = self.nodes.iter().filter(|node| matches!(node.kind(), "tir.Var" | "tir.SizeVar"));
        variables.any(|node| node.fields().any(|field| field == ("dtype", "int64")))
    }

    pub(crate) fn node(&self, index: usize) -> Result<&Node<'s>, MetadataError> {
        self.nodes.get(index).ok_or(MetadataError::NoNode(index))
    }

    /// The index of the node that `meta[key][position]` stands for.
    pub(crate) fn entry(&self, key: &str, position: usize) -> Result<usize, MetadataError> {
        let &list = self.lists.get(key).ok_or(MetadataError::NoEntry)?;
        self.node(list)?.data.get(position).copied().ok_or(MetadataError::NoEntry)
    }

    /// Decodes no more of a `relay.Constant` than its type needs, unless it is small.
    pub(crate) fn array(&self, constant: &Node) -> Result<(Array, EncodedArray), MetadataError> {
        // Room for the header of the highest rank, and for any tensor that could hold a shape.
        const MOST_DECODED: usize = 2048;
        let Text(encoded) = self.arrays.get(constant.number::<usize>("data")?).ok_or(MetadataError::Array)?;
        let head = &encoded.as_bytes()[..encoded.len().min(MOST_DECODED)];
        let array = Array::from_base64(head).ok_or(MetadataError::Array)?;
        let (json, shared) = &self.json;
        let text = match encoded {
            Cow::Borrowed(part) => shared.slice(part.as_ptr().addr() - json.as_ptr().addr()..).slice(..part.len()),
            Cow::Owned(unescaped) => unescaped.clone().into(),
        };
        Ok((array, EncodedArray(text)))
    }
}

/// The base64 text of a whole array, which is decoded if its elements are ever asked for.
pub(crate) struct EncodedArray(Bytes);

impl TensorSource for EncodedArray {
    fn load(&self) -> Result<Bytes, String> {
        let bytes = Array::from_base64(&self.0).and_then(|array| array.bytes);
        bytes.map(Bytes::from).ok_or_else(|| MetadataError::Array.to_string())
    }
}

impl<'s> Node<'s> {
    pub(crate) fn kind(&self) -> &str {
        &self.type_key.0
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'s str, &str)> {
        self.attrs.iter().map(|(&name, Text(value))| (name, &**value))
    }

    pub(crate) fn steps_to_read(&self) -> usize {
        let bytes = self.text.len() + self.fields().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        self.attrs.len() + self.data.len() + bytes / BYTES_A_STEP
    }

    /// A field that holds a number or the index of a node.
    pub(crate) fn number<T: std::str::FromStr>(&self, field: &'static str) -> Result<T, MetadataError> {
        self.attrs.get(field).and_then(|Text(value)| value.parse().ok()).ok_or_else(|| self.invalid(field))
    }

    fn invalid(&self, field: &'static str) -> MetadataError {
        MetadataError::Field { kind: self.quoted_kind(), field }
    }

    pub(crate) fn is_not(&self, wanted: &'static str) -> MetadataError {
        MetadataError::Kind { found: self.quoted_kind(), wanted }
    }

    fn quoted_kind(&self) -> String {
        const LONGEST: usize = 60;
        self.kind().chars().take(LONGEST).collect()
    }
}

impl Array {
    fn from_base64(text: &[u8]) -> Option<Self> {
        Self::decode(&BASE64_STANDARD.decode(text).ok()?)
    }

    fn decode(mut bytes: &[u8]) -> Option<Self> {
        const MAGIC: u64 = 0xDD5E_40F0_96B4_A13F;
        fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
            let (taken, rest) = bytes.split_first_chunk()?;
            *bytes = rest;
            Some(*taken)
        }
        let natural = |bytes: &mut &[u8]| take(bytes).map(i64::from_le_bytes).filter(|&number| number >= 0);

        take(&mut bytes).filter(|&magic| u64::from_le_bytes(magic) == MAGIC)?;
        let _reserved_and_device: [u8; 16] = take(&mut bytes)?;
        let rank = u32::from_le_bytes(take(&mut bytes)?);
        let dtype = match take(&mut bytes)? {
            [1, 1, 1, 0] => "bool".to_owned(),
            [0, bits, 1, 0] => format!("int{bits}"),
            [1, bits, 1, 0] => format!("uint{bits}"),
            [2, bits, 1, 0] => format!("float{bits}"),
            [4, bits, 1, 0] => format!("bfloat{bits}"),
            [6, 8, 1, 0] => "e4m3_float8".to_owned(),
            [7, 8, 1, 0] => "e5m2_float8".to_owned(),
            _ => return None,
        };
        let dims = (0..rank).map(|_| natural(&mut bytes)).collect::<Option<_>>()?;
        let length = usize::try_from(natural(&mut bytes)?).ok()?;
        Some(Self { dtype, dims, bytes: bytes.get(..length).map(<[u8]>::to_vec) })
    }
}
