//! Writes a model back with inferred types in its declarations.
//!
//! The file is not re-encoded. Its bytes are copied through, weights and unknown fields included, and only
//! the types of the main graph's values are edited or added.

use std::borrow::Cow;
use std::io::{self, Write};

use ir_core::{DType, Dim, Limits, Role, Symbol, TensorType, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use crate::dtype::{as_map, code_of};
use crate::proto::edit::{edit_nested, header, integer, nested, replace};
use crate::proto::{
    Decoded, Dimension, GraphProto, Malformed, ModelProto, NodeProto, TypeProto, ValueInfoProto, find_field,
    for_each_field, nested_in,
};
use crate::read::declared_type;

/// Why a model was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The original bytes are no model.
    #[error("{0}")]
    Malformed(String),
    /// The graph lacks the original's value of this name: it was rewritten, or read from another file.
    #[error("only shapes can be written to ONNX, but the graph no longer has the file's value `{0}`")]
    GraphDiffers(String),
    /// The output failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes `original`, the file that the graph of `shapes` was read from, with its types declared.
///
/// Each node result of the main graph gets a `value_info` entry, or has the entry that it has brought up to
/// date. A size that is no constant is written as a `dim_param`. An input changes only if it was given another
/// shape, or a symbol of it a size.
pub fn write(shapes: &Shapes<'_>, original: &[u8], mut out: impl Write) -> Result<(), WriteError> {
    let malformed = |fault: Box<Malformed>| WriteError::Malformed(fault.describe(original));
    let Some(graph) = find_field(original, ModelProto::GRAPH).map_err(malformed)? else {
        return Err(WriteError::Malformed("not an ONNX model: it has no graph".to_owned()));
    };
    let values = shapes.graph().main().nodes().flat_map(|node| node.results());
    let annotator = Annotator {
        shapes,
        values: values.filter_map(|value| Some((value.name()?, value))).collect(),
        results: graph.bytes().and_then(node_results).map_err(malformed)?,
    };
    if let Some(&lost) = annotator.results.iter().find(|name| !annotator.values.contains_key(*name)) {
        return Err(WriteError::GraphDiffers(lost.to_owned()));
    }
    annotator.model(original).map_err(malformed)?.iter().try_for_each(|piece| out.write_all(piece))?;
    Ok(out.flush()?)
}

/// The names that a graph's nodes define, in order.
fn node_results(graph: &[u8]) -> Decoded<Vec<&str>> {
    let mut names = Vec::new();
    for message in GraphProto::decode(graph)?.nodes {
        let mut node = NodeProto::default();
        node.merge(message)?;
        names.extend(node.outputs.into_iter().filter(|name| !name.is_empty()));
    }
    Ok(names)
}

/// A message as runs of bytes, most of them borrowed from the original.
type Pieces<'a> = Vec<Cow<'a, [u8]>>;

struct Annotator<'a> {
    shapes: &'a Shapes<'a>,
    /// The main region's values.
    values: FxHashMap<&'a str, Value<'a>>,
    results: Vec<&'a str>,
}

impl<'a> Annotator<'a> {
    fn model(&self, message: &'a [u8]) -> Decoded<Pieces<'a>> {
        let mut pieces = Pieces::new();
        for_each_field(message, |field| {
            if field.number() == ModelProto::GRAPH {
                let body = self.graph(field.bytes()?)?;
                pieces.push(header(ModelProto::GRAPH, body.iter().map(|piece| piece.len()).sum()).into());
                pieces.extend(body);
            } else {
                pieces.push(field.encoded().into());
            }
            Ok(())
        })?;
        Ok(pieces)
    }

    fn graph(&self, message: &'a [u8]) -> Decoded<Pieces<'a>> {
        let (mut pieces, mut declared) = (Pieces::new(), FxHashSet::default());
        for_each_field(message, |field| {
            let mut piece = Cow::from(field.encoded());
            if let number @ (GraphProto::INPUT | GraphProto::OUTPUT | GraphProto::VALUE_INFO) = field.number() {
                let info = ValueInfoProto::decode(field.bytes()?)?;
                let old = declared_type(info.type_proto, &Limits::default()).ok();
                if let Some(ty) = self.type_to_declare(info.name).filter(|ty| Some(ty) != old.as_ref()) {
                    piece = nested(number, &self.value_info(field.bytes()?, &ty)?).into();
                }
                declared.insert(info.name);
            }
            pieces.push(piece);
            Ok(())
        })?;
        for name in self.results.iter().filter(|name| !declared.contains(*name)) {
            if let Some(ty) = self.type_to_declare(name) {
                let info = self.value_info(&nested(ValueInfoProto::NAME, name.as_bytes()), &ty)?;
                pieces.push(nested(GraphProto::VALUE_INFO, &info).into());
            }
        }
        Ok(pieces)
    }

    fn type_to_declare(&self, name: &str) -> Option<Type> {
        let value = self.values.get(name)?;
        if value.producer()?.role() != Role::Pull {
            return Some(self.shapes.type_of(value.id()).clone()).filter(can_be_declared);
        }
        // What inference learns of an input is a constraint. It is not ours to change the model's interface.
        let fixed = |symbol: &Symbol| self.shapes.fixed_size(symbol.name()?).map(Dim::from);
        Some(value.declared_type()?.map_dims(|dim| dim.substitute(fixed)))
    }

    fn value_info(&self, old: &[u8], ty: &Type) -> Decoded<Vec<u8>> {
        edit_nested(old, ValueInfoProto::TYPE, |old| self.type_proto(old, ty))
    }

    fn type_proto(&self, old: &[u8], ty: &Type) -> Decoded<Vec<u8>> {
        use TypeProto as T;
        let inner = |outer: &[u8], number, ty| edit_nested(outer, number, |old| self.type_proto(old, ty));
        let (kind, contents) = match (ty, as_map(ty)) {
            (Type::Tensor(tensor), _) => (T::TENSOR, self.tensor_type(nested_in(old, T::TENSOR)?, tensor)?),
            (Type::Sequence(item), _) => (T::SEQUENCE, inner(nested_in(old, T::SEQUENCE)?, T::ELEM_TYPE, item)?),
            (Type::Optional(item), _) => (T::OPTIONAL, inner(nested_in(old, T::OPTIONAL)?, T::ELEM_TYPE, item)?),
            (_, Some((key, value))) => {
                (T::MAP, inner(&with_elem_type(nested_in(old, T::MAP)?, key)?, T::VALUE_TYPE, value)?)
            }
            _ => return Ok(old.to_vec()),
        };
        replace(
            old,
            &[T::TENSOR, T::SEQUENCE, T::MAP, T::OPAQUE, T::SPARSE_TENSOR, T::OPTIONAL],
            &nested(kind, &contents),
        )
    }

    fn tensor_type(&self, old: &[u8], tensor: &TensorType) -> Decoded<Vec<u8>> {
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
            let new_dims =
                old_dims.iter().zip(dims).map(|(old, dim)| Ok(nested(TypeProto::DIM, &self.dimension(old, dim)?)));
            replace(shape, &[TypeProto::DIM], &new_dims.collect::<Decoded<Vec<_>>>()?.concat())
        })
    }

    fn dimension(&self, old: &[u8], dim: &Dim) -> Decoded<Vec<u8>> {
        // A name that the file gives to a size is better than one that inference made up.
        let is_made_up = dim.mentions(|symbol| symbol.name().is_none());
        if dim.is_unknown() || (is_made_up && find_field(old, Dimension::PARAM)?.is_some()) {
            return Ok(old.to_vec());
        }
        let dim = self.shapes.readable(dim);
        let size = match (dim.as_constant(), dim.as_symbol().and_then(Symbol::name)) {
            (Some(size), _) => integer(Dimension::VALUE, size),
            (_, Some(name)) => nested(Dimension::PARAM, name.as_bytes()),
            _ => nested(Dimension::PARAM, dim.to_string().as_bytes()),
        };
        replace(old, &[Dimension::VALUE, Dimension::PARAM], &size)
    }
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

fn with_elem_type(old: &[u8], dtype: Option<DType>) -> Decoded<Vec<u8>> {
    let Some(code) = dtype.and_then(code_of) else { return Ok(old.to_vec()) };
    replace(old, &[TypeProto::ELEM_TYPE], &integer(TypeProto::ELEM_TYPE, code))
}
