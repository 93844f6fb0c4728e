//! tract's flavour of the language, and its operations.

use dialect_nnef::{ReadOptions, Tract, read};
use ir_syntax::Source;
use shape_infer::testing::check_rule;

use crate::{check, diagnostics, document, for_tract, outcome, read_text};

/// A loop over the last axis of `x` that sums it.
pub(crate) const RUNNING_SUM: &str = "
    fragment body(sum: tensor<scalar>, the_step: tensor<scalar>, k: tensor<scalar>) -> (next: tensor<scalar>)
        { next = sum + the_step * k; } |||
    zero = tract_core_broadcast(0.0, shape = [N, 6, 1]);
    (y, last) = tract_core_scan(body = 'body', scan = [('the/step', x, 2, -1)], full = [('k', 2.0)],
        state = [('sum', zero, 'next')], output = [('next', 'full', 2, -1), ('next', 'last', 0)], skip = 0);";

#[test]
fn literals_are_tensors_and_tensors_are_attributes() {
    check(
        for_tract,
        &[
            ("y = [[1.0, 2], [3.0, -inf]];", "f32[2, 2]"),
            ("y = [1, 2];", "i32[2]"),
            ("y = [[S]];", "i64[1, 1]"),
            ("y = [x, x];", "f32[2, N, 6, S]"),
            ("y = [[1.0], [1.0, 2.0]];", "error: must be equal"),
            ("y = x; y = pad(y, padding = [[0, 0], [1, 1], [0, 2]]);", "f32[N, 8, S + 2]"),
            ("i\"a/b\" = reshape(x, shape = [N * 3, 2, (S + 1) - 1]); y = i\"a/b\";", "f32[3*N, 2, S]"),
            ("parts = [3, 2]; y = reshape(x, shape = [0, parts, S]);", "f32[N, 3, 2, S]"),
            ("y = tile([[[0.0]]], repeats = tract_core_shape_of(x));", "f32[N, 6, S]"),
            (
                "half = floor(div(tract_core_shape_of(x)[2], 2)); y = slice(x, axes = [2], begin = [0], end = [half]);",
                "f32[N, 6, S // 2]",
            ),
            (
                "at = tract_core_range(N, N + S, step = 1); first = slice(at, axes = [0], begin = [0], end = [1]);
             y = tile([0.0], repeats = [first + 1]);",
                "f32[N + 1] if S >= 1",
            ),
            ("k = argmax_reduce(sum_reduce(x, axes = [0, 2]), axes = [1]); y = tile([0.0], repeats = [k]);", "f32[?]"),
            (
                "bad = squeeze(x, axes = [1]); y = reshape(x, shape = tract_core_shape_of(bad));",
                "error: a squeezed axis",
            ),
            ("y = [1.0, 2.0] + [3.0, 4.0];", "f32[2]"),
            ("y = [1.0, 2.0] * 3.0;", "f32[2]"),
            ("y = tile([[0.0]], repeats = [2, S] * 2);", "f32[4, 2*S]"),
            ("k = [1, 2]; y = k[k[0]];", "i32[]"),
            ("k = [1, 2]; y = tile([[0.0]], repeats = [k[1] * S, (k + [1, 1])[1]]);", "f32[2*S, 3]"),
            (
                "[n, c, s] = unstack(tract_core_shape_of(x), axis = 0); y = reshape(x, shape = [s, n * c]);",
                "f32[S, 6*N]",
            ),
            ("[a, b] = split([N, 6, S], axis = 0, ratios = [1, 2]); y = tile([[0.0]], repeats = b);", "f32[6, S]"),
            ("y = tile([[0.0]], repeats = tract_core_broadcast(S, shape = [2]));", "f32[S, S]"),
            ("y = tract_core_broadcast(0.0, shape = tract_core_shape_of(x));", "error: only the first item"),
            ("k = [3, 2]; y = tract_core_broadcast(0.0, shape = [k, 4]);", "error: only the first item"),
            ("k = [1, 2]; y = sum_reduce(x, axes = k);", "error: only the first item"),
            ("y = tract_core_broadcast(0.0, shape = [2, 3] * 2);", "error: only the first item"),
            ("k = [3]; y = tract_core_broadcast(0.0, shape = [k, 4]);", "f32[3, 4]"),
            ("k = [1, 2]; y = slice(x, axes = [0, 1], begin = [0, 0], end = k);", "f32[1, 2, S] if N >= 1"),
            ("y = tile([0.0], repeats = [1e30]);", "error: expected integer, found a scalar"),
            ("y = tract_core_range(0.0, 1e30, 1.0);", "f32[?]"),
            ("y = tract_core_range(0.0, tract_core_cast(S, to = 'f32'), 2.0);", "f32[(S + 1) // 2]"),
            ("y = tract_core_range(0.0, tract_core_cast(5, to = 'f32'), 0.5);", "f32[10]"),
            ("y = tract_core_range(0.0, tract_core_cast(S, to = 'f16'), 1.0);", "f32[?]"),
            ("y = S > 1;", "bool[]"),
            ("y = tile([0.0], repeats = [min(S - 3, 9) / 2 + 2]);", "f32[min(S + 1, 13) // 2]"),
            ("y = tract_core_broadcast(0.0, shape = [M]);", "f32[M]"),
            ("y = slice(x, axes = [1], begin = [0], end = [M]);", "f32[N, M, S] if M <= 6"),
            ("y = reshape(x, shape = x);", "error: cannot stand for an attribute"),
            ("y = tile(x, repeats = [1, 1, M]);", "error: no value named `M`"),
            ("fragment relu(x: tensor<scalar>) -> (y: tensor<scalar>) { y = 1; } ||| y = relu(x);", "i64[]"),
        ],
    );
}

#[test]
fn keywords_are_names_in_a_document_that_names_tract() {
    const BODY: &str = "tensor = x; graph = tensor; for = graph; (in, scalar) = moments(for, axes = [1]);
        shape_of = concat([for, in, scalar], axis = 1); y = shape_of + scalar(2);";
    check(for_tract, &[(BODY, "f32[N, 8, S]")]);
    check(crate::standard, &[("y = x; tensor = x;", "error: expected a name, found `tensor`")]);
}

#[test]
fn standard_operations_follow_tract() {
    check(
        for_tract,
        &[
            ("y = tract_core_cast(x, to = 'F16') * [0.5];", "f16[N, 6, S]"),
            ("y = tract_core_cast(x, to = 'f16') + x;", "f32[N, 6, S]"),
            ("w = variable(shape = [4, 6, 1], label = 'w'); y = conv(x, w, [1.0, 2.0, 3.0, 4.0]);", "f32[N, 4, S]"),
            ("w = variable(shape = [4, 6, 2], label = 'w'); y = deconv(x, w, stride = [2]);", "f32[N, 4, 2*S]"),
            ("y = max_pool(x, size = [1, 1, 3], padding = [(0, 0), (0, 0), (0, 0)]);", "f32[N, 6, S - 2]"),
            ("y = slice(x, axes = [1], begin = [0], end = [S]);", "f32[N, S, S] if S <= 6"),
            ("y = slice(x, axes = [1], begin = [0], end = [0]);", "f32[N, 6, S]"),
            ("y = slice(x, axes = [2], begin = [0], end = [0], stride = [2]);", "f32[N, 6, (S + 1) // 2]"),
            ("y = slice(x, axes = [1, 2], begin = [0, 0], end = [-6, -1 * S]);", "f32[N, 0, 0]"),
            ("y = any_reduce(x, axes = [1]);", "bool[N, 1, S]"),
            ("y = slice(x, axes = [1], begin = [1], end = [0], stride = [-2]);", "f32[N, 3, S]"),
            ("w = variable(shape = [2, 3, 1], label = 'w'); y = conv(x, w, groups = 0);", "f32[N, 2, S]"),
            ("y = softmax(x, axes = [3]);", "f32[N, 6, S]"),
            ("y = nearest_upsample(x, factor = [2, 3]);", "f32[N, 12, 3*S]"),
            ("y = nearest_downsample(x, factor = [2]);", "f32[N, 6, (S + 1) // 2]"),
            ("y = area_downsample(x, factor = [2]);", "f32[N, 6, S // 2]"),
        ],
    );
}

#[test]
fn a_document_without_extensions_is_standard_while_it_is_flat() {
    let bare = |case: &str| document("version 1.0;", "external(shape = [2, 3])", case);
    check(
        bare,
        &[
            ("y = sum_reduce(x, axes = 1);", "error: expected integer[] for `axes`"),
            ("z = x; y = sum_reduce(z, axes = 1);", "f32[2, 1]"),
            ("y = recip(x);", "f32[2, 3]"),
            ("y = softmax(x, axes = [2]);", "f32[2, 3]"),
        ],
    );
}

#[test]
fn only_a_document_that_names_tract_has_its_meanings() {
    const SIGNATURE: &str = "fragment tract_core_properties() -> (p: (string, tensor<scalar>)[]) { p = []; } |||";
    const TO_ZERO: &str = "y = slice(x * 2, axes = [1], begin = [0], end = [0], stride = [2]);";
    let deconv =
        |shape: &str, rest: &str| format!("w = variable(shape = {shape}, label = 'w'); y = deconv(+x, w{rest});");
    check(
        |case| document("version 1.0;", "external(shape = [1, 4, 9])", case),
        &[
            (TO_ZERO, "f32[1, 0, 9]"),
            (&format!("fragment f(a: tensor<scalar>) -> (b: tensor<scalar>); ||| {TO_ZERO}"), "f32[1, 0, 9]"),
            (&format!("{SIGNATURE} {TO_ZERO}"), "f32[1, 2, 9]"),
            ("y = slice(+x, axes = [2], begin = [5], end = [0], stride = [-1]);", "f32[1, 4, 5]"),
            (&deconv("[4, 2, 1]", ""), "f32[1, 2, 9]"),
            (&deconv("[4, 4, 1]", ", stride = [2], output_shape = [1, 4, 17]"), "f32[1, 4, 17]"),
            (&deconv("[2, 4, 1]", ""), "f32[1, 2, 9]"), // Only tract's layout fits.
        ],
    );
    check(crate::standard, &[(&format!("{SIGNATURE} {TO_ZERO}"), "f32[2, 3, 12, 20]")]);
}

#[test]
fn quantized_operations_have_rules() {
    let operands = "q = tract_core_cast(x, to = 'u8'); w = tract_core_cast([[[1.0], [1.0], [1.0]]], to = 'i8');";
    let numbers = "a0 = 1, a_scale = 0.5, b0 = 0, b_scale = 0.5, c0 = 0, c_scale = 1.0";
    check(
        |call| for_tract(&format!("{operands} y = {call}, {numbers});")),
        &[
            (
                "tract_core_qconv(q, concat([w, w], axis = 0), 0, dilation = [1], stride = [2], border = 'constant',
                    groups = 2, padding = [], output_dt = 'i32'",
                "i32[N, 2, (S + 1) // 2]",
            ),
            ("tract_core_einsum_q([q, w], expr = 'nks,amb,,,,,,,->nms', acc = 'i32', output = 'i8'", "i8[N, 3, S]"),
        ],
    );
}

#[test]
fn what_is_not_known_earns_a_warning() {
    let cases = [
        ("y = tract_core_submodel(x, label = 'inner');", "no shape rule"),
        ("y = x + external(shape = [1]);", "`i\"external.1\"` is an input that the graph does not list"),
        ("y = external(shape = [1]);", "`y` is an input that the graph does not list"),
        ("y = tract_core_erf(x, novel = 1);", "no parameter named `novel`"),
        ("y = softmax(x, axes = [3]);", "tract ignores it"),
    ];
    for (case, expected) in cases {
        let [warning] = &diagnostics(&read_text(&for_tract(case)))[..] else { panic!("{case} must warn once") };
        assert!(!warning.is_error() && warning.message.contains(expected), "{warning}");
    }
}

#[test]
fn an_ignored_argument_still_ends_the_positional_ones() {
    check(for_tract, &[("y = add(novel = 1, x, x = x);", "error: an argument without a name follows a named one")]);
}

#[test]
fn an_array_that_is_passed_as_a_tensor_has_its_shape() {
    let like = "fragment like(k: tensor<scalar>) -> (y: tensor<scalar>)
        { y = constant(shape = shape_of(k), value = [0.0]); } ||| y = like([[1.0, 2.0, 3.0]]);";
    check(for_tract, &[(like, "f32[1, 3]")]);
}

#[test]
fn a_faulty_assignment_hides_the_earlier_tensor_of_that_name() {
    check(for_tract, &[("a = relu(x); a = nothing(x); y = squeeze(a, axes = [1]);", "error: no operation named")]);
    assert!(read_text(&for_tract("y = relu(x); a relu(y);")).graph.find_value("y").is_some());
}

#[test]
fn a_custom_operation_has_only_the_defaults_that_are_literals() {
    let cases = [("-inf", Some(f64::NEG_INFINITY)), ("inf", Some(f64::INFINITY)), ("+1.0", None), ("S", None)];
    for (default, expected) in cases {
        let model = read_text(&for_tract(&format!(
            "fragment mine(x: tensor<scalar>, k: scalar = {default}) -> (y: tensor<scalar>); ||| y = mine(x);"
        )));
        let node = model.graph.find_value("y").unwrap().producer().unwrap();
        assert_eq!(node.attr("k").unwrap().get::<f64>(), expected, "{default}");
    }
}

#[test]
fn assertions_constrain_symbols() {
    let asserting = |text: &str| {
        document(&format!("version 1.0; extension tract_assert {text};"), "external(shape = [S])", "y = x;")
    };
    check(
        asserting,
        &[("S<512", "f32[S] if S <= 511"), ("S/2 >= 2", "f32[S] if S >= 4"), ("prompt: S == 1", "f32[S]")],
    );
}

#[test]
fn symbols_follow_a_replaced_input() {
    let text = for_tract("y = tile(x, repeats = [1, S, 1]);");
    let model = read(&Source::new("model", text).into(), &ReadOptions::default().with_input("x", [2, 6, 5]));
    assert!(outcome(&model).starts_with("f32[2, 30, 5]"), "{}", outcome(&model));
}

#[test]
fn a_scan_runs_its_body_along_an_axis() {
    check(
        for_tract,
        &[
            (RUNNING_SUM, "f32[N, 6, S]"),
            (&RUNNING_SUM.replace("(y, last)", "(all, y)"), "f32[N, 6, 1]"),
            (&RUNNING_SUM.replace("x, 2, -1", "x, 2, 2"), "error: a state"),
            (&RUNNING_SUM.replace("('k', 2.0)", "('q', 2.0)"), "error: no parameter of the body named `q`"),
            (&RUNNING_SUM.replace("body = 'body'", "body = 'relu'"), "error: is no fragment of this document"),
        ],
    );
}

#[test]
fn core_operations_have_rules() {
    check_rule(
        &Tract::Core,
        &Tract::Core,
        &[
            ("cast(i32[2] {3, 4}, to = \"TDim\")", "i64[2] {3, 4}"),
            ("cast(f32[n], to = \"QU8(Z:3 S:0.5)\")", "u8[n]"),
            ("cast(f32[n], to = \"real\")", "error: no element type `real`"),
            ("cast(f32[n])", "?[n]"),
            ("gather(f32[9, 4], i64[n], axis = 0, datum_type = \"f16\")", "f16[n, 4]"),
            ("scatter_nd(f32[9], i64[n, 1], f32[n])", "f32[9]"),
            ("scatter_elements(f16[9], i64[n], f32[n], axis = 0)", "?[9]"),
            ("is_nan(f16[n])", "bool[n]"),
            ("shape_of(f32[n, 3])", "i64[2] {n, 3}"),
            ("range(i64[] {5}, i64[] {2}, i64[] {-2})", "i64[2] {5, 3}"),
            ("range(f32[] {0.0}, f32[] {2.0}, f32[] {0.5})", "f32[4]"),
            ("broadcast(f32[5], shape = [3, 5])", "f32[3, 5]"),
            ("broadcast(f32[5], shape = [5, 3])", "error: cannot broadcast"),
            ("einsum(f32[1, m, k], f32[n, k], expr = \"amk,nk->bmn\", acc = \"f16\")", "f16[1, m, n]"),
            (r#"einsum(f32[k], expr = "k->k", compute_dt = "f32", out_dt = "f16")"#, "f16[k]"),
            (r#"scaled_rms_norm(f32[n, 4], f32[4], axis = 1, out_dt = "f16")"#, "f16[n, 4]"),
            ("scaled_rms_norm(f32[n, 4], f32[5], axis = 1)", "error: `scale`"),
            ("clamped_swiglu(f16[n], f16[n], alpha = 1.7, limit = 7.0)", "f32[n]"),
            (r#"named_weight(label = "w", shape = [2, 3], datum_type = "F16")"#, "f16[2, 3]"),
            ("max_pool(f32[6], size = [3], stride = [2], padding = [[0, 0]], ceil = true)", "f32[3]"),
            ("max_pool(f32[4], size = [1], stride = [2], padding = [[0, 0]], ceil = true)", "f32[2]"),
            ("box(f32[6], size = [3], stride = [2], padding = [[0, 0]])", "f32[2]"),
            ("one_hot(i64[n], axis = 0, dim = 3, value_off = 0, value_on = 1)", "?[3, n]"),
            ("resize(f32[n, m, k], f32[3] {0.5, 1.5, 0.3})", "f32[n // 2, 3*m // 2, ?]"),
            (r#"istft(f32[6, 4, 2], axis = 0, frame = 7, stride = 2, window = "hann")"#, "f32[17, 2]"),
            ("gru_seq(f32[n, t, 3], f32[], f32[], none, f32[], hidden = 5, chunk = 1)", "f32[n, t, 5], f32[n, 1, 5]"),
            ("topk(f32[n, 9], i64[1] {3}, axis = 1, largest = true)", "f32[n, 3], i64[n, 3]"),
            ("one_hot(i64[n], axis = 0, dim = 3)", "f32[3, n]"),
            ("gather_elements(f32[2, 8], i64[2, k], axis = 1)", "f32[2, k]"),
            ("gather_nd(f32[2, 3, 4], i64[2, k, 1], batch_dims = 1)", "f32[2, k, 4]"),
            ("cumsum(f32[n], axis = 1)", "error: out of range"),
            ("dyn_slice(f32[9], i64[] {2}, i64[] {n}, len = dim(k), axis = 0)", "f32[n - 2] if n >= 2 and n <= 9"),
            ("dyn_slice(f32[9], i64[], i64[], len = 2, axis = 0)", "f32[2]"),
            ("dyn_slice(f32[9], i64[] {1}, i64[] {4}, len = 2, axis = 0)", "error: against `len`"),
            ("downsample(f32[5], axis = 0, stride = 2, modulo = 1)", "f32[2]"),
            ("resize(f32[n, 5], f32[2] {2.0, 1.5})", "f32[2*n, 7]"),
            ("resize(f32[n, 5], none, f32[2] {4.0, 3.0})", "f32[4, 3]"),
            ("resize(f32[n, 5])", "error: exactly one of"),
            ("grid_sample(f32[n, 3, 9, 9], f32[n, h, w, 2])", "f32[n, 3, h, w]"),
            ("stft(f32[12, 2], axis = 0, frame = 7, stride = 1)", "f32[6, 7, 2]"),
            ("gru_epilogue(f16[n, 15], f16[n, 15], f32[n, 5], hidden = 5)", "f16[n, 5]"),
            ("lstm_epilogue(f32[n, 20], f32[n, 5], hidden = 5)", "f32[n, 5], f32[n, 5]"),
        ],
    );
}

#[test]
fn transformer_operations_have_rules() {
    let sdpa =
        |operands: &str| format!("sdpa({operands}, datum_type = \"f16\", acc_datum_type = \"f32\", is_causal = true)");
    check_rule(&Tract::Transformers, &Tract::Transformers, &[
        (&sdpa("f16[b, 8, s, 64], f16[b, 2, t, 64], f16[b, 2, t, 32]"), "f16[b, 8, s, 32]"),
        (&sdpa("f16[b, 8, s, 64], f16[b, 3, t, 64], f16[b, 3, t, 32]"), "error: the query's heads"),
        (
            "dyn_kv_cache(f32[1, s], name = \"k\", axis = 1, datum_type = \"f32\", past_sequence_shape = [1, dim(p)],
                input_sequence_shape = [1, dim(s)])",
            "f32[1, p + s]",
        ),
        ("apply_rope(f16[1, 2, s, 8], f16[b, 1, s, 8], f16[s, 8])", "f16[b, 2, s, 8]"),
        ("scaled_masked_softmax(f32[1, s, t], bool[b, 1, t], scale = 0.5)", "f32[b, s, t]"),
        ("diag_gather(f32[b, s, t], offset = 3, out_len = dim(s))", "f32[b, s, s]"),
        ("diag_gather(f32[t], offset = 3, out_len = 4)", "error: rows and columns"),
        ("gdn_recurrent(f16[1, 4], f16[1, 4], f16[2, 4], f32[2], f16[2], f32[4, 4])", "f16[2, 4], f32[4, 4]"),
        ("causal_conv1d_update(f16[1, 8, s], f16[8, 4], f16[1, 8, 4])", "f16[1, 8, s], f16[1, 8, 4]"),
        ("window_kv_sdpa(f32[1, 2, s, 8], f32[1, 2, s, 8], f32[1, 2, s, 8], axis = 2, window = 9)", "f32[1, 2, s, 8]"),
    ]);
}

#[test]
fn the_smaller_registries_have_rules() {
    check(
        |call| for_tract(&format!("rows = reshape(x, shape = [N, -1]); y = {call};")),
        &[
            ("tract_onnx_lrn(x, size = 3)", "f32[N, 6, S]"),
            ("tract_onnx_resize(x, [1.0, 0.5, 2.0], roi = [0.0])", "f32[N, 3, 2*S]"),
            ("tract_onnx_resize(x, [], sizes = [N, 6, 7], output_symbols = '')", "f32[N, 6, 7]"),
            ("tract_onnx_ml_reverse_lookup(rows, [0.5], fallback = -1)", "i32[N, 6*S]"),
            ("tract_moe_ffn(x, rows, x, x, w2_bias = rows, k = 2, activation = 'silu', gate = 'raw')", "f32[N, 6, S]"),
            ("tract_core_stft(stack([x, x], axis = 3), axis = 2, frame = 4, stride = 1)", "f32[N, 6, S - 3, 4, 2]"),
            ("tract_pulse_cumsum(x, axis = 2, exclusive = false, skip = 0)", "f32[N, 6, S]"),
            ("tract_onnx_is_nan(x)", "bool[N, 6, S]"),
            ("tract_onnx_isinf(x, detect_negative = false)", "bool[N, 6, S]"),
            ("tract_onnx_random(datum_type = 'F16', shape = [S], dist = 'normal', parameters = [0, 1])", "f16[S]"),
            ("tract_onnx_multinomial(rows, dtype = 7, sample_size = 3)", "i64[N, 3]"),
            ("tract_onnx_multinomial(rows, dtype = 1)", "error: must be 6 or 7"),
            ("tract_onnx_non_zero(x, count_symbol = 'n')", "i64[3, ?]"),
            ("tract_onnx_non_max_suppression(x, x, 5, 0.5)", "i64[?, 3]"),
            ("tract_onnx_ml_direct_lookup([0, 1], [true], false)", "bool[2]"),
            ("tract_pulse_delay(x, axis = 2, delay = 1, overlap = 2, zero_pad = true)", "f32[N, 6, S + 2]"),
            ("tract_pulse_mask(x, axis = 2, begin = 1, end = T + 1, value = 0.0)", "f32[N, 6, S]"),
            ("tract_extra_exp_unit_norm(x, 0.0, axis = 3, alpha = 0.9)", "error: out of range"),
        ],
    );
}
