//! What an expression evaluates to while a document is expanded.

use std::rc::Rc;

use ir_core::{Attribute, Dim, Span, ValueId};
use smol_str::SmolStr;

use crate::fault::Fault;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Integer(i64),
    /// An integer that depends on symbols. Never a constant.
    Symbolic(Dim),
    Scalar(f64),
    Logical(bool),
    String(SmolStr),
    Tensor(ValueId),
    Array(Rc<List>),
    Tuple(Rc<List>),
    /// Stands for the value of a statement that failed.
    Faulty,
}

/// The items of an array or a tuple. They may share parts, so their size as a tree is kept beside them.
#[derive(Debug, PartialEq)]
pub(super) struct List {
    pub(super) items: Vec<Value>,
    size: usize,
    pub(super) depth: usize,
}

impl List {
    pub(super) fn new(items: Vec<Value>) -> Rc<Self> {
        let size = items.iter().map(Value::size).fold(1, usize::saturating_add);
        let depth = items.iter().map(|item| item.list().map_or(0, |list| list.depth)).max().unwrap_or(0) + 1;
        Rc::new(Self { items, size, depth })
    }
}

impl Value {
    pub(super) fn array(items: impl IntoIterator<Item = Value>) -> Self {
        Self::Array(List::new(items.into_iter().collect()))
    }

    pub(super) fn count(count: usize) -> Self {
        Self::Integer(i64::try_from(count).unwrap_or(i64::MAX))
    }

    /// This as it stands, unless it holds a tensor.
    pub(super) fn as_attribute(&self) -> Option<Attribute> {
        match self {
            &Self::Integer(value) => Some(value.into()),
            Self::Symbolic(dim) => Some(dim.clone().into()),
            &Self::Scalar(value) => Some(value.into()),
            &Self::Logical(value) => Some(value.into()),
            Self::String(text) => Some(text.as_str().into()),
            Self::Array(list) | Self::Tuple(list) => list.items.iter().map(Self::as_attribute).collect(),
            Self::Tensor(_) | Self::Faulty => None,
        }
    }

    /// The result of an operation: the only value, or a tuple of several.
    pub(super) fn results(values: Vec<Value>) -> Self {
        <[_; 1]>::try_from(values).map_or_else(|values| Self::Tuple(List::new(values)), |[only]| only)
    }

    pub(super) fn list(&self) -> Option<&List> {
        match self {
            Self::Array(list) | Self::Tuple(list) => Some(list),
            _ => None,
        }
    }

    /// The steps that it takes to visit all of this.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Array(list) | Self::Tuple(list) => list.size,
            Self::String(text) => 1 + text.len(),
            Self::Symbolic(size) => 1 + size.effort(),
            _ => 1,
        }
    }

    pub(super) fn dim(&self) -> Option<Dim> {
        match self {
            Self::Integer(value) => Some(Dim::from(*value)),
            Self::Symbolic(dim) => Some(dim.clone()),
            _ => None,
        }
    }

    /// An integer counts too, as it does in tract.
    pub(super) fn scalar(&self) -> Option<f64> {
        match *self {
            Self::Scalar(value) => Some(value),
            Self::Integer(value) => Some(value as f64),
            _ => None,
        }
    }

    /// Whether all of this is known while the document is read, so that comparing it means something.
    pub(super) fn is_constant(&self) -> bool {
        match self {
            Self::Symbolic(_) | Self::Tensor(_) | Self::Faulty => false,
            _ => self.list().is_none_or(|list| list.items.iter().all(Self::is_constant)),
        }
    }

    /// The kind of value, as a message names it.
    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::Integer(_) => "an integer",
            Self::Symbolic(_) => "a symbolic size",
            Self::Scalar(_) => "a scalar",
            Self::Logical(_) => "a logical",
            Self::String(_) => "a string",
            Self::Tensor(_) | Self::Faulty => "a tensor",
            Self::Array(_) => "an array",
            Self::Tuple(_) => "a tuple",
        }
    }
}

impl From<Dim> for Value {
    fn from(dim: Dim) -> Self {
        dim.as_constant().map_or(Self::Symbolic(dim), Self::Integer)
    }
}

pub(super) fn mismatch(span: Span, wanted: impl std::fmt::Display, found: &Value) -> Fault {
    Fault::at(span, format!("expected {wanted}, found {}", found.describe()))
}
