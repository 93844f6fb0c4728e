//! The operators on plain tensors.

use crate::check;

#[test]
fn elementwise_operators_broadcast_and_never_convert() {
    check(&[
        ("add(f32[n, 1], f32[8])", "f32[n, 8]"),
        ("less(f32[2, 1], f32[3])", "bool[2, 3]"),
        ("where(i32[2, 1, 1], f32[3, 1], f32[4])", "f32[2, 3, 4]"),
        ("isnan(f32[n])", "bool[n]"),
        ("cast_like(f32[n], u8[2, 2])", "u8[n]"),
        ("copy((f32[2], i8[]))", "(f32[2], i8[])"),
        ("multiply(f32[2], i32[])", "error: element types"),
        ("add(f32[2], f32[3])", "error: cannot broadcast 2 with 3"),
        ("full_like(f32[2], f32[2])", "error: the fill value"),
    ]);
}

#[test]
fn reductions_drop_or_keep_axes() {
    check(&[
        ("sum(f32[2, n, 4], axis = [-1, 0])", "f32[n]"),
        ("sum(f32[2, n, 4], axis = [])", "f32[]"),
        ("sum(f32[*])", "f32[]"),
        ("mean(f32[2, n, 4], axis = [1], exclude = true, keepdims = true)", "f32[1, n, 1]"),
        ("max(f32[2, 3], exclude = true, keepdims = true)", "f32[1, 1]"),
        ("argmax(f32[2, n], axis = [0])", "i32[n]"),
        ("variance(f32[2, n], f32[1, n], axis = [0])", "f32[n]"),
        ("cumsum(u8[2, n], dtype = i32)", "i32[2*n]"),
        ("topk(f32[n, 9], k = 3, dtype = i64)", "(f32[n, 3], i64[n, 3])"),
        (r#"topk(f32[n, 9], k = 0, ret_type = "values")"#, "f32[n, 9]"),
        (r#"topk(f32[n, 9], k = 1, ret_type = "all")"#, r#"error: `ret_type` is "all", but must be one of"#),
        ("sum(f32[2, 3], axis = [2])", "error: axis 2 is out of range for rank 2"),
        ("argmin(f32[])", "error: must not be a scalar"),
    ]);
}

#[test]
fn reshape_reads_its_codes() {
    check(&[
        ("reshape(f32[n, 3, 4], newshape = [-1, 4])", "f32[3*n, 4]"),
        ("reshape(f32[2, 3, 4], newshape = [4, 0, -1])", "f32[4, 3, 2]"),
        ("reshape(f32[n, 3, 4], newshape = [0, -1])", "f32[n, 12]"),
        ("reshape(f32[0, 3, 4], newshape = [0, -1])", "f32[0, 12]"),
        ("reshape(f32[n, 3, 4], newshape = [-2, 1])", "f32[n, 3, 4, 1]"),
        ("reshape(f32[n, 3, 4], newshape = [-3, 0])", "f32[3*n, 4]"),
        ("reshape(f32[n, 12], newshape = [0, -4, -1, 3])", "f32[n, 4, 3]"),
        ("reshape(f32[3, 0], newshape = [0, 5], allowzero = true)", "f32[0, 5]"),
        ("reshape(f32[*], newshape = [2, -1])", "f32[2, ?]"),
        ("reshape(f32[2, 3], newshape = [5])", "error: the number of elements"),
        ("reshape(f32[2, 3], newshape = [-1, -1])", "error: at most one size"),
        ("reshape(f32[6], newshape = [-3])", "error: more than the data's 1 axes"),
        ("reshape(f32[6], newshape = [-4, 2])", "error: followed by two sizes"),
        ("reshape(f32[6], newshape = [-4, -2, -3])", "error: -2 has no meaning"),
        ("reshape(f32[6], newshape = [-5])", "error: -5 has no meaning"),
    ]);
}

#[test]
fn axes_are_added_dropped_and_repeated() {
    check(&[
        ("reshape_like(f32[n, 3, 4], i8[9, 2, 6], lhs_begin = 1, rhs_begin = -2)", "f32[n, 2, 6]"),
        ("nn.batch_flatten(f32[n, c, 4])", "f32[n, 4*c]"),
        ("expand_dims(f32[n, 3], axis = -2, num_newaxis = 2)", "f32[n, 1, 1, 3]"),
        ("squeeze(f32[1, 3, 1])", "f32[3]"),
        ("squeeze(f32[1, 3, 1], axis = [])", "f32[1, 3, 1]"),
        ("squeeze(f32[1, n])", "f32[*]"),
        ("transpose(f32[n, 3, 4])", "f32[4, 3, n]"),
        ("transpose(f32[n, 3, 4], axes = [1, -1, 0])", "f32[3, 4, n]"),
        ("repeat(f32[n, 3], repeats = 2, axis = 0)", "f32[2*n, 3]"),
        ("tile(f32[n], reps = [3, 2])", "f32[3, 2*n]"),
        ("tile(f32[n, 3], reps = [2])", "f32[n, 6]"),
        ("squeeze(f32[1, 3], axis = [1])", "error: a squeezed axis"),
        ("expand_dims(f32[2], axis = 0, num_newaxis = 4000000000000)", "error: rank"),
        ("tile(f32[4], reps = [9223372036854775807])", "error: does not fit 64 bits"),
    ]);
}

#[test]
fn layouts_pack_and_unpack_blocks() {
    check(&[
        (r#"layout_transform(f32[n, 8, 5], src_layout = "NCW", dst_layout = "NWC4c")"#, "f32[n, 5, 2, 4]"),
        (r#"layout_transform(f32[1, 3], src_layout = "NC", dst_layout = "NC4c")"#, "f32[1, 1, 4]"),
        (r#"layout_transform(f32[c, 2, 4], src_layout = "C2c4c", dst_layout = "C")"#, "f32[8*c]"),
        (r#"layout_transform(f32[2, 3], src_layout = "C4c", dst_layout = "C")"#, "error: the size of a block"),
        (r#"layout_transform(f32[2, 3], src_layout = "NC", dst_layout = "NW")"#, "error: must arrange the same axes"),
        (r#"layout_transform(f32[2, 3], src_layout = "NN", dst_layout = "N")"#, "error: is not a layout"),
        (r#"layout_transform(f32[2], src_layout = "C", dst_layout = "C0c")"#, "error: is not a layout"),
        (r#"layout_transform(f32[2], src_layout = "C", dst_layout = "C4n")"#, "error: is not a layout"),
        (r#"layout_transform(f32[2], src_layout = "C", dst_layout = "C99999999999999999999c")"#, "error: not a layout"),
    ]);
}

#[test]
fn tuples_are_joined_and_cut() {
    check(&[
        ("concatenate((f32[n, 2], f32[3, 2]))", "f32[n + 3, 2]"),
        ("concatenate((f32[3, 2], _))", "f32[?, 2] with operand 0: (f32[3, 2], f32[?, 2])"),
        ("stack((f32[n, 2], f32[n, 2], f32[n, 2]), axis = -1)", "f32[n, 2, 3]"),
        ("split(f32[n, 3], indices_or_sections = 2)", "(f32[n // 2, 3], f32[n // 2, 3]) if n % 2 == 0"),
        ("split(f32[n], indices_or_sections = [1, 4])", "(f32[1], f32[3], f32[n - 4]) if n >= 5"),
        (r#"meshgrid((f32[n], f32[]), indexing = "xy")"#, "(f32[1, n], f32[1, n])"),
        ("concatenate(f32[2])", "error: expected a tuple"),
        ("concatenate((f32[2], i8[2]))", "error: element types"),
        ("stack((f32[2], f32[3]))", "error: the stacked tensors"),
        ("split(f32[7], indices_or_sections = 2)", "error: 7 must be divisible by 2"),
        ("split(f32[7], indices_or_sections = [4, 2])", "error: 2 follows 4"),
        ("split(f32[7], indices_or_sections = [7])", "error: past the end"),
        ("split(f32[0], indices_or_sections = 4000000000000)", "error: type-size"),
    ]);
}

#[test]
fn slices_clamp() {
    check(&[
        ("strided_slice(f32[9, n], begin = [1], end = [99], strides = [3])", "f32[3, n]"),
        ("strided_slice(f32[2, n], begin = [0], end = [4], strides = [1], axes = [1])", "f32[2, min(n, 4)]"),
        ("strided_slice(f32[n], begin = [-1], end = [-2147483647], strides = [-1])", "f32[n]"),
        ("strided_slice(f32[9], begin = [], end = [], strides = [-1])", "f32[8]"),
        (
            r#"strided_slice(f32[9, 9], begin = [2, 2], end = [3, -1], strides = [2, 2], slice_mode = "size")"#,
            "f32[3, 7]",
        ),
        ("dyn.strided_slice(f32[9, 5], i64[1], i64[1], i64[1])", "f32[?, 5]"),
        ("dyn.strided_slice(f32[9, 5], i64[1] {2}, i64[1] {-1}, i64[1] {2})", "f32[3, 5]"),
        ("slice_like(f32[9, 8, 7], i8[n, 2])", "f32[n, 2, 7] if n <= 9"),
        ("strided_slice(f32[9], begin = [5], end = [2], strides = [1])", "error: cannot go from 5 to 2"),
        ("strided_slice(f32[9], begin = [0], end = [2], strides = [0])", "error: must not be 0"),
        ("strided_slice(f32[9], begin = [], end = [2], strides = [1], axes = [0])", "error: the length of `begin`"),
    ]);
}

#[test]
fn indices_address_the_data() {
    check(&[
        ("take(f32[2, 9, 4], i32[n, 5], axis = 1)", "f32[2, n, 5, 4]"),
        ("take(f32[2, 9, 4], i32[2, 5], axis = 1, batch_dims = 1)", "f32[2, 5, 4]"),
        ("take(f32[2, 9], i32[n])", "f32[n]"),
        ("gather(f32[2, 9], i32[2, n], axis = 1)", "f32[2, n]"),
        ("gather_nd(f32[7, 8, 9], i32[2, n])", "f32[n, 9]"),
        ("gather_nd(f32[7, 8, 9], i32[1, 7, n], batch_dims = 1)", "f32[7, n, 9]"),
        ("adv_index((f32[7, 8, 9], i64[n, 1], i64[5]))", "f32[n, 5, 9]"),
        ("scatter_nd(f32[7, 8], i32[1, n], _)", "f32[7, 8] with operand 2: ?[n, 8]"),
        ("scatter_elements(f32[7, 8], i32[2, 3], f32[2, 3])", "f32[7, 8]"),
        ("argwhere(bool[2, 3, 4])", "i32[?, 3]"),
        ("take(f32[2], f32[2])", "error: the indices must be integers"),
        ("gather_nd(f32[7], i32[2, 3])", "error: an index tuple: 2 must be at most 1"),
    ]);
}

#[test]
fn tensors_are_made_from_shapes_and_ranges() {
    check(&[
        ("zeros(shape = [2, 0], dtype = u8)", "u8[2, 0]"),
        ("full(f16[], shape = [3])", "f16[3]"),
        ("broadcast_to(f32[3, 1], shape = [2, 3, 4])", "f32[2, 3, 4]"),
        ("collapse_sum_like(f32[2, 3, 4], f32[3, 1])", "f32[3, 1]"),
        ("one_hot(i32[n, 2], f32[], f32[], depth = 5, axis = 1, dtype = f32)", "f32[n, 5, 2]"),
        ("arange(f32[] {9.0}, f32[] {0.5}, f32[] {-2.0}, dtype = f32)", "f32[5]"),
        ("arange(i32[] {0}, i32[] {n}, i32[] {2}, dtype = i32)", "i32[(n + 1) // 2]"),
        ("arange(i32[] {0}, i32[], i32[] {1}, dtype = i32)", "i32[?]"),
        ("arange(i32[] {0}, i32[] {5}, i32[] {0}, dtype = i32)", "error: the step must not be 0"),
        ("arange(i32[] {5}, i32[] {0}, i32[] {1}, dtype = i32)", "error: would have -5.0 elements"),
        ("broadcast_to(f32[3], shape = [4])", "error: cannot broadcast 3 with 4"),
        ("ones(shape = [-1], dtype = u8)", "error: negative size"),
    ]);
}

#[test]
fn computed_shapes_stay_exact() {
    check(&[
        ("shape_of(f32[n, 3], dtype = i64)", "i64[2] {n, 3}"),
        ("shape_of(f32[], dtype = i64)", "i64[]"),
        ("ndarray_size(f32[n, 3], dtype = i32)", "i32[] {3*n}"),
        ("take(i64[2] {n, 3}, i32[] {0}, axis = 0)", "i64[] {n}"),
        ("take(i64[2] {n, 3}, i32[] {-1}, axis = 0)", "i64[]"), // The default mode clips the index to 0.
        ("strided_slice(i64[3] {a, b, c}, begin = [1], end = [3], strides = [1])", "i64[2] {b, c}"),
        ("multiply(i64[2] {n, 3}, i64[] {2})", "i64[2] {2*n, 6}"),
        ("cast(i64[2] {n, 4294967296}, dtype = i32)", "i32[2] {n, ?}"),
        ("dyn.reshape(f32[n, 6], i64[3] {n, 2, -1})", "f32[n, 2, 3] assuming n >= 1"),
        ("dyn.reshape(f32[n, 6], i64[3])", "f32[?, ?, ?]"),
        ("dyn.broadcast_to(f32[3], i64[2] {n, 3})", "f32[n, 3]"),
        ("dyn.reshape(f32[6], i64[4000000000000])", "error: rank"),
    ]);
}

#[test]
fn tvm_is_followed_in_its_corners() {
    check(&[
        ("squeeze(f32[1, n, 1], axis = [2, -1])", "f32[1, n]"),
        // In single precision, 0.3 is a little more than three times 0.1.
        ("arange(f32[] {0.0}, f32[] {0.3}, f32[] {0.1}, dtype = f32)", "f32[4]"),
        ("arange(f64[] {0.0}, f64[] {0.3}, f64[] {0.1}, dtype = f64)", "f64[3]"),
        ("arange(i32[] {2}, i32[] {2}, i32[] {1}, dtype = i32)", "error: would have 0.0 elements"),
        ("trunc_mod(i32[n, 1], i32[3])", "i32[n, 3]"),
        ("cumprod(f32[n, 3])", "f32[3*n]"),
    ]);
}

#[test]
fn sequences_are_searched_and_scattered() {
    check(&[
        ("searchsorted(f32[9], f32[])", "error: at least one axis"),
        ("searchsorted(f32[9], f32[n, 2])", "i32[n, 2]"),
        ("searchsorted(f32[3, 9], f32[4, 2], dtype = i64)", "error: the values"),
        ("unique(f32[n])", "(f32[n], i32[n], i32[n], i32[1])"),
        ("unique(u8[4], return_counts = true)", "(u8[4], i32[4], i32[4], i32[1], i32[4])"),
        ("reverse_sequence(f32[5, 3], i32[n], seq_axis = 0, batch_axis = -1)", "f32[5, 3] if n == 3"),
        ("sparse_to_dense(i32[3, 2], u8[3], u8[], output_shape = [4, 5])", "u8[4, 5]"),
        ("strided_set(f32[4], f32[2], i32[1], i32[1], i32[1])", "f32[4]"),
        ("fixed_point_multiply_per_axis(i32[n, 2], i32[2], i32[2], i32[2], axes = [1])", "i32[n, 2]"),
    ]);
}
