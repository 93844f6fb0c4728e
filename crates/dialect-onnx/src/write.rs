//! Writes a model back with inferred types in its declarations.
//!
//! The file is not re-encoded. Its bytes are copied through, weights and unknown fields included, and only
//! the types of the main graph's values are edited or added.

use std::borrow::Cow;
use std::io::{self, Write};

use ir_core::{DType, Dim, Limits, TensorType, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use crate::dtype::{as_map, code_of};
use crate::proto::edit::{edit_nested, header, integer, nested, replace};
use crate::proto::{
    Decoded, Dimension, GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto, find_field, for_each_field,
    nested_in,
};
use crate::read::declared_type;

/// Why a model was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The bytes are not those of the model that the graph was read from.
    #[error("{0}")]
    Original(String),
    /// The output failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes `original`, the file that the graph of `shapes` was read from, with its types declared.
///
/// Each node result of the main graph gets a `value_info` entry, or has the one that it has, or its entry as
/// an output, brought up to date. A size that is no constant is written as a `dim_param`. An input changes only
/// if the graph declares another type for it than the file. Other edits to the graph are not written.
pub fn write(original: &[u8], shapes: &Shapes<'_>, mut out: impl Write) -> Result<(), WriteError> {
    let pieces = annotated_model(original, shapes).map_err(|fault| WriteError::Original(fault.describe(original)))?;
    pieces.iter().try_for_each(|piece| out.write_all(piece))?;
    Ok(out.flush()?)
}

/// A message as runs of bytes, most of them borrowed from the original.
type Pieces<'a> = Vec<Cow<'a, [u8]>>;

fn annotated_model<'a>(original: &'a [u8], shapes: &Shapes<'_>) -> Decoded<Pieces<'a>> {
    let mut pieces = Pieces::new();
    for_each_field(original, |field| {
        if field.number() == ModelProto::GRAPH {
            let body = annotated_graph(field.bytes()?, shapes)?;
            pieces.push(header(ModelProto::GRAPH, body.iter().map(|piece| piece.len()).sum()).into());
            pieces.extend(body);
        } else {
            pieces.push(field.encoded().into());
        }
        Ok(())
    })?;
    Ok(pieces)
}

fn annotated_graph<'a>(message: &'a [u8], shapes: &Shapes<'_>) -> Decoded<Pieces<'a>> {
    let graph = shapes.graph();
    let values = graph.main().nodes().flat_map(|node| node.results());
    let inferred: FxHashMap<_, _> =
        values.filter_map(|value| Some((value.name()?, shapes.type_of(value.id())))).collect();
    let inputs: FxHashMap<_, _> =
        graph.inputs().filter_map(|(name, value)| Some((name, value.declared_type()?))).collect();
    let inferred = |name: &str| inferred.get(name).copied().filter(|ty| can_be_declared(ty));

    let (mut pieces, mut declared) = (Pieces::new(), FxHashSet::default());
    for_each_field(message, |field| {
        let mut piece = Cow::from(field.encoded());
        if let number @ (GraphProto::INPUT | GraphProto::OUTPUT | GraphProto::VALUE_INFO) = field.number() {
            let info = ValueInfoProto::decode(field.bytes()?)?;
            let is_changed =
                |ty: &&Type| declared_type(info.type_proto, &Limits::default()).is_ok_and(|old| old != **ty);
            let ty = if number == GraphProto::INPUT { inputs.get(info.name).copied() } else { inferred(info.name) };
            if let Some(ty) = ty.filter(is_changed) {
                piece = nested(number, &with_type(field.bytes()?, ty)?).into();
            }
            declared.insert(info.name);
        }
        pieces.push(piece);
        Ok(())
    })?;
    for node in GraphProto::decode(message)?.nodes {
        for name in NodeProto::decode(node)?.outputs {
            if let Some(ty) = inferred(name).filter(|_| !declared.contains(name)) {
                let info = with_type(&nested(ValueInfoProto::NAME, name.as_bytes()), ty)?;
                pieces.push(nested(GraphProto::VALUE_INFO, &info).into());
            }
        }
    }
    Ok(pieces)
}

/// Runtimes refuse a declaration that lacks an element type.
fn can_be_declared(ty: &Type) -> bool {
    match (ty, as_map(ty)) {
        (Type::Tensor(tensor), _) => tensor.dtype().is_some(),
        (Type::Sequence(inner) | Type::Optional(inner), _) => can_be_declared(inner),
        (_, Some((key, value))) => key.is_some() && can_be_declared(value),
        _ => false,
    }
}

fn with_type(value_info: &[u8], ty: &Type) -> Decoded<Vec<u8>> {
    edit_nested(value_info, ValueInfoProto::TYPE, |old| type_proto(old, ty))
}

fn type_proto(old: &[u8], ty: &Type) -> Decoded<Vec<u8>> {
    use TypeProto as T;
    let (number, part): (_, &dyn Fn(&[u8]) -> Decoded<Vec<u8>>) = match (ty, as_map(ty)) {
        (Type::Tensor(tensor), _) => (T::TENSOR, &|old| tensor_type(old, tensor)),
        (Type::Sequence(inner), _) => {
            (T::SEQUENCE, &|old| edit_nested(old, T::ELEM_TYPE, |old| type_proto(old, inner)))
        }
        (Type::Optional(inner), _) => {
            (T::OPTIONAL, &|old| edit_nested(old, T::ELEM_TYPE, |old| type_proto(old, inner)))
        }
        (_, Some((key, value))) => {
            (T::MAP, &move |old| edit_nested(&with_elem_type(old, key)?, T::VALUE_TYPE, |old| type_proto(old, value)))
        }
        _ => return Ok(old.to_vec()),
    };
    let kinds = [T::TENSOR, T::SEQUENCE, T::MAP, T::OPAQUE, T::SPARSE_TENSOR, T::OPTIONAL];
    replace(old, &kinds, &nested(number, &part(nested_in(old, number)?)?))
}

fn with_elem_type(old: &[u8], dtype: Option<DType>) -> Decoded<Vec<u8>> {
    let Some(code) = dtype.and_then(code_of) else { return Ok(old.to_vec()) };
    replace(old, &[TypeProto::ELEM_TYPE], &integer(TypeProto::ELEM_TYPE, code))
}

fn tensor_type(old: &[u8], tensor: &TensorType) -> Decoded<Vec<u8>> {
    let typed = with_elem_type(old, tensor.dtype())?;
    let Some(dims) = tensor.shape().dims() else { return Ok(typed) };
    edit_nested(&typed, TypeProto::SHAPE, |shape| {
        let mut old_dims = Vec::new();
        for_each_field(shape, |field| {
            if field.number() == TypeProto::DIM {
                old_dims.push(field.bytes()?);
            }
            Ok(())
        })?;
        if old_dims.len() != dims.len() {
            old_dims = vec![&[]; dims.len()];
        }
        let new_dims = old_dims.iter().zip(dims).map(|(old, dim)| Ok(nested(TypeProto::DIM, &dimension(old, dim)?)));
        replace(shape, &[TypeProto::DIM], &new_dims.collect::<Decoded<Vec<_>>>()?.concat())
    })
}

fn dimension(old: &[u8], dim: &Dim) -> Decoded<Vec<u8>> {
    // A name that the file gives to a size is better than one that inference made up.
    let is_made_up = dim.mentions(|symbol| symbol.name().is_none());
    if dim.is_unknown() || (is_made_up && find_field(old, Dimension::PARAM)?.is_some()) {
        return Ok(old.to_vec());
    }
    let size = match (dim.as_constant(), dim.as_symbol().and_then(|symbol| symbol.name())) {
        (Some(size), _) => integer(Dimension::VALUE, size),
        (_, Some(name)) => nested(Dimension::PARAM, name.as_bytes()),
        _ => nested(Dimension::PARAM, dim.to_string().as_bytes()),
    };
    replace(old, &[Dimension::VALUE, Dimension::PARAM], &size)
}
