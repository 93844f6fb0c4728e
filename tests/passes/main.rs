//! The built-in passes keep values, not only shapes: each case is evaluated before and after.

mod array;
#[cfg(feature = "onnx")]
mod compiler;
mod evaluate;

use shapewright::ir::{Graph, Role};
use shapewright::{Loader, Model, Pass};

/// The operations in order, without the variables and the conversions between domains unless asked for.
fn operations(graph: &Graph, with_conversions: bool) -> String {
    let nodes = graph.main().schedule().into_iter().map(|id| graph.node(id).unwrap());
    let ops = nodes.filter(|node| node.role() == Role::Operation).map(|node| node.op().to_string());
    let mut ops: Vec<_> = ops.filter(|op| with_conversions || !op.ends_with("code")).collect();
    ops.sort();
    ops.join(" ").replace("canonical.", "")
}

/// Applies the passes, and checks after each that the output has its name, shape and elements.
#[track_caller]
fn rewritten(mut model: Model, passes: &[Pass]) -> Model {
    let expected = evaluate::output(&model);
    for &pass in passes {
        model.rewrite(pass).unwrap();
        let found = evaluate::output(&model);
        assert!(found.is_close_to(&expected), "{pass}: {found:?}, not {expected:?}");
    }
    model
}

/// A model whose inputs are given as `x 1, 2; w 3`.
fn nnef(inputs: &str, body: &str) -> Model {
    let inputs: Vec<_> = inputs.split("; ").map(|input| input.split_once(' ').unwrap()).collect();
    let names = inputs.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let externals: String =
        inputs.iter().map(|(name, shape)| format!("{name} = external(shape = [{shape}]);")).collect();
    let text = format!("version 1.0; graph g({names}) -> (y) {{ {externals} {body}; }}");
    Loader::new().load_bytes("case.nnef", text).unwrap()
}

#[test]
fn lowering_keeps_values() {
    let image = "x 2, 2, 5, 6; w 4, 2, 3, 2; d 4, 1, 3, 3; t 2, 3, 3, 3; b 1, 4; c 1, 2";
    let matrices = "x 3, 4; w 5, 4; b 1, 5; r 3; s 3, 4";
    let pool = "size = [1, 1, 3, 2], stride = [1, 1, 2, 1]";
    let cases = [
        (image, "y = conv(x, w, b, stride = [2, 1])", "conv2d feature_bias_add fixed_reshape"),
        (image, "y = conv(x, w, padding = [(0, 2), (1, 0)])", "conv2d"),
        (image, "y = conv(x, d, groups = 0, stride = [2, 2])", "depthwise_conv2d fixed_reshape"),
        (image, "y = conv(x, w, dilation = [2, 1])", "nnef.conv"),
        (image, "y = deconv(x, t, stride = [2, 2])", "transposed_conv2d"),
        (image, &format!("y = max_pool(x, {pool}, border = 'ignore')"), "max_pool2d"),
        (image, &format!("y = max_pool(x, {pool})"), "nnef.max_pool"), // It pads with zeros.
        (image, &format!("y = avg_pool(x, {pool})"), "avg_pool2d"),
        (image, &format!("y = avg_pool(x, {pool}, border = 'ignore')"), "avg_pool2d"),
        (image, "y = add(c, x)", "fixed_reshape tensor_bias_add"),
        (image, "y = clamp(x, 0.0, 6.0)", "relu6"),
        (image, "y = transpose(x, axes = [2, 0, 1])", "tensor_transpose"),
        (image, "y = mean_reduce(x, axes = [1, 3])", "tensor_reduce"),
        (image, "y = softmax(x, axes = [2])", "tensor_softmax"),
        (image, "y = softmax(x, axes = [2, 3])", "nnef.softmax"),
        (matrices, "y = sub(r, x)", "eltwise_sub fixed_reshape tensor_broadcast"),
        (matrices, "y = add_n([x, s, x])", "eltwise_add eltwise_add"),
        (matrices, "y = concat([x, w, s], axis = 0)", "tensor_concat tensor_concat"),
        (matrices, "y = matmul(x, s, transposeA = true)", "matmul"),
        (matrices, "y = linear(x, w, b)", "fixed_reshape matmul tensor_bias_add"),
        (matrices, "p = reshape(x, shape = [2, 6]); y = unsqueeze(p, axes = [0])", "fixed_reshape"),
    ];
    for (inputs, body, expected) in cases {
        let model = rewritten(nnef(inputs, body), &[Pass::Lower, Pass::Simplify]);
        assert_eq!(operations(model.graph(), false), expected, "{body}");
    }
}

#[test]
fn a_lowered_symbolic_network_is_encoded_once_and_decoded_once() {
    let body = "p = conv(x, w, padding = [(0, 0), (0, 0)]); q = add(p, b); r = relu(q);
        y = max_pool(r, size = [1, 1, 2, 2], stride = [1, 1, 2, 2], border = 'ignore')";
    let mut model = nnef("x N, 2, H, 8; w 4, 2, 3, 3; b 1, 4", body);
    let output = |model: &Model| model.infer().type_of(model.graph().find_value("y").unwrap().id()).to_string();
    let before = output(&model);
    [Pass::Lower, Pass::Simplify].into_iter().for_each(|pass| _ = model.rewrite(pass).unwrap());
    assert_eq!(output(&model), before);
    let expected =
        "bias_encode conv2d feature_bias_add feature_decode feature_encode filter_encode fixed_reshape max_pool2d relu";
    assert_eq!(operations(model.graph(), true), expected);
}

#[test]
fn simplifying_keeps_values() {
    let decoded = "%e = .feature_encode(%x, axes = [0, 3, 1, 2]); %m = .max_pool2d(%e); %v = .bias_encode(%b);
        %d = .feature_decode(%m, axes = [0, 3, 1, 2])";
    let cases = [
        ("%p = .forward(%x); %y = .fixed_reshape(%p, shape = [2, 3, 4, 3])", ""),
        ("%p = .relu(%x); %q = .relu(%x); %y = .eltwise_mul(%p, %q)", "eltwise_mul relu"),
        (
            "%p = .filter_encode(%x, axes = [0, 3, 1, 2]); %y = .filter_decode(%p, axes = [2, 0, 1, 3])",
            "tensor_transpose",
        ),
        (
            "%p = .tensor_transpose(%x, perm = [1, 2, 0, 3]); %y = .tensor_transpose(%p, perm = [0, 1, 3, 2])",
            "tensor_transpose",
        ),
        ("%p = .tensor_transpose(%x, perm = [1, 2, 0, 3]); %y = .tensor_transpose(%p, perm = [2, 0, 1, 3])", ""),
        (
            &format!("{decoded}; %y = .tensor_bias_add(%d, %v, axis = 3)"),
            "bias_encode feature_bias_add feature_decode feature_encode max_pool2d",
        ),
        // The rows are as many as the channels, so only the values would tell.
        (
            &format!("{decoded}; %y = .tensor_bias_add(%d, %v, axis = 1)"),
            "bias_encode feature_decode feature_encode max_pool2d tensor_bias_add",
        ),
    ];
    for (body, expected) in cases {
        let text = format!("swir 1; input %x: f32[2, 3, 4, 3]; input %b: f32[3]; {body}");
        let mut model =
            Loader::new().load_bytes("case.swir", text.replace(';', "\n").replace("= .", "= canonical.")).unwrap();
        let y = model.graph().find_value("y").unwrap().id();
        model.edit().0.output("y", y).unwrap();
        assert_eq!(operations(rewritten(model, &[Pass::Simplify]).graph(), true), expected, "{body}");
    }
}

#[test]
fn tracts_deconv_is_not_lowered_as_the_standards() {
    let text = "version 1.0; extension tract_registry tract_core; graph g(x, w) -> (y) {
        x = external(shape = [1, 2, 5, 5]); w = external(shape = [2, 2, 3, 3]); y = deconv(x, w); }";
    let mut model = Loader::new().load_bytes("case.nnef", text).unwrap();
    model.rewrite(Pass::Lower).unwrap();
    assert_eq!(operations(model.graph(), false), "nnef.deconv");
}
