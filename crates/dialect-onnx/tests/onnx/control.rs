//! Branches, loops, sequences and optionals.

use crate::check;

#[test]
fn a_sequence_keeps_each_item() {
    check(
        17,
        &[
            ("a: f32[n, 2]; b: f32[m, 2]; s = SequenceConstruct(a, b)", "sequence<f32[?, 2]>"),
            ("s = SequenceEmpty() dtype=7", "sequence<i64[*]>"),
            ("a: f32[n]; b: f32[m]; s = SequenceConstruct(a, b); y = ConcatFromSequence(s) axis=0", "f32[m + n]"),
            ("a: f32[n]; b: i64[n]; s = SequenceConstruct(a, b)", "error: element types f32 and i64 must be equal"),
        ],
    );
}
