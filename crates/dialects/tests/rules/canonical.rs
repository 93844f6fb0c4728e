use dialects::canonical::AxisMap;
use dialects::{Canonical, CanonicalRule};
use ir_core::{Graph, Type};
use shape_infer::infer;
use shape_infer::testing::check_rule;

/// Checks a table in which `feature[..]` stands for `canonical.feature<f32>[..]`, and so on.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let expand = |text: &str| {
        let domains = ["feature", "filter", "bias", "matrix"].map(|name| (name, name));
        domains.iter().chain(&[("depthwise", "depthwise_filter")]).fold(text.to_owned(), |text, (short, name)| {
            text.replace(&format!("{short}["), &format!("canonical.{name}<f32>["))
        })
    };
    let cases: Vec<_> = cases.iter().map(|(call, outcome)| (expand(call), expand(outcome))).collect();
    check_rule(&Canonical, &CanonicalRule, &cases.iter().map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>());
}

#[test]
fn element_wise_operations_keep_any_domain_and_never_broadcast() {
    check(&[
        ("relu(f32[n, 3])", "f32[n, 3]"),
        ("tanh(matrix[2, 3])", "matrix[2, 3]"),
        ("forward((f32[], f32[]))", "error: expected a tensor or a canonical domain"),
        ("eltwise_add(f32[n, 3], f32[2, 3])", "f32[2, 3] if n == 2"),
        ("eltwise_sub(_, bias[4])", "bias[4] with operand 0: bias[4]"),
        ("eltwise_div(f32[2, ?], ?[?, 3])", "f32[2, 3] with operand 0: f32[2, 3], operand 1: f32[2, 3]"),
        ("eltwise_mul(f32[2, 3], f32[1, 3])", "error: must be equal"),
        ("eltwise_max(f32[4], bias[4])", "error: expected bias[4], found f32[4]"),
        ("eltwise_add(f32[4], i32[4])", "error: element types"),
    ]);
}

#[test]
fn encoders_and_decoders_follow_their_map() {
    check(&[
        ("feature_encode(f32[n, h, w, 3], axes = [0, 3, 1, 2])", "feature[n, 3, h, w]"),
        ("feature_decode(feature[n, 3, h, w], axes = [0, 3, 1, 2])", "f32[n, h, w, 3]"),
        ("filter_encode(f32[5, 7, 3, 8], axes = [3, 2, 0, 1])", "filter[8, 3, 5, 7]"),
        ("depthwise_filter_decode(depthwise[3, 2, 5, 7], axes = [2, 3, 0, 1])", "f32[5, 7, 3, 2]"),
        ("matrix_encode(f32[*], axes = [1, 0])", "matrix[?, ?] with operand 0: f32[?, ?]"),
        ("bias_encode(f32[8])", "bias[8]"),
        ("bias_decode(bias[8])", "f32[8]"),
        ("bias_encode(f32[8, 1])", "error: expected rank 1, found rank 2"),
        ("feature_encode(f32[1, 2, 3, 4, 5], axes = [0, 1, 2, 3])", "error: expected rank 4, found rank 5"),
        ("matrix_encode(f32[2, 3], axes = [1, 1])", "error: each axis from 0 to 1 once"),
        ("matrix_encode(f32[2, 3], axes = [0, 1, 2, 3])", "error: each axis from 0 to 1 once"),
        ("filter_decode(feature[1, 2, 3, 4], axes = [0, 1, 2, 3])", "error: expected filter[?, ?, ?, ?]"),
    ]);
}

#[test]
fn windows_round_down_and_must_fit() {
    check(&[
        ("max_pool2d(feature[1, 3, 8, 4], window = [2, 2], stride = [2, 2])", "feature[1, 3, 4, 2]"),
        ("avg_pool2d(feature[1, 3, 7, 7], window = [2, 3], stride = [2, 3])", "feature[1, 3, 3, 2]"),
        ("max_pool2d(feature[n, c, h, 4], window = [2, 1], stride = [2, 1])", "feature[n, c, h // 2, 4] if h >= 2"),
        ("max_pool2d(feature[1, 3, 2, 2], window = [3, 1])", "error: the height: the window does not fit"),
        ("max_pool2d(feature[1, 3, 2, 2], stride = [1, 0])", "error: the width: the stride"),
        ("max_pool2d(feature[1, 3, 2, 2], pad = [0, 0, -1, 0])", "error: pad: -1 must be at least 0"),
        ("max_pool2d(feature[1, 3, 2, 2], pad = [0, 0])", "error: `pad` must be [top, bottom, left, right]"),
        ("avg_pool2d(feature[1, 3, 2, 2], convention = \"same\")", "error: must be one of"),
        ("conv2d(feature[n, c, 9, 9], filter[8, 3, 3, 5], pad = [1, 0, 0, 2])", "feature[n, 8, 8, 7] if c == 3"),
        ("conv2d(feature[1, 4, 9, 9], filter[8, 3, 3, 3])", "error: the input channels: sizes 4 and 3"),
        ("conv2d(f32[1, 3, 9, 9], filter[8, 3, 3, 3])", "error: operand 0: expected feature[?, ?, ?, ?]"),
        ("depthwise_conv2d(feature[1, 3, 4, 4], depthwise[3, 2, 2, 2])", "feature[1, 6, 3, 3]"),
        ("depthwise_conv2d(feature[1, 4, 4, 4], depthwise[3, 2, 2, 2])", "error: the input channels"),
        (
            "transposed_conv2d(feature[1, 24, 270, 480], filter[12, 24, 3, 3], stride = [2, 2], pad = [0, 1, 0, 1])",
            "feature[1, 12, 540, 960]",
        ),
        ("transposed_conv2d(feature[1, 1, 1, 1], filter[1, 1, 1, 1], pad = [1, 1, 0, 0])", "error: negative size -1"),
    ]);
}

#[test]
fn biases_and_products_need_matching_sizes() {
    check(&[
        ("feature_bias_add(feature[n, c, 2, 2], bias[8])", "feature[n, 8, 2, 2] if c == 8"),
        ("feature_bias_add(feature[1, 3, 2, 2], bias[2])", "error: sizes 3 and 2"),
        ("tensor_bias_add(f32[2, 3], _, axis = 1)", "f32[2, 3] with operand 1: bias[3]"),
        ("tensor_bias_add(f32[2, 3], bias[3])", "error: sizes 2 and 3"),
        ("tensor_bias_add(f32[2, 3], bias[3], axis = -1)", "error: axis -1 is out of range"),
        ("matmul(matrix[m, 3], matrix[3, n])", "matrix[m, n]"),
        ("matmul(_, matrix[3, 4])", "matrix[?, 4] with operand 0: matrix[?, 3]"),
        ("matmul(matrix[2, 3], matrix[4, 5])", "error: the inner sizes"),
    ]);
}

#[test]
fn tensor_operations_check_their_axes_and_counts() {
    check(&[
        ("fixed_reshape(f32[n], shape = [2, 2])", "f32[2, 2] if n == 4"),
        ("fixed_reshape(f32[n, 2, 3], shape = [dim(n), 6])", "f32[n, 6] if n >= 1"),
        ("fixed_reshape(f32[*], shape = [6])", "f32[6]"),
        ("fixed_reshape(f32[5], shape = [2, 2])", "error: the number of elements"),
        ("fixed_reshape(f32[0], shape = [0])", "error: 0 must be at least 1"),
        ("fixed_reshape(f32[4], shape = [dim(?)])", "error: must be known"),
        ("tensor_concat(f32[a, 3], f32[b, 3])", "f32[a + b, 3]"),
        ("tensor_concat(f32[2, 3], f32[2, 4])", "error: sizes 3 and 4"),
        ("tensor_concat(f32[2], f32[2], axis = 1)", "error: axis 1 is out of range"),
        ("tensor_broadcast(f32[n, 3], axes = [0], sizes = [5])", "f32[5, 3] if n == 1"),
        ("tensor_broadcast(f32[2], axes = [0], sizes = [2])", "error: a broadcast axis"),
        ("tensor_broadcast(f32[1], axes = [0], sizes = [])", "error: there are 1 axes, but 0 sizes"),
        ("tensor_reduce(f32[n, 3, 4], axes = [2, 0])", "f32[1, 3, 1]"),
        ("tensor_reduce(f32[3], axes = [1])", "error: out of range"),
        ("tensor_reduce(f32[3], axes = [0], function = \"sum\")", "error: must be one of"),
        ("tensor_softmax(f32[n, 3], axis = 1)", "f32[n, 3]"),
        ("tensor_softmax(f32[])", "error: out of range"),
        ("tensor_softmax(bias[3])", "error: must be a tensor"),
        ("tensor_transpose(f32[a, b, c], perm = [2, 0, 1])", "f32[c, a, b]"),
        ("tensor_transpose(f32[2, 3], perm = [0, 0])", "error: listed twice"),
        ("tensor_transpose(f32[2, 3], perm = [0])", "error: expected rank 1"),
        ("tensor_constant_pad(f32[n, 3], f32[], front = [1, 0], back = [2, 1])", "f32[n + 3, 4]"),
        ("tensor_constant_pad(f32[3], f32[2], front = [1], back = [1])", "error: one element"),
        ("tensor_constant_pad(f32[3], f32[], front = [1], back = [])", "error: `front` has 1 sizes"),
    ]);
}

#[test]
fn a_demand_on_the_output_reaches_an_untyped_input() -> Result<(), Box<dyn std::error::Error>> {
    let mut graph = Graph::new();
    let input = graph.input("input", Type::Unknown);
    let x = graph.op(&Canonical, "relu", [input]).value()?;
    let x = graph.op(&Canonical, "feature_encode", [x]).attr("axes", AxisMap::NHWC).value()?;
    let x = graph.op(&Canonical, "max_pool2d", [x]).attr("window", [3, 2]).value()?;
    let x = graph.op(&Canonical, "feature_decode", [x]).attr("axes", AxisMap::NCHW).value()?;
    let push = graph.output("output", x)?;
    graph.set_attr(push, "type", "f16[1, 3, 10, 20]".parse::<Type>()?)?;
    assert_eq!(infer(&graph, &CanonicalRule).type_of(input).to_string(), "f16[1, 12, 21, 3]");
    Ok(())
}
