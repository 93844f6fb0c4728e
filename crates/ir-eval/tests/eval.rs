//! The paths that only large tensors and unusual element types take. The dialects' tables cover the rest.

use ir_core::{DType, Tensor};
use ir_eval::{Evaluator, Padding, Span, sizes};

/// The tensor whose elements count up from 0.
fn counting(sizes: &[usize]) -> Tensor {
    Tensor::from_vec(sizes, (0..sizes::count(sizes).unwrap() as i32).collect()).unwrap()
}

fn tabulated(sizes: &[usize], element: impl Fn(&[usize]) -> usize) -> Option<Tensor> {
    Some(Evaluator::new().tabulate(DType::I32, sizes, 1, &mut |index| Some(element(index) as i128)).unwrap())
}

#[test]
fn a_transpose_of_many_blocks_moves_every_element() {
    let from = [67, 3, 1, 131];
    for perm in [[3, 2, 1, 0], [1, 0, 2, 3], [3, 0, 1, 2], [0, 2, 3, 1]] {
        let strides = perm.map(|axis| sizes::count(&from[axis + 1..]).unwrap());
        let offset = |index: &[usize]| index.iter().zip(strides).map(|(at, stride)| at * stride).sum();
        let expected = tabulated(&perm.map(|axis| from[axis]), offset);
        assert_eq!(Evaluator::new().transpose(&counting(&from), &perm), expected, "{perm:?}");
    }
}

#[test]
fn broadcasting_crosses_the_edges_of_blocks() {
    let all = [5, 7, 101];
    for mask in 0..8 {
        let own: Vec<usize> = (0..3).map(|axis| if mask >> axis & 1 == 1 { all[axis] } else { 1 }).collect();
        let offset = |sizes: &[usize], index: &[usize]| {
            sizes::offset(sizes, index.iter().zip(sizes).map(|(at, size)| at % size)).unwrap()
        };
        let expected = tabulated(&all, |index| offset(&all, index) + offset(&own, index));
        assert_eq!(Evaluator::new().add(&counting(&all), &counting(&own)), expected, "{own:?}");
    }
}

#[test]
fn every_element_type_moves() {
    let eval = Evaluator::new();
    for &dtype in DType::ALL {
        let of = |sizes: &[usize], codes: &[u64]| match dtype {
            DType::String => Tensor::from_strings(sizes, codes.iter().map(|&code| "x".repeat(code as usize))).ok(),
            DType::C64 | DType::C128 => Tensor::from_codes(dtype, sizes, codes.iter().flat_map(|&it| [it, it])).ok(),
            _ => Tensor::from_codes(dtype, sizes, codes.iter().copied()).ok(),
        };
        let (x, one) = (of(&[2, 3], &[0, 1, 1, 0, 0, 1]).unwrap(), of(&[], &[1]).unwrap());
        assert_eq!(eval.transpose(&x, &[1, 0]), of(&[3, 2], &[0, 0, 1, 0, 1, 1]), "{dtype}");
        assert_eq!(eval.slice(&x, &[(1, Span::new(2, 2).step(-2))]), of(&[2, 2], &[1, 0, 1, 0]), "{dtype}");
        let padded = eval.pad(&x, &[[0, 0], [1, 0]], Padding::Constant(&one));
        assert_eq!(padded, of(&[2, 4], &[1, 0, 1, 1, 1, 0, 0, 1]), "{dtype}");
    }
}

#[test]
fn a_change_of_sizes_alone_copies_nothing() {
    let (eval, x) = (Evaluator::new().with_steps(0), counting(&[4, 1]));
    for same in [eval.reshape(&x, &[2, 2]), eval.transpose(&x, &[1, 0]), eval.broadcast(&x, &[1, 4, 1])] {
        assert_eq!(same.unwrap().bytes().unwrap().as_ptr(), x.bytes().unwrap().as_ptr());
    }
}

#[test]
fn huge_sizes_cost_nothing() {
    let (eval, huge) = (Evaluator::new(), usize::MAX >> 8);
    assert_eq!(eval.broadcast(&counting(&[1]), &[huge]), None);
    assert_eq!(eval.pad(&counting(&[1]), &[[huge, 0]], Padding::Edge), None);
    let empty = counting(&[huge, 0]);
    assert_eq!(eval.concat(&[&empty, &empty], 1), Some(empty));
}

#[test]
fn a_long_integer_is_rounded_once() {
    let just_over_a_tie = Tensor::scalar((1_i64 << 60) + (1 << 36) + 1);
    let expected = Tensor::scalar(((1_i64 << 60) + (1 << 37)) as f32);
    assert_eq!(Evaluator::new().cast(&just_over_a_tie, DType::F32), Some(expected));
}
