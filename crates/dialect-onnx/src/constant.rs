//! The ways in which a `Constant` node holds its tensor.

use ir_core::{AttrKind, Attribute, ConstantForm, DType, Node, OpDecl, Tensor, TensorShape};

use crate::strings::bytes_of;

/// The attribute, ours and not ONNX's, of a `Constant` node that a file holds as an initializer.
pub(crate) const INITIALIZER: &str = "initializer";

/// Completes the declaration of `Constant`.
pub(crate) fn declare(decl: OpDecl) -> OpDecl {
    decl.optional_attr(INITIALIZER, AttrKind::Bool).constant_in(OnnxConstant)
}

pub(crate) fn is_initializer(node: Node<'_>) -> bool {
    node.op().decl().is_constant() && node.attr(INITIALIZER) == Some(&Attribute::Bool(true))
}

/// The attribute that gives a `Constant` its value, unless there is none or more than one.
#[inline(always)]
pub(crate) fn value_attribute(node: Node<'_>) -> Option<(&str, &Attribute)> {
    let mut given = node.attrs().filter(|&(name, value)| !matches!(value, Attribute::None) && name != INITIALIZER);
    given.next().filter(|_| given.next().is_none())
}

/// The tensor that the attribute of this name stands for.
pub(crate) fn tensor_of(name: &str, value: &Attribute) -> Option<Tensor> {
    let (items, shape) = match value {
        Attribute::Tensor(tensor) => return Some(Tensor::clone(tensor)),
        Attribute::List(items) => (&items[..], TensorShape::from([items.len()])),
        single => (std::slice::from_ref(single), TensorShape::scalar()),
    };
    let tensor = match name {
        "value_int" | "value_ints" => {
            Tensor::from_ints(DType::I64, shape, items.iter().filter_map(Attribute::get::<i64>))
        }
        "value_float" | "value_floats" => {
            Tensor::from_floats(DType::F32, shape, items.iter().filter_map(Attribute::get))
        }
        _ => Tensor::from_strings(shape, items.iter().filter_map(Attribute::get).map(bytes_of)),
    };
    tensor.ok()
}

struct OnnxConstant;

impl ConstantForm for OnnxConstant {
    fn tensor(&self, node: Node<'_>) -> Option<Tensor> {
        value_attribute(node).and_then(|(name, value)| tensor_of(name, value))
    }

    /// A new constant is an initializer, which may have any element type in any opset.
    fn attributes(&self, tensor: &Tensor) -> Option<Vec<(&str, Attribute)>> {
        Some(vec![("value", tensor.clone().into()), (INITIALIZER, true.into())])
    }
}
