//! NNEF's tokens.

use std::borrow::Cow;
use std::ops::Range;

use ir_syntax::TokenKind;
use logos::{Lexer, Logos};

/// A kind of token. Its text is under its span.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
#[logos(skip r"[ \t-\r]+")]
#[logos(skip(r"#[^\n\r\x0c]*", allow_greedy = true))]
pub(super) enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    /// tract's `i"any text"`.
    #[regex(r#"i["']"#, rest_of_escaped_name)]
    EscapedName,
    #[regex("[0-9]+")]
    IntegerLiteral,
    #[regex(r"[0-9]+(\.[0-9]*|(\.[0-9]*)?[eE][+-]?[0-9]+)")]
    ScalarLiteral,
    #[regex(r#"["']"#, rest_of_string)]
    StringLiteral,
    UnclosedString,

    // `is_keyword` takes the range from `Version` to `Else`.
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
    fn first_in(text: &str) -> Option<(Self, Range<usize>)> {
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

/// A string must close on its line, unless a backslash protects the line's end.
fn rest_of_string(lexer: &mut Lexer<'_, Kind>) -> Kind {
    let (quote, rest) = (lexer.slice().bytes().last(), lexer.remainder().as_bytes());
    let mut end = 0;
    let kind = loop {
        match rest.get(end) {
            None | Some(b'\n' | b'\r') => break Kind::UnclosedString,
            Some(b'\\') => end += 2,
            Some(&byte) => {
                end += 1;
                if Some(byte) == quote {
                    break Kind::StringLiteral;
                }
            }
        }
    };
    lexer.bump(end.min(rest.len()));
    kind
}

fn rest_of_escaped_name(lexer: &mut Lexer<'_, Kind>) -> Kind {
    match rest_of_string(lexer) {
        Kind::StringLiteral => Kind::EscapedName,
        unclosed => unclosed,
    }
}

impl Kind {
    /// Whether this is a word that the standard reserves, and that tract takes for a name.
    pub(super) fn is_keyword(self) -> bool {
        (Self::Version..=Self::Else).contains(&self)
    }
}

/// Whether `name` can be written without tract's `i"..."`.
pub(crate) fn is_identifier(name: &str) -> bool {
    Kind::first_in(name) == Some((Kind::Name, 0..name.len()))
}

/// The contents of a closed string token. A backslash stands for nothing and protects the next character.
pub(super) fn unquote(token: &str) -> Cow<'_, str> {
    let inner = token.get(1..token.len().saturating_sub(1)).unwrap_or_default();
    if inner.bytes().all(|byte| byte != b'\\') {
        return Cow::Borrowed(inner);
    }
    let mut characters = inner.chars();
    std::iter::from_fn(|| characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) })).collect()
}
