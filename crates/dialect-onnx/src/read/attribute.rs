//! Reads a node's attributes.

use ir_core::{Attribute, RegionId};

use super::{Reader, Step, Stop};
use crate::proto::{AttributeProto, AttributeValue, NodeProto, Payload, SparseTensorProto, TensorProto};
use crate::strings::text_of;

#[derive(Default)]
pub(super) struct Attributes<'a> {
    pub values: Vec<(&'a str, Attribute)>,
    /// The graphs among the attributes. Each attribute holds its graph's index here.
    pub regions: Vec<RegionId>,
    /// Some come from the call of the function that the node is in.
    pub depend_on_call: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn attributes(&mut self, node: &NodeProto<'a>) -> Step<Attributes<'a>> {
        let mut attributes = Attributes { values: Vec::with_capacity(node.attributes.len()), ..Attributes::default() };
        node.attributes.iter().try_for_each(|message| self.attribute(message, node, &mut attributes))?;
        Ok(attributes)
    }

    fn attribute(&mut self, message: &'a [u8], node: &NodeProto<'a>, attributes: &mut Attributes<'a>) -> Step<()> {
        let AttributeProto { name, refers_to, mut value } = AttributeProto::decode(message)?;
        // Names that start so are the private notes of tools.
        if name.starts_with("__") {
            return Ok(());
        }
        if let Some(parameter) = refers_to {
            attributes.depend_on_call = true;
            let Some(argument) = self.functions.argument(parameter)? else { return Ok(()) };
            self.charge_expansion(argument)?;
            value = AttributeProto::decode(argument)?.value;
        }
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
            AttributeValue::One(payload, item) => self.attribute_item(payload, item, node, attributes)?,
            AttributeValue::Many(payload, items) => items
                .into_iter()
                .map(|item| self.attribute_item(payload, item, node, attributes))
                .collect::<Step<_>>()?,
        };
        self.charge_elements(match &attribute {
            Attribute::List(items) => items.len(),
            Attribute::Tensor(tensor) => tensor.element_count().filter(|_| !tensor.is_stored()).unwrap_or(0),
            _ => 0,
        })?;
        attributes.values.push((name, attribute));
        Ok(())
    }

    fn attribute_item(
        &mut self,
        payload: Payload,
        item: &'a [u8],
        node: &NodeProto<'a>,
        attributes: &mut Attributes<'a>,
    ) -> Step<Attribute> {
        Ok(match payload {
            Payload::String => text_of(item).into(),
            Payload::Tensor => self.tensor(&TensorProto::decode(item)?, node.label())?.into(),
            Payload::SparseTensor => self.sparse_tensor(&SparseTensorProto::decode(item)?, node.label())?.into(),
            Payload::Type => self.types.declared(item)?.into(),
            Payload::Graph => {
                attributes.regions.push(self.nested_graph(item, node)?);
                Attribute::Region(attributes.regions.len() as u32 - 1)
            }
        })
    }
}
