//! Writes declared types over the ones that a file has, so that denotations and unknown fields stay.

use ir_core::{Attribute, DType, Dim, Limits, Symbol, TensorType, Type};

use super::Written;
use crate::dtype::{OPAQUE, SPARSE, as_map, code_of};
use crate::proto::{Dimension, Edit, Message, TypeProto as T, ValueInfoProto, find_field, nested_in, repeated_in};
use crate::read::{TypeReader, declared_size};

/// What an entry declares. One that cannot be read declares nothing.
pub(super) fn type_in(entry: &ValueInfoProto<'_>) -> Type {
    TypeReader::new(&Limits::default()).of_entry(entry).unwrap_or_default()
}

pub(super) fn value_info<'g>(old: Option<&ValueInfoProto<'g>>, name: &str, ty: &Type) -> Written<Message<'g>> {
    let old = old.copied().unwrap_or_default();
    let mut edit = Edit::of(old.message);
    edit.change_text(ValueInfoProto::NAME, old.name, name);
    if type_in(&old) != *ty {
        match can_be_declared(ty) {
            true => edit.set_nested(ValueInfoProto::TYPE, type_proto(old.type_proto, ty)?),
            false => edit.clear(&[ValueInfoProto::TYPE]),
        };
    }
    Ok(edit.finish()?)
}

/// Runtimes refuse a declaration that lacks an element type.
pub(super) fn can_be_declared(ty: &Type) -> bool {
    match (ty, as_map(ty)) {
        (Type::Tensor(tensor), _) => tensor.dtype().is_some(),
        (Type::Sequence(inner) | Type::Optional(inner), _) => can_be_declared(inner),
        (_, Some((key, value))) => key.is_some() && can_be_declared(value),
        (Type::Dialect(own), _) => [SPARSE, OPAQUE].contains(&own.name()),
        _ => false,
    }
}

pub(super) fn type_proto<'g>(old: &'g [u8], ty: &Type) -> Written<Message<'g>> {
    if let (true, Some(tensor)) = (old.is_empty(), ty.as_tensor()) {
        return Ok(new_tensor_type(tensor));
    }
    let wrapper = |kind, number, inner: &Type| {
        let outer = nested_in(old, kind)?;
        let mut edit = Edit::of(outer);
        edit.set_nested(number, type_proto(nested_in(outer, number)?, inner)?);
        Written::Ok(edit)
    };
    let (kind, mut contents) = match (ty, as_map(ty)) {
        (Type::Tensor(tensor), _) => {
            // Giving a sparse input another shape does not make it dense.
            let kind = if find_field(old, T::SPARSE_TENSOR)?.is_some() { T::SPARSE_TENSOR } else { T::TENSOR };
            (kind, tensor_type(nested_in(old, kind)?, tensor.dtype(), ty.dims())?)
        }
        (Type::Sequence(item), _) => (T::SEQUENCE, wrapper(T::SEQUENCE, T::ELEM_TYPE, item)?),
        (Type::Optional(item), _) => (T::OPTIONAL, wrapper(T::OPTIONAL, T::ELEM_TYPE, item)?),
        (_, Some((key, value))) => (T::MAP, with_elem_type(wrapper(T::MAP, T::VALUE_TYPE, value)?, key)),
        (Type::Dialect(sparse), _) if sparse.name() == SPARSE => {
            let (dtype, dims) =
                (sparse.parameters().first().and_then(Attribute::get), ty.dims().filter(|it| !it.is_empty()));
            (T::SPARSE_TENSOR, tensor_type(nested_in(old, T::SPARSE_TENSOR)?, dtype, dims)?)
        }
        (Type::Dialect(opaque), _) if opaque.name() == OPAQUE => {
            let mut edit = Edit::of(&[]);
            for (number, text) in (1..).zip(opaque.parameters()) {
                edit.change_text(number, "", text.get().unwrap_or_default());
            }
            (T::OPAQUE, edit)
        }
        _ => return Ok(old.into()),
    };
    Ok(Edit::of(old).clear(&T::KINDS).set_nested(kind, contents.finish()?).finish()?)
}

fn new_tensor_type<'g>(tensor: &TensorType) -> Message<'g> {
    let mut contents =
        tensor.dtype().and_then(code_of).map_or(Message::new(), |code| Message::new().int(T::ELEM_TYPE, code));
    if let Some(dims) = tensor.shape().dims() {
        contents
            .put(T::SHAPE, dims.iter().fold(Message::new(), |shape, size| shape.nested(T::DIM, size_field(size).1)));
    }
    Message::new().nested(T::TENSOR, contents)
}

/// The number of the field that holds a size, and that field. An open size has an empty one.
fn size_field<'g>(size: &Dim) -> (u32, Message<'g>) {
    match (size.as_constant(), size.as_symbol().and_then(Symbol::name)) {
        (Some(size), _) => (Dimension::VALUE, Message::new().int(Dimension::VALUE, size)),
        (_, Some(name)) => (Dimension::PARAM, Message::new().text(Dimension::PARAM, name)),
        _ if size.is_unknown() || size.has_fresh_symbol() => (Dimension::PARAM, Message::new()),
        _ => (Dimension::PARAM, Message::new().text(Dimension::PARAM, size.to_string())),
    }
}

fn with_elem_type(mut edit: Edit<'_>, dtype: Option<DType>) -> Edit<'_> {
    dtype.and_then(code_of).into_iter().for_each(|code| _ = edit.set_int(T::ELEM_TYPE, code));
    edit
}

fn tensor_type<'g>(old: &'g [u8], dtype: Option<DType>, dims: Option<&[Dim]>) -> Written<Edit<'g>> {
    let mut edit = with_elem_type(Edit::of(old), dtype);
    let Some(dims) = dims else {
        edit.clear(&[T::SHAPE]);
        return Ok(edit);
    };
    let shape = nested_in(old, T::SHAPE)?;
    let old_dims = Some(repeated_in(shape, T::DIM)?).filter(|old| old.len() == dims.len()).unwrap_or_default();
    let mut fields = Message::new();
    for (axis, size) in dims.iter().enumerate() {
        fields.put(T::DIM, dimension(old_dims.get(axis).copied().unwrap_or_default(), size)?);
    }
    edit.set_nested(T::SHAPE, Edit::of(shape).set(T::DIM, fields).finish()?);
    Ok(edit)
}

fn dimension<'g>(old: &'g [u8], size: &Dim) -> Written<Message<'g>> {
    if declared_size(&Dimension::decode(old)?) == *size {
        return Ok(old.into());
    }
    let (number, field) = size_field(size);
    Ok(Edit::of(old).clear(&[Dimension::VALUE, Dimension::PARAM]).set(number, field).finish()?)
}
