//! The multiply-adds of the operators, in any layout.

use dialect_relay::Relay;
use shape_infer::testing::check_cost;

#[test]
fn products_and_convolutions_are_counted() {
    let cases = [
        ("nn.dense(f32[b, n, 3], f32[5, 3])", "b*n*5*3"),
        ("nn.matmul(f32[3, n], f32[3, 5], transpose_a = true)", "n*5*3"),
        ("nn.batch_matmul(f32[b, n, 3], f32[b, 5, 3], transpose_b = true)", "b*n*5*3"),
        (r#"einsum((f32[n, 3], f32[3, 5]), equation = "ij,jk->ik")"#, "n*5*3"),
        ("nn.conv2d(f32[n, 4, 5, 5], f32[6, 2, 2, 2], groups = 2)", "n*6*4*4*2*2*2"),
        (
            r#"nn.conv2d(f32[n, 5, 5, 3], f32[2, 2, 3, 8], data_layout = "NHWC", kernel_layout = "HWIO")"#,
            "n*4*4*8*2*2*3",
        ),
        ("nn.conv1d_transpose(f32[n, 4, 5], f32[4, 3, 2], strides = [2])", "n*4*5*3*2"),
        (
            r#"nn.contrib_conv2d_NCHWc(f32[1, 2, 5, 5, 4], f32[3, 2, 2, 2, 4, 4], channels = 12, kernel_size = [2, 2],
                data_layout = "NCHW4c", kernel_layout = "OIHW4i4o")"#,
            "12*4*4*8*2*2",
        ),
        ("nn.relu(f32[n])", "0"),
    ];
    check_cost(&Relay, &Relay, &cases);
}
