//! Elementwise operators, one node at a time.

use super::check_nodes;

#[test]
fn operands_broadcast() {
    check_nodes(&[
        ("Relu(f32[n, 3])", "f32[n, 3]"),
        ("LogCumSumExp(f32[n], axis = 1)", "error: axis 1 is out of range"),
        ("IsNaN(f32[n])", "bool[n]"),
        ("Add(f32[n, 1], f32[8])", "f32[n, 8]"),
        ("Add(f32[0], f32[1])", "f32[0]"),
        ("Mul(f32[n], f32[5])", "f32[5] if n == 1 or n == 5"),
        ("Less(f32[n, 1], f32[m])", "bool[n, m]"),
        ("Sum(f32[n, 1, 1], f32[m, 1], f32[3])", "f32[n, m, 3]"),
        ("Where(bool[n, 1], f32[], f32[4])", "f32[n, 4]"),
        ("PRelu(f32[n, 3, h], f32[3, 1])", "f32[n, 3, h]"),
        ("Add(f32[*], f32[3])", "f32[*]"),
        ("Add(f32[3], f32[5])", "error: cannot broadcast 3 with 5"),
        ("SwiGLU(f32[n, 4], f32[2, m])", "f32[2, 4] if n == 2 and m == 4"),
        ("Gelu(f32[n])", "f32[n]"),
        ("GeGLU(f32[n], f32[n], approximate = \"tanh\")", "f32[n]"),
        ("Gelu(f32[n], approximate = \"fast\")", "error: must be one of"),
        ("Clip(f32[n], none, f32[2])", "error: operand 2 must be a scalar"),
        ("BitShift(u8[2], u8[2], direction = \"UP\")", "error: must be one of"),
    ]);
}

#[test]
fn early_opsets_broadcast_only_when_asked() {
    check_nodes(&[
        ("Add@6(f32[2, 3], f32[3])", "error: rank"),
        ("Add@6(f32[2, 3], f32[3], broadcast = 1)", "f32[2, 3]"),
        ("Add@6(f32[2, 3, 4], f32[3], broadcast = 1, axis = 1)", "f32[2, 3, 4]"),
        ("Add@6(f32[2, 3], f32[3], broadcast = 1, axis = 0)", "error: cannot broadcast 3 with 2"),
        ("Add@6(f32[2, 3], f32[3, 4], broadcast = 1, axis = 1)", "error: expected rank 3"),
        ("Max@6(f32[2], f32[1])", "error: must be equal"),
        ("PRelu@6(f32[n, 3, 8], f32[3])", "f32[n, 3, 8]"),
    ]);
}

#[test]
fn integer_arithmetic_follows_onnx() {
    check_nodes(&[
        ("Add(i64[2] {n, 3}, i64[] {1})", "i64[2] {n + 1, 4}"),
        ("Mul(i64[2, 1] {n, 3}, i64[2] {1, 2})", "i64[2, 2] {n, 2*n, 3, 6}"),
        ("Div(i64[4] {7, -7, 7, -7}, i64[4] {2, 2, -2, -2})", "i64[4] {3, -3, -3, 3}"),
        ("Div(i64[] {n}, i64[] {2})", "i64[] {n // 2}"),
        ("Div(i64[] {n - 1}, i64[] {2})", "i64[] {(n - 1) // 2} assuming n >= 1"),
        ("Div(i64[] {n*m}, i64[] {m})", "i64[] {n} if m >= 1"),
        ("Div(i64[] {1}, i64[] {0})", "error: division by zero"),
        ("Mod(i64[2] {-7, 7}, i64[2] {3, -3})", "i64[2] {2, -2}"),
        ("Mod(i64[2] {-7, 7}, i64[2] {3, -3}, fmod = 1)", "i64[2] {-1, 1}"),
        ("Mod(i64[] {n}, i64[] {8})", "i64[] {n % 8}"),
        ("Mod(i64[2] {n, n*m}, i64[] {m})", "i64[2] {n % m, 0} if m >= 1"),
        ("Pow(i64[2] {n, 3}, f32[] {2.0})", "i64[2] {n*n, 9}"),
        ("Max(i64[] {n}, i64[] {0}, i64[] {-4})", "i64[] {n}"),
        ("Clip(i64[3] {-2, 3, 9}, i64[] {0}, i64[] {5})", "i64[3] {0, 3, 5}"),
        ("Abs(i64[2] {-n, -3})", "i64[2] {n, 3}"),
        ("Sign(i64[3] {-4, 0, n + 1})", "i64[3] {-1, 0, 1}"),
        ("Add(i8[] {127}, i8[] {1})", "i8[] {-128}"),
        ("BitShift(u8[] {129}, u8[] {1}, direction = \"LEFT\")", "u8[] {2}"),
        ("CumSum(i64[3] {n, 2, 3}, i64[] {0}, exclusive = 1)", "i64[3] {0, n, n + 2}"),
        ("CumProd(i64[3] {n, 2, 3}, i64[] {-1})", "i64[3] {n, 2*n, 6*n}"),
        ("CumSum(f32[3], i64[] {1})", "error: axis 1 is out of range"),
    ]);
}

#[test]
fn conditions_are_decided_where_sizes_allow() {
    check_nodes(&[
        ("Equal(i64[3] {n, -1, 4}, i64[] {-1})", "bool[3] {0, 1, 0}"),
        ("Less(i64[2] {n, n}, i64[2] {0, n + 1})", "bool[2] {0, 1}"),
        ("GreaterOrEqual(i64[] {n}, i64[] {0})", "bool[] {1}"),
        ("Greater(i64[] {n}, i64[] {0})", "bool[] {min(n, 1)}"),
        ("Xor(bool[2] {0, 1}, bool[] {1})", "bool[2] {1, 0}"),
        ("Not(bool[2] {0, 1})", "bool[2] {1, 0}"),
        ("Where(bool[2] {1, 0}, i64[] {1}, i64[2] {-1, n})", "i64[2] {1, n}"),
        ("Where(bool[2] {1, 0}, i64[] {1}, i64[2])", "i64[2] {1, ?}"),
    ]);
}

#[test]
fn casts_wrap_and_truncate() {
    check_nodes(&[
        ("Cast(f32[n], to = 7)", "i64[n]"),
        ("Cast@1(f32[n], to = \"INT32\")", "i32[n]"),
        ("CastLike(i64[1] {n}, i32[5])", "i32[1] {n} assuming 2147483648 - n >= 1"),
        ("Cast(i64[2] {300, -1}, to = 2)", "u8[2] {44, 255}"),
        ("Cast(i64[] {n}, to = 2)", "u8[] {n % 256}"),
        ("Cast(i64[] {4294967298}, to = 6)", "i32[] {2}"),
        ("Cast(i64[3] {0, 5, n + 1}, to = 9)", "bool[3] {0, 1, 1}"),
        ("Cast(f32[3] {2.75, -2.75, 1e30}, to = 7)", "i64[3] {2, -2, ?}"),
        ("Cast(f32[2], to = 99)", "error: no element type"),
        ("BitCast(f32[n], to = 6)", "i32[n]"),
        ("BitCast(f32[n], to = 7)", "error: the same width"),
    ]);
}
