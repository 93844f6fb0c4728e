//! NNEF's tokens.
//!
//! Words, numbers and strings each have a function of their own, which the short cut in [`super::flat`] shares.

use std::borrow::Cow;
use std::ops::Range;

use ir_syntax::TokenKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Kind {
    Name,
    EscapedName,
    IntegerLiteral,
    ScalarLiteral,
    StringLiteral,
    UnclosedString,
    // The keywords, up to `Else`.
    Version,
    Extension,
    Graph,
    Fragment,
    Tensor,
    Integer,
    Scalar,
    Logical,
    String,
    ShapeOf,
    LengthOf,
    RangeOf,
    For,
    In,
    Yield,
    If,
    Else,
    True,
    False,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Colon,
    Semicolon,
    Comma,
    Assign,
    Arrow,
    Question,
    Plus,
    Minus,
    Star,
    Slash,
    Caret,
    Bang,
    And,
    Or,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    Invalid,
    End,
}

impl TokenKind for Kind {
    const END: Self = Self::End;

    fn first_in(text: &str) -> Option<(Self, Range<usize>)> {
        let mut rest = text.as_bytes();
        loop {
            let (kind, length) = match rest {
                [] => return None,
                [b' ' | b'\t'..=b'\r', after @ ..] => {
                    rest = after;
                    continue;
                }
                [b'#', ..] => {
                    rest = rest.get(run(rest, 0, |byte| !matches!(byte, b'\n' | b'\r' | b'\x0c'))..)?;
                    continue;
                }
                [b'i', quote @ (b'"' | b'\''), ..] => match string(rest, 2, *quote) {
                    (Self::StringLiteral, length) => (Self::EscapedName, length),
                    _ => (Self::Name, 1),
                },
                [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => word(rest),
                [b'0'..=b'9', ..] => number(rest),
                [quote @ (b'"' | b'\''), ..] => string(rest, 1, *quote),
                _ => symbol(rest),
            };
            let start = text.len() - rest.len();
            return Some((kind, start..start + length));
        }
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

/// Where the bytes from `start` stop passing `test`.
#[inline]
fn run(text: &[u8], start: usize, test: impl Fn(u8) -> bool) -> usize {
    let mut end = start;
    while text.get(end).is_some_and(|&byte| test(byte)) {
        end += 1;
    }
    end
}

/// For each byte, whether a name may have it.
static IS_IN_NAMES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The name or keyword that `text` starts with, and its length.
#[inline(always)]
pub(super) fn word(text: &[u8]) -> (Kind, usize) {
    let length = run(text, 1, |byte| IS_IN_NAMES[usize::from(byte)]);
    let kind = match text.get(..length).unwrap_or_default() {
        b"version" => Kind::Version,
        b"extension" => Kind::Extension,
        b"graph" => Kind::Graph,
        b"fragment" => Kind::Fragment,
        b"tensor" => Kind::Tensor,
        b"integer" => Kind::Integer,
        b"scalar" => Kind::Scalar,
        b"logical" => Kind::Logical,
        b"string" => Kind::String,
        b"shape_of" => Kind::ShapeOf,
        b"length_of" => Kind::LengthOf,
        b"range_of" => Kind::RangeOf,
        b"for" => Kind::For,
        b"in" => Kind::In,
        b"yield" => Kind::Yield,
        b"if" => Kind::If,
        b"else" => Kind::Else,
        b"true" => Kind::True,
        b"false" => Kind::False,
        _ => Kind::Name,
    };
    (kind, length)
}

/// The number that `text` starts with, whose first byte is a digit or a sign, and its length.
#[inline(always)]
pub(super) fn number(text: &[u8]) -> (Kind, usize) {
    let digits = |start| run(text, start, |byte| byte.is_ascii_digit());
    let whole = digits(1);
    let mantissa = if text.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    let length = match text.get(mantissa..) {
        Some([b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..]) => digits(mantissa + 2),
        _ => mantissa,
    };
    (if length == whole { Kind::IntegerLiteral } else { Kind::ScalarLiteral }, length)
}

/// A string whose contents begin at `end`. It must close on its line, unless a backslash protects the line's end.
pub(super) fn string(text: &[u8], mut end: usize, quote: u8) -> (Kind, usize) {
    loop {
        match text.get(end) {
            None | Some(b'\n' | b'\r') => return (Kind::UnclosedString, end.min(text.len())),
            Some(&byte) if byte == quote => return (Kind::StringLiteral, end + 1),
            Some(b'\\') => end += 2,
            Some(_) => end += 1,
        }
    }
}

fn symbol(text: &[u8]) -> (Kind, usize) {
    match text {
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        [b'&', b'&', ..] => (Kind::And, 2),
        [b'<', b'=', ..] => (Kind::LessOrEqual, 2),
        [b'>', b'=', ..] => (Kind::GreaterOrEqual, 2),
        [b'=', b'=', ..] => (Kind::Equal, 2),
        [b'!', b'=', ..] => (Kind::NotEqual, 2),
        [b'|', b'|', ..] => (Kind::Or, 2),
        [b'(', ..] => (Kind::OpenParen, 1),
        [b')', ..] => (Kind::CloseParen, 1),
        [b'[', ..] => (Kind::OpenBracket, 1),
        [b']', ..] => (Kind::CloseBracket, 1),
        [b'{', ..] => (Kind::OpenBrace, 1),
        [b'}', ..] => (Kind::CloseBrace, 1),
        [b':', ..] => (Kind::Colon, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b'=', ..] => (Kind::Assign, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'+', ..] => (Kind::Plus, 1),
        [b'-', ..] => (Kind::Minus, 1),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', ..] => (Kind::Slash, 1),
        [b'^', ..] => (Kind::Caret, 1),
        [b'!', ..] => (Kind::Bang, 1),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', ..] => (Kind::Greater, 1),
        // One whole character.
        _ => (Kind::Invalid, run(text, 1, |byte| matches!(byte, 0x80..0xc0))),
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
