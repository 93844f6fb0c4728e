//! Turns arguments into attributes.
//!
//! A standard document's arguments already have the right types. The conversions here are tract's: arrays for
//! pairs, one item for an array, integers for logicals, and tensors for whatever they are known to hold.

use ir_core::{Attribute, Span};
use smallvec::SmallVec;

use super::value::{Value, mismatch};
use super::{BYTES_PER_STEP, Expander};
use crate::ast::{Expr, ExprKind, Primitive, TypeSpec};
use crate::fault::{Fault, Outcome};
use crate::numbers::whole;

const INTEGER: TypeSpec = TypeSpec::Primitive(Primitive::Integer);

/// The attribute that a literal of integers spells.
fn plain_integers(expr: &Expr<'_>, ty: &TypeSpec) -> Option<Attribute> {
    let mut list = SmallVec::<[Attribute; 6]>::new();
    match (&expr.node, ty) {
        (&ExprKind::Integer(value), &INTEGER) => return Some(Attribute::Int(value)),
        (ExprKind::Array(items), TypeSpec::Array(ty)) => {
            items.iter().try_for_each(|item| plain_integers(item, ty).map(|item| list.push(item)))?;
        }
        (ExprKind::Tuple(items), TypeSpec::Tuple(types)) if items.len() == types.len() => {
            items.iter().zip(types).try_for_each(|(item, ty)| plain_integers(item, ty).map(|item| list.push(item)))?;
        }
        _ => return None,
    }
    Some(Attribute::List(list.as_slice().into()))
}

impl<'a, 's> Expander<'a, 's> {
    /// Evaluates an argument as an attribute of type `ty`. A tensor in an `integer[]` stands for all its items if
    /// `spreads_tensors`, and must otherwise have only one.
    pub(super) fn attribute(&mut self, expr: &Expr<'s>, ty: &'a TypeSpec, spreads_tensors: bool) -> Outcome<Attribute> {
        if !self.is_repeating()
            && let Some(attribute) = self.literal(expr, ty)
        {
            return Ok(attribute);
        }
        let value = self.evaluate(expr)?;
        let is_text = matches!(value, Value::String(_));
        self.spend(if is_text { value.size() / BYTES_PER_STEP } else { value.size() - 1 }, expr.span)?;
        let attribute = self.convert(&value, ty, expr.span)?;
        let written = value.list().map_or(1, |list| list.items.len());
        let is_spread = matches!(ty, TypeSpec::Array(item) if **item == INTEGER)
            && attribute.get::<&[Attribute]>().is_some_and(|items| items.len() > written);
        if is_spread && !spreads_tensors {
            return Err(Fault::at(expr.span, "tract reads only the first item of a tensor here: list the items"));
        }
        Ok(attribute)
    }

    /// Runs `evaluate`, and takes every unknown name for a symbol if `are_admitted`.
    #[inline]
    pub(super) fn with_new_symbols<T>(&mut self, are_admitted: bool, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let were_open = self.symbols.are_open;
        self.symbols.are_open |= are_admitted;
        let result = evaluate(self);
        self.symbols.are_open = were_open;
        result
    }

    /// The attribute that a literal of just this type spells. Most arguments are such, and need no [`Value`] made.
    #[inline]
    fn literal(&mut self, expr: &Expr<'s>, ty: &'a TypeSpec) -> Option<Attribute> {
        match (&expr.node, ty) {
            (&ExprKind::Integer(value), &INTEGER) => Some(Attribute::Int(value)),
            (&ExprKind::Scalar(value), TypeSpec::Primitive(Primitive::Scalar)) => Some(Attribute::Float(value)),
            (ExprKind::String(text), TypeSpec::Primitive(Primitive::String)) => Some(text.as_ref().into()),
            (ExprKind::Array(_), _) => self.shared_integers(expr, ty),
            _ => None,
        }
    }

    /// Like [`plain_integers`]. A network repeats a few lists such as `[1, 1]`, so its nodes share them.
    fn shared_integers(&mut self, expr: &Expr<'s>, ty: &'a TypeSpec) -> Option<Attribute> {
        const MOST_LISTS: usize = 1024;
        let text = self.setting.container.document().text().get(expr.span.range())?;
        match self.lists.get(text) {
            Some((list, known)) if std::ptr::eq(*known, ty) || *known == ty => Some(list.clone()),
            _ => {
                let list = plain_integers(expr, ty)?;
                if self.lists.len() < MOST_LISTS {
                    self.lists.insert(text, (list.clone(), ty));
                }
                Some(list)
            }
        }
    }

    pub(super) fn convert(&mut self, value: &Value, ty: &TypeSpec, span: Span) -> Outcome<Attribute> {
        use Primitive::{Generic, Integer, Logical, Scalar, String};
        let converted = match (value, ty) {
            (&Value::Tensor(tensor), _) => {
                let contents = self.contents(tensor, span)?;
                return self.convert(&contents, ty, span);
            }
            (Value::Array(list) | Value::Tuple(list), _) => return self.convert_items(&list.items, ty, span),
            (_, TypeSpec::Array(_)) => return self.convert_items(std::slice::from_ref(value), ty, span),
            (Value::Integer(_) | Value::Symbolic(_), TypeSpec::Primitive(Integer))
            | (Value::Logical(_), TypeSpec::Primitive(Logical))
            | (Value::String(_), TypeSpec::Primitive(String))
            | (_, TypeSpec::Primitive(Generic)) => value.as_attribute(),
            (&Value::Scalar(real), TypeSpec::Primitive(Integer)) if real.fract() == 0.0 => {
                whole(real).map(Attribute::Int)
            }
            (&Value::Integer(flag), TypeSpec::Primitive(Logical)) => Some((flag != 0).into()),
            (_, TypeSpec::Primitive(Scalar)) => value.scalar().map(Attribute::from),
            _ => None,
        };
        converted.ok_or_else(|| mismatch(span, ty, value))
    }

    fn convert_items(&mut self, items: &[Value], ty: &TypeSpec, span: Span) -> Outcome<Attribute> {
        match (items, ty) {
            (_, TypeSpec::Array(item_type)) if matches!(**item_type, TypeSpec::Primitive(_)) => {
                let mut attributes = Vec::with_capacity(items.len());
                for item in items {
                    if let Value::Tensor(_) = item {
                        // `shape = [1, sizes, 3]` splices the tensor's items in.
                        attributes.extend_from_slice(self.convert(item, ty, span)?.get().unwrap_or_default());
                    } else {
                        attributes.push(self.convert(item, item_type, span)?);
                    }
                }
                Ok(attributes.into())
            }
            (_, TypeSpec::Array(item_type)) => items.iter().map(|item| self.convert(item, item_type, span)).collect(),
            (_, TypeSpec::Tuple(types)) if types.len() == items.len() => {
                items.iter().zip(types).map(|(item, ty)| self.convert(item, ty, span)).collect()
            }
            ([only], TypeSpec::Primitive(_)) => self.convert(only, ty, span),
            _ => Err(Fault::at(span, format!("expected {ty}, found a list of {}", items.len()))),
        }
    }
}
