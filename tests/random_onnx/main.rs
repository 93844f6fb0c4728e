//! Seeded random ONNX graphs, with branches and loops, against inference at concrete sizes.

mod assumptions;
mod generate;
mod sizes;
mod surgery;

use proptest::test_runner::{Config, RngSeed};

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
