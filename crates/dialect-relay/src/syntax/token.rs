//! The tokens of Relay's text format.
//!
//! A number or a name takes every character that could belong to it. Whether the whole is valid is for the
//! parser to say, which can then quote it.

use ir_syntax::TokenKind;
use logos::{FilterResult, Lexer, Logos};

/// A kind of token. Its text is under its span.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
pub(super) enum Kind {
    /// A closed comment is skipped, so this is one that runs to the end of the file.
    #[token("/*", block_comment)]
    UnclosedComment,

    #[regex(r"[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*")]
    Identifier,
    #[regex(r"%[A-Za-z_]", rest_of_name)]
    Local,
    #[regex(r"@[A-Za-z0-9_]", rest_of_name)]
    Global,
    #[regex(r"%[0-9]+")]
    GraphName,
    #[regex(r"-*[0-9]", rest_of_number)]
    #[regex(r"-*(inf|nan)f[0-9]*", priority = 20)]
    Number,
    #[token("\"", rest_of_string)]
    String,
    #[regex(r"'[^'\r\n]*'")]
    QuotedGlobal,
    #[regex(r"\.[0-9]+")]
    Field,

    #[token("def")]
    Def,
    #[token("fn")]
    Fn,
    #[token("let")]
    Let,
    #[token("if")]
    If,
    #[token("else")]
    Else,
    #[token("type")]
    Type,
    #[token("extern")]
    Extern,
    #[token("match")]
    Match,
    #[token("match?")]
    PartialMatch,
    #[token("ref")]
    Ref,
    #[token("ref_read")]
    RefRead,
    #[token("ref_write")]
    RefWrite,
    #[token("free_var")]
    FreeVar,
    #[token("meta")]
    Meta,
    #[token("True")]
    True,
    #[token("False")]
    False,
    #[token("_", priority = 20)]
    Underscore,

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
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("=")]
    Assign,
    #[token("->")]
    Arrow,
    #[token("=>")]
    FatArrow,
    #[token("?")]
    Question,
    #[token("#")]
    Hash,

    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("<")]
    Less,
    #[token("<=")]
    LessEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterEqual,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,

    /// A run of minus signs before no number is one token, or each of them would scan the rest again.
    #[regex("--+")]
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

    fn describe(self) -> &'static str {
        match self {
            Self::Identifier => "a name",
            Self::Local => "a local name such as `%x`",
            Self::Global => "a global name such as `@main`",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Else => "`else`",
            Self::Type => "`type`",
            Self::OpenParen => "`(`",
            Self::CloseParen => "`)`",
            Self::OpenBracket => "`[`",
            Self::CloseBracket => "`]`",
            Self::OpenBrace => "`{`",
            Self::CloseBrace => "`}`",
            Self::Comma => "`,`",
            Self::Semicolon => "`;`",
            Self::Assign => "`=`",
            Self::Arrow => "`->`",
            Self::FatArrow => "`=>`",
            _ => "another token",
        }
    }
}

fn block_comment(lexer: &mut Lexer<Kind>) -> FilterResult<(), ()> {
    let rest = lexer.remainder().as_bytes();
    let (mut depth, mut at) = (1_usize, 0);
    // Both delimiters hold a slash, and the types that fill TVM's comments hold none.
    while let Some(slash) = memchr::memchr(b'/', &rest[at..]).map(|distance| at + distance) {
        if slash > at && rest[slash - 1] == b'*' {
            (depth, at) = (depth - 1, slash + 1);
        } else if rest.get(slash + 1) == Some(&b'*') {
            (depth, at) = (depth + 1, slash + 2);
        } else {
            at = slash + 1;
        }
        if depth == 0 {
            lexer.bump(at);
            return FilterResult::Skip;
        }
    }
    lexer.bump(rest.len());
    FilterResult::Emit(())
}

/// A string that lacks its closing quote must not run on to the next string, or the wrong line is blamed.
fn rest_of_string(lexer: &mut Lexer<Kind>) -> bool {
    let Some((inside, after)) = lexer.remainder().split_once('"') else { return false };
    let is_string = !inside.contains(['\n', '\r']) || after.starts_with([',', ')', ']', '}']);
    if is_string {
        lexer.bump(inside.len() + 1);
    }
    is_string
}

fn rest_of_name(lexer: &mut Lexer<Kind>) {
    lexer.bump(name_length(lexer.remainder()));
}

/// How many bytes at the start of `text` continue a name.
///
/// Importers put `.`, `-`, `/` and `:` in names. A colon is part of one in `onnx::Gemm` and `input:0`, and starts
/// a type in `%x:float32`.
pub(crate) fn name_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 0;
    loop {
        at += match bytes[at..] {
            [b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'.' | b'-' | 0x80.., ..] => 1,
            [b':', b':' | b'0'..=b'9', ..] => 2,
            [b'/', b'*', ..] => return at,
            [b'/', ..] => 1,
            _ => return at,
        };
    }
}

fn rest_of_number(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder().as_bytes();
    let digits = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')).count();
    let suffix = rest[digits..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    lexer.bump(digits + suffix);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_end_where_a_reader_expects() {
        let cases: &[(&str, &[&str])] = &[
            ("%onnx::Gemm_7: T", &["%onnx::Gemm_7", ":", "T"]),
            ("%input:0:float32", &["%input:0", ":", "float32"]),
            ("%a/b/* c */", &["%a/b"]),
            ("%0.1.2", &["%0", ".1", ".2"]),
            ("nn.relu inffer", &["nn.relu", "inffer"]),
            ("1 - ---inff16", &["1", "-", "---inff16"]),
            ("1e2e3+..2;", &["1e2e3+..2", ";"]),
            ("---x", &["---", "x"]),
            ("a /* b /* c */ d **/ e // f\rg", &["a", "e", "g"]),
            ("a /*/ b", &["a", "/*/ b"]),
        ];
        for &(text, expected) in cases {
            let found: Vec<_> = Kind::lexer(text).spanned().map(|(_, span)| &text[span]).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
