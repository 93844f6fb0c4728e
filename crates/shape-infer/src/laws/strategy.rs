//! Strategies for property tests of one's own. For graphs, see [`Laws::graphs`](super::Laws::graphs).
//!
//! Sizes are small, so that coincidences, 0 and 1 are common. Everything shrinks towards small and known.

use ir_core::{DType, Dim, TensorShape, Type};
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, prop_oneof};
use proptest::sample::select;

/// Constants from 0 to 8, the symbols `a`, `b` and `c`, short expressions of them, and the unknown size.
pub fn dims() -> impl Strategy<Value = Dim> {
    let symbol = || select(&["a", "b", "c"][..]).prop_map(Dim::named);
    prop_oneof![
        6 => (0..=8_i64).prop_map(Dim::constant),
        3 => symbol(),
        1 => (symbol(), 1..=3_i64, 0..=3_i64, 1..=2_i64).prop_map(|(n, times, plus, over)| (n * times + plus) / over),
        1 => Just(Dim::unknown()),
    ]
}

/// Shapes of up to five [`dims`], and the shape of unknown rank.
pub fn shapes() -> impl Strategy<Value = TensorShape> {
    prop_oneof![9 => vec(dims(), 0..=5).prop_map(TensorShape::from), 1 => Just(TensorShape::unknown())]
}

/// Tensor types of any [`shapes`], whose element type may be unknown.
pub fn tensor_types() -> impl Strategy<Value = Type> {
    let dtypes = prop_oneof![6 => Just(Some(DType::F32)), 3 => select(DType::ALL).prop_map(Some), 1 => Just(None)];
    (dtypes, shapes()).prop_map(|(dtype, shape)| Type::tensor(dtype, shape))
}

/// [`tensor_types`], the unknown type, and tuples, sequences and optionals of them.
pub fn types() -> impl Strategy<Value = Type> {
    prop_oneof![9 => tensor_types(), 1 => Just(Type::Unknown)].prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..=3).prop_map(Type::tuple),
            inner.clone().prop_map(Type::sequence),
            inner.prop_map(Type::optional),
        ]
    })
}
