use dialects::Canonical;
use shape_infer::testing::check_fold;

#[test]
fn operations_on_tensors_fold() {
    let cases = [
        ("relu6(f32[3] {-1.0, 2.5, 7.0})", "f32[3] {0.0, 2.5, 6.0}"),
        ("eltwise_add(i8[1] {127}, i8[1] {1})", "i8[1] {-128}"),
        ("eltwise_div(i32[2] {7, -7}, i32[2] {2, 2})", "i32[2] {3, -3}"),
        ("eltwise_div(i32[1] {7}, i32[1] {0})", "declined"),
        ("eltwise_mul(f32[2] {1.0, 2.0}, f32[1] {3.0})", "declined"), // Nothing broadcasts.
        ("fixed_reshape(u8[2] {1, 2}, shape = [2, 1])", "u8[2, 1] {1, 2}"),
        ("tensor_concat(u8[1] {1}, u8[2] {2, 3})", "u8[3] {1, 2, 3}"),
        ("tensor_broadcast(u8[2, 1] {1, 2}, axes = [1], sizes = [2])", "u8[2, 2] {1, 1, 2, 2}"),
        ("tensor_reduce(f32[2, 2] {1.0, 2.0, 3.0, 5.0}, axes = [0])", "f32[1, 2] {2.0, 3.5}"),
        ("tensor_softmax(f32[2] {9.0, 9.0})", "f32[2] {0.5, 0.5}"),
        ("tensor_constant_pad(u8[1] {1}, u8[1] {9}, front = [1], back = [2])", "u8[4] {9, 1, 9, 9}"),
        ("bias_encode(f32[1] {1.0})", "declined"),
    ];
    check_fold(&Canonical, &Canonical, &cases);
}
