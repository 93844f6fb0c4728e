//! The normal form, the bounds and the simplifier agree with plain `i128` arithmetic.

use ir_core::{Constraint, Dim, Ranges, Symbol};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NAMES: [&str; 3] = ["a", "b", "c"];
type Sizes = [i64; 3];

#[derive(Clone, Debug)]
enum Expr {
    Constant(i64),
    Symbol(usize),
    Binary(char, Box<Expr>, Box<Expr>),
}

impl Expr {
    fn dim(&self) -> Dim {
        match self {
            Expr::Constant(value) => Dim::constant(*value),
            Expr::Symbol(index) => Dim::named(NAMES[*index]),
            Expr::Binary(operator, left, right) => {
                let (a, b) = (left.dim(), right.dim());
                match operator {
                    '+' => a + b,
                    '-' => a - b,
                    '*' => a * b,
                    '/' => a / b,
                    '%' => a % b,
                    '^' => a.div_ceil(b),
                    '<' => a.min(b),
                    '>' => a.max(b),
                    _ => a.broadcast(b),
                }
            }
        }
    }

    /// `None` where the expression has no value.
    fn value(&self, sizes: Sizes) -> Option<i128> {
        let floor = |a: i128, b: i128| a.checked_div(b).map(|q| q - i128::from(a % b != 0 && (a < 0) != (b < 0)));
        match self {
            Expr::Constant(value) => Some((*value).into()),
            Expr::Symbol(index) => Some(sizes[*index].into()),
            Expr::Binary(operator, left, right) => {
                let (a, b) = (left.value(sizes)?, right.value(sizes)?);
                let value = match operator {
                    '+' => a + b,
                    '-' => a - b,
                    '*' => a * b,
                    '/' => floor(a, b)?,
                    '%' => a - b * floor(a, b)?,
                    '^' => -floor(-a, b)?,
                    '<' => a.min(b),
                    '>' => a.max(b),
                    _ if a < 0 || b < 0 => return None,
                    _ if a == b || b == 1 => a,
                    _ if a == 1 => b,
                    _ => return None,
                };
                i64::try_from(value).ok().map(i128::from)
            }
        }
    }
}

fn expression(constants: impl Strategy<Value = i64> + 'static) -> impl Strategy<Value = Expr> {
    let leaf = prop_oneof![constants.prop_map(Expr::Constant), (0..NAMES.len()).prop_map(Expr::Symbol)];
    leaf.prop_recursive(4, 14, 2, |inner| {
        let binary = |(operator, a, b)| Expr::Binary(operator, Box::new(a), Box::new(b));
        let operator = |operators: &str| prop::sample::select(operators.chars().collect::<Vec<_>>());
        prop_oneof![
            3 => (operator("++--**/%^<<>>b"), inner.clone(), inner.clone()).prop_map(binary),
            2 => (operator("//%^*"), inner, (1..9_i64).prop_map(Expr::Constant)).prop_map(binary),
        ]
    })
}

fn small() -> impl Strategy<Value = Expr> {
    expression(-4..10_i64)
}

fn grid() -> impl Iterator<Item = Sizes> {
    const SIZES: [i64; 5] = [0, 1, 2, 5, 12];
    SIZES.into_iter().flat_map(|a| SIZES.into_iter().flat_map(move |b| [0, 1, 3, 8].map(|c| [a, b, c])))
}

fn lookup(sizes: Sizes) -> impl Fn(&Symbol) -> Option<i64> {
    move |symbol| NAMES.iter().position(|&name| symbol.name() == Some(name)).map(|index| sizes[index])
}

fn comparison(relation: u8, left: &Expr, right: &Expr) -> (Constraint, fn(&i128, &i128) -> bool) {
    match relation {
        0 => (Constraint::equal(left.dim(), right.dim()), i128::eq),
        1 => (Constraint::not_equal(left.dim(), right.dim()), i128::ne),
        _ => (Constraint::at_least(left.dim(), right.dim()), i128::ge),
    }
}

/// Ranges for the symbols, and the sizes of the grid that meet them.
fn knowledge() -> impl Strategy<Value = (Ranges, Vec<Sizes>)> {
    let known =
        ["a >= 1", "a >= 2", "a <= 5", "b >= 1", "b <= 2", "c >= 3", "a >= b", "c <= a", "a % 2 == 0", "a + c <= 6"];
    prop::sample::subsequence(known.to_vec(), 0..4).prop_map(|texts| {
        let constraints: Vec<Constraint> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let mut ranges = Ranges::default();
        for (base, range) in constraints.iter().map(|constraint| constraint.as_range().unwrap()) {
            ranges.replace(&base, Some(ranges.narrowed(&base, range)));
        }
        let meets = |&sizes: &Sizes| constraints.iter().all(|known| known.evaluate(lookup(sizes)) == Some(true));
        (ranges, grid().filter(meets).collect())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_normal_form_keeps_the_value(expr in small()) {
        let dim = expr.dim();
        for sizes in grid() {
            if let Some(value) = expr.value(sizes) {
                prop_assert_eq!(dim.evaluate(lookup(sizes)).map(i128::from), Some(value), "{} at {:?}", dim, sizes);
            }
        }
    }

    #[test]
    fn renaming_keeps_the_value_also_in_print(expr in small()) {
        let swapped = |symbol: &Symbol| NAMES.iter().position(|&name| symbol.name() == Some(name)).map(|at| 2 - at);
        let renamed = expr.dim().renamed(&|symbol| Some(Symbol::named(NAMES[swapped(symbol)?]))).unwrap();
        let printed: Dim = renamed.to_string().parse().unwrap();
        for [a, b, c] in grid() {
            if let Some(value) = expr.value([a, b, c]) {
                prop_assert_eq!(printed.evaluate(lookup([c, b, a])).map(i128::from), Some(value), "{}", renamed);
            }
        }
    }

    #[test]
    fn huge_constants_give_the_value_or_the_unknown(
        expr in expression(prop::sample::select(vec![i64::MIN, i64::MIN + 1, -1, 2, 1 << 32, 1 << 62, i64::MAX - 1, i64::MAX])),
    ) {
        let dim = expr.dim();
        let constraint = Constraint::at_least(&dim, 0);
        let (bounds, _, _) = (dim.bounds(), format!("{dim} {constraint}"), constraint.simplify(&Ranges::default()));
        for sizes in grid().step_by(7) {
            if let Some(value) = expr.value(sizes) {
                prop_assert!(dim.evaluate(lookup(sizes)).is_none_or(|found| i128::from(found) == value), "{dim} at {sizes:?}");
                prop_assert!(bounds.contains(value as i64), "{dim} is {value}, outside {bounds}");
            }
        }
    }

    #[test]
    fn bounds_and_simplification_hold_under_known_ranges(expr in small(), (ranges, allowed) in knowledge()) {
        let dim = expr.dim();
        let bounds = ranges.bounds(&dim);
        let forms = [ranges.simplified(&dim), ranges.without_exact_roundings(&dim)];
        for sizes in allowed {
            let Some(value) = expr.value(sizes) else { continue };
            prop_assert!(bounds.contains(value as i64), "{dim} is {value} at {sizes:?}, outside {bounds}");
            for form in forms.iter().flatten() {
                prop_assert_eq!(form.evaluate(lookup(sizes)), Some(value as i64), "{} as {} at {:?}", dim, form, sizes);
            }
        }
    }

    #[test]
    fn printing_keeps_the_value(expr in small()) {
        let dim = expr.dim();
        prop_assert_eq!(dim.to_string().parse::<Dim>(), Ok(dim.clone()));
        let python: Dim = format!("{dim:#}").parse().unwrap();
        for sizes in grid().step_by(3).filter(|&sizes| expr.value(sizes).is_some()) {
            prop_assert_eq!(python.evaluate(lookup(sizes)), dim.evaluate(lookup(sizes)), "{:#} at {:?}", dim, sizes);
        }
    }

    #[test]
    fn simplified_constraints_admit_the_same_sizes(
        cases in prop::collection::vec((0..3_u8, small(), small()), 1..3),
        (ranges, allowed) in knowledge(),
    ) {
        let parts = cases.iter().map(|(relation, left, right)| comparison(*relation, left, right).0);
        let constraint = parts.reduce(Constraint::or).unwrap();
        let printed = |part: &Constraint| part.to_string().parse::<Constraint>().unwrap();
        let simplified: Option<Vec<Constraint>> = constraint.simplify(&ranges).map(|parts| parts.iter().map(printed).collect());
        for sizes in allowed {
            let truths: Option<Vec<bool>> = cases
                .iter()
                .map(|(relation, left, right)| Some(comparison(*relation, left, right).1(&left.value(sizes)?, &right.value(sizes)?)))
                .collect();
            let Some(truths) = truths else { continue };
            let found = simplified.as_ref().is_some_and(|parts| parts.iter().all(|part| part.evaluate(lookup(sizes)) == Some(true)));
            prop_assert_eq!(found, truths.contains(&true), "{} as {:?} at {:?}", constraint, simplified, sizes);
        }
    }
}
