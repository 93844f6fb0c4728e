//! The `nn`, `image`, `vision` and `qnn` operators.

use crate::check;

#[test]
fn convolutions_slide_in_any_layout() {
    check(&[
        ("nn.conv2d(f32[n, 3, 9, 8], f32[6, 3, 3, 1], strides = [2, 1])", "f32[n, 6, 4, 8]"),
        ("nn.conv2d(f32[1, 3, 9, 8], f32[6, 3, 3, 3], padding = [1, 0, 2, 0], dilation = [2, 1])", "f32[1, 6, 8, 6]"),
        ("nn.conv1d(f32[1, 3, w], f32[6, 3, 3], padding = [1], strides = [2])", "f32[1, 6, (w + 1) // 2] if w >= 1"),
        ("nn.conv3d(i8[1, 2, 4, 5, 6], u8[7, 2, 1, 2, 3], out_dtype = i32)", "i32[1, 7, 4, 4, 4]"),
        (
            r#"nn.conv2d(f32[1, 9, 8, 3], f32[3, 1, 3, 6], data_layout = "NHWC", kernel_layout = "HWIO")"#,
            "f32[1, 7, 8, 6]",
        ),
        (r#"nn.conv2d(f32[1, 3, 9, 8], f32[6, 3, 3, 1], out_layout = "NHWC")"#, "f32[1, 7, 8, 6]"),
        (
            r#"nn.conv2d(f32[1, 2, 9, 8, 4], f32[3, 2, 3, 3, 4, 4], data_layout = "NCHW4c", kernel_layout = "OIHW4i4o")"#,
            "f32[1, 3, 7, 6, 4]",
        ),
    ]);
}

#[test]
fn groups_divide_the_channels() {
    check(&[
        ("nn.conv2d(f32[1, 6, 5, 5], f32[4, 3, 1, 1], groups = 2)", "f32[1, 4, 5, 5]"),
        ("nn.conv2d(f32[1, c, 5, 5], f32[4, 3, 1, 1], groups = 2)", "f32[1, 4, 5, 5] if c == 6"),
        (
            "nn.conv2d(f32[1, 4, 5, 5], f32[8, 1, 1, 1], groups = 4, channels = 8, kernel_size = [1, 1])",
            "f32[1, 8, 5, 5]",
        ),
        (
            "nn.conv2d(f32[1, 4, 5, 5], f32[4, 2, 1, 1], groups = 4, channels = 8, kernel_size = [1, 1])",
            "f32[1, 8, 5, 5]",
        ),
        (r#"nn.conv2d(f32[1, 6, 5, 5], f32[2, 4, 3, 1, 1], groups = 2, kernel_layout = "GOIHW")"#, "f32[1, 8, 5, 5]"),
        ("nn.conv2d(f32[1, 7, 5, 5], f32[4, 3, 1, 1], groups = 2)", "error: 7 must be divisible by 2"),
        ("nn.conv2d(f32[1, 6, 5, 5], f32[4, 3, 1, 1], groups = 0)", "error: `groups` is 0, but must be at least 1"),
    ]);
}

#[test]
fn transposed_convolutions_spread() {
    check(&[
        ("nn.conv1d_transpose(f32[1, 3, w], f32[3, 5, 4], strides = [2], padding = [1])", "f32[1, 5, 2*w]"),
        (
            "nn.conv2d_transpose(f32[1, 3, 4, 4], f32[3, 5, 3, 2], strides = [2, 2], output_padding = [1, 0])",
            "f32[1, 5, 10, 8]",
        ),
        (
            "nn.conv2d_transpose(f32[1, 4, 4, 4], f32[4, 3, 1, 1], groups = 2, channels = 6, kernel_size = [1, 1])",
            "f32[1, 6, 4, 4]",
        ),
        (
            "nn.conv3d_transpose(f32[1, 3, 4, 4, 4], f32[3, 5, 1, 2, 3], channels = 5, kernel_size = [1, 2, 3])",
            "f32[1, 5, 4, 5, 6]",
        ),
    ]);
}

#[test]
fn a_weight_that_tvm_misreads_gives_its_type_and_a_warning() {
    let cases = [
        ("2d", "(1, 4, 4, 4)", "(4, 3, 1, 1)", ", groups=2", "f32[1, 3, 4, 4]", "only one group"),
        ("3d", "(1, 3, 4, 4, 4)", "(3, 5, 1, 2, 3)", "", "f32[1, 5, 4, 6, 5]", "height and width swapped"),
    ];
    for (rank, data, weight, attributes, expected, warning) in cases {
        let text = format!(
            "def @main(%x: Tensor[{data}, float32], %w: Tensor[{weight}, float32]) {{
                %0 = nn.conv{rank}_transpose(%x, %w{attributes}); copy(%0)
            }}"
        );
        let module =
            dialect_relay::read(&ir_syntax::Source::new("test.relay", text), &dialect_relay::ReadOptions::default());
        let shapes = shape_infer::infer(&module.graph, &dialect_relay::Relay);
        assert_eq!(shapes.type_of(module.graph.find_value("@main/%0").unwrap().id()).to_string(), expected);
        let said: Vec<_> = shapes.diagnostics().into_iter().collect();
        assert!(matches!(&said[..], [only] if !only.is_error() && only.message.contains(warning)), "{said:?}");
    }
}

#[test]
fn faulty_convolutions_name_the_cause() {
    check(&[
        ("nn.conv2d(f32[1, 3, 8, 8], f32[6, 4, 3, 3])", "error: the input channels"),
        ("nn.conv2d(f32[1, 3, 8, 8], f32[6, 3, 3, 3], channels = 5)", "error: `channels`: sizes 6 and 5"),
        ("nn.conv2d(f32[1, 3, 8, 8], f32[6, 3, 3, 3], kernel_size = [3, 5])", "error: `kernel_size`: sizes 3 and 5"),
        ("nn.conv2d(f32[1, 3, 8, 8], f32[6, 3, 3, 3], kernel_size = [3])", "error: `kernel_size` must be 2"),
        ("nn.conv2d(f32[3, 8, 8], f32[6, 3, 3, 3])", "error: expected rank 4, found rank 3"),
        ("nn.conv2d(f32[1, 3, 2, 8], f32[6, 3, 3, 3])", "error: the window does not fit"),
        ("nn.conv2d(f32[1, 3, 8, 8], f32[6, 3, 3, 3], strides = [0, 1])", "error: the stride"),
        ("nn.conv1d(f32[1, 3, 8], f32[6, 3, 3], strides = [-9223372036854775808])", "error: the stride"),
        ("nn.conv1d(f32[1, 3, 8], f32[6, 3, 3], dilation = [9223372036854775807])", "error: does not fit 64 bits"),
        ("nn.conv2d(f32[1, 3, 8, 8], f32[6, 3, 3, 3], strides = [1])", "error: `strides` must be 2, but is 1"),
        ("nn.conv2d(f32[1, 3, 8, 8], f32[6, 3, 3, 3], padding = [1, 1, 1])", "error: must be 1, 2 or 4, but is 3"),
        (r#"nn.conv2d(f32[1, 3, 8, 8], f32[6, 3, 3, 3], data_layout = "NCDW")"#, "error: must arrange the axes NCHW"),
    ]);
}

#[test]
fn untyped_weights_learn_their_types() {
    check(&[
        (
            "nn.conv2d(f16[1, 3, 8, 8], _, channels = 6, kernel_size = [3, 1])",
            "f16[1, 6, 6, 8] with operand 1: f16[6, 3, 3, 1]",
        ),
        (
            r#"nn.conv1d(f32[1, 8, 6], _, channels = 4, kernel_size = [3], groups = 2, data_layout = "NWC", kernel_layout = "WIO")"#,
            "f32[1, 6, 4] with operand 1: f32[3, 3, 4]",
        ),
        (
            "nn.conv2d_transpose(f32[1, 3, 4, 4], _, channels = 6, kernel_size = [2, 2])",
            "f32[1, 6, 5, 5] with operand 1: f32[3, 6, 2, 2]",
        ),
        ("nn.dense(f32[n, 7], _, units = 5)", "f32[n, 5] with operand 1: f32[5, 7]"),
        ("nn.matmul(f32[n, 7], _, units = 5)", "f32[n, 5] with operand 1: f32[7, 5]"),
        ("nn.bias_add(f32[n, 7, 2], _)", "f32[n, 7, 2] with operand 1: f32[7]"),
        ("nn.layer_norm(f32[n, 7, 2], _, f32[2])", "f32[n, 7, 2] with operand 1: f32[2]"),
        ("nn.batch_norm(f32[n, 7], f32[7], f32[7], f32[7], _)", "(f32[n, 7], f32[7], f32[7]) with operand 4: f32[7]"),
    ]);
}

#[test]
fn pooling_changes_the_spatial_axes() {
    check(&[
        ("nn.max_pool2d(f32[n, 3, 8, 7], pool_size = [3, 3], strides = [2, 2])", "f32[n, 3, 3, 3]"),
        ("nn.max_pool2d(f32[n, 3, 8, 7], pool_size = [3, 3], strides = [2, 2], ceil_mode = true)", "f32[n, 3, 4, 3]"),
        (r#"nn.avg_pool1d(f32[1, 9, 3], pool_size = [2], padding = [0, 3], layout = "NWC")"#, "f32[1, 11, 3]"),
        (r#"nn.global_avg_pool2d(f32[1, 2, h, w, 8], layout = "NCHW8c")"#, "f32[1, 2, 1, 1, 8]"),
        ("nn.adaptive_avg_pool3d(f32[1, 2, 7, 8, 9], output_size = [3])", "f32[1, 2, 3, 3, 3]"),
        ("nn.adaptive_max_pool2d(f32[1, 2, 7, 8], output_size = [3, 4])", "f32[1, 2, 3, 4]"),
        ("nn.adaptive_max_pool2d(f32[1, 2, 7, 8])", "f32[1, 2, 7, 8]"),
        (r#"nn.global_max_pool2d(f32[1, 2, 4, 4, 2], layout = "NCHW2h")"#, "error: the axis H, and no block of it"),
        ("nn.global_max_pool2d(f32[2, 4, 4])", "error: expected rank 4, found rank 3"),
    ]);
}

#[test]
fn products_contract_their_inner_sizes() {
    check(&[
        ("nn.dense(i8[2, n, 7], i8[5, 7], out_dtype = i32)", "i32[2, n, 5]"),
        ("nn.dense(f32[2, k], f32[5, 7])", "f32[2, 5] if k == 7"),
        ("nn.matmul(f32[7, 2], f32[5, 7], transpose_a = true, transpose_b = true)", "f32[2, 5]"),
        ("nn.batch_matmul(f32[1, 2, 7], f32[b, 7, 5])", "f32[b, 2, 5]"),
        ("nn.batch_matmul(f32[b, 2, 7], f32[b, 5, 7], transpose_b = true)", "f32[b, 2, 5]"),
        (r#"einsum((f32[n, 7], f32[7, 5]), equation = "ij,jk->ki")"#, "f32[5, n]"),
        ("nn.dense(f32[2, 6], f32[5, 7])", "error: the inner sizes"),
        ("nn.dense(f32[2, 7], f32[5, 7], units = 4)", "error: `units`"),
        ("nn.matmul(f32[7], f32[7, 5], transpose_a = true)", "error: rank 2 or more"),
    ]);
}

#[test]
fn parameters_lie_along_an_axis() {
    check(&[
        ("nn.prelu(f32[2, c], f32[3])", "f32[2, 3] if c == 3"),
        ("nn.dropout(f32[n])", "(f32[n], f32[n])"),
        ("nn.bias_add(f32[2, 3], f32[2])", "error: the bias and axis 1 of the data"),
        ("nn.bias_add(f32[2, 3], f16[3])", "error: element types"),
        ("nn.instance_norm(f32[2, 3], f32[3], f32[3])", "error: rank 3 or more"),
        ("nn.softmax(f32[2, 3], axis = 2)", "error: axis 2 is out of range"),
    ]);
}

#[test]
fn padding_and_blocks() {
    check(&[
        ("nn.pad(f32[n, 5], i32[], pad_width = [[1, 2], [-1, 0]])", "f32[n + 3, 4]"),
        ("nn.pad(f32[2, 5], f32[], pad_width = [[1, 2]])", "error: the length of `pad_width`"),
        ("nn.pad(f32[2], f32[], pad_width = [[-3, 0]])", "error: negative size"),
        ("nn.mirror_pad(f32[5], pad_width = [[-1, 2]])", "error: must not be negative"),
        ("nn.depth_to_space(f32[1, 8, h, 3], block_size = 2)", "f32[1, 2, 2*h, 6]"),
        (r#"nn.space_to_depth(f32[1, 4, 7, 3], block_size = 2, layout = "NHWC")"#, "f32[1, 2, 3, 12]"),
        ("nn.space_to_batch_nd(f32[n, 5, 3], block_shape = [3], paddings = [[0, 1]])", "f32[3*n, 2, 3]"),
        ("nn.batch_to_space_nd(f32[6, 2, 3], block_shape = [3], crops = [[0, 1]])", "f32[2, 5, 3]"),
        ("nn.batch_to_space_nd(f32[6, 2, 3], block_shape = [0], crops = [[0, 1]])", "error: must be positive"),
    ]);
}

#[test]
fn images_are_resampled() {
    check(&[
        ("nn.upsampling(f32[1, 3, h, 5], scale_h = 2.0, scale_w = 2.5)", "f32[1, 3, 2*h, 12]"), // A tie goes to even.
        ("nn.upsampling(f32[1, 3, h, 3], scale_h = 1.1, scale_w = 2.5)", "f32[1, 3, ?, 8]"),
        ("nn.upsampling(f32[1, 3, 4*h + 1, 4*w + 3], scale_h = 0.5, scale_w = 0.5)", "f32[1, 3, 2*h, 2*w + 2]"),
        ("nn.upsampling(f32[1, 3, 4, 4], scale_h = nan, scale_w = 1.0)", "error: `scale_h` cannot be NaN"),
        (r#"image.resize2d(u8[n, 4, 4, 3], size = [7, 9], layout = "NHWC", out_dtype = f32)"#, "f32[n, 7, 9, 3]"),
        ("image.crop_and_resize(f32[1, 3, 9, 9], f32[k, 4], i32[k], crop_size = [2, 5])", "f32[k, 3, 2, 5]"),
        ("image.grid_sample(f32[1, 3, 9, 9], f32[1, 2, 4, 5])", "f32[1, 3, 4, 5]"),
        (r#"image.grid_sample(f32[1, 3, 9, 9, 9], f32[1, 3, 4, 5, 6], layout = "NCDHW")"#, "f32[1, 3, 4, 5, 6]"),
        ("vision.roi_align(f32[1, 3, 9, 9], f32[k, 5], pooled_size = [2, 4], spatial_scale = 1.0)", "f32[k, 3, 2, 4]"),
    ]);
}

#[test]
fn boxes_are_filtered() {
    check(&[
        ("vision.get_valid_counts(f32[b, 9, 6], f32[])", "(i32[b], f32[b, 9, 6], i32[b, 9])"),
        ("vision.non_max_suppression(f32[b, 9, 6], i32[b], i32[b, 9], i32[], f32[])", "(i32[b, 9], i32[b, 1])"),
        (
            "vision.non_max_suppression(f32[b, 9, 6], i32[b], i32[b, 9], i32[], f32[], return_indices = false)",
            "f32[b, 9, 6]",
        ),
    ]);
}

#[test]
fn quantized_tensors_have_scales_and_zero_points() {
    check(&[
        ("qnn.quantize(f32[n, 3], f32[3], i32[], out_dtype = u8)", "u8[n, 3]"),
        ("qnn.dequantize(i8[n, 3], f32[1], i32[], out_dtype = f32)", "f32[n, 3]"),
        ("qnn.requantize(i32[4, 3], f32[4], i32[], f32[], i32[], axis = 0, out_dtype = i8)", "i8[4, 3]"),
        ("qnn.add(u8[n, 1], u8[3], f32[], i32[], f32[], i32[], f32[], i32[])", "u8[n, 3]"),
        ("qnn.concatenate((u8[n], u8[3]), (f32[], f32[]), (i32[], i32[]), f32[], i32[])", "u8[n + 3]"),
        ("qnn.conv2d(u8[1, 3, 8, 8], i8[6, 3, 3, 3], i32[], i32[], f32[], f32[6], out_dtype = i32)", "i32[1, 6, 6, 6]"),
        ("qnn.dense(u8[n, 7], i8[5, 7], i32[], i32[], f32[], f32[5], out_dtype = i32)", "i32[n, 5]"),
        ("qnn.quantize(f32[4, 3], f32[4], i32[], out_dtype = u8)", "error: the scale of each channel"),
        ("qnn.quantize(f32[4, 3], f32[], i8[], out_dtype = u8)", "error: the zero point"),
        ("qnn.quantize(i32[4, 3], f32[], i32[], out_dtype = u8)", "error: the data must be f32, but is i32"),
        (
            "qnn.dense(u8[n, 7], i8[5, 7], i32[], i32[], f32[], f32[], out_dtype = f32)",
            "error: `out_dtype` must be i32 or i64",
        ),
    ]);
}

#[test]
fn packed_weights_leave_the_sizes_to_the_attributes() {
    let blocked = r#"channels = 16, kernel_size = [3, 1], data_layout = "NCHW3c", out_layout = "NCHW8c""#;
    check(&[
        (
            &format!("nn.contrib_conv2d_NCHWc(f32[n, 1, 9, 8, 3], f32[2, 1, 3, 1, 3, 8], {blocked})"),
            "f32[n, 2, 7, 8, 8]",
        ),
        ("nn.contrib_depthwise_conv2d_NCHWc(f32[1, 4, 5, 5], f32[4, 1, 3, 3])", "error: kernel_size"),
        ("nn.contrib_dense_pack(f32[n, 7], f32[5, 7, 8])", "f32[n, 40]"),
        ("nn.contrib_dense_pack(f32[n, 7], f32[5, 7])", "error: rank 3 or 4"),
        // A weight that holds a multiplier has only the groups on its first axis.
        ("nn.conv2d(f32[1, 4, 5, 5], f32[4, 2, 1, 1], groups = 4, channels = 8)", "f32[1, 8, 5, 5]"),
    ]);
}

#[test]
fn images_of_any_rank_are_resampled() {
    check(&[
        ("image.resize1d(f32[n, 3, 8], size = [5])", "f32[n, 3, 5]"),
        (r#"image.resize3d(f32[1, 2, 2, 2, c], size = [4, 5, 6], layout = "NDHWC")"#, "f32[1, 4, 5, 6, c]"),
        ("image.resize3d(f32[1, 1, 2, 2, 2], size = [4, 5])", "error: the length of `size` must be 3"),
        ("nn.upsampling3d(f32[1, 3, d, 4, 5], scale_d = 2.0, scale_h = 1.5, scale_w = 1.0)", "f32[1, 3, 2*d, 6, 5]"),
        ("image.affine_grid(f32[n, 2, 3], target_shape = [4, 5])", "f32[n, 2, 4, 5]"),
        ("image.affine_grid(f32[n, 3, 3], target_shape = [4, 5])", "error: the matrices"),
        ("vision.roi_pool(f32[1, 3, 9, 9], f32[r, 5], pooled_size = [2, 4], spatial_scale = 1.0)", "f32[r, 3, 2, 4]"),
    ]);
}

#[test]
fn suppression_in_each_class_has_room_for_every_box() {
    let call = "vision.all_class_non_max_suppression(f32[2, n, 4], f32[2, 3, n], i64[], f32[], f32[]";
    check(&[
        (&format!("{call})"), "(i64[6*n, 3], i64[1])"),
        (&format!(r#"{call}, output_format = "tensorflow")"#), "(i64[2, 3*n, 2], f32[2, 3*n], i64[2])"),
    ]);
}

#[test]
fn quantized_layers_have_the_shapes_of_plain_ones() {
    let (unary, layer) = ("f32[], i32[], f32[], i32[]", "i32[], i32[], f32[], f32[], out_dtype = i32");
    check(&[
        (&format!("qnn.sigmoid(u8[n, 3], {unary})"), "u8[n, 3]"),
        (&format!("qnn.softmax(u8[n, 3], {unary})"), "error: the data must be i8"),
        (&format!("qnn.avg_pool2d(i8[1, 3, 8, 8], {unary}, pool_size = [2, 3])"), "i8[1, 3, 7, 6]"),
        (&format!("qnn.batch_matmul(i8[b, 2, 3], u8[1, 4, 3], {layer}, transpose_b = true)"), "i32[b, 2, 4]"),
        (
            &format!("qnn.conv2d_transpose(u8[1, 3, 4, 4], i8[3, 5, 2, 2], {layer}, strides = [2, 1])"),
            "i32[1, 5, 8, 5]",
        ),
    ]);
}
