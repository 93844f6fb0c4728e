//! The parsers' entry points, and files as people save them.

use dialect_nnef::ast::{self, Parsed};
use dialect_nnef::{Container, ReadOptions, read};
use ir_core::Limits;

use crate::outcome;

/// The printed items, or the first error.
fn printed<T: ToString>(parsed: Parsed<impl IntoIterator<Item = T>>) -> String {
    match parsed.into_result() {
        Ok(items) => items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" | "),
        Err(errors) => errors[0].to_string(),
    }
}

#[test]
fn a_parameter_list_parses_alone() {
    let cases = [
        ("", ""),
        ("a:integer[][]=[[1],[]],b:(scalar,string)[]", "a: integer[][] = [[1], []] | b: (scalar, string)[]"),
        ("a:tensor<scalar>=-inf,b:tensor<>", "a: tensor<scalar> = -inf | b: tensor<>"),
        (r#"i"a b": string = "it's\\""#, r#"i"a b": string = 'it\'s\\'"#),
        ("a: float", "error: expected a type, found `float`"),
        ("a: (integer)", "error: a tuple has at least two items"),
        ("a: integer = 9223372036854775808", "error: this integer does not fit in 64 bits"),
    ];
    for (text, expected) in cases {
        assert_eq!(printed(ast::parse_parameters(text, &Limits::default())), expected, "{text}");
    }
}

#[test]
fn a_declaration_parses_alone() {
    let cases = [
        ("fragment f<?=scalar>(k:?)->(y:tensor<?>);", "fragment f<? = scalar>(k: ?) -> (y: tensor<?>)"),
        ("fragment f() -> (y: tensor<?>) {}", "error: expected the end of the file, found `{`"),
    ];
    for (text, expected) in cases {
        assert_eq!(printed(ast::parse_declaration(text, &Limits::default())), expected, "{text}");
    }
}

#[test]
fn a_list_of_fragments_keeps_the_good_ones() {
    let text = "fragment a() -> (y: ?); fragment b( -> { y = 1; } fragment c() -> (y: ?) { y = (1 + 2) * (3); }";
    let parsed = ast::parse_fragments(text, &Limits::default());
    let fragments: Vec<_> = parsed.tree.iter().map(ToString::to_string).collect();
    assert_eq!(fragments, ["fragment a() -> (y: ?);", "fragment c() -> (y: ?)\n{\n    y = (1 + 2) * 3;\n}"]);
    assert_eq!(parsed.errors.len(), 1);
}

#[test]
fn extensions_are_lists_or_free_text() {
    let text = "version 1.0; extension KHR_a, KHR_b KHR_c; extension VND_a VND_b; extension tract_assert S>=0 ;
        extension VND_path /a/b; graph g() -> (y) {}";
    let document = ast::parse_document(text, &Limits::default()).into_result().unwrap();
    let found: Vec<_> = document.extensions.iter().map(|each| format!("{}={}", each.name, each.text.node)).collect();
    assert_eq!(found, ["KHR_a=", "KHR_b=", "KHR_c=", "VND_a=", "VND_b=", "tract_assert=S>=0", "VND_path=/a/b"]);
}

#[test]
fn no_way_of_saving_a_file_changes_its_meaning() {
    let clean = include_str!("../fixtures/block.nnef");
    let latin1: Vec<u8> = clean.chars().map(|c| u8::try_from(c).unwrap()).collect();
    let variants = [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("    ", "\t"),
        clean.replace('\'', "\""),
        format!("\u{feff}{}", clean.trim_end()),
        format!("{clean}# the end"),
    ];
    for bytes in variants.map(String::into_bytes).into_iter().chain([latin1]) {
        let container = Container::from_bytes("block.nnef", &bytes.clone().into(), &Limits::default()).unwrap();
        assert_eq!(outcome(&read(&container, &ReadOptions::default())), "f32[1, 8, 4, 4]", "{}", bytes.escape_ascii());
    }
}
