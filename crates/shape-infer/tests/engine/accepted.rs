//! The accepted sizes leave out no size at which a graph runs.

use ir_core::Symbol;
use shape_infer::{InferOptions, infer, infer_with};

use crate::graph;
use crate::toy::toy;

/// Compares the accepted sizes of `a`, `b` and `c` with inference at each small combination, and counts those admitted.
#[track_caller]
fn count_admitted(statements: &str) -> usize {
    let graph = graph(&format!("input %a: f32[a]; input %b: f32[b]; input %c: f32[c]; {statements}"));
    let rules = toy();
    let accepted = infer(&graph, &rules).accepted_sizes(&rules);
    let is_admitted = |&number: &usize| {
        let sizes = [("a", number % 4 + 1), ("b", number / 4 % 4 + 1), ("c", number / 16 + 1)];
        let options = sizes.iter().fold(InferOptions::default(), |options, it| options.with_size(it.0, it.1));
        let size_of = |symbol: &Symbol| sizes.iter().find(|it| symbol.name() == Some(it.0)).map(|it| it.1 as i64);
        let is_admitted = accepted.admits(size_of);
        assert!(is_admitted || !infer_with(&graph, &rules, &options).is_valid(), "{sizes:?} is left out");
        is_admitted
    };
    (0..64).filter(is_admitted).count()
}

#[test]
fn a_constraint_gives_way_where_two_other_sizes_are_small_at_once() {
    count_admitted(
        r#"%x = t.trim(%a, by = 2); %y = t.trim(%b, by = 2); %z = t.concat(%x, %y); t.unless_empty(%z, need = "c == 4")"#,
    );
}

#[test]
fn a_constraint_is_not_proved_by_an_assumption_that_only_a_small_size_needs() {
    count_admitted(r#"%x = t.trim(%a, by = 2); t.unless_empty(%x, need = "c >= 3"); %y = t.trim(%c, by = 2)"#);
}

#[test]
fn a_constraint_that_holds_at_every_small_size_stays_whole() {
    let trimmed = "%x = t.trim(%a, by = 2); %y = t.trim(%b, by = 2)";
    assert_eq!(count_admitted(&format!(r#"{trimmed}; t.need(that = "c == 4")"#)), 16);
    assert_eq!(count_admitted(&format!(r#"{trimmed}; %z = t.trim(%c, by = 1); t.need(that = "c >= 3")"#)), 32);
}
