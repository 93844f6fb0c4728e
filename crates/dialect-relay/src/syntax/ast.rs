//! What the parser understood of a module.
//!
//! Expressions sit in one arena, each after its operands, so neither a pass nor `Drop` recurses along a chain.
//! A use of a local name is the id of the expression that it names. Other names are spans of the text.

use std::ops::Index;

use ir_core::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::number::Scalar;

/// A whole file.
#[derive(Debug, Default)]
pub(crate) struct Ast {
    pub(crate) exprs: Vec<Expr>,
    pub(crate) globals: Vec<Global>,
    pub(crate) data_types: Vec<DataType>,
    /// The `{virtual_device=...}` of each parameter or `let` that has one.
    pub(crate) placements: FxHashMap<ExprId, Span>,
    /// The JSON after `#[metadata]`.
    pub(crate) metadata: Option<Span>,
    /// Whether a size, or an attribute that may give one, is written with 64 bits.
    pub(crate) has_wide_sizes: bool,
    /// Whether some text was skipped or is invalid.
    pub(crate) has_faults: bool,
}

/// An index into [`Ast::exprs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ExprId(pub(super) u32);

impl ExprId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<ExprId> for Ast {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }
}

pub(crate) type Operands = SmallVec<[ExprId; 4]>;

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) operands: Operands,
    pub(crate) span: Span,
    /// The `%x` or `%3` that is bound to it.
    pub(crate) name: Option<Span>,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    /// Stands for text whose fault has been reported.
    Invalid,
    /// A parameter or a pattern's variable, with its declared type.
    Variable(Option<Box<TypeExpr>>),
    /// A second name for the operand, with its declared type.
    Alias(Option<Box<TypeExpr>>),
    Literal(Scalar),
    Constant(MetaRef),
    Global,
    /// An operator or a constructor, applied to the operands.
    Apply {
        callee: Span,
        attributes: Box<[NamedValue]>,
    },
    /// An operator or a constructor that no arguments follow.
    Identifier,
    Infix(&'static str),
    /// The first operand applied to the others.
    Call,
    Tuple,
    Field(usize),
    Ref,
    RefRead,
    RefWrite,
    /// Statements in brackets.
    Sequence(Box<Block>),
    If(Box<[Block; 2]>),
    Match {
        arms: Box<[Arm]>,
        partial: bool,
    },
    Closure(Box<Function>),
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) statements: Vec<Statement>,
    pub(crate) result: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Statement {
    /// A `let` or a bare expression: evaluated whether or not anything uses it.
    Evaluate(ExprId),
    /// `%3 = ...`, which only names a subexpression.
    Name(ExprId),
}

/// A `def`, or the bare function or expression that stands for `@main`.
#[derive(Debug)]
pub(crate) struct Global {
    pub(crate) name: Option<Span>,
    pub(crate) function: Function,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) type_parameters: Vec<Span>,
    pub(crate) parameters: Vec<ExprId>,
    /// The variable by which a closure that a `let` binds calls itself.
    pub(crate) itself: Option<ExprId>,
    /// `Primitive=1` and the like, which have no bearing on types.
    pub(crate) attributes: Vec<Span>,
    pub(crate) result_type: Option<TypeExpr>,
    pub(crate) body: Block,
    /// The signature.
    pub(crate) span: Span,
    /// Whether the signature parsed, so that calls can be checked against it.
    pub(crate) intact: bool,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub(crate) pattern: Pattern,
    pub(crate) pattern_span: Span,
    pub(crate) body: Block,
}

#[derive(Debug)]
pub(crate) enum Pattern {
    Wildcard,
    Variable(ExprId),
    Tuple(Vec<Pattern>),
    Constructor(Span, Vec<Pattern>),
}

#[derive(Debug)]
pub(crate) struct DataType {
    pub(crate) name: Span,
    pub(crate) is_extern: bool,
    pub(crate) type_parameters: Vec<Span>,
    pub(crate) constructors: Vec<Constructor>,
}

#[derive(Debug)]
pub(crate) struct Constructor {
    pub(crate) name: Span,
    pub(crate) fields: Vec<TypeExpr>,
}

#[derive(Debug)]
pub(crate) struct TypeExpr {
    pub(crate) kind: TypeKind,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    /// `_`, to be inferred.
    Hole,
    Tensor {
        dims: Vec<DimExpr>,
        dtype: Span,
    },
    Tuple(Vec<TypeExpr>),
    Function {
        type_parameters: Vec<Span>,
        parameters: Vec<TypeExpr>,
        result: Box<TypeExpr>,
    },
    Reference(Box<TypeExpr>),
    /// An element type, a type parameter, or a data type with its arguments.
    Named(Span, Vec<TypeExpr>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum DimExpr {
    Size { size: i64, is_wide: bool },
    Any,
    Meta(MetaRef),
}

/// `meta[KEY][INDEX]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MetaRef {
    pub(crate) key: Span,
    pub(crate) index: u32,
    pub(crate) span: Span,
}

/// `NAME=VALUE`. A call's last argument `meta[relay.attrs.*][N]` is one without a name.
#[derive(Debug)]
pub(crate) struct NamedValue {
    pub(crate) name: Option<Span>,
    pub(crate) value: Value,
    pub(crate) span: Span,
}

/// An attribute's value, before its operator says what kind it must be.
#[derive(Debug)]
pub(crate) enum Value {
    None,
    /// `?`.
    Any,
    Scalar(Scalar),
    /// The text between the quotes.
    String(Span),
    Meta(MetaRef),
    List(Vec<Value>),
    /// What TVM prints for devices, maps and functions. It is only ever kept as text.
    Opaque,
}

impl ExprKind {
    /// Calls `visit` on each block that the expression holds.
    pub(crate) fn for_each_block(&self, mut visit: impl FnMut(&Block)) {
        match self {
            Self::Sequence(block) => visit(block),
            Self::If(branches) => branches.iter().for_each(visit),
            Self::Match { arms, .. } => arms.iter().for_each(|arm| visit(&arm.body)),
            Self::Closure(function) => visit(&function.body),
            _ => {}
        }
    }
}

impl Ast {
    /// For each expression, whether it is part of the program. An unused `%3 = ...` is not.
    pub(crate) fn liveness(&self) -> Vec<bool> {
        fn mark(block: &Block, live: &mut [bool], even_unused: bool) {
            live[block.result.index()] = true;
            for &statement in &block.statements {
                match statement {
                    Statement::Evaluate(id) => live[id.index()] = true,
                    Statement::Name(id) => live[id.index()] |= even_unused,
                }
            }
        }
        // A syntax fault may have swallowed the only use of a binding.
        let even_unused = self.has_faults;
        let mut live = vec![false; self.exprs.len()];
        self.globals.iter().for_each(|global| mark(&global.function.body, &mut live, even_unused));
        for (index, expr) in self.exprs.iter().enumerate().rev() {
            if live[index] {
                expr.operands.iter().for_each(|operand| live[operand.index()] = true);
                expr.kind.for_each_block(|block| mark(block, &mut live, even_unused));
            }
        }
        live
    }
}
