//! A Relay module: its graph, and what the text says besides.

use std::collections::HashMap;

use ir_core::{Dim, Graph, NodeId, RegionId, Type, ValueId};

/// The name of the function that the main graph stands for.
pub(crate) const MAIN: &str = "@main";

/// What a Relay file holds that has no place in a [`Graph`]: data types, metadata, and attributes that have no
/// bearing on types. [`print`](crate::print()) needs it to give the module back whole.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub(crate) data_types: Vec<DataType>,
    pub(crate) headers: HashMap<RegionId, Header>,
    /// The `{virtual_device=...}` of parameters and `let` bindings.
    pub(crate) placements: HashMap<ValueId, String>,
    /// The attributes, as written, of each call that takes some from the metadata.
    pub(crate) attribute_texts: HashMap<NodeId, String>,
    /// The `meta[KEY][N]` of each size that is no constant.
    pub(crate) size_texts: HashMap<Dim, String>,
    /// The JSON after `#[metadata]`.
    pub(crate) metadata: Option<std::sync::Arc<str>>,
    /// Whether the text refers to metadata and has none.
    pub(crate) lacks_metadata: bool,
}

/// What a function's signature has besides its parameters and its result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header {
    pub(crate) type_parameters: Vec<String>,
    /// Each `NAME=VALUE` as written.
    pub(crate) attributes: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct DataType {
    pub(crate) name: String,
    pub(crate) is_extern: bool,
    pub(crate) type_parameters: Vec<String>,
    /// Each constructor's name and fields.
    pub(crate) constructors: Vec<(String, Vec<Type>)>,
}

/// What [`read`](crate::read) understood of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// `@main` as the main graph, and the other globals as its functions.
    pub graph: Graph,
    /// The rest of the file.
    pub extras: Extras,
    /// Every fault of syntax and naming, in the order of the text. Types are left to inference.
    pub diagnostics: Vec<ir_core::Diagnostic>,
}
