//! Operators that make, measure and rearrange tensors, one node at a time.

use super::check_nodes;

#[test]
fn tensors_are_made_and_measured() {
    check_nodes(&[
        ("Constant(value_ints = [2, 3])", "i64[2] {2, 3}"),
        ("Constant(value_string = \"a\")", "string[]"),
        ("Constant()", "error: exactly one attribute"),
        ("ConstantOfShape(i64[2] {n, 3})", "f32[n, 3]"),
        ("ConstantOfShape(i64[2])", "f32[?, ?]"),
        ("ConstantOfShape(i64[1] {2}, value = i64[1] {7})", "i64[2] {7, 7}"),
        ("ConstantOfShape(i64[1] {-2})", "error: negative"),
        ("EyeLike(f32[n, m], dtype = 7)", "i64[n, m]"),
        ("OneHot(i64[n], f32[] {5.0}, f16[2], axis = 0)", "f16[5, n]"),
        ("Range(i64[] {0}, i64[] {n}, i64[] {1})", "i64[n]"),
        ("Range(i64[] {p}, i64[] {p + n}, i64[] {2})", "i64[(n + 1) // 2]"),
        ("Range(i64[] {10}, i64[] {4}, i64[] {-2})", "i64[3] {10, 8, 6}"),
        ("Range(f32[] {1.0}, f32[] {2.0}, f32[] {0.3})", "f32[4]"),
        ("Range(i64[], i64[], i64[] {0})", "error: must not be 0"),
        ("Shape(f32[n, 3, h], start = -2)", "i64[2] {3, h}"),
        ("Shape(f32[n, 3], start = 5)", "i64[0] {}"),
        ("Shape(f32[*])", "i64[?]"),
        ("Size(f32[n, 3])", "i64[] {3*n}"),
    ]);
}

#[test]
fn reshape_keeps_the_number_of_elements() {
    check_nodes(&[
        (
            "Reshape(f32[b, s, 768], i64[4] {b, s, -1, 64}, allowzero = 1)",
            "f32[b, s, 12, 64] assuming b >= 1 and s >= 1",
        ),
        ("Reshape(f32[b, s, 6], i64[4] {b, s, 2, 3})", "f32[b, s, 2, 3]"),
        ("Reshape(f32[n, 6], i64[3] {0, 2, 3})", "f32[n, 2, 3]"),
        ("Reshape(f32[n, m], i64[2] {m, n})", "f32[m, n] assuming m >= 1 and n >= 1"),
        ("Reshape(f32[2, 3], i64[2] {0, 3}, allowzero = 2)", "f32[2, 3]"),
        ("Reshape(f32[0, 3], i64[2] {3, 0}, allowzero = 1)", "f32[3, 0]"),
        ("Reshape(f32[n], i64[2] {-1, 4})", "f32[n // 4, 4] if n % 4 == 0"),
        ("Reshape(f32[n, 6], i64[2] {?, 3})", "f32[2*n, 3]"),
        ("Reshape(f32[*], i64[2] {-1, 4})", "f32[?, 4]"),
        ("Reshape(f32[6], i64[3])", "f32[?, ?, ?]"),
        ("Reshape@1(f32[6], shape = [2, -1])", "f32[2, 3]"),
        ("Reshape(f32[24], i64[2] {5, 5})", "error: the number of elements"),
        ("Reshape(f32[24], i64[2] {-1, -1})", "error: at most one"),
        ("Reshape(f32[24], i64[2] {-2, 12})", "error: negative size -2"),
        ("Reshape(f32[24], i64[2] {24, 0})", "error: the input has rank 1"),
    ]);
}

#[test]
fn axes_are_added_dropped_and_moved() {
    check_nodes(&[
        ("Flatten(f32[n, 3, h], axis = -1)", "f32[3*n, h]"),
        ("Flatten(f32[n, 3], axis = 2)", "f32[3*n, 1]"),
        ("Flatten(f32[n, 3], axis = 3)", "error: axis 3 is out of range"),
        ("Squeeze(f32[1, 3, 1])", "f32[3]"),
        ("Squeeze(f32[1, 3], i64[2] {0, -2})", "f32[3]"),
        ("Squeeze(f32[n, m, 3], i64[2])", "f32[*]"), // The two axes may be the same.
        ("Squeeze(f32[1, n])", "f32[*]"),
        ("Squeeze(f32[n, 3], i64[1] {0})", "f32[3] if n == 1"),
        ("Squeeze(f32[n, m, 3], i64[1])", "f32[?, ?]"),
        ("Squeeze@11(f32[2, 3], axes = [1])", "error: a squeezed axis"),
        ("Unsqueeze(i64[] {n}, i64[2] {-1, 0})", "i64[1, 1] {n}"),
        ("Unsqueeze@11(f32[n], axes = [0, 0])", "error: listed twice"),
        ("Transpose(f32[a, b, c])", "f32[c, b, a]"),
        ("Transpose(i64[2, 3] {1, 2, 3, 4, 5, n}, perm = [1, 0])", "i64[3, 2] {1, 4, 2, 5, 3, n}"),
        ("Transpose(f32[a, b, c], perm = [1, 0])", "error: the permutation"),
        ("DepthToSpace(f32[n, 8, h, w], blocksize = 2)", "f32[n, 2, 2*h, 2*w]"),
        ("SpaceToDepth(f32[n, 3, h, 4], blocksize = 2)", "f32[n, 12, h // 2, 2] if h % 2 == 0"),
        ("SpaceToDepth(f32[n, 3, h, 4], blocksize = 0)", "error: `blocksize`"),
        ("ReverseSequence(f32[t, b], i64[4])", "f32[t, 4] if b == 4"),
    ]);
}

#[test]
fn slices_clamp() {
    check_nodes(&[
        ("Slice(f32[n], i64[1] {-1}, i64[1] {-2147483648}, none, i64[1] {-1})", "f32[n] assuming 2147483648 - n >= 1"),
        ("Slice(f32[512], i64[1] {0}, i64[1] {n})", "f32[min(n, 512)]"),
        ("Slice(f32[n], i64[1] {1}, i64[1] {9223372036854775807})", "f32[max(n - 1, 0)]"),
        ("Slice(f32[n], i32[1] {0}, i32[1] {2147483647})", "f32[n]"),
        ("Slice(f32[n], i64[1] {-8}, i64[1] {9223372036854775807})", "f32[min(n, 8)]"),
        ("Slice(f32[n], i64[1] {-1}, i64[1] {-9223372036854775807}, none, i64[1] {-1})", "f32[n]"),
        ("Slice(i64[3] {a, b, c}, i64[1] {-9}, i64[1] {-9}, none, i64[1] {-1})", "i64[1] {a}"),
        ("Slice(i64[3] {a, b, c}, i64[1] {2}, i64[1] {9223372036854775807}, none, i64[1] {-2})", "i64[2] {c, a}"),
        ("Slice(i64[2, 2] {a, b, c, d}, i64[1] {1}, i64[1] {2}, i64[1] {-1})", "i64[2, 1] {b, d}"),
        ("Slice(f32[n, 3], i64[1], i64[1], i64[1] {1})", "f32[n, ?]"),
        ("Slice(f32[n + 4], i64[1] {-n}, i64[1] {9223372036854775807})", "f32[n] assuming n >= 1"),
        ("Slice(f32[8], i64[1] {0}, i64[1] {-(n % 2)})", "f32[7*(n % 2)]"),
        ("Slice@9(f32[n, 9], starts = [2], ends = [-2], axes = [1])", "f32[n, 5]"),
        ("Slice(f32[4], i64[1] {0}, i64[1] {4}, none, i64[1] {0})", "error: must not be 0"),
        ("Slice(f32[4, 4], i64[2] {0, 0}, i64[1] {4})", "error: `ends` has 1 elements"),
    ]);
}

#[test]
fn tensors_are_joined_and_split() {
    check_nodes(&[
        ("Concat(f32[b, p], f32[b, s], axis = -1)", "f32[b, p + s]"),
        ("Concat(i64[1] {n}, i64[1], i64[1] {3}, axis = 0)", "i64[3] {n, ?, 3}"),
        ("Concat(i64[2, 1] {a, b}, i64[2, 1] {c, d}, axis = 1)", "i64[2, 2] {a, c, b, d}"),
        ("Concat(f32[1, 0], f32[2, 4], axis = 1)", "f32[2, 4]"),
        ("Concat(f32[0, 3], f32[0, 4], axis = 0)", "f32[0, 3]"),
        ("Concat(f32[2, 3], f32[2, 4], axis = 0)", "error: axis 1"),
        ("Split(i64[3] {a, b, c}, i64[2] {1, 2}) -> 2", "i64[1] {a}, i64[2] {b, c}"),
        ("Split@13(f32[n]) -> 2", "f32[n // 2], f32[n // 2] if n % 2 == 0"),
        ("Split(f32[7], num_outputs = 3) -> 3", "f32[3], f32[3], f32[1]"),
        ("Split(f32[n, 4], i64[2]) -> 2", "f32[?, 4], f32[?, 4]"),
        ("Split@11(f32[4], split = [2, 3]) -> 2", "error: the sum of the parts"),
    ]);
}

#[test]
fn tensors_are_repeated_and_padded() {
    check_nodes(&[
        ("Expand(f32[n, 1], i64[3] {2, 1, m})", "f32[2, n, m]"),
        ("Expand(f32[3, 1], i64[2])", "f32[3, ?]"),
        ("Expand(i64[2, 1] {a, b}, i64[1] {2})", "i64[2, 2] {a, a, b, b}"),
        ("Expand(f32[n], i64[1] {-1})", "error: a size to expand to"),
        ("Tile(f32[n, 3], i64[2] {2, m})", "f32[2*n, 3*m]"),
        ("Tile(i64[2] {a, b}, i64[1] {2})", "i64[4] {a, b, a, b}"),
        ("Tile@1(f32[n, 3], f32[] {2.0}, f32[] {1.0})", "f32[n, 6]"),
        ("Tile(f32[n, 3], i64[1] {2})", "error: `repeats` has 1 elements"),
        ("Pad(f32[n, h], i64[4] {0, 1, 0, p})", "f32[n, h + p + 1]"),
        ("Pad(f32[n, h], i64[2] {-1, -2}, none, i64[1] {-1})", "f32[n, h - 3] if h >= 3"),
        ("Pad(f32[n, h], i64[2], none, i64[1] {1})", "f32[n, ?]"),
        ("Pad(f32[h], i64[2] {3, 1}, mode = \"reflect\")", "f32[h + 4] if h >= 4"),
        ("Pad(i64[2] {a, b}, i64[2] {1, -1}, i64[] {7})", "i64[2] {7, a}"),
        ("Pad(f32[h], i64[2] {0, h % 2})", "f32[2*((h + 1) // 2)]"),
        ("Pad@1(f32[2], paddings = [1, 1])", "f32[4]"),
        ("Pad(f32[2, 2], i64[2] {1, 1})", "error: `pads` has 2 elements"),
        ("CenterCropPad(f32[h, w, 3], i64[2] {8, m}, axes = [0, -2])", "f32[8, m, 3]"),
    ]);
}

#[test]
fn indices_must_be_in_range() {
    check_nodes(&[
        ("Gather(f32[v, 8], i64[b, s])", "f32[b, s, 8]"),
        ("Gather(i64[3] {a, b, c}, i64[] {-1})", "i64[] {c}"),
        ("Gather(i64[2, 2] {a, b, c, d}, i64[2] {1, 0}, axis = 1)", "i64[2, 2] {b, a, d, c}"),
        ("Gather(f32[n], i64[2] {4, -6})", "f32[2] if n >= 6"),
        ("Gather(f32[3], i64[] {3})", "error: index 3 is out of range for an axis of size 3"),
        ("GatherElements(f32[4, m], i64[n, 9], axis = 1)", "f32[n, 9] if n <= 4"),
        ("GatherElements(f32[4, m], i64[n])", "error: expected rank 2"),
        ("GatherND(f32[7, 2, 0], i64[3, 1], batch_dims = 1)", "f32[3, 0]"),
        ("GatherND(f32[b, h, w, 3], i64[b, k, 2], batch_dims = 1)", "f32[b, k, 3]"),
        ("GatherND(f32[2, 3], i64[4, 1], batch_dims = 1)", "f32[4]"),
        ("GatherND(f32[2, 3], i64[3, 1], batch_dims = 1)", "error: must be divisible by 2"),
        ("GatherND(f32[2, 5], i64[1, 2] {4, 1})", "error: index 4 is out of range"),
        ("GatherND(f32[2, 0], i64[1, 1] {4})", "f32[1, 0]"),
        ("GatherND(f32[n, c], i64[1, 1] {4})", "f32[1, c] if n >= 5 assuming c >= 1"),
        ("GatherND(f32[2], i64[1, 2])", "error: the length of an index tuple"),
        ("ScatterElements(i64[3] {a, b, c}, i64[1] {-1}, i64[1] {9})", "i64[3] {a, b, 9}"),
        ("ScatterElements(i64[2] {a, b}, i64[1] {0}, i64[1] {9}, reduction = \"add\")", "i64[2]"),
        ("ScatterND(f32[n, 4], i64[k, 1], f32[k, 5])", "error: `updates`"),
        ("TensorScatter(f32[b, 64, 8], f32[b, s, 8], i64[b])", "f32[b, 64, 8] if s <= 64"),
    ]);
}

#[test]
fn data_decides_how_much_is_selected() {
    check_nodes(&[
        ("NonZero(f32[n, 3])", "i64[2, ?]"),
        ("NonZero(f32[])", "i64[1, ?]"),
        ("NonZero(bool[3] {1, 0, 1})", "i64[1, 2] {0, 2}"),
        ("Compress(f32[n, 3], bool[k], axis = 0)", "f32[?, 3]"),
        ("Compress(f32[2, 3], bool[1, 3] {1, 0, 1})", "f32[2]"),
        ("Unique(f32[n, 3]) -> 4", "f32[?], i64[?], i64[3*n], i64[?]"),
        ("Trilu(f32[3])", "error: at least 2"),
    ]);
}
