//! Independent errors are all reported, with their origins and without echoes.

use ir_core::{Limit, Limits};
use shape_infer::{InferOptions, infer, infer_with};

use crate::toy::toy;
use crate::{check, graph, summary};

#[test]
fn inference_goes_on_after_an_error() {
    check(&[(
        "input %x: f32[2]; input %y: f32[3]; %a = t.add(%x, %y); %B = t.add(%a, %x); %C = t.pool(%y, size = 4); %D = t.id(%y)",
        "B: Errored; C: Errored; D: f32[3]; error: t.add `a`: cannot broadcast 2 with 3 on axis 0; \
         error: t.pool `C`: the window does not fit the padded input: 3 must be at least 4",
    )]);
}

#[test]
fn a_failed_visit_leaves_nothing_behind() {
    check(&[(
        "input %X: f32[n, 2]; input %Y: ?[4, 3]; %z = t.same(%X, %Y)",
        "X: f32[n, 2]; Y: ?[4, 3]; error: t.same `z`: sizes 2 and 3 must be equal",
    )]);
}

#[test]
fn a_model_that_only_runs_when_empty_is_invalid() {
    check(&[(
        "input %x: f32[n, 3]; %y = t.reshape(%x, to = [dim(n), 4])",
        "error: t.reshape `y`: the number of elements: sizes 3*n and 4*n must be equal",
    )]);
}

#[test]
fn a_conflict_shows_both_origins_and_the_constraint_in_the_way() {
    let graph = graph(
        "input %x: f32[n]; input %four: f32[4]; input %five: f32[5]; %a = t.same(%x, %four); %b = t.id(%x); %c = t.same(%b, %five)",
    );
    let said = infer(&graph, &toy()).diagnostics().remove(0).to_string();
    for part in ["4 is axis 0 of input `x`", "5 is axis 0 of input `five`", "t.same `a` demands n == 4"] {
        assert!(said.contains(part), "{part:?} is missing from\n{said}");
    }
}

#[test]
fn long_sizes_count_towards_the_size_of_a_type() {
    let options = InferOptions::default().with_limits(Limits::default().with(Limit::TypeSize, 100));
    for (length, is_valid) in [(10, true), (20_000, false)] {
        let graph = graph(&format!("input %x: f32[{}]; %y = t.pair(%x, %x)", "n".repeat(length)));
        assert_eq!(infer_with(&graph, &toy(), &options).is_valid(), is_valid, "{length}");
    }
}

#[test]
fn a_type_that_doubles_is_refused() {
    let graph = graph(&pairs(60));
    let options = InferOptions::default().with_limits(Limits::default().with(Limit::TypeSize, 1000));
    assert!(
        summary(&infer_with(&graph, &toy(), &options))
            .starts_with("error: t.pair: the type-size limit of 1000 is exceeded")
    );
}

/// `%0` to `%count`, each a pair of the one before.
fn pairs(count: usize) -> String {
    (0..count).fold("input %0: f32[1]".into(), |text, at| format!("{text}; %{} = t.pair(%{at}, %{at})", at + 1))
}

#[test]
fn large_types_count_as_steps_each_time_that_they_are_stated_shown_or_compared() {
    let options = InferOptions::default().with_limits(Limits::default().with(Limit::Expansion, 20_000));
    for user in ["t.id(%9)", "t.pool(%9, size = 1)", "t.unknown(%9, %9)"] {
        for (users, is_refused) in [(1, false), (50, true)] {
            let graph = graph(&(0..users).fold(pairs(9), |text, at| format!("{text}; %u{at} = {user}")));
            let found = summary(&infer_with(&graph, &toy(), &options));
            assert_eq!(found.contains("the expansion limit of 20000"), is_refused, "{users} of {user}");
        }
    }
}

#[test]
fn an_error_about_a_huge_type_is_cut_short() {
    let graph = graph(&format!("{}; %y = t.pool(%10, size = 1)", pairs(10)));
    let said = infer(&graph, &toy()).diagnostics().remove(0).to_string();
    assert!(said.len() < 2500 && said.contains("..."), "{said}");
}

#[test]
fn a_size_of_zero_is_refused_only_where_it_empties_a_declared_input() {
    let inputs = "input %c: f32[4]; input %none: f32[0]";
    check(&[
        ("input %X: f32[n + 1]; input %one: f32[1]; %y = t.same(%X, %one)", "X: f32[1]; n == 0"),
        (&format!("{inputs}; input %B; %y = t.same(%B, %none)"), "B: f32[0]"),
        (&format!("{inputs}; input %B; %i = t.id(%B); %j = t.concat(%i, %c); %y = t.same(%c, %j)"), "B: f32[0]"),
        (&format!("{inputs}; input %B; %j = t.concat(%B, %c); %y = t.same(%c, %j)"), "B: f32[0]"),
        (
            &format!("{inputs}; input %b: f32[?]; %y = t.same(%b, %none)"),
            "error: t.same `y`: sizes '?b.0' and 0 must be equal",
        ),
    ]);
}

#[test]
fn a_contradiction_with_an_assumption_is_no_error_unless_that_only_excludes_empty_inputs() {
    let halve = "input %x: f32[a, b]; %Y = t.reshape(%x, to = [dim(b // 2), -1])";
    let need = |that: &str| format!("{halve}; t.need(that = {that:?})");
    let waived = "Y: _; b <= 1; warning: t.reshape `Y`: the model may only run without b // 2 >= 1, \
                  so the sizes that need it are left open";
    check(&[(&need("b <= 1"), waived)]);
    let pinned = format!("{}; t.need(that = \"b == 1\")", need("b <= 2"));
    assert!(infer(&graph(&pinned), &toy()).is_valid());
    let still_invalid = [
        format!("{}; %z = t.pool(%Y, size = 1)", need("b <= 1")),
        format!("{}; t.need(that = \"b <= 4\")", need("b >= 5")),
        format!("{}; input %two: f32[2]; input %three: f32[3]; %z = t.add(%two, %three)", need("b <= 1")),
        "input %x: f32[a, b]; %Y = t.reshape(%x, to = [dim(b), -1]); t.need(that = \"b <= 0\")".to_owned(),
    ];
    for text in still_invalid {
        assert!(!infer(&graph(&text), &toy()).is_valid(), "{text}");
    }
}

#[test]
fn a_size_that_is_too_large_to_keep_is_left_open_with_one_warning() {
    let joined = |sizes: Vec<String>| {
        let inputs = sizes.iter().enumerate().map(|(at, size)| format!("input %x{at}: f32[{size}]; "));
        let operands: Vec<_> = (0..sizes.len()).map(|at| format!("%x{at}")).collect();
        format!("{}%Y = t.concat({}); %z = t.concat(%Y, %Y)", inputs.collect::<String>(), operands.join(", "))
    };
    let symbols = |count: usize| (0..count).map(|at| format!("n{at}")).collect();
    let warning = |cause: &str| format!("Y: f32['?Y.0']; warning: t.concat `Y`: {cause}, so a size is left open");
    check(&[
        (&joined(vec![i64::MAX.to_string(), "1".into(), "n".into()]), &warning("a number overflows 64 bits")),
        (&joined(symbols(300)), &warning("the expression-size limit of 256 is exceeded")),
        (&joined(symbols(600)), &warning("the greatest expression-size limit is exceeded")),
    ]);
}

#[test]
fn proofs_about_large_sizes_count_as_steps() {
    let options = InferOptions::default().with_limits(Limits::default().with(Limit::Expansion, 20_000));
    let need =
        |at| format!("; t.need(that = \"min(a, b + {at}) + max(a, c) // 3 >= max(b, c - {at}) + (a + c) // 5\")");
    for (needs, is_refused) in [(1, false), (200, true)] {
        let graph = graph(&format!("input %x: f32[a, b, c]{}", (0..needs).map(need).collect::<String>()));
        let found = summary(&infer_with(&graph, &toy(), &options));
        assert_eq!(found.contains("the expansion limit of 20000"), is_refused, "{needs} constraints");
    }
}
