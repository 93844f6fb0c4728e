//! NNEF's tokens.

use std::borrow::Cow;

use ir_syntax::TokenKind;
use logos::Logos;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\n\r\x0b\x0c]+")]
#[logos(skip(r"#[^\n\r\x0c]*", allow_greedy = true))]
pub(super) enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r#"i"([^"\\\n\r]|\\(.|\n))*""#)]
    #[regex(r"i'([^'\\\n\r]|\\(.|\n))*'")]
    EscapedName,
    #[regex("[0-9]+")]
    IntegerLiteral,
    #[regex(r"[0-9]+\.[0-9]*([eE][+-]?[0-9]+)?")]
    #[regex("[0-9]+[eE][+-]?[0-9]+")]
    ScalarLiteral,
    #[regex(r#""([^"\\\n\r]|\\(.|\n))*""#)]
    #[regex(r"'([^'\\\n\r]|\\(.|\n))*'")]
    StringLiteral,
    #[regex(r#""([^"\\\n\r]|\\(.|\n))*"#)]
    #[regex(r"'([^'\\\n\r]|\\(.|\n))*")]
    UnclosedString,
    #[token("version")]
    Version,
    #[token("extension")]
    Extension,
    #[token("graph")]
    Graph,
    #[token("fragment")]
    Fragment,
    #[token("tensor")]
    Tensor,
    #[token("integer")]
    Integer,
    #[token("scalar")]
    Scalar,
    #[token("logical")]
    Logical,
    #[token("string")]
    String,
    #[token("shape_of")]
    ShapeOf,
    #[token("length_of")]
    LengthOf,
    #[token("range_of")]
    RangeOf,
    #[token("for")]
    For,
    #[token("in")]
    In,
    #[token("yield")]
    Yield,
    #[token("if")]
    If,
    #[token("else")]
    Else,
    #[token("true")]
    True,
    #[token("false")]
    False,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token(",")]
    Comma,
    #[token("=")]
    Assign,
    #[token("->")]
    Arrow,
    #[token("?")]
    Question,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("^")]
    Caret,
    #[token("!")]
    Bang,
    #[token("&&")]
    And,
    #[token("||")]
    Or,
    #[token("<")]
    Less,
    #[token("<=")]
    LessOrEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterOrEqual,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    Invalid,
    End,
}

impl TokenKind for Kind {
    const END: Self = Self::End;

    #[inline]
    fn first_in(text: &str) -> Option<(Self, std::ops::Range<usize>)> {
        let mut lexer = Self::lexer(text);
        Some((lexer.next()?.unwrap_or(Self::Invalid), lexer.span()))
    }

    /// Spells the kinds that the parser demands by name.
    fn describe(self) -> &'static str {
        match self {
            Self::StringLiteral => "a string",
            Self::Version => "`version`",
            Self::Graph => "`graph`",
            Self::Fragment => "`fragment`",
            Self::In => "`in`",
            Self::Yield => "`yield`",
            Self::Else => "`else`",
            Self::OpenParen => "`(`",
            Self::CloseParen => "`)`",
            Self::OpenBracket => "`[`",
            Self::CloseBracket => "`]`",
            Self::OpenBrace => "`{`",
            Self::CloseBrace => "`}`",
            Self::Colon => "`:`",
            Self::Semicolon => "`;`",
            Self::Comma => "`,`",
            Self::Assign => "`=`",
            Self::Arrow => "`->`",
            Self::Question => "`?`",
            Self::Less => "`<`",
            Self::Greater => "`>`",
            Self::End => "the end of the file",
            _ => "another token",
        }
    }
}

/// Whether `name` can be written without tract's `i"..."`.
pub(crate) fn is_identifier(name: &str) -> bool {
    let mut lexer = Kind::lexer(name);
    lexer.next() == Some(Ok(Kind::Name)) && lexer.slice() == name
}

/// The contents of a closed string token. A backslash stands for nothing and protects the next character.
pub(super) fn unquote(token: &str) -> Cow<'_, str> {
    let inner = token.get(1..token.len().saturating_sub(1)).unwrap_or_default();
    if !inner.contains('\\') {
        return Cow::Borrowed(inner);
    }
    let mut characters = inner.chars();
    std::iter::from_fn(|| characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) })).collect()
}
