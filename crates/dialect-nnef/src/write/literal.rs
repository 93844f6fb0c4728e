//! Writes attributes, sizes and constants as expressions.

use ir_core::{Attribute, Constraint, DType, Dialect, Dim, Limits, Node, Symbol, Value};

use super::build::{call, positional};
use super::error::{PrintError, Written, inexpressible};
use super::writer::Writer;
use crate::ast::{BinaryOp, Expr, ExprKind, Primitive, Spanned, TypeSpec};
use crate::dialect::Nnef;
use crate::leniency::is_lenient_graph;
use crate::syntax::{is_identifier, parse_expression};

const ANY: TypeSpec = TypeSpec::Primitive(Primitive::Generic);

/// The shape, the items and the element type of a `constant`.
fn constant(node: Node<'_>) -> Option<(Vec<usize>, &[Attribute], DType)> {
    let is_constant = node.op().name() == "constant" && node.op().dialect() == Nnef.name();
    is_constant.then(|| Some((node.attr("shape")?.get()?, node.attr("value")?.get()?, node.attr("dtype")?.get()?)))?
}

impl<'g> Writer<'_, 'g> {
    /// The item of a nameless constant of rank 0, which is written where it is used.
    pub(super) fn inline_literal(&self, value: Value<'g>) -> Option<(&'g Attribute, Node<'g>)> {
        let node = value.producer().filter(|_| !self.names.contains_key(&value.id()))?;
        match constant(node)? {
            (shape, [item @ Attribute::Float(_)], DType::F32)
            | (shape, [item @ (Attribute::Int(_) | Attribute::Dim(_))], DType::I64)
            | (shape, [item @ Attribute::Bool(_)], DType::Bool) => shape.is_empty().then_some((item, node)),
            _ => None,
        }
    }

    pub(super) fn item(&mut self, (item, node): (&'g Attribute, Node<'g>)) -> Written<Expr<'g>> {
        self.literal(item, &ANY, node).map(Spanned::unplaced)
    }

    /// A constant as nested arrays, where that reads back with its element type. tract knows no `constant`.
    pub(super) fn array_literal(&mut self, node: Node<'g>) -> Written<Option<Expr<'g>>> {
        let Some((shape, items, dtype)) = constant(node).filter(|_| is_lenient_graph(node.graph())) else {
            return Ok(None);
        };
        let is_wide = shape.is_empty()
            || items.iter().any(|item| item.get().is_none_or(|item: i64| i32::try_from(item).is_err()));
        let is_natural =
            matches!((dtype, is_wide), (DType::F32 | DType::Bool, _) | (DType::I64, true) | (DType::I32, false));
        let volume = shape.iter().try_fold(1_usize, |volume, &size| volume.checked_mul(size));
        if !is_natural || items.is_empty() || volume != Some(items.len()) {
            return Ok(None);
        }
        let ty = TypeSpec::Primitive(Primitive::stored_as(dtype));
        let mut level = items
            .iter()
            .map(|item| self.literal(item, &ty, node).map(Spanned::unplaced))
            .collect::<Written<Vec<_>>>()?;
        for &size in shape.iter().rev() {
            let (rows, mut items) = (level.len() / size, level.into_iter());
            level =
                (0..rows).map(|_| Spanned::unplaced(ExprKind::Array(items.by_ref().take(size).collect()))).collect();
        }
        Ok(level.pop())
    }

    /// An attribute of `node` as an argument of type `ty`.
    pub(super) fn literal(&mut self, attribute: &'g Attribute, ty: &TypeSpec, node: Node<'g>) -> Written<ExprKind<'g>> {
        let mut items = |items: &'g [Attribute], types: &mut dyn Iterator<Item = &TypeSpec>| -> Written<Vec<_>> {
            items.iter().zip(types).map(|(item, ty)| self.literal(item, ty, node).map(Spanned::unplaced)).collect()
        };
        Ok(match (attribute, ty) {
            (Attribute::List(list), TypeSpec::Array(item)) => {
                ExprKind::Array(items(list, &mut std::iter::repeat(&**item))?)
            }
            (Attribute::List(list), TypeSpec::Tuple(types)) if types.len() == list.len() => {
                ExprKind::Tuple(items(list, &mut types.iter())?)
            }
            (&Attribute::Int(whole), TypeSpec::Primitive(Primitive::Scalar)) => ExprKind::Scalar(whole as f64),
            (&Attribute::Int(whole), _) => ExprKind::Integer(whole),
            (&Attribute::Float(real), _) if !real.is_nan() => ExprKind::Scalar(real),
            (&Attribute::Bool(flag), _) => ExprKind::Logical(flag),
            (Attribute::String(text), _) => ExprKind::String((&**text).into()),
            (Attribute::Dim(size), _) => self.size(size)?,
            _ => return Err(inexpressible(node)),
        })
    }

    pub(super) fn sizes(&mut self, sizes: &[Dim]) -> Written<ExprKind<'g>> {
        sizes.iter().map(|size| self.size(size).map(Spanned::unplaced)).collect::<Written<_>>().map(ExprKind::Array)
    }

    fn size(&mut self, size: &Dim) -> Written<ExprKind<'g>> {
        let size = size.substitute(|symbol| self.fixed(symbol));
        if let Some(constant) = size.as_constant() {
            return Ok(ExprKind::Integer(constant));
        }
        let text = self.declare(&size.symbols()).then(|| size.to_string().replace("//", "/"));
        let parsed = text.as_deref().and_then(|text| parse_expression(text, &Limits::default()).into_result().ok()?);
        let written = parsed.and_then(|expr| arithmetic(&expr));
        written.map(|expr| expr.node).ok_or_else(|| PrintError::Size(self.shapes.readable(&size)))
    }

    /// The size that inference was told to take for a symbol.
    fn fixed(&self, symbol: &Symbol) -> Option<Dim> {
        self.shapes.fixed_size(symbol.name()?).map(Dim::from)
    }

    /// Declares symbols, if each has a name that can be read back as one.
    fn declare(&mut self, symbols: &[Symbol]) -> bool {
        self.is_lenient = true;
        symbols.iter().all(|symbol| {
            let name = symbol.name().filter(|name| is_identifier(name) && !self.taken.contains(*name));
            self.symbols.extend(name.map(str::to_owned));
            name.is_some()
        })
    }

    /// The text of a `tract_assert`, unless nothing symbolic is left of the precondition.
    pub(super) fn assertion(&mut self, precondition: &Constraint) -> Written<Option<String>> {
        let precondition = precondition.substitute(|symbol| self.fixed(symbol));
        let (symbols, text) = (precondition.symbols(), precondition.to_string().replace("//", "/"));
        if symbols.is_empty() {
            return Ok(None);
        }
        let is_one_comparison = !text.contains(" or ") && !text.contains("!=");
        if is_one_comparison && self.declare(&symbols) {
            Ok(Some(text))
        } else {
            Err(PrintError::Precondition(precondition))
        }
    }
}

/// An owned copy of an expression, if it is only integers, names, operators, `min` and `max`.
fn arithmetic<'g>(expr: &Expr<'_>) -> Option<Expr<'g>> {
    let step = |(operator, operand): &(BinaryOp, Expr<'_>)| Some((*operator, arithmetic(operand)?));
    Some(Spanned::unplaced(match &expr.node {
        &ExprKind::Integer(whole) => ExprKind::Integer(whole),
        ExprKind::Name(name) => ExprKind::Name(name.to_string().into()),
        // tract has no prefix operators.
        ExprKind::Unary(_, operand) => ExprKind::Binary(
            Box::new(Spanned::unplaced(ExprKind::Integer(-1))),
            vec![(BinaryOp::Multiply, arithmetic(operand)?)],
        ),
        ExprKind::Binary(first, rest) => {
            ExprKind::Binary(Box::new(arithmetic(first)?), rest.iter().map(step).collect::<Option<_>>()?)
        }
        ExprKind::Call(extremum) => {
            let name = ["min", "max"].into_iter().find(|&name| name == extremum.name.node)?;
            let operands = extremum.arguments.iter().map(|argument| arithmetic(&argument.value));
            let pair = |left, right| call(name, None, vec![positional(left), positional(right)]);
            return operands.reduce(|left, right| Some(pair(left?, right?)))?;
        }
        _ => return None,
    }))
}
