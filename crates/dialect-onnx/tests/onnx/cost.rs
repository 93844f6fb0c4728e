//! The multiply-adds of each family of operators. Each count is written as the product that its definition gives.

use dialect_onnx::Domain;
use shape_infer::testing::check_cost;

#[track_caller]
fn check(domain: Domain, cases: &[(&str, &str)]) {
    check_cost(&domain, &domain, cases);
}

#[test]
fn products_cost_one_for_each_result_and_inner_position() {
    let cases = [
        ("MatMul(f32[b, 1, n, 8], f32[12, 8, m])", "b*12*n*m*8"),
        ("MatMul(f32[k], f32[k])", "k"),
        ("MatMul(f32[*], f32[3, 4])", "open shapes"),
        ("MatMulInteger(u8[n, 3], i8[3, 5])", "n*5*3"),
        ("QLinearMatMul(u8[n, 3], f32[], u8[], u8[3, 5], f32[], u8[], f32[], u8[])", "n*5*3"),
        ("Gemm(f32[3, n], f32[5, 3], f32[5], transA = 1, transB = 1)", "n*5*3"),
        ("GroupedMatMul(f32[n, 8], f32[4, 8, 6], i64[n, 2])", "n*2*6*8"),
        (r#"Einsum(f32[b, i, 3], f32[b, 3, k], equation = "bij,bjk->bik")"#, "b*i*3*k"),
        (r#"Einsum(f32[b, 1, 2, 3], f32[1, 5, 3, 7], equation = "...ij, ...jk")"#, "b*5*2*3*7"),
        (r#"Einsum(f32[2, 3], f32[3, 5], f32[5, 7], equation = "ij,jk,kl->il")"#, "2*3*5 + 2*5*7"),
        (r#"Einsum(f32[2, 3], equation = "ij->ji")"#, "0"),
    ];
    check(Domain::Default, &cases);
}

#[test]
fn convolutions_cost_their_windows() {
    let cases = [
        ("Conv(f32[n, 3, 9, 9], f32[8, 3, 3, 3], f32[8], strides = [2, 2])", "n*8*4*4*3*3*3"),
        ("Conv(f32[n, 8, 10], f32[8, 2, 3], group = 4, pads = [1, 1])", "n*8*10*2*3"),
        ("ConvInteger(u8[1, 2, 5], u8[4, 2, 2])", "4*4*2*2"),
        ("QLinearConv(u8[1, 2, 5], f32[], u8[], u8[4, 2, 2], f32[], u8[], f32[], u8[])", "4*4*2*2"),
        ("ConvTranspose(f32[n, 4, 5], f32[4, 3, 2], strides = [2], group = 2)", "n*4*5*3*2"),
    ];
    check(Domain::Default, &cases);
}

#[test]
fn recurrent_layers_cost_their_gates_at_each_step() {
    let cases = [
        ("RNN(f32[t, b, 3], f32[1, 5, 3], f32[1, 5, 5], hidden_size = 5) -> 1", "t*b*5*(3 + 5)"),
        ("GRU(f32[t, b, 3], f32[1, 15, 3], f32[1, 15, 5], none, i32[b]) -> 1", "at most t*b*3*5*(3 + 5)"),
        (r#"LSTM(f32[t, b, 3], f32[2, 20, 3], f32[2, 20, 5], direction = "bidirectional") -> 1"#, "2*t*b*4*5*(3 + 5)"),
    ];
    check(Domain::Default, &cases);
}

#[test]
fn attention_costs_its_scores_and_its_values() {
    let cases = [
        ("Attention(f32[b, 4, q, 8], f32[b, 2, k, 8], f32[b, 2, k, 6])", "b*4*q*k*(8 + 6)"),
        (
            "Attention(f32[1, q, 32], f32[1, q, 16], f32[1, q, 16], none, f32[1, 2, p, 8], f32[1, 2, p, 8],
                q_num_heads = 4, kv_num_heads = 2)",
            "4*q*(p + q)*(8 + 8)",
        ),
        (
            r#"LinearAttention(f32[1, t, 8], f32[1, t, 8], f32[1, t, 6], q_num_heads = 2, kv_num_heads = 2,
                update_rule = "linear")"#,
            "t*2*(4*3 + 4*3)",
        ),
    ];
    check(Domain::Default, &cases);
    let cases = [
        ("Attention(f32[b, s, 8], f32[8, 24], num_heads = 2)", "b*s*8*24 + b*2*s*s*(4 + 4)"),
        ("Attention(f32[1, s, 8], f32[8, 14], num_heads = 2, qkv_hidden_sizes = [4, 4, 6])", "s*8*14 + 2*s*s*(2 + 3)"),
        ("MultiHeadAttention(f32[b, q, 8], f32[b, k, 8], f32[b, k, 6], num_heads = 2)", "b*2*q*k*(4 + 3)"),
        ("MultiHeadAttention(f32[b, q, 2, 3, 4], num_heads = 2)", "b*2*q*q*(4 + 4)"),
        (
            "MultiHeadAttention(f32[1, 1, 8], f32[1, 1, 8], f32[1, 1, 8], none, none, none, f32[1, 2, p, 4],
                f32[1, 2, p, 4], num_heads = 2)",
            "2*(p + 1)*(4 + 4)",
        ),
        (
            "MultiHeadAttention(f32[1, 1, 8], f32[1, 1, 8], f32[1, 1, 8], none, none, none, f32[1, 2, 64, 4],
                f32[1, 2, 64, 4], i32[1], num_heads = 2)",
            "at most 2*64*(4 + 4)",
        ),
        (
            "GroupQueryAttention(f32[1, q, 64], none, none, f32[1, 2, 9, 8], f32[1, 2, 9, 8], i32[1], i32[] {20},
                num_heads = 4, kv_num_heads = 2) -> 3",
            "4*q*20*(8 + 8)",
        ),
    ];
    check(Domain::Microsoft, &cases);
}

#[test]
fn fused_and_quantized_products_cost_what_the_plain_ones_do() {
    let cases = [
        ("FusedMatMul(f32[b, 3, n], f32[b, 3, 5], transA = 1)", "b*n*5*3"),
        ("FusedMatMul(f32[3, b, n], f32[b, 3, 5], transA = 1, transBatchA = 1)", "b*n*5*3"),
        ("MatMulNBits(f32[n, 32], u8[6, 1, 16], f32[6], K = 32, N = 6, block_size = 32)", "n*6*32"),
        ("QGemm(u8[n, 3], f32[], u8[], u8[5, 3], f32[], u8[], transB = 1)", "n*5*3"),
        ("NhwcConv(f32[n, 5, 5, 3], f32[8, 2, 2, 3])", "n*4*4*8*2*2*3"),
        ("MoE(f32[n, 8], f32[n, 4], f32[4, 16, 8], none, f32[4, 8, 16], k = 2)", "n*2*(8*16 + 16*8)"),
        ("QMoE(f32[n, 8], f32[n, 4], u8[4, 16, 4], f32[4, 16], none, u8[4, 8, 8], f32[4, 8])", "n*(8*16 + 16*8)"),
    ];
    check(Domain::Microsoft, &cases);
    check(Domain::Ml, &[("LinearRegressor(f32[n, 2], coefficients = [1.0, 2.0, 3.0, 4.0], targets = 2)", "n*2*2")]);
}

#[test]
fn an_operator_without_a_count_is_not_taken_for_free() {
    check(Domain::Default, &[("Relu(f32[*])", "0"), ("Softmax(f32[n, 3])", "0"), ("Det(f32[3, 3])", "no cost rule")]);
    check(Domain::Microsoft, &[("Inverse(f32[3, 3])", "no cost rule")]);
}

#[test]
fn an_operation_like_another_has_its_cost() {
    let mine = shape_infer::RuleTable::new("npu").op_like("conv", &Domain::Default, "Conv", None).unwrap();
    check_cost(&mine, &mine, &[("conv(f32[n, 2, 5], f32[4, 2, 2])", "n*4*4*2*2")]);
}

#[test]
fn a_map_costs_its_body_for_each_item() {
    let map = "w: f32[3, 5]; y = SequenceMap(s) body={e: _; r = MatMul(e, w); return r}";
    let cases = [("a: f32[3]; s = SequenceConstruct(a, a)", 2), ("a: f32[n, 3]; s = SplitToSequence(a)", 7)];
    for (sequence, items) in cases {
        let graph = crate::read_valid(&crate::model::model(17, &format!("{sequence}; {map}"))).graph;
        let rules = dialect_onnx::rules();
        let macs = shape_infer::infer(&graph, &rules).costs(&rules).total.macs;
        assert_eq!(macs.evaluate(|_| Some(7)), Some(items * 3 * 5), "{sequence}");
    }
}
