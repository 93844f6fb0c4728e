//! The forms that sizes and constraints take.

use ir_core::{Constraint, Dim, Interval, Ranges};

fn dim(text: &str) -> Dim {
    text.parse().unwrap()
}

#[test]
fn sizes_normalise_and_print_as_a_person_would_write_them() {
    let cases = [
        ("2*n + n", "3*n"),
        ("(h - 1) // 2 + 1", "(h + 1) // 2"),
        ("(h - 7) // 2 + 1", "(h - 5) // 2"),
        ("((h + 1) // 2 + 1) // 2", "(h + 3) // 4"),
        ("((h + 4611686018427387903) // 4611686018427387904 + 1) // 2", "min(h, 1)"),
        ("((h + 4611686018427387900) // 4611686018427387904 + 2) // 3", "min(h // 4, 1)"),
        ("h // 4611686018427387904 // 2", "0"),
        ("(4*n + 6) // 2", "2*n + 3"),
        ("(6*n + 3) // 4", "(3*n + 1) // 2"),
        ("h + (7 - h % 7) % 7", "7*((h + 6) // 7)"),
        ("x - (x + 1) // 2", "x // 2"),
        ("x - x // 2", "(x + 1) // 2"),
        ("h + h % 2", "2*((h + 1) // 2)"),
        ("h // 2 + (h + 1) // 2", "h"),
        ("(h + 1) // 2 - h // 2", "h % 2"),
        ("h // 4 - (h // 4 + 1) // 2", "h // 8"),
        ("(h + 3) // 4 + (h + 3) // 4 % 2", "2*((h + 7) // 8)"),
        ("a + b + c - (a + b) // 2", "c + (a + b + 1) // 2"),
        ("h - 32*(h // 32)", "h % 32"),
        ("(2*n + 1) % 2", "1"),
        ("-7 // 2", "-4"),
        ("0 - n // 2", "-(n // 2)"),
        ("5 - n", "5 - n"),
        ("64*b*(past + seq)", "64*b*(past + seq)"),
        ("(h - 2)*(w - 2)", "(h - 2)*(w - 2)"),
        ("min(n, n + 1)", "n"),
        ("min(min(n, 9), 5)", "min(n, 5)"),
        ("max(n - 3, 0)", "max(n - 3, 0)"),
        ("max(n, n // 2)", "n"),
        ("min(n, 9223372036854775807)", "n"),
        ("broadcast(broadcast(b, a), a, 1)", "broadcast(a, b)"),
        ("broadcast(0, 1)", "0"),
        ("broadcast(n, 5)", "5"),
        ("broadcast(n, m + 2)", "m + 2"),
        ("'past + seq' + 'in'", "'in' + 'past + seq'"),
        ("a*b // a", "a*b // a"), // `a` may be 0.
        ("n // 0", "?"),
        ("0 * ?", "?"),
    ];
    for (text, expected) in cases {
        assert_eq!(dim(text).to_string(), expected, "{text}");
    }
}

#[test]
fn a_broadcast_is_spelled_out_for_python() {
    assert_eq!(format!("{:#}", dim("2 * broadcast(a, b)")), "2*(max(a, b) * min(1, a, b))");
}

#[test]
fn provable_equality_has_three_answers() {
    let cases = [
        ("3*h // 2", "h + h // 2", Some(true)),
        ("n - min(n, 1)", "max(n - 1, 0)", Some(true)),
        ("n + 1", "n", Some(false)),
        ("2*n", "2*m + 1", Some(false)),
        ("n", "m", None),
        ("?", "?", None),
    ];
    for (left, right, expected) in cases {
        assert_eq!(dim(left).provably_equal(&dim(right)), expected, "{left} and {right}");
    }
}

#[test]
fn a_number_that_overflows_becomes_unknown() {
    assert!((Dim::constant(i64::MAX) + 1).is_unknown());
    assert!((dim("2*n") * i64::MAX).is_unknown());
}

#[test]
fn an_expression_that_keeps_growing_becomes_unknown() {
    let grown = (0..40).fold(dim("a + b"), |size, step| &size * &size + step);
    assert!(grown.is_unknown());
}

#[test]
fn constraints_simplify_to_statements_about_symbols() {
    let cases = [
        ("(h + 1) // 2 >= 4", "h >= 7"),
        ("(h + 31) // 32 == 7", "h >= 193; h <= 224"),
        ("min(n, 512) == n", "n <= 512"),
        ("min(n, 512) == n or n == 1 or min(n, 512) == 1", "n <= 512"),
        ("n == 5 or n == 1 or 5 == 1", "n == 1 or n == 5"),
        ("32*(h // 32) == h", "h % 32 == 0"),
        ("6000 // x == 4", "x <= 1500; x >= 1201"),
        ("6*n == 24", "n == 4"),
        ("6*n == 25", "false"),
        ("a*b >= 1", "a >= 1; b >= 1"),
        ("n*h == 4*n", "h == 4 or n == 0"),
        ("n != 0", "n >= 1"),
        ("n >= 1 or n == 0", ""),
        ("? == 3", ""),
    ];
    for (text, expected) in cases {
        let parts = text.parse::<Constraint>().unwrap().simplify(&Ranges::default());
        let found = parts
            .map_or("false".into(), |parts| parts.iter().map(Constraint::to_string).collect::<Vec<_>>().join("; "));
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn an_empty_range_is_negated_without_overflow() {
    let mut ranges = Ranges::default();
    ranges.replace(&dim("n"), Some(Interval::new(None, Some(i64::MIN))));
    assert_eq!(ranges.interval(&dim("-n")).max(), Some(0));
}

#[test]
fn known_ranges_rule_out_cases() {
    let simplified = |known: &str, size: &str| {
        let (base, range) = known.parse::<Constraint>().unwrap().as_range().unwrap();
        let mut ranges = Ranges::default();
        ranges.replace(&base, Some(range));
        ranges.simplified(&dim(size)).map(|simpler| simpler.to_string())
    };
    for (known, size, expected) in [
        ("past + seq <= 1024", "min(past, 1024)", Some("past")),
        ("past + seq <= 1024", "min(past, 1023)", None),
        ("past - seq <= 1024", "min(past, 1024)", None),
        ("n <= 1023", "n // 1024", Some("0")),
        ("n <= 1024", "n // 1024", None),
        ("n <= 65535", "n // 65536", Some("0")),
        ("n <= 65535", "(3 * (n // 512)) // 1024", Some("0")),
    ] {
        assert_eq!(simplified(known, size).as_deref(), expected, "{size} where {known}");
    }
}

#[test]
fn extreme_coefficients_match_no_other_sum_and_end_a_division() {
    let (a, b) = (dim("a"), dim("b"));
    let mut ranges = Ranges::default();
    ranges.replace(&(&a + &b * i64::MIN), Some(Interval::new(None, Some(-1))));
    assert!(!ranges.is_non_negative(&(-&a + &b * i64::MIN)));
    assert_eq!(dim("-4*b - 4*c").cancel(&(b - 4611686018427387905)), None);
}
