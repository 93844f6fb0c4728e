use dialects::Canonical;
use shape_infer::testing::check_cost;

#[test]
fn layers_cost_their_windows() {
    let cases = [
        ("conv2d(canonical.feature<f32>[n, 3, 5, 5], canonical.filter<f32>[8, 3, 2, 2])", "n*8*4*4*3*2*2"),
        ("transposed_conv2d(canonical.feature<f32>[n, 3, 5, 5], canonical.filter<f32>[8, 3, 2, 2])", "n*3*5*5*8*2*2"),
        (
            "depthwise_conv2d(canonical.feature<f32>[n, 3, 5, 5], canonical.depthwise_filter<f32>[3, 2, 2, 2])",
            "n*6*4*4*2*2",
        ),
        ("matmul(canonical.matrix<f32>[n, 3], canonical.matrix<f32>[3, 5])", "n*5*3"),
        ("relu(f32[n])", "0"),
    ];
    check_cost(&Canonical, &Canonical, &cases);
}

#[test]
fn a_domain_has_the_bytes_of_its_tensor() {
    assert_eq!(shape_infer::byte_size(&"canonical.matrix<f16>[3, 5]".parse().unwrap()), 30);
}
