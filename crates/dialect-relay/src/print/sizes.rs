//! Relay can name a size only through its metadata, so each name that the inputs have gained gets an entry there.

use std::borrow::Cow;
use std::collections::HashMap;

use ir_core::Dim;
use serde_json::{Value, json};
use shape_infer::Shapes;

use crate::module::Extras;

const KEY: &str = "tir.SizeVar";

/// How each size is spelled, and the metadata that gives those spellings their meaning.
pub(super) fn with_named_inputs<'e>(
    shapes: &Shapes,
    extras: &'e Extras,
) -> (HashMap<Dim, String>, Option<Cow<'e, str>>) {
    let mut gained = Vec::new();
    for declared in shapes.graph().inputs().filter_map(|(_, input)| input.declared_type()) {
        let sizes = declared.dims().unwrap_or_default().iter().filter(|size| !extras.size_texts.contains_key(size));
        gained.extend(sizes.filter_map(|size| size.as_symbol()?.name()));
    }
    gained.retain(|name| shapes.fixed_size(name).is_none());
    gained.sort_unstable();
    gained.dedup();

    let mut texts = extras.size_texts.clone();
    let metadata = extras.metadata.as_deref();
    // A new section would claim to hold the constants that the file lacks.
    let extended = if gained.is_empty() || extras.lacks_metadata { None } else { extend(metadata, &gained) };
    let Some((json, first)) = extended else { return (texts, metadata.map(Cow::Borrowed)) };
    texts.extend(gained.iter().zip(first..).map(|(name, index)| (Dim::named(name), format!("meta[{KEY}][{index}]"))));
    (texts, Some(Cow::Owned(json)))
}

/// The metadata with a variable for each name, and the position of the first under [`KEY`].
fn extend(metadata: Option<&str>, names: &[&str]) -> Option<(String, usize)> {
    fn push(list: &mut Value, item: Value) -> Option<usize> {
        let items = list.as_array_mut()?;
        items.push(item);
        Some(items.len() - 1)
    }
    let index = |number: &Value| usize::try_from(number.as_u64()?).ok();

    let mut json: Value = match metadata {
        Some(text) => serde_json::from_str(text).ok()?,
        None => json!({
            "root": 1,
            "nodes": [{"type_key": ""}, {"type_key": "Map", "keys": [], "data": []}],
            "b64ndarrays": [],
            "attrs": {"tvm_version": "0.19.0"},
        }),
    };
    let root = index(json.get("root")?)?;
    let nodes = json.get_mut("nodes")?;
    let list = match nodes.get(root)?.get("keys")?.as_array()?.iter().position(|key| key == KEY) {
        Some(position) => index(nodes.get(root)?.get("data")?.get(position)?)?,
        None => {
            let list = push(nodes, json!({"type_key": "Array", "data": []}))?;
            push(nodes.get_mut(root)?.get_mut("keys")?, KEY.into())?;
            push(nodes.get_mut(root)?.get_mut("data")?, list.into())?;
            list
        }
    };
    let ty = push(nodes, json!({"type_key": "PrimType", "attrs": {"dtype": "int32"}}))?.to_string();
    let mut first = None;
    for name in names {
        let name = push(nodes, json!({"type_key": "runtime.String", "repr_str": name}))?.to_string();
        let attrs = json!({"dtype": "int32", "name": name, "span": "0", "type_annotation": ty});
        let variable = push(nodes, json!({"type_key": KEY, "attrs": attrs}))?;
        first.get_or_insert(push(nodes.get_mut(list)?.get_mut("data")?, variable.into())?);
    }
    Some((format!("{json:#}"), first?))
}
