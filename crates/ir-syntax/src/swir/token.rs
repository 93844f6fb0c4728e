//! The tokens of `.swir`. Types, sizes and attributes are read from the text itself, by `ir-core`.

use logos::Logos;

use crate::TokenKind;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
pub(super) enum Kind {
    /// A keyword, a name or a dotted path.
    #[regex(r"[A-Za-z_][A-Za-z0-9_.]*")]
    Word,
    #[regex(r#"%([A-Za-z0-9_][A-Za-z0-9_./]*|"([^"\\\r\n]|\\[^\r\n])*")(~[0-9]+)?"#)]
    Value,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
    String,
    #[regex("[0-9]+")]
    Number,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("=")]
    Equals,
    #[token("@")]
    At,
    #[token("->")]
    Arrow,
    End,
    Invalid,
}

impl TokenKind for Kind {
    const END: Self = Self::End;

    #[inline]
    fn first_in(text: &str) -> Option<(Self, std::ops::Range<usize>)> {
        let mut lexer = Self::lexer(text);
        Some((lexer.next()?.unwrap_or(Self::Invalid), lexer.span()))
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Word => "a name",
            Self::Value => "a value",
            Self::String => "a string",
            Self::Number => "a number",
            Self::OpenParen => "`(`",
            Self::CloseParen => "`)`",
            Self::OpenBrace => "`{`",
            Self::CloseBrace => "`}`",
            Self::Comma => "`,`",
            Self::Colon => "`:`",
            Self::Dot => "`.`",
            Self::Equals => "`=`",
            Self::At => "`@`",
            Self::Arrow => "`->`",
            Self::End => "the end of the file",
            Self::Invalid => "something else",
        }
    }
}

/// Whether `text` is one [`Kind::Word`].
pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'))
}

/// Whether a value of this name needs no quotes. Digits alone stand for a value without a name.
pub(super) fn is_plain_value_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '/'))
        && !name.bytes().all(|c| c.is_ascii_digit())
}
