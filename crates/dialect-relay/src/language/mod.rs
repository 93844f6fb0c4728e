//! The constructs of the language as operations, each beside its typing rule.
//!
//! Relay's typing is static, so every region is checked whether or not it can run. [`unify`] compares
//! types, and knows what `?` and type parameters mean. [`facts`] tells the engine what a comparison has found, and
//! the engine carries that forwards and backwards as it does for any operator.

mod branches;
mod budget;
mod facts;
mod functions;
mod merge;
mod pattern;
mod unify;
mod untyped;
mod values;

pub(crate) use budget::charge_for;
use ir_core::{AttrKind, OpDecl};
pub(crate) use pattern::Pattern;
use shape_infer::{RuleTable, ShapeError};
pub use untyped::untyped_parameters;

/// The names of the constructs. No operator of TVM has one of them.
pub(crate) mod op {
    pub(crate) const CALL: &str = "call";
    pub(crate) const CLOSURE: &str = "fn";
    pub(crate) const CONSTANT: &str = "constant";
    pub(crate) const CONSTRUCTOR: &str = "constructor";
    pub(crate) const FIELD: &str = "field";
    pub(crate) const GLOBAL: &str = "global";
    pub(crate) const IF: &str = "if";
    /// Stands for text whose fault the reader has reported.
    pub(crate) const INVALID: &str = "invalid";
    pub(crate) const LET: &str = "let";
    pub(crate) const MATCH: &str = "match";
    pub(crate) const REF: &str = "ref";
    pub(crate) const REF_READ: &str = "ref_read";
    pub(crate) const REF_WRITE: &str = "ref_write";
    /// Ends every function, and holds its declared result type.
    pub(crate) const RETURN: &str = "return";
    pub(crate) const TUPLE: &str = "tuple";
    /// A call of an operator whose attributes are in metadata that the file lacks.
    pub(crate) const UNCHECKED: &str = "unchecked";

    /// The attribute that holds, as one text, those of a call's attributes that no rule reads.
    pub(crate) const UNREAD_ATTRIBUTES: &str = "attributes";
}

/// Whether an operation is a construct, which a program cannot call by name.
pub(crate) fn is_construct(name: &str) -> bool {
    use op::*;
    matches!(
        name,
        CALL | CLOSURE
            | CONSTANT
            | CONSTRUCTOR
            | FIELD
            | GLOBAL
            | IF
            | INVALID
            | LET
            | MATCH
            | REF
            | REF_READ
            | REF_WRITE
            | RETURN
            | TUPLE
            | UNCHECKED
    )
}

/// Adds every construct to the dialect's table.
pub(crate) fn add_constructs(table: RuleTable) -> RuleTable {
    let new = OpDecl::new;
    let annotation = |name| new(name).operands(1).optional_attr("type", AttrKind::Type);
    let constant = new(op::CONSTANT).constant("value").optional_attr("meta", AttrKind::String);
    let constructor = new(op::CONSTRUCTOR).attr("name", AttrKind::String).attr("type", AttrKind::Type);
    let closure = new(op::CLOSURE).regions(1).attr_or("recursive", AttrKind::Bool, false);
    let match_arms = new(op::MATCH).operands(1).regions(1..).attr("patterns", AttrKind::List(&AttrKind::Any));
    let unchecked = new(op::UNCHECKED).operands(0..).attr("operator", AttrKind::String);
    table
        .op(constant, values::constant)
        .op(annotation(op::LET), values::annotation)
        .op(annotation(op::RETURN), values::annotation)
        .op(new(op::TUPLE).operands(0..), values::tuple)
        .op(new(op::FIELD).operands(1).attr("index", AttrKind::Int), values::field)
        .op(new(op::REF).operands(1).impure(), values::new_reference)
        .op(new(op::REF_READ).operands(1).impure(), values::read_reference)
        .op(new(op::REF_WRITE).operands(2).impure(), values::write_reference)
        .op(new(op::GLOBAL).attr("function", AttrKind::Function), functions::global)
        .op(constructor, functions::constructor)
        .op(closure.optional_attr("type_parameters", AttrKind::STRINGS), functions::closure)
        .op(new(op::CALL).operands(1..).impure(), functions::call)
        .op(new(op::IF).operands(1).regions(2).impure(), branches::if_else)
        .op(match_arms.attr_or("partial", AttrKind::Bool, false).impure(), branches::match_arms)
        .op(unchecked.attr(op::UNREAD_ATTRIBUTES, AttrKind::String), |_| Ok(()))
        .op(new(op::INVALID).impure(), |_| Err(ShapeError::Reported))
}
