//! Whatever is required of three symbols, in whatever order, inference agrees with trying every small size.

use ir_core::{Constraint, Symbol};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use shape_infer::infer;

use crate::graph;
use crate::toy::toy;

const NAMES: [&str; 3] = ["a", "b", "c"];
type Sizes = [i64; 3];

/// `X` and `Y` stand for symbols, and `K` for a small positive constant.
const SIDES: &[&str] = &[
    "X",
    "X",
    "X",
    "X",
    "K",
    "K",
    "K",
    "X + K",
    "X + Y",
    "X + Y",
    "X - Y",
    "K * X",
    "X * Y",
    "X // K",
    "(X + 1) // 2",
    "X % K",
    "min(X, Y)",
    "max(X, Y)",
    "min(X, K)",
    "max(X - K, 0)",
    "X // (Y + 1)",
    "X % (Y + 1)",
    "X * Y + X",
];

fn side() -> impl Strategy<Value = String> {
    (select(SIDES), select(&NAMES[..]), select(&NAMES[..]), 1..6_i64)
        .prop_map(|(side, x, y, k)| side.replace('X', x).replace('Y', y).replace('K', &k.to_string()))
}

fn constraint() -> impl Strategy<Value = String> {
    let relation = select(&["==", "==", "!=", ">=", "<="][..]);
    let comparison =
        (side(), relation, side()).prop_map(|(left, relation, right)| format!("{left} {relation} {right}"));
    (prop::collection::vec(comparison, 3), select(&[1, 1, 1, 2, 2, 3][..]))
        .prop_map(|(cases, count)| cases[..count].join(" or "))
}

fn grid() -> impl Iterator<Item = Sizes> {
    const SIZES: [i64; 5] = [0, 1, 2, 3, 5];
    SIZES.into_iter().flat_map(|a| SIZES.into_iter().flat_map(move |b| SIZES.map(|c| [a, b, c])))
}

fn lookup(sizes: Sizes) -> impl Fn(&Symbol) -> Option<i64> {
    move |symbol| NAMES.iter().position(|&name| symbol.name() == Some(name)).map(|index| sizes[index])
}

fn meets(constraints: &[Constraint], sizes: Sizes) -> bool {
    constraints.iter().all(|constraint| constraint.evaluate(lookup(sizes)) == Some(true))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_solver_admits_exactly_the_sizes_that_were_required(
        texts in prop::collection::vec(constraint(), 1..6),
        outside in 0..8_usize,
    ) {
        let needs: Vec<String> = texts.iter().map(|text| format!("t.need(that = {text:?}); ")).collect();
        // The later ones stand in a region that always runs, which must come to the same.
        let (outer, inner) = needs.split_at(outside.min(needs.len()));
        let (outer, inner) = (outer.concat(), inner.concat());
        let graph = graph(&format!("input %x: f32[a, b, c]; {outer}%y = t.block() region() {{ {inner}yield(%x) }}"));
        let shapes = infer(&graph, &toy());
        let required: Vec<Constraint> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let listed: Vec<Constraint> = shapes.constraints().into_iter().map(|demand| demand.constraint).collect();
        let types = ["x", "y"].map(|name| shapes.type_of(graph.find_value(name).unwrap().id()));
        for sizes in grid() {
            let runs = meets(&required, sizes);
            if !shapes.is_valid() {
                prop_assert!(!runs || sizes.contains(&0), "refused, but runs at {sizes:?}");
                continue;
            }
            prop_assert_eq!(meets(&listed, sizes), runs, "{:?} at {:?}", listed, sizes);
            for ty in types.iter().filter(|_| runs) {
                let found: Vec<_> = ty.dims().unwrap().iter().map(|size| size.evaluate(lookup(sizes))).collect();
                prop_assert_eq!(found, sizes.map(Some), "{}", ty);
            }
        }
    }
}
