//! Rules for views, transposes, slices and concatenations.

use super::{DECLINES, check};

const X: &str = "x: f32[n, m, 6]; thin: f32[n, 1, 6]";

#[test]
fn a_view_of_the_same_sizes_goes() {
    let cases = [
        ("Relu(Reshape(x, Shape(x)))", "Relu(x)"),
        ("Relu(Expand(x, [1, 6]))", "Relu(x)"),
        ("Relu(Slice(x, [0], [9223372036854775807], [0]))", "Relu(x)"),
        ("Relu(Pad(Tile(x, [1, 1, 1]), [0, 0, 0, 0, 0, 0]))", "Relu(x)"),
        ("Relu(Transpose<perm=[0, 1, 2]>(x))", "Relu(x)"),
        ("Relu(Gather<axis=1>(thin, [-1]))", "Relu(thin)"),
        ("Slice(x, [0], [512], [0])", DECLINES),
        ("Slice(x, [-1], [-7], [2], [-1])", DECLINES),
        ("Pad(x, [0, 0, 1, 0, 0, -1])", DECLINES),
        ("square: f32[n, n]; Transpose(square)", DECLINES),
        ("Gather<axis=2>(x, [1, 0, 2, 3, 4, 5])", DECLINES),
    ];
    check("remove-view", 17, X, &cases);
}

#[test]
fn a_chain_of_views_is_one() {
    let cases = [
        ("Unsqueeze(Unsqueeze(x, [0]), [2])", "Unsqueeze(x, [0, 2])"),
        ("Reshape(Unsqueeze(x, [2]), [0, 0, 2, 3])", "Reshape(x, [0, 0, 2, 3])"),
        ("Squeeze(Transpose<perm=[1, 0, 2]>(thin), [0])", "Reshape(thin, [0, 6])"),
        ("Flatten<axis=2>(Unsqueeze(x, [0]))", "Flatten(x)"),
        ("target: i64[2]; Reshape(Unsqueeze(x, [0]), target)", DECLINES),
        ("Flatten(Transpose<perm=[1, 0, 2]>(x))", DECLINES),
        ("QuantizeLinear(Flatten(Unsqueeze(x, [1])), 0.5)", DECLINES),
    ];
    check("merge-views", 17, X, &cases);
    check("merge-views", 11, X, &[("Unsqueeze<axes=[0]>(Unsqueeze<axes=[0]>(x))", "Unsqueeze<axes=[0, 1]>(x)")]);
    let across = [
        ("Squeeze(Mul(Relu(Unsqueeze(x, [1])), 2.0), [1])", "Mul(Relu(x), 2.0)"),
        ("Squeeze(Softmax<axis=1>(Unsqueeze(x, [1])), [1])", DECLINES),
    ];
    check("merge-views-across", 17, X, &across);
}

#[test]
fn a_target_becomes_a_constant_only_if_it_is_right_for_empty_tensors() {
    let inputs = format!("{X}; n = Shape<end=1>(x); m = Shape<start=1 end=2>(x)");
    let cases = [
        ("Reshape(x, Concat<axis=0>(n, m, [2, 3]))", "Reshape(x, [0, 0, 2, 3])"),
        ("Reshape<allowzero=1>(x, Concat<axis=0>(n, m, [-1, 3]))", "Reshape(x, [0, 0, 2, 3])"),
        ("Reshape<allowzero=1>(x, Concat<axis=0>(Mul(n, m), [6]))", "Reshape(x, [-1, 6])"),
        ("Reshape<allowzero=1>(x, Concat<axis=0>(n, Mul(m, [6])))", "Flatten(x)"),
        // [0, 2, -1] would fail for n = 0.
        ("Reshape<allowzero=1>(x, Concat<axis=0>(n, [2], Mul(m, [3])))", DECLINES),
        ("Reshape<allowzero=1>(x, Concat<axis=0>(m, n, [6]))", DECLINES),
    ];
    check("fix-reshape-target", 17, &inputs, &cases);
    let expansions =
        [("Expand(thin, Concat<axis=0>(n, [5, 6]))", "Expand(thin, [1, 5, 1])"), ("Expand(thin, Shape(x))", DECLINES)];
    check("fix-expand-target", 17, &inputs, &expansions);
}

#[test]
fn no_view_is_added_for_a_type_that_runtimes_cannot_reshape() {
    let transposes = "Transpose<perm=[1, 0, 2]>(Transpose<perm=[0, 2, 1]>(x))";
    check("merge-views", 21, "x: i8[1, 1, 4]", &[(transposes, "Reshape(x, [4, 1, 1])")]);
    check("merge-views", 21, "x: i4[1, 1, 4]", &[(transposes, DECLINES)]);
    check("sink-view", 21, "x: f32[4, 2]", &[("Cast<to=22>(Reshape(x, [2, 2, 2]))", DECLINES)]);
    let flatten =
        "Reshape<allowzero=1>(Cast<to=17>(x), Concat<axis=0>(Shape<end=1>(x), ReduceProd(Shape<start=1>(x))))";
    check("fix-reshape-target", 21, "x: f32[n, m, 2]", &[(flatten, DECLINES)]);
}

#[test]
fn transposes_compose() {
    let cases = [
        ("Transpose<perm=[0, 2, 1]>(Transpose<perm=[1, 0, 2]>(x))", "Transpose<perm=[1, 2, 0]>(x)"),
        ("Transpose(Relu(Transpose(x)))", "Relu(x)"),
        ("Transpose(Softmax(Transpose(x)))", DECLINES),
        ("row: f32[n]; Transpose(Add(Transpose(x), row))", DECLINES),
    ];
    check("merge-transposes", 17, X, &cases);
}

#[test]
fn concatenations_lose_needless_parts() {
    let lone = [("Relu(Concat<axis=0>(x))", "Relu(x)"), ("Relu(Split(x, Shape<end=1>(x)))", "Relu(x)")];
    check("remove-lone-part", 17, X, &lone);
    let empty = [
        ("none: f32[n, 0, 6]; Concat<axis=1>(x, none, thin)", "Concat<axis=1>(x, thin)"),
        ("Concat<axis=1>(x, thin)", DECLINES),
    ];
    check("remove-empty-parts", 17, X, &empty);
    let nested = [
        ("Concat<axis=1>(x, Concat<axis=-2>(thin, x))", "Concat<axis=1>(x, thin, x)"),
        ("Concat<axis=0>(Concat<axis=1>(x, x), Concat<axis=1>(x, x))", DECLINES),
    ];
    check("merge-concats", 17, X, &nested);
    let halves = format!("{X}; a, b = Split<axis=2>(x)");
    let joins = [
        ("Relu(Concat<axis=-1>(a, b))", "Relu(x)"),
        ("Concat<axis=2>(b, a)", DECLINES),
        ("Concat<axis=1>(a, b)", DECLINES),
    ];
    check("rejoin-split", 17, &halves, &joins);
    let joined = "x: f32[n, 2]; y: f32[n, 3]; both = Concat<axis=1>(x, y)";
    let parts = [("Relu(Slice(both, [2], [9], [1]))", "Relu(y)"), ("Slice(both, [1], [4], [1])", DECLINES)];
    check("pick-part", 17, joined, &parts);
}

#[test]
fn slices_compose_or_become_a_split() {
    let chains = [
        ("Slice(Slice(x, [1], [5], [0]), [-2], [9], [2])", "Slice(x, [1, -2], [5, 9], [0, 2], [1, 1])"),
        ("Slice(Slice(x, [1], [5], [0]), [2], [9], [0], [2])", "Slice(x, [3], [5], [0], [2])"),
        ("Slice(Slice(x, [1], [5], [0]), [-2], [9], [0])", DECLINES),
    ];
    check("merge-slices", 17, X, &chains);
    let splits = [
        (
            "Slice(x, [-4], [99], [2]); Gather<axis=2>(x, [0, 1])",
            "Split<axis=2>(x, [2, 4]).1; Split<axis=2>(x, [2, 4]).0",
        ),
        ("Slice(x, [0], [2], [2]); Slice(x, [3], [6], [2])", DECLINES),
        ("Slice(x, [0], [2], [1]); Slice(x, [2], [99], [1])", DECLINES),
    ];
    check("slices-to-split", 17, X, &splits);
}
