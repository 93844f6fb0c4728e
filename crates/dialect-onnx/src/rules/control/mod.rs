//! Branches, loops, and the sequences and optionals that flow through them.

mod branch;
mod counter;
mod loops;
mod optional;
mod scan;
mod sequence;
mod split;

use ir_core::{DType, Dim, Region, Type};
pub(super) use loops::loop_trips;
pub(super) use sequence::length_of;
use shape_infer::{Fact, NodeContext, ShapeError, common};

use super::Rule;

pub(super) const RULES: &[(&str, Rule)] = &[
    ("ConcatFromSequence", sequence::concat),
    ("If", branch::branch),
    ("Loop", loops::repeat),
    ("Optional", optional::wrap),
    ("OptionalGetElement", optional::get_element),
    ("OptionalHasElement", optional::has_element),
    ("Scan", scan::scan),
    ("SequenceAt", sequence::at),
    ("SequenceConstruct", sequence::construct),
    ("SequenceEmpty", sequence::empty),
    ("SequenceErase", sequence::erase),
    ("SequenceInsert", sequence::insert),
    ("SequenceLength", sequence::length),
    ("SequenceMap", sequence::map),
    ("SplitToSequence", split::split_to_sequence),
];

/// The index and the region of a graph attribute, which must take and give so many values.
fn graph_attr<'a>(
    cx: &NodeContext<'a>,
    name: &str,
    inputs: usize,
    outputs: usize,
) -> Result<(usize, Region<'a>), ShapeError> {
    let index = cx.attr(name)?;
    let region = cx.node().regions().nth(index).ok_or_else(|| ShapeError::Attribute { name: name.to_owned() })?;
    for (kind, found, needed) in
        [("inputs", region.parameters().len(), inputs), ("outputs", region.results().count(), outputs)]
    {
        if found != needed {
            return Err(ShapeError::invalid(format!(
                "the number of {kind} of `{name}` is {found}, but must be {needed}"
            )));
        }
    }
    Ok((index, region))
}

/// Whether a region has no regions inside. Inferring any other twice would double the work at each level.
fn is_flat(region: Region<'_>) -> bool {
    region.nodes().all(|node| node.regions().len() == 0)
}

/// States the first results, in order.
fn set_facts(cx: &mut NodeContext<'_>, facts: Vec<Fact>) -> Result<(), ShapeError> {
    facts.into_iter().enumerate().try_for_each(|(result, fact)| cx.set_fact(result, fact))
}

/// The first element of an integer tensor, which may be unknown.
fn first_element(fact: &Fact) -> Dim {
    common::elements::ints(fact).and_then(|elements| elements.first().cloned()).unwrap_or(Dim::unknown())
}

/// The element type of a tensor, or of the tensors in a sequence or optional.
fn innermost_dtype(ty: &Type) -> Option<DType> {
    match ty {
        Type::Sequence(inner) | Type::Optional(inner) => innermost_dtype(inner),
        _ => ty.dtype(),
    }
}

/// Refuses two types that one value is to have in turn, if their element types differ.
fn require_same_dtype(left: &Type, right: &Type) -> Result<(), ShapeError> {
    match innermost_dtype(left).zip(innermost_dtype(right)) {
        Some((left, right)) if left != right => Err(ShapeError::DType { left, right }),
        _ => Ok(()),
    }
}
