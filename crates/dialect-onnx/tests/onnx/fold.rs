use dialect_onnx::Domain;
use ir_core::{DType, Graph, Tensor};
use shape_infer::FoldBudget;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    shape_infer::testing::check_fold(&Domain::Default, &dialect_onnx::rules(), cases);
}

#[test]
fn arithmetic_rounds_and_overflows_as_execution_does() {
    check(&[
        ("Add(u8[2, 1] {250, 1}, u8[2] {5, 6})", "u8[2, 2] {255, 0, 6, 7}"),
        ("Add(f32[0] {}, f32[1] {1.0})", "f32[0] {}"),
        ("Add@6(i32[2, 2] {0, 0, 0, 0}, i32[2] {1, 2}, broadcast = 1, axis = 0)", "i32[2, 2] {1, 1, 2, 2}"),
        ("Div(i64[2] {7, -7}, i64[] {2})", "i64[2] {3, -3}"),
        ("Mod(i64[2] {-7, 7}, i64[2] {3, -3})", "i64[2] {2, -2}"),
        ("Mod(i64[2] {-7, 7}, i64[2] {3, -3}, fmod = 1)", "i64[2] {-1, 1}"),
        ("Mod@28(f32[1] {-7.5}, f32[1] {2.0})", "f32[1] {0.5}"),
        ("BitShift@28(i8[2] {-4, 4}, i8[] {9}, direction = \"RIGHT\")", "i8[2] {-1, 0}"),
        ("Pow(i64[1] {-3}, f32[] {3.0})", "i64[1] {-27}"),
        ("PRelu@5(f32[] {-2.0}, f32[1] {0.5})", "f32[] {-1.0}"),
        ("Round(f32[3] {0.5, 1.5, 2.5})", "f32[3] {0.0, 2.0, 2.0}"),
        ("Less(i64[] {9007199254740992}, i64[] {9007199254740993})", "bool[] {1}"),
        ("Clip(i32[2] {0, 9}, i32[] {5}, i32[] {3})", "i32[2] {3, 3}"),
        ("Cast(f32[2] {-1.9, 2.9}, to = 6)", "i32[2] {-1, 2}"),
        ("Cast(i32[2] {300, -1}, to = 2)", "u8[2] {44, 255}"),
        ("Cast(i4[2] {-8, 7}, to = 1)", "f32[2] {-8.0, 7.0}"),
        ("Where(bool[2] {1, 0}, i64[] {1}, i64[2] {5, 6})", "i64[2] {1, 6}"),
    ]);
}

#[test]
fn elements_move() {
    check(&[
        ("Reshape(u8[2, 2] {1, 2, 3, 4}, i64[3] {0, -1, 1})", "u8[2, 2, 1] {1, 2, 3, 4}"),
        ("Transpose(i4[2, 3] {1, 2, 3, 4, 5, -6})", "i4[3, 2] {1, 4, 2, 5, 3, -6}"),
        ("Slice(u8[4] {1, 2, 3, 4}, i64[1] {9}, i64[1] {2147483647}, none, i64[1] {-2})", "u8[2] {4, 2}"),
        ("Slice@9(u8[3] {1, 2, 3}, starts = [2], ends = [1])", "u8[0] {}"),
        ("Split(u8[3] {1, 2, 3}, num_outputs = 2) -> 2", "u8[2] {1, 2}, u8[1] {3}"),
        ("Pad(u8[3] {1, 2, 3}, i64[2] {2, 1}, mode = \"reflect\")", "u8[6] {3, 2, 1, 2, 3, 2}"),
        ("Pad(u8[3] {1, 2, 3}, i64[2] {-1, 1})", "u8[3] {2, 3, 0}"),
        ("Gather(u8[3] {1, 2, 3}, i32[] {-1})", "u8[] {3}"),
        ("GatherND(u8[2, 2] {1, 2, 3, 4}, i64[2, 1] {1, 0}, batch_dims = 1)", "u8[2] {2, 3}"),
        ("ScatterND(u8[2] {1, 2}, i64[2, 1] {0, 0}, u8[2] {3, 4}, reduction = \"add\")", "u8[2] {8, 2}"),
        ("Trilu(u8[2, 2] {1, 2, 3, 4}, upper = 0)", "u8[2, 2] {1, 0, 3, 4}"),
        ("ConstantOfShape(i64[0] {})", "f32[] {0.0}"),
        ("Range(i64[] {5}, i64[] {0}, i64[] {-2})", "i64[3] {5, 3, 1}"),
        ("NonZero(u8[2, 2] {0, 1, 1, 0})", "i64[2, 2] {0, 1, 1, 0}"),
    ]);
}

#[test]
fn reductions_products_and_windows_fold() {
    check(&[
        ("ReduceSum(f32[2, 0] {}, i64[1] {1}, keepdims = 0)", "f32[2] {0.0, 0.0}"),
        ("ReduceMean@13(i32[2] {-1, -2})", "i32[1] {-1}"),
        ("ReduceSumSquare(i32[2] {2, 3}, noop_with_empty_axes = 1)", "i32[2] {4, 9}"),
        ("CumSum(i32[3] {1, 2, 3}, i32[] {0}, exclusive = 1, reverse = 1)", "i32[3] {5, 3, 0}"),
        ("ArgMax(u8[3] {2, 1, 2}, select_last_index = 1)", "i64[1] {2}"),
        ("TopK(u8[3] {2, 5, 2}, i64[1] {2}) -> 2", "u8[2] {5, 2}, i64[2] {1, 0}"),
        ("Softmax@11(f32[1, 2, 1] {1.0, 1.0}, axis = 0)", "f32[1, 2, 1] {0.5, 0.5}"),
        ("Softmax@13(f32[1, 2, 1] {1.0, 1.0}, axis = 0)", "f32[1, 2, 1] {1.0, 1.0}"),
        ("LayerNormalization(f32[2] {1.0, 5.0}, f32[] {3.0}, epsilon = 0.0) -> 2", "f32[2] {-3.0, 3.0}, f32[1] {3.0}"),
        ("MatMul(i32[2] {1, 2}, i32[2, 2, 1] {1, 2, 3, 4})", "i32[2, 1] {5, 11}"),
        ("Gemm(f32[2, 1] {1.0, 2.0}, f32[2, 1] {3.0, 4.0}, f32[] {1.0}, transA = 1, beta = 2.0)", "f32[1, 1] {13.0}"),
        ("Einsum(f32[2, 2] {1.0, 2.0, 3.0, 4.0}, equation = \"ii\")", "f32[] {5.0}"),
        ("Conv(f32[1, 1, 2] {1.0, 2.0}, f32[1, 1, 2] {1.0, 10.0}, pads = [1, 0])", "f32[1, 1, 2] {10.0, 21.0}"),
        ("AveragePool(f32[1, 1, 2] {2.0, 4.0}, kernel_shape = [2], pads = [0, 1])", "f32[1, 1, 2] {3.0, 4.0}"),
        ("Resize(f32[2] {0.0, 4.0}, none, f32[1] {2.0}, mode = \"linear\")", "f32[4] {0.0, 1.0, 3.0, 4.0}"),
    ]);
}

#[test]
fn what_fails_or_is_undefined_at_run_time_is_declined() {
    let calls = [
        "Div(i64[] {1}, i64[] {0})",
        "Div(i32[] {-2147483648}, i32[] {-1})",
        "Mod(i32[] {-2147483648}, i32[] {-1})",
        "Add(i32[] {1}, i64[] {1})",
        "Add@6(i32[2] {1, 2}, i32[] {1})",
        "Add@1000(i32[] {1}, i32[] {1})",
        "BitShift@11(u8[] {1}, u8[] {8}, direction = \"LEFT\")",
        "Pow(i32[] {2}, i32[] {31})",
        "Cast(f32[] {256.0}, to = 2)",
        "Cast(f32[] {-1.0}, to = 13)",
        "Clip(f32[] {1.0}, f32[] {inf})",
        "ReduceSum(i32[2] {2147483647, 1})",
        "ReduceMean(f32[0] {})",
        "Gather(u8[2] {1, 2}, i64[] {2})",
        "ScatterElements(u8[2] {1, 2}, i64[2] {0, 0}, u8[2] {3, 4})",
        "Reshape(u8[0] {}, i64[2] {0, -1})",
        "OneHot@9(i64[1] {-1}, i64[] {2}, i64[2] {0, 1})",
        "Range(f32[] {0.0}, f32[] {1.0}, f32[] {inf})",
        "Range(i64[] {0}, i64[] {1}, i64[] {0})",
        "ConstantOfShape(i64[2] {4611686018427387904, 8})",
        "DequantizeLinear(u8[] {1}, f32[] {0.5})",
        "RandomUniformLike(f32[] {1.0})",
    ];
    check(&calls.map(|call| (call, "declined")));
}

#[test]
fn a_fold_needs_its_weights_and_stays_within_the_budget() {
    let mut graph = Graph::new();
    let x = graph.input("x", "f32[4]".parse().unwrap());
    let node = graph.op(&Domain::Default, "Neg", [x]).finish().unwrap();
    let folds = |x: Tensor, budget: &mut FoldBudget| {
        shape_infer::fold(&Domain::Default, graph.node(node).unwrap(), &[Some(x)], budget).is_some()
    };
    let ones = || Tensor::vector(vec![1.0f32; 4]);
    assert!(!folds(Tensor::absent(DType::F32, [4], "w"), &mut FoldBudget::default()));

    let mut budget = FoldBudget::default().with_steps(6).with_result_bytes(15);
    assert!(!folds(ones(), &mut budget) && budget.steps() == 6, "it declines before it computes");
    budget.set_result_bytes(16);
    assert!(folds(ones(), &mut budget) && !folds(ones(), &mut budget), "steps count over all folds");
}
