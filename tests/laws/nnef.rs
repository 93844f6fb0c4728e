use shapewright::infer::laws::Laws;
use shapewright::nnef::{Nnef, Tract, rules};

use crate::check;

#[test]
fn standard_operations_obey_the_laws() {
    let examples = [
        "conv(f32[2, 4, 7, 6], f32[6, 2, 3, 2], groups = 2, stride = [2, 1], padding = [[1, 0], [1, 2]])",
        "reshape(f32[2, 3, 4], shape = [0, -1, 2])",
        "slice(f32[5, 6], axes = [1, 0], begin = [1, -3], end = [0, 4])",
    ];
    check(Laws::new(&Nnef, &rules()).examples(examples).attr("border", ["ignore", "replicate", "reflect"]));
}

#[test]
fn tract_operations_obey_the_laws() {
    let examples = [
        "cast(f32[2], to = \"i64\")",
        "einsum(f32[2, 3], f32[3, 4], expr = \"ij,jk->ik\", acc = \"f32\")",
        r#"einsum_q(u8[2, 3], i8[3, 4], i32[], i32[], f32[], i32[], f32[], i32[], f32[],
            expr = "mk,kn,,,,,,,->mn", acc = "i32", output = "i8")"#,
        "scan(f32[6, 3], f32[3], scan = [[0, 2]], full = 0, state = 1, output = [[\"full\", 0, 2]], region(2) {1, 0}) -> 1",
    ];
    check(Laws::new(&Tract::Core, &rules()).examples(examples));
    for registry in Tract::ALL.iter().filter(|&&registry| registry != Tract::Core) {
        check(Laws::new(registry, &rules()));
    }
}
