//! Types and attributes read back as they print.

use ir_core::{Attribute, Dim, Type};

#[test]
fn types_and_attributes_round_trip() {
    let texts = [
        "_",
        "?[*]",
        "f32[]",
        "f8e4m3fn[n, ?, (h + 1) // 2]",
        "(i64[1], (), sequence<optional<bool[*]>>)",
        "$T",
        "f32[n + -9223372036854775808, -9223372036854775808*(n // 2)]",
        "[i64[2] {3, -4}, f32[] {0.5}, string[1] {\"a\"}, f32[64, 3] @\"weights\", f32[0] {}]",
        "canonical.feature<f32>[1, 2, h, w]",
        "relay.fn<(f32[2]), none, \"a\\\"b\\n\">",
        "!\"odd name\"",
        "[1, -2, 0.5, 1e300, -inf, nan, true, i8, dim(n + 1), @\"main\", []]",
    ];
    for text in texts {
        assert_eq!(text.parse::<Attribute>().map(|parsed| parsed.to_string()).as_deref(), Ok(text));
    }
}

#[test]
fn any_symbol_name_round_trips() {
    for name in ["past + seq", "it's", "a\\b", "line\nbreak\x1b", "größe", "min", "7", ""] {
        let symbol = Dim::named(name);
        assert_eq!(symbol.to_string().parse(), Ok(symbol));
    }
}

#[test]
fn bad_text_names_its_place_and_cause() {
    let deep = format!("f32[{}n", "(".repeat(100_000));
    let cases = [
        ("f33[2]", 0, "expected a type, found `f33`"),
        ("f32[2", 5, "expected `]`, found the end"),
        ("f32[2] x", 7, "expected the end, found `x`"),
        ("f32['n]", 4, "this quoted text has a bad escape or no end"),
        ("f32[99999999999999999999]", 4, "expected an integer of 64 bits"),
        ("f32[9223372036854775807 + 1]", 27, "a number overflows 64 bits"),
        ("f32['\\u00e9}']", 4, "this quoted text has a bad escape or no end"),
        ("f32['\\x+1']", 4, "this quoted text has a bad escape or no end"),
        ("f32['a\rb']", 4, "this quoted text has a bad escape or no end"),
        ("f32[-(-9223372036854775808)]", 27, "a number overflows 64 bits"),
        ("$\nT", 1, "expected a name after `$`"),
        ("a.b<,>", 4, "expected an attribute, found `,`"),
        ("a.b<99999999999999999999>", 4, "expected an integer of 64 bits"),
        ("a.b<i64[1] {0.5}>", 12, "expected elements of type i64"),
        (&deep, 132, "the nesting limit of 128 is exceeded"),
    ];
    for (text, offset, message) in cases {
        let error = text.parse::<Type>().unwrap_err();
        assert_eq!((error.offset(), error.to_string().as_str()), (offset, message));
    }
}

#[test]
fn sizes_that_are_too_large_or_too_costly_to_build_are_refused() {
    let sum = |terms: usize| Vec::from_iter((0..terms).map(|at| format!("n{at}"))).join(" + ");
    let cases = [
        (format!("f32[{}]", sum(600)), "the greatest expression-size limit is exceeded"),
        (format!("f32[min(m, {}){}]", sum(400), " + 1".repeat(1000)), "the expansion limit of 4000000 is exceeded"),
    ];
    for (text, message) in cases {
        assert_eq!(text.parse::<Type>().unwrap_err().to_string(), message);
    }
}
