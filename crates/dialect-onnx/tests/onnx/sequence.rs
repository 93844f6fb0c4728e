//! Sequences and optionals.

use crate::check;

#[test]
fn a_short_sequence_keeps_each_item() {
    let pair = |rest: &str| format!("a: f32[n, 2]; b: f32[m, 2]; s = SequenceConstruct(a, b); {rest}");
    check(
        17,
        &[
            (&pair(""), "sequence<f32[?, 2]>"),
            (&pair("p = i64[] {-1}; y = SequenceAt(s, p)"), "f32[m, 2]"),
            (&pair("p: i64[]; y = SequenceAt(s, p)"), "f32['?y.0', 2]"),
            (&pair("p = i64[] {2}; y = SequenceAt(s, p)"), "error: position 2 is outside a sequence of length 2"),
            (&pair("y = SequenceErase(s)"), "sequence<f32[n, 2]>"),
            (&pair("p = i64[] {0}; t = SequenceInsert(s, b, p); y = SequenceAt(t, p)"), "f32[m, 2]"),
            (&pair("i = i64[2] {1, 0}; y = SequenceAt(s, i)"), "f32[m, 2]"),
            (&pair("y = ConcatFromSequence(s) axis=0"), "f32[m + n, 2]"),
            (&pair("y = ConcatFromSequence(s) axis=-1 new_axis=1"), "f32[n, 2, 2] where m == n assuming n, m"),
            (&pair("i: i64[1]; y = SequenceInsert(s, i)"), "error: element types f32 and i64 must be equal"),
            (&pair("y = Relu(s)"), "error: operand 0 must be a tensor"),
            (&pair("y = SequenceLength(a)"), "error: operand 0 must be a sequence"),
            ("s = SequenceEmpty() dtype=7", "sequence<i64[*]>"),
            ("s = SequenceEmpty(); x: f32[n]; y = SequenceInsert(s, x)", "sequence<f32[n]>"),
            ("s = SequenceEmpty(); y = ConcatFromSequence(s) axis=0", "error: the length of the sequence"),
        ],
    );
}

#[test]
fn splitting_knows_the_pieces_and_their_number() {
    let count = "; l = SequenceLength(s); k = i64[1] {0}; d = Unsqueeze(l, k); y = ConstantOfShape(d); return s, y";
    let split = |text: &str| format!("x: f32[n, 7]; {text}{count}");
    check(
        17,
        &[
            (&split("s = SplitToSequence(x)"), "sequence<f32[1, 7]>, f32[n]"),
            (&split("s = SplitToSequence(x) keepdims=0"), "sequence<f32[7]>, f32[n]"),
            (&split("p = i64[] {2}; s = SplitToSequence(x, p)"), "sequence<f32[?, 7]>, f32[(n + 1) // 2]"),
            (&split("p = i64[] {1}; s = SplitToSequence(x, p) keepdims=0"), "sequence<f32[7]>, f32[n]"),
            (&split("p = i64[] {2}; s = SplitToSequence(x, p) keepdims=0"), "sequence<f32[*]>, f32[(n + 1) // 2]"),
            (&split("p = i64[] {7}; s = SplitToSequence(x, p) axis=1 keepdims=0"), "sequence<f32[n, 7]>, f32[1]"),
            (&split("p = i64[0] {}; s = SplitToSequence(x, p)"), "sequence<f32[1, 7]>, f32[n]"),
            (&split("p: i64[k]; s = SplitToSequence(x, p)"), "sequence<f32[?, 7]>, f32[k] assuming k"),
            (&split("p = i64[] {3}; s = SplitToSequence(x, p) axis=1"), "sequence<f32[n, ?]>, f32[3]"),
            (&split("p = i64[2] {2, 2}; s = SplitToSequence(x, p)"), "sequence<f32[2, 7]>, f32[2] where n == 4"),
            (&split("p = i64[2] {2, 2}; s = SplitToSequence(x, p) axis=1"), "error: the sum of the pieces"),
            (&split("p = i64[] {0}; s = SplitToSequence(x, p)"), "error: the size of a piece"),
            ("x: f32[7]; p = i64[] {3}; s = SplitToSequence(x, p); l = i64[] {-1}; y = SequenceAt(s, l)", "f32[1]"),
        ],
    );
}

#[test]
fn a_map_takes_items_and_whole_tensors() {
    let text = "s: sequence<f32[?, 2]>; x: f32[n, 3]; y = SequenceMap(s, x) body={e: _; w: _; r = Shape(e); return r}";
    check(17, &[(text, "sequence<i64[2]>")]);
}

#[test]
fn an_optional_knows_whether_it_is_empty() {
    let choice =
        "; c = OptionalHasElement(o); y = If(c) then_branch={a = OptionalGetElement(o)} else_branch={return z}";
    let choose = |text: &str| format!("x: f32[n]; z: f32[2]; {text}{choice}");
    check(
        18,
        &[
            (&choose("o = Optional(x)"), "f32[n]"),
            (&choose("o = Optional() type=f32[n]"), "f32[2]"),
            (&choose("o: optional<f32[3]>"), "f32['?y.0']"),
            (&choose("o: f32[3]"), "f32[3]"),
            ("o = Optional() type=f32[1]; y = OptionalGetElement(o)", "error: the optional is empty"),
            ("o = Optional()", "error: needs the attribute `type`"),
        ],
    );
}
