//! Seeded choices.

use std::hash::{BuildHasher, Hash};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rustc_hash::FxBuildHasher;

pub(super) struct Dice(TestRunner);

impl Dice {
    pub(super) fn new(seed: impl Hash) -> Self {
        let bytes = [0_u8, 1].map(|half| FxBuildHasher.hash_one((half, &seed, "dice")).to_le_bytes());
        let rng = TestRng::from_seed(RngAlgorithm::XorShift, bytes.as_flattened());
        Self(TestRunner::new_with_rng(Config::default(), rng))
    }

    pub(super) fn draw<S: Strategy>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.0).expect("these strategies reject nothing").current()
    }

    /// A number below `bound`, or 0 if there is none.
    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.draw(0..bound.max(1))
    }

    pub(super) fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub(super) fn pick<T: Clone, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)].clone()
    }

    pub(super) fn pick_any<'c, T>(&mut self, choices: &'c [T]) -> Option<&'c T> {
        choices.get(self.below(choices.len()))
    }

    pub(super) fn pick_mut<'c, T>(&mut self, choices: &'c mut [T]) -> Option<&'c mut T> {
        choices.get_mut(self.below(choices.len()))
    }
}
