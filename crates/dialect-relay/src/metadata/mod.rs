//! The JSON after `#[metadata]`: a graph of TVM objects that `meta[KEY][N]` points into.
//!
//! Nodes name each other by index, and node 0 is null. Every index is checked when it is followed.

mod array;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ir_core::Bytes;
use serde::Deserialize;

use array::Array;

/// The bytes of metadata whose reading counts as one step of the expansion limit.
pub(crate) const BYTES_PER_STEP: usize = 16;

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
    /// The same in base64, which TVM writes for a string that is not printable ASCII. Parsing moves it to `text`.
    repr_b64: Option<String>,
}

impl<'s> Metadata<'s> {
    pub(crate) fn parse(json: &'s str, shared: Bytes) -> Result<Self, serde_json::Error> {
        let mut metadata: Self = serde_json::from_str(json)?;
        metadata.json = (json, shared);
        for node in &mut metadata.nodes {
            if let Some(encoded) = node.repr_b64.take() {
                let bytes = BASE64_STANDARD.decode(encoded).map_err(serde::de::Error::custom)?;
                node.text = String::from_utf8_lossy(&bytes).into_owned();
            }
        }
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

    /// The array of a `relay.Constant`.
    pub(crate) fn array(&self, constant: &Node) -> Result<Array, MetadataError> {
        let Text(encoded) = self.arrays.get(constant.number::<usize>("data")?).ok_or(MetadataError::Array)?;
        let (json, shared) = &self.json;
        Array::read(match encoded {
            Cow::Borrowed(part) => shared.slice(part.as_ptr().addr() - json.as_ptr().addr()..).slice(..part.len()),
            Cow::Owned(unescaped) => unescaped.clone().into(),
        })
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
        self.attrs.len() + self.data.len() + bytes / BYTES_PER_STEP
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
