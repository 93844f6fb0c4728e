//! The protobuf layer: views of the few ONNX messages and fields that decide shapes.
//!
//! Everything borrows from the file. A nested message stays a slice of bytes until somebody asks for it,
//! so decoding never recurses. Nothing here knows what a graph of ours is.

mod attribute;
pub(crate) mod edit;
mod model;
mod tensor;
mod types;
mod wire;

pub(crate) use attribute::{AttributeProto, AttributeValue, Payload};
pub(crate) use model::{FunctionProto, GraphProto, ModelProto, NodeProto, ValueInfoProto};
pub(crate) use tensor::{ExternalData, Storage, TensorProto};
pub(crate) use types::{Dimension, TypeProto};
pub(crate) use wire::{Decoded, Malformed, find_field, for_each_field, nested_in};
