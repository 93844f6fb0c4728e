//! Prints a syntax tree as text that parses back to an equal tree.

use std::fmt::{self, Display, Formatter, Write};

use super::lexer::is_identifier;
use super::tree::{
    Argument, Assignment, BinaryOp, Builtin, Call, Comprehension, Declaration, Document, Expr, ExprKind, Extension,
    Fragment, Generic, GraphDeclaration, Name, Parameter, Pattern, Precedence, Primitive, TypeSpec, UnaryOp,
};

/// Prints items with commas between them.
struct Commas<'a, T>(&'a [T]);

impl<T: Display> Display for Commas<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let separator = |index| if index == 0 { "" } else { ", " };
        self.0.iter().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", separator(index)))
    }
}

/// Prints an expression, in parentheses unless it binds tighter than the given level.
struct Above<'a, 's>(Precedence, &'a Expr<'s>);

impl Display for Above<'_, '_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(floor, expr) = *self;
        let precedence = match &expr.node {
            ExprKind::IfElse(_) => Precedence::IfElse,
            ExprKind::Binary(_, rest) => rest.first().map_or(floor, |(operator, _)| operator.precedence()),
            ExprKind::Unary(..) | ExprKind::Integer(..0) => Precedence::Prefix,
            ExprKind::Scalar(value) if value.is_sign_negative() => Precedence::Prefix,
            _ => Precedence::Atom,
        };
        if precedence > floor { expr.fmt(f) } else { write!(f, "({expr})") }
    }
}

fn write_quoted(f: &mut Formatter<'_>, text: &str, quote: char) -> fmt::Result {
    f.write_char(quote)?;
    for c in text.chars() {
        if c == quote || matches!(c, '\\' | '\n' | '\r') {
            f.write_char('\\')?;
        }
        f.write_char(c)?;
    }
    f.write_char(quote)
}

fn write_name(f: &mut Formatter<'_>, name: &str) -> fmt::Result {
    if is_identifier(name) {
        return f.write_str(name);
    }
    f.write_char('i')?;
    write_quoted(f, name, '"')
}

fn write_body(f: &mut Formatter<'_>, body: &[Assignment<'_>]) -> fmt::Result {
    f.write_str("\n{\n")?;
    body.iter().try_for_each(|assignment| writeln!(f, "    {assignment}"))?;
    f.write_char('}')
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_name(f, &self.node)
    }
}

impl Display for Document<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(version) = &self.version {
            writeln!(f, "version {}.{};", version.node.0, version.node.1)?;
        }
        self.extensions.iter().try_for_each(|extension| writeln!(f, "{extension}"))?;
        self.fragments.iter().try_for_each(|fragment| write!(f, "\n{fragment}\n"))?;
        self.graph.iter().try_for_each(|graph| write!(f, "\n{graph}"))?;
        write_body(f, &self.body)?;
        f.write_char('\n')
    }
}

impl Display for Extension<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.text.node {
            "" => write!(f, "extension {};", self.name),
            text => write!(f, "extension {} {text};", self.name),
        }
    }
}

impl Display for GraphDeclaration<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "graph {}({}) -> ({})", self.name, Commas(&self.inputs), Commas(&self.outputs))
    }
}

impl Display for Fragment<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.declaration.fmt(f)?;
        match &self.body {
            Some(body) => write_body(f, body),
            None => f.write_char(';'),
        }
    }
}

impl Display for Declaration<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "fragment {}", self.name)?;
        match self.generic {
            Some(Generic { default: Some(default) }) => write!(f, "<? = {default}>")?,
            Some(Generic { default: None }) => f.write_str("<?>")?,
            None => {}
        }
        write!(f, "({}) -> ({})", Commas(&self.parameters), Commas(&self.results))
    }
}

impl Display for Parameter<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.ty)?;
        self.default.iter().try_for_each(|default| write!(f, " = {default}"))
    }
}

impl Display for Primitive {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Integer => "integer",
            Self::Scalar => "scalar",
            Self::Logical => "logical",
            Self::String => "string",
            Self::Generic => "?",
        })
    }
}

impl Display for TypeSpec {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Primitive(primitive) => primitive.fmt(f),
            Self::Tensor(Some(item)) => write!(f, "tensor<{item}>"),
            Self::Tensor(None) => f.write_str("tensor<>"),
            Self::Array(item) => write!(f, "{item}[]"),
            Self::Tuple(items) => write!(f, "({})", Commas(items)),
        }
    }
}

impl Display for Assignment<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {};", self.target, self.value)
    }
}

impl Display for Pattern<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Array(parts) => write!(f, "[{}]", Commas(&parts.node)),
            Self::Tuple(parts) => write!(f, "({})", Commas(&parts.node)),
        }
    }
}

impl Display for Expr<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.node.fmt(f)
    }
}

impl Display for ExprKind<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write_name(f, name),
            Self::Integer(value) => value.fmt(f),
            // Khronos' parser has no `inf`, but every parser rounds this to it.
            Self::Scalar(value) if value.is_infinite() => f.write_str(if *value < 0.0 { "-1e999" } else { "1e999" }),
            Self::Scalar(value) => write!(f, "{value:?}"),
            Self::Logical(value) => value.fmt(f),
            Self::String(text) => write_quoted(f, text, '\''),
            Self::Array(items) => write!(f, "[{}]", Commas(items)),
            Self::Tuple(items) => write!(f, "({})", Commas(items)),
            Self::Unary(operator, operand) => match operand.node {
                // Without parentheses, the sign would become part of the literal.
                Self::Integer(_) | Self::Scalar(_) => write!(f, "{operator}({operand})"),
                _ => write!(f, "{operator}{}", Above(Precedence::Prefix, operand)),
            },
            Self::Binary(first, rest) => {
                let level = rest.first().map_or(Precedence::IfElse, |(operator, _)| operator.precedence());
                Above(level, first).fmt(f)?;
                rest.iter().try_for_each(|(operator, operand)| write!(f, " {operator} {}", Above(level, operand)))
            }
            Self::Index(sequence, index) => write!(f, "{}[{index}]", Above(Precedence::Power, sequence)),
            Self::Range(sequence, begin, end) => {
                write!(f, "{}[", Above(Precedence::Power, sequence))?;
                begin.iter().try_for_each(|begin| begin.fmt(f))?;
                f.write_char(':')?;
                end.iter().try_for_each(|end| end.fmt(f))?;
                f.write_char(']')
            }
            Self::IfElse(choice) => {
                let [then, condition] = [&choice.then, &choice.condition].map(|part| Above(Precedence::IfElse, part));
                write!(f, "{then} if {condition} else {}", choice.otherwise)
            }
            Self::Comprehension(comprehension) => comprehension.fmt(f),
            Self::Builtin(builtin, argument) => write!(f, "{builtin}({argument})"),
            Self::Call(call) => call.fmt(f),
            Self::Invalid => f.write_str("<invalid>"),
        }
    }
}

impl Display for Comprehension<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, (name, array)) in self.iterators.iter().enumerate() {
            write!(f, "{} {name} in {}", if index == 0 { "[for" } else { "," }, Above(Precedence::IfElse, array))?;
        }
        self.filter.iter().try_for_each(|filter| write!(f, " if {filter}"))?;
        write!(f, " yield {}]", self.item)
    }
}

impl Display for Call<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)?;
        self.generic.iter().try_for_each(|generic| write!(f, "<{generic}>"))?;
        write!(f, "({})", Commas(&self.arguments))
    }
}

impl Display for Argument<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.name.iter().try_for_each(|name| write!(f, "{name} = "))?;
        self.value.fmt(f)
    }
}

impl Display for Builtin {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::ShapeOf => f.write_str("shape_of"),
            Self::LengthOf => f.write_str("length_of"),
            Self::RangeOf => f.write_str("range_of"),
            Self::Convert(primitive) => primitive.fmt(f),
        }
    }
}

impl Display for UnaryOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plus => "+",
            Self::Minus => "-",
            Self::Not => "!",
        })
    }
}

impl Display for BinaryOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::In => "in",
            Self::And => "&&",
            Self::Or => "||",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Power => "^",
        })
    }
}
