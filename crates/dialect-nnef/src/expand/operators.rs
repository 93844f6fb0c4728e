//! Operators and conversions on values that are no tensors.

use std::cmp::Ordering;

use ir_core::{Dim, Limits};
use smol_str::ToSmolStr;

use super::value::Value;
use crate::ast::{BinaryOp, ExprKind, Precedence, Primitive, UnaryOp};
use crate::numbers::whole;
use crate::syntax::parse_expression;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(super) enum OperatorError {
    #[error("the result does not fit in 64 bits")]
    Overflow,
    #[error("division by zero")]
    DivisionByZero,
    #[error("an integer cannot be raised to the power {0}")]
    NegativePower(i64),
    #[error("cannot repeat {0} times")]
    NegativeCount(i64),
    #[error("`{0}` does not apply to {1}")]
    Operand(UnaryOp, &'static str),
    #[error("`{0}` does not apply to {1} and {2}")]
    Operands(BinaryOp, &'static str, &'static str),
    #[error("cannot convert {0} to {1}")]
    Conversion(&'static str, Primitive),
    #[error("this string is no {0} literal")]
    Literal(Primitive),
}

type Computed = Result<Value, OperatorError>;

impl UnaryOp {
    /// The standard operation that this means for a tensor.
    pub(super) fn operation(self) -> &'static str {
        match self {
            Self::Plus => "copy",
            Self::Minus => "neg",
            Self::Not => "not",
        }
    }

    pub(super) fn apply(self, operand: Value) -> Computed {
        match (self, operand) {
            (Self::Plus, number @ (Value::Integer(_) | Value::Symbolic(_) | Value::Scalar(_))) => Ok(number),
            (Self::Minus, Value::Integer(value)) => {
                value.checked_neg().map(Value::Integer).ok_or(OperatorError::Overflow)
            }
            (Self::Minus, Value::Symbolic(dim)) => Ok((-dim).into()),
            (Self::Minus, Value::Scalar(value)) => Ok(Value::Scalar(-value)),
            (Self::Not, Value::Logical(value)) => Ok(Value::Logical(!value)),
            (_, other) => Err(OperatorError::Operand(self, other.describe())),
        }
    }
}

impl BinaryOp {
    /// The standard operation that this means for tensors.
    pub(super) fn operation(self) -> Option<&'static str> {
        Some(match self {
            Self::In => return None,
            Self::And => "and",
            Self::Or => "or",
            Self::Less => "lt",
            Self::LessOrEqual => "le",
            Self::Greater => "gt",
            Self::GreaterOrEqual => "ge",
            Self::Equal => "eq",
            Self::NotEqual => "ne",
            Self::Add => "add",
            Self::Subtract => "sub",
            Self::Multiply => "mul",
            Self::Divide => "div",
            Self::Power => "pow",
        })
    }

    /// The steps that [`BinaryOp::apply`] will take, to be granted before it allocates anything.
    pub(super) fn cost(self, left: &Value, right: &Value) -> usize {
        match (self, left, right) {
            (Self::Multiply, Value::Array(_) | Value::String(_), &Value::Integer(times)) => {
                (left.size() - 1).saturating_mul(usize::try_from(times).unwrap_or(0))
            }
            _ => (left.size() - 1).saturating_add(right.size() - 1),
        }
    }

    pub(super) fn apply(self, left: &Value, right: &Value) -> Computed {
        let compares = self.precedence() == Precedence::Comparison;
        let result = match (left, self, right) {
            (item, Self::In, Value::Array(list)) if item.is_constant() && right.is_constant() => {
                Some(Value::Logical(list.items.contains(item)))
            }
            (Value::Integer(a), _, Value::Integer(b)) if compares => Some(self.compare(Some(a.cmp(b)))),
            (&Value::Integer(a), _, &Value::Integer(b)) => self.on_integers(a, b)?.map(Value::Integer),
            (Value::Logical(a), Self::And, Value::Logical(b)) => Some(Value::Logical(*a && *b)),
            (Value::Logical(a), Self::Or, Value::Logical(b)) => Some(Value::Logical(*a || *b)),
            (Value::Logical(a), _, Value::Logical(b)) if compares => Some(self.compare(Some(a.cmp(b)))),
            (Value::String(a), _, Value::String(b)) if compares => Some(self.compare(Some(a.cmp(b)))),
            (Value::String(a), Self::Add, Value::String(b)) => Some(Value::String([a.as_str(), b].concat().into())),
            (Value::Array(a), Self::Add, Value::Array(b)) => {
                Some(Value::array(a.items.iter().chain(&b.items).cloned()))
            }
            (Value::String(text), Self::Multiply, &Value::Integer(times)) => {
                Some(Value::String(text.repeat(count(times)?).into()))
            }
            (Value::Array(list), Self::Multiply, &Value::Integer(times)) => {
                let length = list.items.len().saturating_mul(count(times)?);
                Some(Value::array(list.items.iter().cycle().take(length).cloned()))
            }
            _ => match (left.scalar().zip(right.scalar()), left.dim().zip(right.dim())) {
                (Some((a, b)), _) if compares => Some(self.compare(a.partial_cmp(&b))),
                (Some((a, b)), _) => self.on_scalars(a, b).map(Value::Scalar),
                (_, Some((a, b))) => self.on_dims(a, b)?.map(Value::from),
                _ => None,
            },
        };
        result.ok_or_else(|| OperatorError::Operands(self, left.describe(), right.describe()))
    }

    fn compare(self, order: Option<Ordering>) -> Value {
        Value::Logical(match self {
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::LessOrEqual => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
            Self::Equal => order.is_some_and(Ordering::is_eq),
            _ => order.is_none_or(Ordering::is_ne),
        })
    }

    /// Division rounds toward zero, as in both Khronos' parser and tract.
    fn on_integers(self, a: i64, b: i64) -> Result<Option<i64>, OperatorError> {
        let result = match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide if b == 0 => return Err(OperatorError::DivisionByZero),
            Self::Divide => a.checked_div(b),
            Self::Power if b < 0 => return Err(OperatorError::NegativePower(b)),
            Self::Power => u32::try_from(b).ok().and_then(|exponent| a.checked_pow(exponent)),
            _ => return Ok(None),
        };
        result.map(Some).ok_or(OperatorError::Overflow)
    }

    fn on_scalars(self, a: f64, b: f64) -> Option<f64> {
        match self {
            Self::Add => Some(a + b),
            Self::Subtract => Some(a - b),
            Self::Multiply => Some(a * b),
            Self::Divide => Some(a / b),
            Self::Power => Some(libm::pow(a, b)),
            _ => None,
        }
    }

    fn on_dims(self, a: Dim, b: Dim) -> Result<Option<Dim>, OperatorError> {
        Ok(match self {
            Self::Add => Some(a + b),
            Self::Subtract => Some(a - b),
            Self::Multiply => Some(a * b),
            Self::Divide if b.as_constant() == Some(0) => return Err(OperatorError::DivisionByZero),
            Self::Divide => Some(a / b),
            _ => None,
        })
    }
}

fn count(times: i64) -> Result<usize, OperatorError> {
    usize::try_from(times).or(Err(OperatorError::NegativeCount(times)))
}

/// `integer(value)`, `scalar(value)`, `logical(value)` or `string(value)`.
pub(super) fn convert(value: Value, target: Primitive) -> Computed {
    use Primitive::{Integer, Logical, Scalar, String};
    Ok(match (target, &value) {
        (Integer, Value::Integer(_) | Value::Symbolic(_))
        | (Scalar, Value::Scalar(_))
        | (Logical, Value::Logical(_))
        | (String, Value::String(_)) => value,
        (Integer, &Value::Logical(flag)) => Value::Integer(flag.into()),
        (Integer, &Value::Scalar(real)) => Value::Integer(whole(real.floor()).ok_or(OperatorError::Overflow)?),
        (Scalar, &Value::Logical(flag)) => Value::Scalar(flag.into()),
        (Scalar, &Value::Integer(whole)) => Value::Scalar(whole as f64),
        (Integer | Scalar, Value::String(text)) => {
            let literal = parse_expression(text, &Limits::default()).into_result().ok().flatten();
            match literal.map(|literal| literal.node) {
                Some(ExprKind::Integer(whole)) => convert(Value::Integer(whole), target)?,
                Some(ExprKind::Scalar(real)) if target == Scalar => Value::Scalar(real),
                _ => return Err(OperatorError::Literal(target)),
            }
        }
        (Logical, &Value::Integer(whole)) => Value::Logical(whole != 0),
        (Logical, &Value::Scalar(real)) => Value::Logical(real != 0.0),
        (Logical, Value::String(text)) => Value::Logical(!text.is_empty()),
        (String, Value::Integer(whole)) => Value::String(whole.to_smolstr()),
        (String, &Value::Scalar(real)) => Value::String(ExprKind::Scalar(real).to_smolstr()),
        (String, Value::Logical(flag)) => Value::String(flag.to_smolstr()),
        _ => return Err(OperatorError::Conversion(value.describe(), target)),
    })
}
