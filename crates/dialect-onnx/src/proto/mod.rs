//! The protobuf layer: views of the few ONNX messages and fields that decide shapes.
//!
//! Everything borrows from the file. A nested message stays a slice of bytes until somebody asks for it,
//! so decoding never recurses. Nothing here knows what a graph of ours is.

mod attribute;
mod encode;
mod model;
mod tensor;
mod types;
mod wire;

pub(crate) use attribute::{AttributeProto, AttributeValue, Payload, VALUE_FIELDS};
pub(crate) use encode::{Edit, Message};
pub(crate) use model::{FunctionProto, GraphProto, ModelProto, NodeProto, ValueInfoProto};
pub(crate) use tensor::{SparseTensorProto, Storage, TensorProto, key_and_value};
pub(crate) use types::{Dimension, TypeProto};
pub(crate) use wire::{Malformed, find_field, merged_in, nested_in, repeated_in};
