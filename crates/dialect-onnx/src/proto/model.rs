//! The messages that give a model its structure: model, graph, function and node.

use smallvec::SmallVec;

use super::wire::{Decoded, for_each_field};

/// A domain, and the version of it that is imported.
#[derive(Clone, Copy, Default)]
pub(crate) struct Opset<'a> {
    pub(crate) domain: &'a str,
    pub(crate) version: i64,
}

impl<'a> Opset<'a> {
    fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut opset = Self::default();
        for_each_field(message, |field| {
            match field.number() {
                1 => opset.domain = field.text()?,
                2 => opset.version = field.int()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(opset)
    }
}

#[derive(Default)]
pub(crate) struct ModelProto<'a> {
    pub(crate) ir_version: i64,
    pub(crate) opsets: Vec<Opset<'a>>,
    /// The parts of the main graph. A message that is given twice is the two merged.
    pub(crate) graphs: SmallVec<[&'a [u8]; 1]>,
    pub(crate) functions: Vec<FunctionProto<'a>>,
    pub(crate) metadata: Vec<&'a [u8]>,
}

impl<'a> ModelProto<'a> {
    pub(crate) const IR_VERSION: u32 = 1;
    pub(crate) const PRODUCER_NAME: u32 = 2;
    pub(crate) const GRAPH: u32 = 7;
    pub(crate) const OPSET_IMPORT: u32 = 8;
    pub(crate) const METADATA: u32 = 14;
    pub(crate) const FUNCTIONS: u32 = 25;

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut model = Self::default();
        for_each_field(message, |field| {
            match field.number() {
                Self::IR_VERSION => model.ir_version = field.int()?,
                Self::GRAPH => model.graphs.push(field.bytes()?),
                Self::OPSET_IMPORT => model.opsets.push(Opset::decode(field.bytes()?)?),
                Self::METADATA => model.metadata.push(field.bytes()?),
                Self::FUNCTIONS => model.functions.push(FunctionProto::decode(field.bytes()?)?),
                _ => {}
            }
            Ok(())
        })?;
        Ok(model)
    }
}

#[derive(Default)]
pub(crate) struct GraphProto<'a> {
    pub(crate) nodes: Vec<&'a [u8]>,
    pub(crate) initializers: Vec<&'a [u8]>,
    pub(crate) sparse_initializers: Vec<&'a [u8]>,
    pub(crate) inputs: Vec<ValueInfoProto<'a>>,
    pub(crate) outputs: Vec<ValueInfoProto<'a>>,
    pub(crate) value_infos: Vec<ValueInfoProto<'a>>,
}

impl<'a> GraphProto<'a> {
    pub(crate) const NODE: u32 = 1;
    pub(crate) const NAME: u32 = 2;
    pub(crate) const INITIALIZER: u32 = 5;
    pub(crate) const INPUT: u32 = 11;
    pub(crate) const OUTPUT: u32 = 12;
    pub(crate) const VALUE_INFO: u32 = 13;
    pub(crate) const SPARSE_INITIALIZER: u32 = 15;

    pub(crate) fn decode(parts: &[&'a [u8]]) -> Decoded<Self> {
        const BYTES_A_NODE: usize = 64;
        // Weights make a file long without adding nodes, and a long list seldom has to grow anyway.
        let expected = (parts.iter().map(|part| part.len()).sum::<usize>() / BYTES_A_NODE).min(1024);
        let [nodes, initializers] = [expected; 2].map(Vec::with_capacity);
        let mut graph = Self { nodes, initializers, ..Self::default() };
        for part in parts {
            for_each_field(part, |field| {
                match field.number() {
                    Self::NODE => graph.nodes.push(field.bytes()?),
                    Self::INITIALIZER => graph.initializers.push(field.bytes()?),
                    Self::INPUT => graph.inputs.push(ValueInfoProto::decode(field.bytes()?)?),
                    Self::OUTPUT => graph.outputs.push(ValueInfoProto::decode(field.bytes()?)?),
                    Self::VALUE_INFO => graph.value_infos.push(ValueInfoProto::decode(field.bytes()?)?),
                    Self::SPARSE_INITIALIZER => graph.sparse_initializers.push(field.bytes()?),
                    _ => {}
                }
                Ok(())
            })?;
        }
        Ok(graph)
    }
}

#[derive(Default)]
pub(crate) struct FunctionProto<'a> {
    pub(crate) domain: &'a str,
    pub(crate) name: &'a str,
    pub(crate) overload: &'a str,
    pub(crate) inputs: Vec<&'a str>,
    pub(crate) outputs: Vec<&'a str>,
    pub(crate) attribute_defaults: Vec<&'a [u8]>,
    pub(crate) nodes: Vec<&'a [u8]>,
    pub(crate) opsets: Vec<Opset<'a>>,
    pub(crate) message: &'a [u8],
}

impl<'a> FunctionProto<'a> {
    pub(crate) const VALUE_INFO: u32 = 12;

    fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut function = Self { message, ..Self::default() };
        for_each_field(message, |field| {
            match field.number() {
                1 => function.name = field.text()?,
                4 => function.inputs.push(field.text()?),
                5 => function.outputs.push(field.text()?),
                7 => function.nodes.push(field.bytes()?),
                9 => function.opsets.push(Opset::decode(field.bytes()?)?),
                10 => function.domain = field.text()?,
                11 => function.attribute_defaults.push(field.bytes()?),
                13 => function.overload = field.text()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(function)
    }
}

#[derive(Default)]
pub(crate) struct NodeProto<'a> {
    /// Only ever looked up, so not checked to be text. An empty name is an operand left out.
    pub(crate) inputs: SmallVec<[&'a [u8]; 6]>,
    pub(crate) outputs: SmallVec<[&'a str; 3]>,
    pub(crate) name: &'a str,
    pub(crate) op_type: &'a str,
    pub(crate) domain: &'a str,
    pub(crate) overload: &'a str,
    pub(crate) attributes: SmallVec<[&'a [u8]; 6]>,
}

impl<'a> NodeProto<'a> {
    pub(crate) const INPUT: u32 = 1;
    pub(crate) const OUTPUT: u32 = 2;
    pub(crate) const NAME: u32 = 3;
    pub(crate) const OP_TYPE: u32 = 4;
    pub(crate) const ATTRIBUTE: u32 = 5;
    pub(crate) const DOC: u32 = 6;
    pub(crate) const DOMAIN: u32 = 7;
    pub(crate) const OVERLOAD: u32 = 8;
    pub(crate) const METADATA: u32 = 9;
    pub(crate) const DEVICE_CONFIGURATIONS: u32 = 10;

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut node = Self::default();
        node.merge(message).map(|()| node)
    }

    /// Decodes in place, since moving a node costs about as much as decoding it.
    #[inline(never)]
    pub(crate) fn merge(&mut self, message: &'a [u8]) -> Decoded<()> {
        for_each_field(message, |field| {
            match field.number() {
                Self::INPUT => self.inputs.push(field.bytes()?),
                Self::OUTPUT => self.outputs.push(field.text()?),
                Self::NAME => self.name = field.text()?,
                Self::OP_TYPE => self.op_type = field.text()?,
                Self::ATTRIBUTE => self.attributes.push(field.bytes()?),
                Self::DOMAIN => self.domain = field.text()?,
                Self::OVERLOAD => self.overload = field.text()?,
                _ => {}
            }
            Ok(())
        })
    }

    /// What messages call the node: its name, or else its first result's.
    pub(crate) fn label(&self) -> &'a str {
        self.outputs.first().filter(|_| self.name.is_empty()).unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ValueInfoProto<'a> {
    pub(crate) name: &'a str,
    /// Empty when no type is declared.
    pub(crate) type_proto: &'a [u8],
    pub(crate) message: &'a [u8],
}

impl<'a> ValueInfoProto<'a> {
    pub(crate) const NAME: u32 = 1;
    pub(crate) const TYPE: u32 = 2;

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut info = Self { message, ..Self::default() };
        for_each_field(message, |field| {
            match field.number() {
                Self::NAME => info.name = field.text()?,
                Self::TYPE => info.type_proto = field.bytes()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(info)
    }
}
