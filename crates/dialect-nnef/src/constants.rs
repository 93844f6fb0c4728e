//! Which of NNEF's tensors are constants, and how their nodes hold them.

use ir_core::{AttrKind, Attribute, ConstantForm, DType, Dim, Node, OpDecl, Tensor};

/// The attribute of a `variable` that holds the tensor in its file. NNEF itself has no such attribute.
pub(crate) const DATA: &str = "data";

/// The attribute of a `cast` that the reader made for an entry of `graph.quant`. It holds that entry's name.
pub(crate) const QUANTIZED: &str = "quantized";

pub(crate) fn declare_variable(decl: OpDecl) -> OpDecl {
    decl.optional_attr(DATA, AttrKind::Tensor).constant_in(Variable)
}

pub(crate) fn declare_literal(decl: OpDecl) -> OpDecl {
    decl.constant_in(Literal)
}

pub(crate) fn declare_cast(decl: OpDecl) -> OpDecl {
    decl.optional_attr(QUANTIZED, AttrKind::String)
}

struct Variable;

impl ConstantForm for Variable {
    /// One that is updated is no constant. Nor is one whose file holds quantized levels in place of its values.
    fn tensor(&self, node: Node<'_>) -> Option<Tensor> {
        if node.result(0)?.uses().any(|used| used.position() == 0 && used.node().op().name() == "update") {
            return None;
        }
        let (dtype, label): (DType, &str) = (node.attr("dtype")?.get()?, node.attr("label")?.get()?);
        match node.attr(DATA)?.get::<&Tensor>() {
            Some(stored) => (stored.dtype() == dtype).then(|| stored.clone()),
            None => Some(Tensor::absent(dtype, node.attr("shape")?.get::<Vec<Dim>>()?, &format!("{label}.dat"))),
        }
    }

    fn attributes(&self, _: &Tensor) -> Option<Vec<(&str, Attribute)>> {
        None
    }
}

struct Literal;

impl Literal {
    /// A single item fills the whole shape, so a short text could otherwise ask for any amount of memory.
    const MOST_ELEMENTS: usize = 1 << 24;
}

impl ConstantForm for Literal {
    fn tensor(&self, node: Node<'_>) -> Option<Tensor> {
        let (dtype, shape): (DType, Vec<usize>) = (node.attr("dtype")?.get()?, node.attr("shape")?.get()?);
        let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size))?;
        let items: &[Attribute] = node.attr("value")?.get().filter(|_| count <= Self::MOST_ELEMENTS)?;
        let items = items.iter().cycle().take(if items.len() == 1 { count } else { items.len() });
        match dtype {
            DType::Bool => Tensor::from_vec(shape, items.map(Attribute::get::<bool>).collect::<Option<_>>()?).ok(),
            _ if dtype.is_float() => {
                Tensor::from_floats(dtype, shape, items.map(Attribute::get).collect::<Option<Vec<_>>>()?).ok()
            }
            _ => Tensor::from_ints(dtype, shape, items.map(Attribute::get).collect::<Option<Vec<i64>>>()?).ok(),
        }
    }

    fn attributes(&self, tensor: &Tensor) -> Option<Vec<(&str, Attribute)>> {
        let items: Attribute = match tensor.dtype() {
            DType::Bool => tensor.view::<bool>().ok()?.iter().collect(),
            dtype if dtype.is_float() => tensor.floats().ok()?.collect(),
            _ => tensor.ints().ok()?.map(|int| i64::try_from(int).ok()).collect::<Option<_>>()?,
        };
        Some(vec![("shape", tensor.sizes()?.into()), ("value", items), ("dtype", tensor.dtype().into())])
    }
}
