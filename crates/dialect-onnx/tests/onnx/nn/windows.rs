//! Convolutions, pools and resizing.

use crate::tensor::check_nodes;

#[test]
fn a_convolution_slides_its_filter() {
    check_nodes(&[
        ("Conv(f32[n, 3, h], f32[8, 3, 3], f32[8], pads = [1, 1])", "f32[n, 8, h] if h >= 1"),
        ("Conv(f32[n, 3, h], f32[8, 3, 7], pads = [3, 3], strides = [2])", "f32[n, 8, (h + 1) // 2] if h >= 1"),
        ("Conv(f32[n, 3, h], f32[8, 3, 3], dilations = [2])", "f32[n, 8, h - 4] if h >= 5"),
        ("Conv(f32[n, 3, h], f32[8, 3, 3], auto_pad = \"SAME_LOWER\", strides = [3])", "f32[n, 8, (h + 2) // 3]"),
        ("Conv(f32[n, c, 5], f32[8, 3, 1], group = 2)", "f32[n, 8, 5] if c == 6"),
        ("Conv(f32[1, 1, 9], f32[1, 1, 3], pads = [-1, 0])", "f32[1, 1, 6]"),
        ("Conv(_, f32[8, 3, 1])", "f32[?, 8, ?] with operand 0: f32[?, 3, ?]"),
        ("ConvInteger(u8[1, 1, 5], i8[2, 1, 2], u8[])", "i32[1, 2, 4]"),
        ("QLinearConv(u8[n, 1, 5], f32[], u8[], u8[2, 1, 2], f32[], u8[], f32[], i8[], i32[2])", "i8[n, 2, 4]"),
        ("DeformConv(f32[n, 2, 5, 4], f32[6, 2, 2, 2], f32[n, 8, 4, 3], none, f32[n, 4, 4, 3])", "f32[n, 6, 4, 3]"),
        ("DeformConv(f32[1, 1, 3, 2], f32[1, 1, 4, 4], f32[1, 32, 1, 0], strides = [2, 2])", "f32[1, 1, 1, 0]"),
        ("ConvInteger(u8[1, 1, 5], u8[1, 1, k])", "i32[1, 1, 6 - k] if k <= 5 assuming k >= 1"),
        ("CausalConvWithState(f32[n, 8, t], f32[8, 1, 4], dilation = 2) -> 2", "f32[n, 8, t], f32[n, 8, 6]"),
        ("Col2Im(f32[n, 12, k], i64[2] {5, 5}, i64[2] {2, 3})", "f32[n, 2, 5, 5] if k == 12"),
    ]);
}

#[test]
fn a_convolution_that_cannot_run_says_why() {
    check_nodes(&[
        ("Conv(f32[1, 4, 5], f32[8, 3, 1])", "error: the channels of the input and of the filter: sizes 4 and 3"),
        ("Conv(f32[1, 4, 5], f32[5, 2, 1], group = 2)", "error: 5 must be divisible by 2"),
        ("Conv(f32[1, 4, 5], f32[5, 4, 1], group = 0)", "error: `group` is 0"),
        ("Conv(f32[1, 3, 5], f32[8, 3, 1], f32[7])", "error: the bias"),
        ("Conv(f32[1, 3, 5], f32[8, 3, 1, 1])", "error: the filter must have the input's rank"),
        ("Conv(f32[1, 3], f32[8, 3])", "error: rank 2"),
        ("Conv(f32[1, 3, 2], f32[8, 3, 3])", "error: the window does not fit"),
        ("Conv(f32[1, 3, 5], f32[8, 3, 3], kernel_shape = [2])", "error: `kernel_shape` and the filter"),
        ("Conv(f32[1, 3, 5], f32[8, 3, 3], strides = [1, 1])", "error: `strides` has length 2"),
        ("Conv(f32[1, 3, 5], f32[8, 3, 3], strides = [0])", "error: `strides` has 0"),
        ("Conv(f32[1, 3, 5], f32[8, 3, 3], auto_pad = \"SAME\")", "error: `auto_pad` is \"SAME\""),
        ("DeformConv(f32[1, 2, 5, 4], f32[6, 2, 2, 2], f32[1, 4, 4, 3])", "error: the offsets"),
        ("Col2Im(f32[1, 7, 12], i64[2] {5, 5}, i64[2] {2, 3})", "error: 7 must be divisible by 6"),
    ]);
}

#[test]
fn a_transposed_convolution_spreads_its_input() {
    check_nodes(&[
        ("ConvTranspose(f32[n, 4, h], f32[4, 3, 3], group = 2, strides = [2])", "f32[n, 6, 2*h + 1]"),
        (
            "ConvTranspose(f32[1, 1, 5], f32[1, 1, 3], strides = [2], pads = [1, 1], output_padding = [1])",
            "f32[1, 1, 10]",
        ),
        ("ConvTranspose(f32[1, 1, 5], f32[1, 1, 4], strides = [3], auto_pad = \"SAME_UPPER\")", "f32[1, 1, 15]"),
        ("ConvTranspose(f32[1, 1, 5], f32[1, 1, 1], strides = [3], auto_pad = \"SAME_UPPER\")", "f32[1, 1, 13]"),
        ("ConvTranspose(f32[1, 1, h], f32[1, 1, 3], strides = [2], output_shape = [10])", "f32[1, 1, 10] if h >= 4"),
        ("ConvTranspose(f32[1, 1, 4], f32[1, 1, 3], strides = [2], output_shape = [1, 1, 10])", "f32[1, 1, 10]"),
        ("ConvTranspose(f32[1, 1, 2], f32[1, 1, 3], strides = [2], pads = [3, 2])", "error: size after padding"),
        ("ConvTranspose(f32[1, 1, 2], f32[1, 1, 3], strides = [2], output_padding = [2])", "error: `output_padding`"),
        ("ConvTranspose(f32[1, 4, 2], f32[3, 1, 3])", "error: the channels"),
    ]);
}

#[test]
fn pools_count_windows_as_execution_does() {
    check_nodes(&[
        ("MaxPool(f32[n, c, 9], kernel_shape = [3], strides = [2]) -> 2", "f32[n, c, 4], i64[n, c, 4]"),
        ("MaxPool(f32[n, c, h], kernel_shape = [2], strides = [2], ceil_mode = 1)", "f32[n, c, (h + 1) // 2]"),
        ("MaxPool(f32[1, 1, 3], kernel_shape = [2], strides = [2], ceil_mode = 2)", "f32[1, 1, 1]"),
        ("MaxPool(f32[n, c, h], kernel_shape = [1], strides = [3], ceil_mode = 1)", "f32[n, c, (h + 2) // 3]"),
        ("MaxPool(f32[n, c, h], kernel_shape = [2], strides = [2])", "f32[n, c, h // 2] assuming h // 2 >= 1"),
        // Division truncates, so a window may overhang, and a result may be empty.
        ("AveragePool(f32[1, 1, 6], kernel_shape = [7], strides = [2])", "f32[1, 1, 1]"),
        ("AveragePool(f32[1, 1, 4], kernel_shape = [7], strides = [2])", "f32[1, 1, 0]"),
        ("AveragePool(f32[1, 1, 3], kernel_shape = [7], strides = [2])", "error: the window does not fit"),
        (
            "LpPool(f32[1, 1, h], kernel_shape = [3], strides = [2], auto_pad = \"SAME_UPPER\")",
            "f32[1, 1, (h + 1) // 2]",
        ),
        ("MaxPool(f32[1, 1, 9], kernel_shape = [3], dilations = [2], auto_pad = \"SAME_UPPER\")", "f32[1, 1, 7]"),
        ("MaxPool(f32[1, 1, 9], kernel_shape = [3, 3])", "error: `kernel_shape` must have one size for each"),
        ("GlobalAveragePool(f32[n, c, h, w])", "f32[n, c, 1, 1]"),
        ("MaxUnpool(f32[n, c, h], i64[n, c, h], kernel_shape = [2], strides = [2])", "f32[n, c, 2*h]"),
        ("MaxUnpool(f32[n, c, h], i64[n, c, h], i64[3] {n, c, w}, kernel_shape = [2])", "f32[n, c, w]"),
        ("MaxUnpool(f32[1, 1, 3], i64[1, 1, 3], i64[3] {1, 2, 7}, kernel_shape = [2])", "error: `output_shape`"),
        ("RoiAlign(f32[n, c, h, w], f32[r, 4], i64[r], output_height = 7)", "f32[r, c, 7, 1]"),
        ("MaxRoiPool(f32[n, c, h, w], f32[r, 5], pooled_shape = [2, 3])", "f32[r, c, 2, 3]"),
        ("MaxRoiPool(f32[n, c, h, w], f32[r, 4], pooled_shape = [2, 3])", "error: the numbers that describe a region"),
    ]);
}

#[test]
fn an_empty_axis_has_the_windows_that_its_padding_holds() {
    check_nodes(&[
        ("Conv(f32[1, 1, 0], f32[1, 1, 3], pads = [2, 2])", "f32[1, 1, 2]"),
        ("Conv(f32[1, 1, 0], f32[1, 1, 3], pads = [1, 1])", "error: the window does not fit"),
        ("MaxPool(f32[0, 1, 0], kernel_shape = [2], pads = [1, 1])", "f32[0, 1, 1]"),
        ("MaxPool(f32[0, 1, 0], kernel_shape = [3], strides = [2], auto_pad = \"SAME_UPPER\")", "f32[0, 1, 0]"),
        ("GlobalAveragePool(f32[0, 1, 0])", "f32[0, 1, 1]"),
    ]);
}

#[test]
fn scales_apply_in_single_precision() {
    check_nodes(&[
        ("Resize(f32[3, 4, w], none, f32[3] {1.0, 2.0, 0.5})", "f32[3, 8, w // 2] assuming 16777216 - w >= 1"),
        ("Resize(f32[n], none, f32[1] {1.0})", "f32[n] assuming 16777216 - n >= 1"),
        ("Resize(f32[16777217], none, f32[1] {1.0})", "f32[16777216]"),
        ("Resize(f32[2, 3], none, f32[1, 2] {1.0, 2.0})", "f32[2, 6]"),
        (
            "Resize(f32[10, h, w], none, f32[3] {0.7, 0.7, 0.33333334})",
            "f32[7, 7*h // 10, w // 3] assuming 524288 - h >= 1 and 4194304 - w >= 1",
        ),
        // 100 times this scale is just under 53, and other multiples are not, so no fraction stands for it.
        ("Resize(f32[100, h], none, f32[2] {0.53, 0.53})", "f32[52, ?]"),
        ("Resize(f32[n, h], none, f32[1] {3.0}, axes = [-1])", "f32[n, 3*h] assuming 4194304 - h >= 1"),
        ("Resize(f32[n, h], none, f32[2])", "f32[?, ?]"),
        ("Resize@10(f32[2, h], f32[2] {1.0, 1.5})", "f32[2, 3*h // 2] assuming 4194304 - h >= 1"),
        ("Upsample@1(f32[1, 3, 4, 5], height_scale = 2.0, width_scale = 3.0)", "f32[1, 3, 8, 15]"),
        ("Upsample@7(f32[2, h], scales = [1.0, 2.0])", "f32[2, 2*h] assuming 8388608 - h >= 1"),
        ("Upsample@9(f32[2, 3], f32[2] {1.0, 2.0})", "f32[2, 6]"),
        ("Resize(f32[n, c, h], none, f32[2] {1.0, 2.0})", "error: one scale for each axis"),
        ("Resize(f32[h], none, f32[1] {0.0})", "error: must be a positive number"),
    ]);
}

#[test]
fn resizing_and_sampling_take_sizes() {
    check_nodes(&[
        ("Resize@11(f32[n, h], f32[0], f32[0], i64[2] {n, w})", "f32[n, w]"),
        ("Resize(f32[2, 4], none, none, i64[2] {7, 8}, keep_aspect_ratio_policy = \"not_larger\")", "f32[4, 8]"),
        ("Resize(f32[2, 4], none, none, i64[2] {7, 8}, keep_aspect_ratio_policy = \"not_smaller\")", "f32[7, 14]"),
        (
            "Resize(f32[2, 4], none, none, i64[1] {8}, axes = [-1], keep_aspect_ratio_policy = \"not_larger\")",
            "f32[2, ?]",
        ),
        ("Resize(f32[h], none, f32[1], i64[1])", "error: exactly one of `scales` and `sizes`"),
        ("GridSample(f32[n, c, h, w], f32[n, a, b, 2])", "f32[n, c, a, b]"),
        ("GridSample(f32[n, c, h, w], f32[n, a, b, 3])", "error: the grid's coordinates"),
        ("AffineGrid(f32[n, 2, 3], i64[4] {n, 3, h, w})", "f32[n, h, w, 2]"),
        ("AffineGrid(f32[n, 2, 3], i64[5])", "error: `theta`"),
    ]);
}
