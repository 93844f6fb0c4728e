//! Turns an NNEF declaration into the declaration of a graph's operation.
//!
//! Tensor parameters become operands, in order, with arrays spread out. The others become attributes of the same names.

use ir_core::{Arity, AttrKind, Attribute, DType, Dialect, OpDecl, OpTable};
use rustc_hash::FxHashSet;

use crate::ast::{Declaration, ExprKind, Fragment, INFINITY, Parameter, Primitive, TypeSpec, UnaryOp};

/// The attribute of a custom operation that holds its declaration. It is named after a keyword,
/// which the standard allows no parameter to be.
pub(crate) const DECLARATION: &str = "fragment";

/// The integer attributes that tract may give symbolically.
const SIZES: &[&str] = &[
    "shape",
    "begin",
    "end",
    "len",
    "repeats",
    "output_shape",
    "past_sequence_shape",
    "input_sequence_shape",
    "after",
    "end_input",
    "sizes",
    "offset",
    "out_len",
];

/// The dialect `nnef_custom`: the fragments that one document declares without a body.
///
/// Their results are unknown until you bind a rule to this dialect.
#[derive(Clone, Debug, Default)]
pub struct CustomDialect {
    operations: OpTable,
}

impl CustomDialect {
    pub(crate) const NAME: &str = "nnef_custom";

    pub(crate) fn new(fragments: &[Fragment<'_>]) -> Self {
        let declarations = fragments.iter().filter(|fragment| fragment.body.is_none()).map(|each| &each.declaration);
        // Of two with one name, calls are matched against the first.
        let mut names = FxHashSet::default();
        let declarations = declarations.filter(|declaration| names.insert(declaration.name.node.as_ref()));
        let declare = |declaration: &Declaration<'_>| {
            let decl = op_decl(&declaration.name.node, declaration, |_| true);
            decl.attr_or(DECLARATION, AttrKind::String, declaration.to_string()).impure()
        };
        Self { operations: declarations.map(declare).collect() }
    }
}

impl Dialect for CustomDialect {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn operations(&self) -> OpTable {
        self.operations.clone()
    }
}

impl Primitive {
    /// The element type of a tensor of this.
    pub(crate) fn dtype(self) -> Option<DType> {
        match self {
            Self::Integer => Some(DType::I64),
            Self::Scalar => Some(DType::F32),
            Self::Logical => Some(DType::Bool),
            Self::String => Some(DType::String),
            Self::Generic => None,
        }
    }

    /// The type of item that `dtype` can store.
    pub(crate) fn stored_as(dtype: DType) -> Self {
        match dtype {
            DType::Bool => Self::Logical,
            DType::String => Self::String,
            _ if dtype.is_integer() => Self::Integer,
            _ => Self::Scalar,
        }
    }
}

pub(crate) fn builtin_op_decl(name: &str, declaration: &Declaration<'_>) -> OpDecl {
    op_decl(name, declaration, |attribute| SIZES.contains(&attribute))
}

fn op_decl(name: &str, declaration: &Declaration<'_>, is_size: fn(&str) -> bool) -> OpDecl {
    let (tensors, attributes): (Vec<_>, Vec<_>) = declaration.parameters.iter().partition(|each| each.ty.has_tensor());
    let mut decl =
        OpDecl::new(name).operands(arity(&tensors)).results(arity(&declaration.results.iter().collect::<Vec<_>>()));
    for (position, _) in tensors.iter().enumerate().filter(|(_, tensor)| tensor.default.is_some()) {
        decl = decl.omissible(position);
    }
    for Parameter { name, ty, default } in attributes {
        let kind = kind(ty, is_size(&name.node));
        decl = match default.as_ref().map(|default| literal(&default.node)) {
            Some(Some(default)) if kind.accepts(&default) => decl.attr_or(&name.node, kind, default),
            // tract marks an optional attribute with the default `false`, whatever its type.
            Some(_) => decl.optional_attr(&name.node, kind),
            None => decl.attr(&name.node, kind),
        };
    }
    match (declaration.generic_attribute(), declaration.generic.and_then(|generic| generic.default?.dtype())) {
        (Some(attribute), Some(default)) => decl.attr_or(attribute, AttrKind::DType, default),
        (Some(attribute), None) => decl.attr(attribute, AttrKind::DType),
        (None, _) => decl,
    }
}

fn arity(tensors: &[&Parameter<'_>]) -> Arity {
    let is_single = |tensor: &Parameter<'_>| matches!(tensor.ty, TypeSpec::Tensor(_));
    let required = tensors.iter().filter(|tensor| is_single(tensor) && tensor.default.is_none()).count();
    if tensors.iter().all(|tensor| is_single(tensor)) { (required..=tensors.len()).into() } else { (required..).into() }
}

fn kind(ty: &TypeSpec, is_size: bool) -> AttrKind {
    match ty {
        TypeSpec::Primitive(Primitive::Integer) if is_size => AttrKind::Dim,
        TypeSpec::Primitive(Primitive::Integer) => AttrKind::Int,
        TypeSpec::Primitive(Primitive::Scalar) => AttrKind::Float,
        TypeSpec::Primitive(Primitive::Logical) => AttrKind::Bool,
        TypeSpec::Primitive(Primitive::String) => AttrKind::String,
        TypeSpec::Primitive(Primitive::Generic) | TypeSpec::Tensor(_) => AttrKind::Any,
        TypeSpec::Tuple(_) => AttrKind::List(&AttrKind::Any),
        TypeSpec::Array(item) => match kind(item, is_size) {
            AttrKind::Dim => AttrKind::DIMS,
            AttrKind::Int => AttrKind::INTS,
            AttrKind::Float => AttrKind::FLOATS,
            AttrKind::String => AttrKind::STRINGS,
            _ => AttrKind::List(&AttrKind::Any),
        },
    }
}

/// A default as an attribute, if it is made of literals. Only the standard demands that it is.
fn literal(expr: &ExprKind<'_>) -> Option<Attribute> {
    Some(match expr {
        &ExprKind::Integer(value) => value.into(),
        &ExprKind::Scalar(value) => value.into(),
        &ExprKind::Logical(value) => value.into(),
        ExprKind::String(text) => text.as_ref().into(),
        ExprKind::Name(name) if name == INFINITY => f64::INFINITY.into(),
        ExprKind::Unary(UnaryOp::Minus, operand) => (-literal(&operand.node)?.get::<f64>()?).into(),
        ExprKind::Array(items) | ExprKind::Tuple(items) => {
            return items.iter().map(|item| literal(&item.node)).collect();
        }
        _ => return None,
    })
}
