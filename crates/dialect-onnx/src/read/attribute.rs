//! Reads a node's attributes.

use ir_core::Attribute;

use super::{Reader, Step, Stop, declared_type};
use crate::proto::{AttributeProto, AttributeValue, NodeProto, Payload, SparseTensorProto, TensorProto};
use crate::strings::text_of;

/// Attributes of up to this many bytes are remembered. Longer ones seldom repeat, and may be weights.
const LONGEST_REMEMBERED: usize = 96;

impl<'a> Reader<'a> {
    /// Adds the node's attributes, and the graphs among them, to those that are pending.
    #[inline]
    pub(super) fn read_attributes(&mut self, node: &NodeProto<'a>) -> Step<()> {
        let first_region = self.pending.regions.len();
        for &message in &node.attributes {
            let is_short = message.len() <= LONGEST_REMEMBERED;
            match is_short.then(|| self.known_attributes.get(message)).flatten() {
                Some(known) => self.pending.attributes.push(known.clone()),
                None => self.attribute(message, node, first_region)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn attribute(&mut self, message: &'a [u8], node: &NodeProto<'a>, first_region: usize) -> Step<()> {
        let AttributeProto { name, refers_to, mut value } = AttributeProto::decode(message)?;
        // Names that start so are the private notes of tools.
        if name.starts_with("__") {
            return Ok(());
        }
        if let Some(parameter) = refers_to {
            let Some(argument) = self.functions.argument(parameter)? else { return Ok(()) };
            self.charge_expansion(argument)?;
            value = AttributeProto::decode(argument)?.value;
        }
        let regions_before = self.pending.regions.len();
        let attribute = match value {
            AttributeValue::Missing => return Err(Stop::invalid(format_args!("attribute `{name}` has no value"))),
            AttributeValue::InParts => {
                return Err(Stop::invalid(format_args!(
                    "attribute `{name}` is encoded in several parts; save the model again"
                )));
            }
            AttributeValue::Float(float) => Attribute::Float(float.into()),
            AttributeValue::Int(int) => Attribute::Int(int),
            AttributeValue::Floats(floats) => floats.into_iter().map(f64::from).collect(),
            AttributeValue::Ints(ints) => ints.iter().copied().collect(),
            AttributeValue::One(payload, item) => self.attribute_item(payload, item, node, first_region)?,
            AttributeValue::Many(payload, items) => items
                .into_iter()
                .map(|item| self.attribute_item(payload, item, node, first_region))
                .collect::<Step<_>>()?,
        };
        self.charge_elements(match &attribute {
            Attribute::List(items) => items.len(),
            Attribute::Tensor(tensor) => tensor.element_count().filter(|_| !tensor.is_stored()).unwrap_or(0),
            _ => 0,
        })?;
        if message.len() <= LONGEST_REMEMBERED && refers_to.is_none() && self.pending.regions.len() == regions_before {
            self.known_attributes.insert(message, (name, attribute.clone()));
        }
        self.pending.attributes.push((name, attribute));
        Ok(())
    }

    fn attribute_item(
        &mut self,
        payload: Payload,
        item: &'a [u8],
        node: &NodeProto<'a>,
        first_region: usize,
    ) -> Step<Attribute> {
        Ok(match payload {
            Payload::String => text_of(item).into(),
            Payload::Tensor => self.tensor(&TensorProto::decode(item)?, node.label())?.into(),
            Payload::SparseTensor => self.sparse_tensor(&SparseTensorProto::decode(item)?, node.label())?.into(),
            Payload::Type => declared_type(item, self.limits)?.into(),
            Payload::Graph => {
                let (region, index) = (self.nested_graph(item, node)?, self.pending.regions.len() - first_region);
                self.pending.regions.push(region);
                Attribute::Region(index as u32)
            }
        })
    }
}
