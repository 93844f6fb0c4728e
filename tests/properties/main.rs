//! Properties of inference over random networks that mix dialects, judged by an independent evaluator.
//!
//! `network` describes a network as plain data, `generate` makes one up, `evaluate` runs it on shapes, and
//! `build` turns it into a graph. `PROPTEST_CASES` in the environment gives a longer search.

mod build;
mod chain;
mod evaluate;
mod generate;
mod inference;
mod network;
