//! The nodes of the syntax tree, which [`crate::ast`] publishes.

use std::borrow::Cow;

use ir_core::Span;

/// A node and its place in the text. Equality ignores the place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spanned<T> {
    /// What stands there.
    pub node: T,
    /// Where it stands.
    pub span: Span,
}

impl<T> Spanned<T> {
    /// A node that came from no text.
    pub(crate) fn unplaced(node: T) -> Self {
        Self { node, span: Span::default() }
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

/// An identifier. For tract's `i"escaped"` form, this is the name inside the quotes.
pub type Name<'s> = Spanned<Cow<'s, str>>;

/// A whole `graph.nnef`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Document<'s> {
    /// The major and minor version, unless that line is faulty.
    pub version: Option<Spanned<(u32, u32)>>,
    /// The extensions, one entry each even where a line lists several.
    pub extensions: Vec<Extension<'s>>,
    /// The fragments whose declarations could be read.
    pub fragments: Vec<Fragment<'s>>,
    /// The head of the graph, unless it is faulty.
    pub graph: Option<GraphDeclaration<'s>>,
    /// The body of the graph.
    pub body: Vec<Assignment<'s>>,
}

/// `extension NAME;`, or tract's `extension NAME free text;`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extension<'s> {
    /// The name of the extension.
    pub name: Name<'s>,
    /// The trimmed text after the name, which is empty for a standard extension.
    pub text: Spanned<&'s str>,
}

/// `graph NAME(INPUTS) -> (OUTPUTS)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GraphDeclaration<'s> {
    /// The name of the graph.
    pub name: Name<'s>,
    /// The tensors that the caller feeds.
    pub inputs: Vec<Name<'s>>,
    /// The tensors that the caller gets.
    pub outputs: Vec<Name<'s>>,
}

/// An operation that a document declares or defines.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fragment<'s> {
    /// Its name, parameters and results.
    pub declaration: Declaration<'s>,
    /// Its definition. A fragment without one is a custom operation.
    pub body: Option<Vec<Assignment<'s>>>,
}

/// `fragment NAME<?>(PARAMETERS) -> (RESULTS)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Declaration<'s> {
    /// The name of the operation.
    pub name: Name<'s>,
    /// Present if the operation is generic.
    pub generic: Option<Generic>,
    /// The tensors and attributes that it takes.
    pub parameters: Vec<Parameter<'s>>,
    /// The tensors that it gives. These have no defaults.
    pub results: Vec<Parameter<'s>>,
}

/// `<?>` or `<? = TYPE>` in a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Generic {
    /// What `?` stands for in a call that does not say.
    pub default: Option<Primitive>,
}

/// `NAME: TYPE` or `NAME: TYPE = DEFAULT`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter<'s> {
    /// The name of the parameter or result.
    pub name: Name<'s>,
    /// Its type.
    pub ty: TypeSpec,
    /// The argument of a call that gives none.
    pub default: Option<Expr<'s>>,
}

/// The type of an attribute, or of the items of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Primitive {
    /// `integer`
    Integer,
    /// `scalar`
    Scalar,
    /// `logical`
    Logical,
    /// `string`
    String,
    /// `?`
    Generic,
}

/// A type as a declaration spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeSpec {
    /// `scalar`
    Primitive(Primitive),
    /// `tensor<scalar>`, or `tensor<>` for items of any type.
    Tensor(Option<Primitive>),
    /// `integer[]`
    Array(Box<TypeSpec>),
    /// `(integer, integer)`
    Tuple(Vec<TypeSpec>),
}

impl TypeSpec {
    /// Whether any tensor or primitive type in this one passes `test`.
    pub(crate) fn has_leaf(&self, test: fn(&TypeSpec) -> bool) -> bool {
        match self {
            Self::Array(item) => item.has_leaf(test),
            Self::Tuple(items) => items.iter().any(|item| item.has_leaf(test)),
            leaf => test(leaf),
        }
    }

    /// Whether a parameter of this type takes operands, and not an attribute.
    #[inline]
    pub(crate) fn has_tensor(&self) -> bool {
        let mut inner = self;
        while let Self::Array(item) = inner {
            inner = item;
        }
        match inner {
            Self::Tuple(items) => items.iter().any(Self::has_tensor),
            leaf => matches!(leaf, Self::Tensor(_)),
        }
    }
}

/// `TARGET = VALUE;`
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assignment<'s> {
    /// The left-hand side. In a faulty statement, a tuple of the names that it may have meant to assign.
    pub target: Pattern<'s>,
    /// The right-hand side. In a faulty statement, [`ExprKind::Invalid`].
    pub value: Expr<'s>,
}

/// The left-hand side of an assignment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pattern<'s> {
    /// `a`
    Name(Name<'s>),
    /// `[a, b]`
    Array(Spanned<Vec<Pattern<'s>>>),
    /// `(a, b)` or `a, b`
    Tuple(Spanned<Vec<Pattern<'s>>>),
}

impl<'s> Pattern<'s> {
    /// Where the pattern stands.
    pub fn span(&self) -> Span {
        match self {
            Self::Name(name) => name.span,
            Self::Array(parts) | Self::Tuple(parts) => parts.span,
        }
    }

    /// Visits the names, from left to right.
    pub(crate) fn for_each_name(&self, visit: &mut impl FnMut(&Name<'s>)) {
        match self {
            Self::Name(name) => visit(name),
            Self::Array(parts) | Self::Tuple(parts) => parts.node.iter().for_each(|part| part.for_each_name(visit)),
        }
    }
}

/// An expression and its place.
pub type Expr<'s> = Spanned<ExprKind<'s>>;

/// The forms of an expression.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ExprKind<'s> {
    /// `x`. Where nothing of that name is in scope, `inf` is infinity.
    Name(Cow<'s, str>),
    /// `-3`
    Integer(i64),
    /// `1.5e3`
    Scalar(f64),
    /// `true`
    Logical(bool),
    /// `'text'`, with its escapes resolved.
    String(Cow<'s, str>),
    /// `[a, b]`
    Array(Vec<Expr<'s>>),
    /// `(a, b)`
    Tuple(Vec<Expr<'s>>),
    /// `-a`
    Unary(UnaryOp, Box<Expr<'s>>),
    /// `a + b - c`: operators of one precedence, applied from the left. A long sum is wide, not deep.
    Binary(Box<Expr<'s>>, Vec<(BinaryOp, Expr<'s>)>),
    /// `a[i]`
    Index(Box<Expr<'s>>, Box<Expr<'s>>),
    /// `a[begin:end]`, where either bound may be left out.
    Range(Box<Expr<'s>>, Option<Box<Expr<'s>>>, Option<Box<Expr<'s>>>),
    /// `a if condition else b`
    IfElse(Box<IfElse<'s>>),
    /// `[for i in a if condition yield b]`
    Comprehension(Box<Comprehension<'s>>),
    /// `length_of(a)`
    Builtin(Builtin, Box<Expr<'s>>),
    /// `relu(x)`
    Call(Box<Call<'s>>),
    /// Text that could not be parsed.
    Invalid,
}

/// A choice made while the document is expanded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IfElse<'s> {
    /// The value if the condition holds.
    pub then: Expr<'s>,
    /// The condition.
    pub condition: Expr<'s>,
    /// The value if it does not.
    pub otherwise: Expr<'s>,
}

/// An array made by a loop.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comprehension<'s> {
    /// The loop variables and their arrays, which are walked in step.
    pub iterators: Vec<(Name<'s>, Expr<'s>)>,
    /// Which steps give an item.
    pub filter: Option<Expr<'s>>,
    /// The item.
    pub item: Expr<'s>,
}

/// `NAME<TYPE>(ARGUMENTS)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call<'s> {
    /// The operation.
    pub name: Name<'s>,
    /// What its `?` stands for, if the call says.
    pub generic: Option<Primitive>,
    /// The arguments, as written.
    pub arguments: Vec<Argument<'s>>,
}

/// `VALUE` or `NAME = VALUE` in a call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Argument<'s> {
    /// The parameter, unless the position tells.
    pub name: Option<Name<'s>>,
    /// The value.
    pub value: Expr<'s>,
}

/// A function of the language itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builtin {
    /// `shape_of`
    ShapeOf,
    /// `length_of`
    LengthOf,
    /// `range_of`
    RangeOf,
    /// `integer`, `scalar`, `logical` or `string`
    Convert(Primitive),
}

/// A prefix operator. It binds tighter than `*` and looser than `^`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnaryOp {
    /// `+`
    Plus,
    /// `-`
    Minus,
    /// `!`
    Not,
}

/// An infix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `in`
    In,
    /// `&&`
    And,
    /// `||`
    Or,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `^`
    Power,
}

/// How tightly the forms of expression bind, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    IfElse,
    Membership,
    Logic,
    Comparison,
    Sum,
    Product,
    Prefix,
    Power,
    Atom,
}

impl BinaryOp {
    pub(crate) fn precedence(self) -> Precedence {
        match self {
            Self::In => Precedence::Membership,
            Self::And | Self::Or => Precedence::Logic,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual | Self::Equal | Self::NotEqual => {
                Precedence::Comparison
            }
            Self::Add | Self::Subtract => Precedence::Sum,
            Self::Multiply | Self::Divide => Precedence::Product,
            Self::Power => Precedence::Power,
        }
    }
}

impl ExprKind<'_> {
    /// Whether this is built of arrays, tuples, literals and the names that `allow_name` accepts.
    pub(crate) fn is_plain(&self, allow_name: impl Fn(&str) -> bool + Copy) -> bool {
        match self {
            Self::Integer(_) | Self::Scalar(_) | Self::Logical(_) | Self::String(_) => true,
            Self::Name(name) => allow_name(name),
            Self::Unary(UnaryOp::Minus, operand) => matches!(&operand.node, Self::Name(name) if name == INFINITY),
            Self::Array(items) | Self::Tuple(items) => {
                items.iter().all(|item| matches!(item.node, Self::Integer(_)) || item.node.is_plain(allow_name))
            }
            _ => false,
        }
    }
}

/// The name that stands for infinity where nothing else has it.
pub(crate) const INFINITY: &str = "inf";
