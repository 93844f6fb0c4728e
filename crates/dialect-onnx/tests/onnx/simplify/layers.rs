//! Rules that fuse layers, and that move constants into weights.

use super::{DECLINES, check};

const IMAGE: &str = "x: f32[n, 2, w]; filters = f32[2, 2, 1] {1.0, 2.0, 3.0, 4.0}";
const ROWS: &str = "x: f32[n, 2]; batch: f32[n, s, 2]; w = f32[2, 2] {1.0, 2.0, 3.0, 4.0}; b = f32[2] {1.0, 2.0}";

#[test]
fn a_batch_norm_joins_the_layer_before_it() {
    let norm = |x| {
        let parameters = "f32[2] {2.0, 6.0}, f32[2] {1.0, 1.0}, f32[2] {1.0, 2.0}, f32[2] {0.0, 3.0}";
        format!("BatchNormalization<epsilon=1.0>({x}, {parameters})")
    };
    let cases = [
        (norm("Conv(x, filters)"), "Conv(x, f32[2, 2, 1] {2.0, 4.0, 9.0, 12.0}, f32[2] {-1.0, -5.0})"),
        (
            norm("ConvTranspose(x, filters)"),
            "ConvTranspose(x, f32[2, 2, 1] {2.0, 6.0, 6.0, 12.0}, f32[2] {-1.0, -5.0})",
        ),
        (format!("c = Conv(x, filters); c; {}", norm("c")), DECLINES),
        (norm("Conv(x, f32[2, 2, 1] @\"absent\")"), DECLINES),
        (format!("given: f32[2, 2, 1]; {}", norm("Conv(x, given)")), DECLINES),
        (norm("Conv(DequantizeLinear(QuantizeLinear(x, 0.5), 0.5), filters)"), DECLINES),
    ];
    cases.iter().for_each(|(text, expected)| check("fold-batch-norm", 17, IMAGE, &[(text, expected)]));
}

#[test]
fn a_scale_joins_the_nearest_weights() {
    let convolutions = [
        ("Mul(Conv(x, filters), f32[2, 1] {2.0, 3.0})", "Conv(x, f32[2, 2, 1] {2.0, 4.0, 9.0, 12.0})"),
        ("Conv(Div(x, 2.0), filters)", "Conv(x, f32[2, 2, 1] {0.5, 1.0, 1.5, 2.0})"),
        ("Mul(Conv(x, filters), f32[2] {2.0, 3.0})", DECLINES),
        ("Div(2.0, Conv(x, filters))", DECLINES),
        ("Div(Conv(x, filters), 0.0)", DECLINES),
    ];
    check("fold-scale", 17, IMAGE, &convolutions);
    let products = [
        ("Mul(MatMul(batch, w), b)", "MatMul(batch, f32[2, 2] {1.0, 4.0, 3.0, 8.0})"),
        ("Mul(Gemm<transB=1>(x, w), b)", "Gemm<transB=1>(x, f32[2, 2] {1.0, 2.0, 6.0, 8.0})"),
        (
            "Mul(Transpose(Add(MatMul(batch, w), b)), 2.0)",
            "Transpose(Add(MatMul(batch, f32[2, 2] {2.0, 4.0, 6.0, 8.0}), f32[2] {2.0, 4.0}))",
        ),
        ("y: f32[2, 3]; MatMul(Mul(x, 2.0), Mul(y, 4.0))", "MatMul(Mul(x, 8.0), y)"),
        ("MatMul(Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1.0)), 0.5), w)", DECLINES),
        ("Mul(Relu(MatMul(batch, w)), -1.0)", DECLINES),
    ];
    check("fold-scale", 17, ROWS, &products);
}

#[test]
fn a_tied_weight_is_not_stored_twice() {
    let inputs = format!("x: f32[n, 20]; w = f32[20, 20] {{{}}}", ["2.0"; 400].join(", "));
    check("fold-scale", 17, &inputs, &[("Mul(MatMul(MatMul(x, w), w), 3.0)", DECLINES)]);
}

#[test]
fn a_shift_joins_the_bias() {
    let cases = [
        (
            "Sub(Conv(x, filters), f32[2, 1] {2.0, 3.0})",
            "Conv(x, f32[2, 2, 1] {1.0, 2.0, 3.0, 4.0}, f32[2] {-2.0, -3.0})",
        ),
        ("Sub(1.0, Conv(x, filters))", DECLINES),
        ("Add(Conv(x, filters), f32[1, 1, 1, 1] {1.0})", DECLINES),
    ];
    check("fold-bias", 17, IMAGE, &cases);
}

#[test]
fn a_new_bias_does_not_grow_the_file() {
    let row = |number| format!("f32[300] {{{}}}", [number; 300].join(", "));
    let inputs = format!("x: f32[n, 2]; w: f32[2, 300]; b = {}", row("2.0"));
    let cases = [
        ("Add(Gemm(x, w, b), 1.0)", &*format!("Gemm(x, w, {})", row("3.0"))),
        ("Add(Gemm(x, w, b), 1.0); Mul(w, b)", DECLINES),
        ("Add(Gemm(x, w, 2.0), 1.0)", DECLINES),
        ("vast: f32[2, 1000000000000]; Add(Gemm(x, vast), 1.0)", DECLINES),
    ];
    check("fold-bias", 17, &inputs, &cases);
}

#[test]
fn zero_padding_joins_a_window_that_pads_with_zeros() {
    let cases = [
        ("Conv<pads=[1, 0]>(Pad(x, [0, 0, 1, 0, 0, 2]), k)", "Conv<pads=[2, 2]>(x, k)"),
        (
            "AveragePool<kernel_shape=[2]>(Pad(x, [0, 0, 1, 0, 0, 0]))",
            "AveragePool<count_include_pad=1 kernel_shape=[2] pads=[1, 0]>(x)",
        ),
        ("AveragePool<kernel_shape=[2] pads=[0, 1]>(Pad(x, [0, 0, 1, 0, 0, 0]))", DECLINES),
        ("MaxPool<kernel_shape=[2]>(Pad(x, [0, 0, 1, 0, 0, 0]))", DECLINES),
        ("Conv(Pad(x, [0, 0, 1, 0, 0, 1], 1.0), k)", DECLINES),
        ("Conv(Pad<mode=\"edge\">(x, [0, 0, 1, 0, 0, 1]), k)", DECLINES),
        ("Conv(Pad(x, [0, 0, -1, 0, 0, 1]), k)", DECLINES),
        ("Conv(Pad(x, [1, 0, 0, 0, 0, 0]), k)", DECLINES),
    ];
    check("fold-pad", 17, "x: f32[n, 2, 8]; k: f32[2, 2, 3]", &cases);
}

#[test]
fn gemm_takes_in_a_bias_and_transposes() {
    let inputs = "x: f32[n, 2]; w: f32[2, 3]; b: f32[3]; t: f32[3, 2]";
    let biases = [
        ("Add(b, MatMul(x, w))", "Gemm(x, w, b)"),
        ("Add(Gemm<beta=2.0>(x, w), b)", "Gemm(x, w, b)"),
        ("batch: f32[n, s, 2]; Add(MatMul(batch, w), b)", DECLINES),
        ("more: f32[k, 3]; Add(MatMul(x, w), more)", DECLINES),
        ("Add(MatMul(Cast<to=7>(x), Cast<to=7>(w)), Cast<to=7>(b))", DECLINES),
    ];
    check("fuse-gemm", 17, inputs, &biases);
    let transposes =
        [("MatMul(x, Transpose(t))", "Gemm<transB=1>(x, t)"), ("Gemm<transB=1>(x, Transpose(w))", "Gemm(x, w)")];
    check("fuse-gemm-transpose", 17, inputs, &transposes);
    check("fuse-gemm-transpose", 9, inputs, &[("MatMul(x, Transpose(t))", DECLINES)]);
}

#[test]
fn rows_stay_one_matrix_between_products() {
    let inputs = "x: f32[6, 2]; w: f32[2, 2]; b: f32[2]; batch = Reshape(x, [2, 3, 2])";
    let layers = "Add(MatMul(Relu(Add(MatMul(batch, w), b)), w), b)";
    let fused = "Reshape(Gemm(Relu(Gemm(x, w, b)), w, b), [2, 3, 2])";
    check("fuse-gemm-of-rows", 17, inputs, &[(layers, fused), ("y: f32[2, 3, 2]; Add(MatMul(y, w), b)", DECLINES)]);
    let sinks = [
        ("LayerNormalization(batch, b)", "Reshape(LayerNormalization(x, b), [2, 3, 2])"),
        ("s: f32[3, 2]; LayerNormalization<axis=1>(batch, s)", DECLINES),
        ("column: f32[3, 1]; Add(batch, column)", DECLINES),
    ];
    check("sink-view", 17, inputs, &sinks);
}

#[test]
fn normalisations_fuse_over_the_last_axes() {
    let layer_norm = |axes| {
        let centred = format!("c = Sub(x, ReduceMean<axes={axes}>(x))");
        format!("{centred}; Add(Mul(Div(c, Sqrt(Add(ReduceMean<axes={axes}>(Pow(c, 2.0)), 0.5))), scale), bias)")
    };
    let inputs = "x: f32[n, 3, 4]; scale: f32[4]; bias: f32[4]";
    let fused = "LayerNormalization<epsilon=0.5>(x, scale, bias)";
    check("fuse-layer-norm", 17, inputs, &[(&layer_norm("[2]"), fused), (&layer_norm("[1]"), DECLINES)]);
    check("fuse-layer-norm", 16, inputs, &[(&layer_norm("[2]"), DECLINES)]);
    let rms_norm = "Mul(scale, Mul(x, Reciprocal(Sqrt(Add(ReduceMean(Mul(x, x), [-1]), 0.5)))))";
    check("fuse-rms-norm", 23, inputs, &[(rms_norm, "RMSNormalization<epsilon=0.5>(x, scale)")]);
    check("fuse-rms-norm", 22, inputs, &[(rms_norm, DECLINES)]);
}

#[test]
fn activations_fuse_in_any_order_of_their_factors() {
    let exact = "Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1.0)), 0.5)";
    let gelus = [
        (exact, "Gelu(x)"),
        ("Mul(Mul(0.5, x), Add(1.0, Erf(Mul(x, 0.70710677))))", "Gelu(x)"),
        (
            "Mul(Mul(x, 0.5), Add(Tanh(Mul(Add(x, Mul(Pow(x, 3.0), 0.044715)), 0.7978846)), 1.0))",
            "Gelu<approximate=\"tanh\">(x)",
        ),
        ("Mul(Mul(x, Add(Erf(Div(x, 1.5)), 1.0)), 0.5)", DECLINES),
        ("Mul(Mul(x, Add(Erf(Div(Relu(x), 1.4142135)), 1.0)), 0.5)", DECLINES),
    ];
    check("fuse-gelu", 20, "x: f32[n]", &gelus);
    check("fuse-gelu", 19, "x: f32[n]", &[(exact, DECLINES)]);
    let swishes = [
        ("Div(Mul(x, Clip(Add(x, 3.0), 0.0, 6.0)), 6.0)", "HardSwish(x)"),
        ("Mul(HardSigmoid<alpha=0.16666667>(x), x)", "HardSwish(x)"),
        ("Mul(HardSigmoid(x), x)", DECLINES),
    ];
    check("fuse-hard-swish", 14, "x: f32[n]", &swishes);
    let sigmoids = [
        ("Div(Clip(Add(x, 3.0), 0.0, 6.0), 6.0)", "HardSigmoid<alpha=0.1666666716337204>(x)"),
        ("Div(Clip(Add(x, 3.0), 0.0, 5.0), 6.0)", DECLINES),
    ];
    check("fuse-hard-sigmoid", 13, "x: f32[n]", &sigmoids);
}
