//! Rules for nodes that pass values on, elementwise operations and sizes.

use super::{DECLINES, check};

const X: &str = "x: f32[n, 4]; y: f32[n, 4]; row: f32[4]; flag: bool[]";

#[test]
fn an_identity_goes_unless_an_output_needs_it() {
    let cases = [
        ("Relu(Identity(x))", "Relu(x)"),
        ("Identity(Relu(x))", "Relu(x)"),
        ("Identity(x)", DECLINES),
        ("r = Relu(x); r; Identity(r)", DECLINES),
    ];
    check("remove-identity", 17, X, &cases);
}

#[test]
fn an_output_that_no_identity_can_copy_is_not_merged() {
    let maps = "ai.onnx.ml.ZipMap<classlabels_int64s=[0, 1, 2, 3]>(x)";
    let branches = "then_branch={ a = SequenceConstruct(x) } else_branch={ b = SequenceConstruct(y) }";
    let cases = [
        ("SequenceConstruct(x); SequenceConstruct(x)", DECLINES),
        (&format!("{maps}; {maps}"), DECLINES),
        (&format!("SequenceConstruct(x); If<{branches}>(flag)"), DECLINES),
        ("Sin(x); Sin(x)", "Sin(x); Sin(x)"),
    ];
    check("merge-duplicates", 13, X, &cases);
}

#[test]
fn a_dropout_goes_if_it_never_trains() {
    let cases = [
        ("Relu(Dropout(x, 0.5))", "Relu(x)"),
        ("d, mask = Dropout(x, 0.5, bool[] {0}); Relu(d)", "Relu(x)"),
        ("Dropout(x, 0.5, flag)", DECLINES),
        ("Dropout(x, 0.5, bool[] {1})", DECLINES),
        ("d, mask = Dropout(x); d; mask", DECLINES),
    ];
    check("remove-dropout", 17, X, &cases);
}

#[test]
fn a_known_condition_leaves_its_branch() {
    let branch = |condition| format!("If<then_branch={{ a = Sin(x) }} else_branch={{ b = Cos(x) }}>({condition})");
    let rows = |least| branch(format!("Greater(Gather(Shape(x), 0), {least})"));
    let cases = [(branch("bool[] {0}".into()), "Cos(x)"), (rows(-1), "Sin(x)"), (rows(0), DECLINES)];
    cases.iter().for_each(|(text, expected)| check("take-branch", 17, X, &[(text, expected)]));
}

#[test]
fn sequences_of_known_items_go() {
    let pair = "SequenceInsert(SequenceInsert(SequenceEmpty(), x), y, 0)";
    check("build-sequence", 17, X, &[(pair, "SequenceConstruct(y, x)")]);
    check("build-sequence", 17, X, &[("at: i64[]; SequenceInsert(SequenceConstruct(x), y, at)", DECLINES)]);
    let inputs = format!("{X}; at: i64[]; pair = SequenceConstruct(x, y)");
    check("pick-item", 17, &inputs, &[("Relu(SequenceAt(pair, -1))", "Relu(y)"), ("SequenceAt(pair, at)", DECLINES)]);
    let joins = [
        ("ConcatFromSequence<axis=1>(pair)", "Concat<axis=1>(x, y)"),
        ("ConcatFromSequence<axis=1 new_axis=1>(pair)", DECLINES),
    ];
    check("join-items", 17, &inputs, &joins);
    let pieces = [
        ("SequenceAt(SplitToSequence<axis=1>(x, 3), -1)", "Slice(x, [3], [6], [1], [1])"),
        ("SequenceAt(SplitToSequence<axis=1>(x, [1, 3]), 1)", "Slice(x, [1], [4], [1], [1])"),
        ("SequenceAt(SplitToSequence<keepdims=0>(x), -1)", "Gather(x, -1)"),
        ("SequenceAt(SplitToSequence(x, 3), -1)", DECLINES),
        ("SequenceAt(SplitToSequence<axis=1 keepdims=0>(x, [1, 3]), 1)", "Slice(x, [1], [4], [1], [1])"),
        ("SequenceAt(SplitToSequence<keepdims=0>(x, 2), 0)", DECLINES),
    ];
    check("pick-piece", 17, X, &pieces);
}

#[test]
fn a_long_sequence_is_not_copied_for_each_insertion() {
    let insert = |count| format!("SequenceInsert(SequenceConstruct({}), x)", vec!["x"; count].join(", "));
    let merged = format!("SequenceConstruct({})", ["x"; 256].join(", "));
    check("build-sequence", 17, X, &[(&insert(255), &merged), (&insert(256), DECLINES)]);
}

#[test]
fn casts_go_only_where_nothing_is_lost() {
    let inputs = "x: f32[n]; i: i32[n]";
    check("remove-cast", 17, inputs, &[("Relu(Cast<to=1>(x))", "Relu(x)"), ("Cast<to=10>(x)", DECLINES)]);
    check("resolve-cast-like", 17, inputs, &[("CastLike(i, x)", "Cast<to=1>(i)")]);
    let cases = [
        ("Relu(Cast<to=1>(Cast<to=11>(x)))", "Relu(x)"),
        ("Cast<to=1>(Cast<to=7>(i))", "Cast<to=1>(i)"),
        ("Cast<to=1>(Cast<to=10>(x))", DECLINES),
        ("Cast<to=6>(Cast<to=1>(i))", DECLINES),
        ("Cast<to=7>(Cast<to=12>(i))", DECLINES),
        ("Cast<to=3>(Cast<to=11>(i))", DECLINES),
    ];
    check("merge-casts", 17, inputs, &cases);
}

#[test]
fn a_neutral_operand_goes_unless_it_broadcasts() {
    let cases = [
        ("Relu(Mul(1.0, Sub(x, 0.0)))", "Relu(x)"),
        ("Relu(Add(x, ConstantOfShape(Shape(y))))", "Relu(x)"),
        ("Add(row, f32[1, 1] {0.0})", "Reshape(row, [1, 4])"),
        ("Add(row, f32[2, 1] {0.0, 0.0})", DECLINES),
        ("Sub(0.0, x)", DECLINES),
        ("Mul(x, 0.0)", DECLINES),
    ];
    check("remove-neutral", 17, X, &cases);
    let wheres = [("Relu(Where(bool[] {0}, x, y))", "Relu(y)"), ("Where(bool[] {1}, row, y)", DECLINES)];
    check("decide-where", 17, X, &wheres);
    check("remove-lone-operand", 17, X, &[("Relu(Sum(x))", "Relu(x)"), ("Sum(x, y)", DECLINES)]);
}

#[test]
fn operations_that_undo_or_repeat_each_other_merge() {
    let repeats = [("Sin(Neg(Neg(x)))", "Sin(x)"), ("Relu(Relu(x))", "Relu(x)"), ("Sin(Sin(x))", DECLINES)];
    check("remove-repeat", 17, X, &repeats);
    let negations = [
        ("Add(Neg(x), y)", "Sub(y, x)"),
        ("Where(Not(flag), x, y)", "Where(flag, y, x)"),
        ("m = Neg(x); m; Add(m, y)", DECLINES),
    ];
    check("absorb-negation", 17, X, &negations);
    let inverses = [("Mul(Div(1.0, Sqrt(y)), x)", "Div(x, Sqrt(y))"), ("Floor(Mul(x, Reciprocal(y)))", DECLINES)];
    check("absorb-reciprocal", 17, X, &inverses);
}

#[test]
fn an_operand_is_not_expanded_to_what_another_has() {
    let cases = [
        ("Add(x, Expand(row, Shape(x)))", "Add(x, row)"),
        ("Min(x, ConstantOfShape<value=f32[1] {6.0}>(Shape(x)))", "Min(x, 6.0)"),
        ("Add(x, Unsqueeze(row, [0]))", "Add(x, row)"),
        ("t: f32[n, 2, 4]; w: f32[4, 3]; MatMul(t, Unsqueeze(w, [0]))", "MatMul(t, w)"),
        ("Add(row, Expand(row, Shape(x)))", DECLINES),
        ("Add(row, Unsqueeze(row, [0]))", DECLINES),
        ("w: f32[4, 3]; MatMul(x, Unsqueeze(w, [0]))", DECLINES),
    ];
    check("broadcast-implicitly", 17, X, &cases);
}

#[test]
fn sizes_come_from_the_nearest_source() {
    let inputs =
        "x: f32[n, m, 4]; s = Shape(Relu(x)); n = Unsqueeze(Gather(s, 0), [0]); m = Unsqueeze(Gather(s, 1), [0])";
    let cases = [
        ("Concat<axis=0>(n, m)", "Shape<end=2>(x)"),
        ("Concat<axis=0>(n, m, [4])", "Shape(x)"),
        ("Concat<axis=0>([2], n, m, [7])", "Concat<axis=0>([2], Shape<end=2>(x), [7])"),
        ("Sub(Add(n, m), n)", "Shape<end=2 start=1>(x)"),
        ("Shape(NonZero(x))", DECLINES),
    ];
    check("recompute-sizes", 17, inputs, &cases);
    check("recompute-sizes", 13, inputs, &[("Concat<axis=0>(m, n)", "Gather(Shape(x), [1, 0])")]);
}

#[test]
fn a_recurrent_layer_needs_no_zeros_to_start_from() {
    let inputs = "x: f32[t, 2, 3]; w: f32[1, 1, 3]; r: f32[1, 1, 1]";
    let cases = [
        ("RNN<hidden_size=1>(x, w, r, , , Expand(0.0, [1, 2, 1]))", "RNN<hidden_size=1>(x, w, r)"),
        ("RNN<hidden_size=1>(x, w, r, , , Expand(1.0, [1, 2, 1]))", DECLINES),
    ];
    check("remove-zero-state", 17, inputs, &cases);
}
