//! Writes tensors. Their elements are borrowed, or stand in another file.

use ir_core::{DType, Tensor};

use super::layout::Placement;
use super::{WriteError, Writer, Written};
use crate::dtype::code_of;
use crate::proto::{Edit, Message, SparseTensorProto, Storage, TensorProto, key_and_value, repeated_in};
use crate::read::{Inline, Sparse};

/// Whether a tensor was read as a sparse one, and can be written so again.
pub(super) fn is_sparse(tensor: &Tensor) -> bool {
    tensor.source::<Sparse>().and_then(Sparse::whole_message).is_some()
}

impl<'g> Writer<'_, 'g> {
    /// `original` is the message that stood in the tensor's place, and `is_unchanged` says that it is still of this
    /// tensor. With no `name`, the tensor keeps the one that it has there.
    pub(super) fn tensor(
        &self,
        tensor: &'g Tensor,
        name: Option<&str>,
        original: Option<&'g [u8]>,
        is_unchanged: bool,
    ) -> Written<Message<'g>> {
        let (message, is_unchanged) = match tensor.source::<Inline>() {
            Some(inline) => (&inline.message[..], true),
            None => (original.unwrap_or_default(), is_unchanged && original.is_some()),
        };
        let (old, mut edit) = (TensorProto::decode(message)?, Edit::of(message));
        edit.change_text(TensorProto::NAME, old.name, name.unwrap_or(old.name));
        if !is_unchanged {
            let refusal = || WriteError::Inexpressible(format!("a tensor of type {}", tensor.ty()));
            let sizes = tensor.sizes().ok_or_else(refusal)?.into_iter();
            edit.set(
                TensorProto::DIMS,
                sizes.fold(Message::new(), |dims, size| dims.int(TensorProto::DIMS, size as i64)),
            );
            edit.set_int(TensorProto::DATA_TYPE, code_of(tensor.dtype()).ok_or_else(refusal)?);
        }
        match self.layout.placement(tensor) {
            Placement::Inline if is_unchanged && !matches!(old.storage, Storage::External) => {}
            Placement::Kept(_) if is_unchanged => {}
            Placement::Inline if tensor.dtype() == DType::String => {
                let strings =
                    tensor.strings()?.fold(Message::new(), |all, it| all.nested(TensorProto::STRING_DATA, it));
                edit.clear(&TensorProto::ELEMENTS).set(TensorProto::STRING_DATA, strings);
            }
            Placement::Inline => {
                edit.clear(&TensorProto::ELEMENTS).set_nested(TensorProto::RAW_DATA, &tensor.bytes()?[..]);
            }
            Placement::Kept(range) => {
                let length = range.length.or(tensor.byte_count().map(|count| count as u64));
                refer_to(&mut edit, &[], range.file.location(), range.offset, length)?;
            }
            Placement::Moved { location, offset } => {
                let notes = if is_unchanged { message } else { &[] };
                refer_to(&mut edit, notes, location, offset, Some(tensor.bytes()?.len() as u64))?;
            }
        }
        Ok(edit.finish()?)
    }

    /// The tensor's own message, if it [is sparse](is_sparse).
    pub(super) fn sparse_tensor(tensor: &'g Tensor, name: Option<&str>) -> Written<Option<Message<'g>>> {
        let Some(message) = tensor.source::<Sparse>().and_then(Sparse::whole_message) else { return Ok(None) };
        let values = SparseTensorProto::decode(message)?.values;
        let renamed = Edit::of(values.message)
            .change_text(TensorProto::NAME, values.name, name.unwrap_or(values.name))
            .finish()?;
        Ok(Some(Edit::of(message).set_nested(SparseTensorProto::VALUES, renamed).finish()?))
    }
}

/// Puts a tensor's elements in another file. Entries of `original` that say nothing of the old file stay.
fn refer_to<'g>(
    edit: &mut Edit<'g>,
    original: &'g [u8],
    location: &str,
    offset: u64,
    length: Option<u64>,
) -> Written<()> {
    const EXTERNAL: i64 = 1;
    let numbers = [("offset", Some(offset)), ("length", length)].map(|(key, it)| (key, it.map(|it| it.to_string())));
    let mut entries = Message::new();
    for (key, value) in [("location", Some(location.to_owned()))].into_iter().chain(numbers) {
        if let Some(value) = value {
            entries.put(TensorProto::EXTERNAL_DATA, Message::new().text(1, key).text(2, value));
        }
    }
    for entry in repeated_in(original, TensorProto::EXTERNAL_DATA)? {
        if !matches!(key_and_value(entry)?.0, "location" | "offset" | "length" | "checksum" | "basepath") {
            entries.put(TensorProto::EXTERNAL_DATA, entry);
        }
    }
    edit.clear(&TensorProto::ELEMENTS)
        .set(TensorProto::EXTERNAL_DATA, entries)
        .set_int(TensorProto::DATA_LOCATION, EXTERNAL);
    Ok(())
}
