//! The shape rules of the standard operations.

use dialect_nnef::Nnef;
use ir_core::Dialect;
use shape_infer::testing::check_rule;

use crate::{check, standard};

#[track_caller]
fn check_nodes(cases: &[(&str, &str)]) {
    check_rule(&Nnef, &Nnef, cases);
}

#[test]
fn the_dialect_has_the_standard_s_operations() {
    // Of the standard's 118, `external` becomes a Pull. `softabs` is Khronos' addition.
    let operations = Nnef.operations();
    assert_eq!(operations.iter().filter(|operation| operation.name() != "softabs").count(), 117);
}

#[test]
fn broadcasting_aligns_on_the_left() {
    check_nodes(&[
        ("add(f32[n, 3], f32[n])", "f32[n, 3]"),
        ("mul(f32[1, 3], f32[2, 1, 5])", "f32[2, 3, 5]"),
        ("add(f32[2, 3], f32[3])", "error: cannot broadcast 2 with 3 on axis 0"),
        ("add(f32[2], i64[2])", "error: f32"),
        ("lt(f32[2], f32[])", "bool[2]"),
        ("select(bool[2], i64[], i64[1, 3])", "i64[2, 3]"),
        ("clamp(f32[1, 3], f32[], f32[4])", "f32[4, 3]"),
        ("add_n()", "f32[]"),
        (
            "zero_point_linear_quantize(f32[2, 3], i64[1, 3], f32[], bits = 8, signed = true, symmetric = true)",
            "f32[2, 3]",
        ),
        ("linear_quantize(f32[2], f32[], f32[], bits = 0)", "error: `bits` must be positive"),
        ("copy_n(f32[n], times = 2) -> 2", "f32[n], f32[n]"),
        ("copy_n(f32[n], times = 3) -> 2", "error: `times` is 3"),
    ]);
}

#[test]
fn convolutions_pad_automatically_and_group_channels() {
    check_nodes(&[
        ("conv(f32[n, 4, h], f32[8, 4, 3], stride = [2])", "f32[n, 8, (h + 1) // 2]"),
        ("conv(f32[1, 4, h], f32[8, 4, 3], padding = [[0, 0]], dilation = [2])", "f32[1, 8, h - 4] if h >= 5"),
        ("conv(f32[1, 4, 9], f32[8, 1, 3], f32[1, 8], groups = 0)", "f32[1, 8, 9]"),
        ("conv(f32[1, c, 9], f32[8, 2, 3], groups = 2)", "f32[1, 8, 9] if c == 4"),
        ("conv(f32[1, 4, 9], f32[7, 2, 3], groups = 2)", "error: the filters, over `groups`"),
        ("conv(f32[1, 4, 9], f32[8, 4, 3], f32[8])", "error: a bias has the shape [1, channels]"),
        ("conv(f32[1, 4, 9], f32[8, 4, 3], f32[1, 5])", "error: the bias has 5 channels, and the output 8"),
        ("conv(f32[1, 4, 9], f32[8, 4, 3], stride = [1, 1, 2])", "error: `stride` must have 1 items, but has 3"),
        ("conv(f32[1, 4, 9], f32[8, 4, 3], border = \"ignore\")", "error: `border` must be one of"),
        ("conv(f32[4], f32[4])", "error: needs a batch and a channel axis"),
        ("deconv(f32[n, 4, h], f32[4, 3, 3], stride = [2], groups = 2)", "f32[n, 6, 2*h]"),
        ("deconv(f32[1, 4, 5], f32[4, 1, 3], stride = [2], padding = [[1, 0]], groups = 0)", "f32[1, 4, 10]"),
        ("deconv(f32[1, 4, 5], f32[4, 1, 3], stride = [2], output_shape = [1, 2, 9], groups = 0)", "f32[1, 2, 9]"),
        (
            "deconv(f32[1, 4, 5], f32[4, 1, 3], stride = [2], output_shape = [1, 1, 11])",
            "error: `output_shape` scaled down",
        ),
        ("separable_conv(f32[1, 3, 9], f32[6, 1, 3], f32[4, 3, 1], stride = [2], groups = 2)", "f32[1, 4, 5]"),
        ("separable_deconv(f32[1, 4, 5], f32[6, 1, 3], f32[4, 6, 1], stride = [2])", "f32[1, 6, 10]"),
    ]);
}

#[test]
fn pools_take_attributes_for_every_axis() {
    check_nodes(&[
        ("max_pool(f32[n, 2, h], size = [1, 1, 3], stride = [1, 1, 2])", "f32[n, 2, (h + 1) // 2]"),
        ("avg_pool(f32[2, 14], size = [1, 3], stride = [1, 2], padding = [[0, 0], [0, 1]])", "f32[2, 7]"),
        ("max_pool(f32[1, 2, 8, 8], size = [2, 2])", "error: `size` must have 4 items, but has 2"),
        ("box(f32[2], size = [3], padding = [[0, 0]])", "error: the window does not fit"),
        ("max_pool_with_index(f32[8], size = [2], stride = [2])", "f32[4], i64[4]"),
        ("argmax_pool(f32[8], size = [2], stride = [0])", "error: the items of `stride` must be positive"),
        ("sample(f32[8], i64[4], size = [2], stride = [2])", "f32[4]"),
        ("desample(f32[4], i64[5], size = [2])", "error: `index`"),
        ("debox(f32[4], size = [2], stride = [2], output_shape = [7])", "f32[7]"),
        ("area_downsample(f32[1, 3, h], factor = [2])", "f32[1, 3, h // 2] if h % 2 == 0"),
        ("multilinear_upsample(f32[1, 3, h], factor = [2])", "f32[1, 3, 2*h]"),
        ("local_mean_normalization(f32[n, 3], size = [1, 3])", "f32[n, 3]"),
        ("max_roi_pool(f32[1, 3, 9, 9], f32[r, 4], i64[r], output_size = [2, 5])", "f32[r, 3, 2, 5]"),
        ("avg_roi_align(f32[1, 3, 9], f32[r, 2], i64[r, 1], output_size = [2], sampling_rate = [2])", "f32[r, 3, 2]"),
    ]);
}

#[test]
fn reductions_keep_their_axes() {
    check_nodes(&[
        ("sum_reduce(f32[n, 3, 4], axes = [0, 2])", "f32[1, 3, 1]"),
        ("argmax_reduce(f32[n, 3], axes = [1])", "i64[n, 1]"),
        ("moments(f32[n, 3], axes = [0])", "f32[1, 3], f32[1, 3]"),
        ("max_reduce(f32[2], axes = [-1])", "error: an axis must not be negative"),
        ("max_reduce(f32[2], axes = [0, 0])", "error: listed twice"),
        ("softmax(f32[2])", "error: axis 1 is out of range"),
        ("matmul(f32[1, k, m], f32[b, k, 5], transposeA = true)", "f32[b, m, 5]"),
        ("matmul(f32[1, 2, 3], f32[3, 4])", "error: rank"),
        ("linear(f32[n, 3], f32[5, 3], f32[1, 5])", "f32[n, 5]"),
    ]);
}

#[test]
fn items_move_between_axes() {
    check_nodes(&[
        ("reshape(f32[2, 3, 4], shape = [0, -1])", "f32[2, 12]"),
        ("reshape(f32[n, 6, 4], shape = [2, 3], axis_start = 1, axis_count = 1)", "f32[n, 2, 3, 4]"),
        ("reshape(f32[2], shape = [1], axis_start = 1, axis_count = 0)", "f32[2, 1]"),
        ("reshape(f32[2], shape = [2], axis_start = 2)", "error: do not lie within rank 1"),
        ("reshape(f32[2], shape = [2, 0])", "error: no size to copy"),
        ("reshape(f32[6], shape = [4])", "error: the number of elements"),
        ("squeeze(f32[n, 3], axes = [0])", "f32[3] if n == 1"),
        ("unsqueeze(f32[2, 3], axes = [2, 0])", "f32[1, 2, 1, 3]"),
        ("transpose(f32[2, 3, 4], axes = [1, 0])", "f32[3, 2, 4]"),
        ("transpose(f32[2], axes = [1, 0])", "error: the permutation"),
        ("split(f32[n], axis = 0, ratios = [1, 2]) -> 2", "f32[n // 3], f32[2*(n // 3)] if n % 3 == 0"),
        ("concat(f32[a, 2], f32[b, 2], axis = 0)", "f32[a + b, 2]"),
        ("concat(axis = 0)", "error: must not be empty"),
        ("stack(f32[n], f32[n], axis = 1)", "f32[n, 2]"),
        ("unstack(f32[n, 3], axis = 0) -> 2", "f32[3], f32[3] if n == 2"),
        ("pad(f32[n, 3], padding = [[1, 2], [0, -1]])", "f32[n + 3, 2]"),
        ("tile(f32[n, 3], repeats = [2, 0])", "error: `repeats`"),
        ("gather(i64[3] {n, 4, 5}, i64[2] {2, 0})", "i64[2] {5, n}"),
        ("stack(i64[] {n}, i64[] {2}, axis = 0)", "i64[2] {n, 2}"),
        ("gather(f32[2, 3, 4], i64[a, b], axis = 1)", "f32[2, a, b, 4]"),
    ]);
}

#[test]
fn slices_clamp_and_count_from_the_end() {
    check_nodes(&[
        ("slice(f32[9], axes = [0], begin = [2], end = [0])", "f32[7]"),
        ("slice(f32[9], axes = [0], begin = [-4], end = [99], stride = [3])", "f32[2]"),
        ("slice(f32[9], axes = [0], begin = [-1], end = [0], stride = [-1])", "f32[8]"),
        ("slice(f32[9], axes = [0], begin = [-1], end = [-99], stride = [-2])", "f32[5]"),
        ("slice(f32[n], axes = [0], begin = [0], end = [4])", "f32[min(n, 4)]"),
        ("slice(f32[9], axes = [0], begin = [0], end = [dim(n)])", "f32[min(n, 9)] assuming n >= 1"),
        ("slice(f32[9], axes = [0], begin = [6], end = [2])", "error: runs against its stride"),
        ("slice(f32[9], axes = [0], begin = [0], end = [2], stride = [0])", "error: must not be 0"),
        ("slice(f32[9], axes = [0], begin = [], end = [2])", "error: `begin` must have 1 items"),
    ]);
}

#[test]
fn constants_and_variables_are_as_declared() {
    check(
        standard,
        &[
            ("y = constant<logical>(shape = [2], value = [true, false]);", "bool[2]"),
            ("y = constant(shape = [3], value = [1.0, 2.0]);", "error: the length of `value`"),
            ("y = variable(shape = [2, 0], label = 'w');", "error: `shape`"),
            ("y = variable(shape = [2], label = '');", "error: must not be empty"),
            (
                "w = variable(shape = [2], label = 'w'); y = variable(shape = [3], label = 'W');",
                "error: has the shape [2] elsewhere",
            ),
            ("w = variable(shape = shape_of(x), label = 'w'); y = update(w, x);", "f32[2, 6, 12, 20]"),
            ("w = variable(shape = [2], label = 'w'); v = update(w, w); y = update(w, v);", "error: updated twice"),
            ("y = update(x, x);", "error: only a `variable` can be updated"),
        ],
    );
}
