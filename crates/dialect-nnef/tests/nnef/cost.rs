//! The multiply-adds of the standard's operations and of tract's.

use dialect_nnef::{Nnef, Tract, rules};
use shape_infer::infer;
use shape_infer::testing::check_cost;

use crate::{for_tract, read_text};

#[test]
fn filters_cost_their_weights_at_each_position() {
    let cases = [
        ("matmul(f32[b, 3, n], f32[1, 3, 5], transposeA = true)", "b*n*5*3"),
        ("linear(f32[n, 3], f32[5, 3], f32[])", "n*5*3"),
        ("conv(f32[n, 4, 8], f32[6, 2, 3], f32[], groups = 2, stride = [2])", "n*6*4*2*3"),
        ("deconv(f32[n, 4, 8], f32[4, 6, 3], f32[], stride = [2])", "n*4*8*6*3"),
        ("separable_conv(f32[n, 4, 8], f32[4, 1, 3], f32[6, 4, 1], f32[])", "n*4*8*3 + n*6*8*4"),
        ("separable_deconv(f32[n, 6, 8], f32[4, 1, 3], f32[6, 4, 1], f32[], stride = [2])", "n*6*8*4 + n*4*8*3"),
        ("relu(f32[n])", "0"),
    ];
    check_cost(&Nnef, &Nnef, &cases);
}

#[test]
fn tract_has_summations_recurrences_and_attention() {
    let cases = [
        (r#"einsum(f32[n, 3], f32[3, 5], expr = "mk,kn->amn")"#, "n*5*3"),
        ("gru_seq(f32[b, t, 3], f32[15, 3], f32[15, 5], f32[], f32[b, 1, 5], hidden = 5, chunk = 1)", "b*t*15*(3 + 5)"),
    ];
    check_cost(&Tract::Core, &Tract::Core, &cases);
    let attention = r#"sdpa(f32[b, 4, q, 8], f32[b, 2, k, 8], f32[b, 2, k, 6], datum_type = "f32",
        acc_datum_type = "f32", is_causal = true)"#;
    check_cost(&Tract::Transformers, &Tract::Transformers, &[(attention, "b*4*q*k*(8 + 6)")]);
}

#[test]
fn a_scan_costs_its_body_at_each_trip() {
    let model = read_text(&for_tract(
        "fragment body(column: tensor<scalar>) -> (dot: tensor<scalar>)
            { dot = matmul(column, column, transposeA = true); } |||
        y = tract_core_scan(body = 'body', scan = [('column', x, 2, 1)], full = [], state = [],
            output = [('dot', 'full', 2, 1)]);",
    ));
    assert_eq!(infer(&model.graph, &rules()).costs(&rules()).total.macs.to_string(), "6*N*S");
}
