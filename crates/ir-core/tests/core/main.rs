//! Tests of `ir-core` through its public API.

mod algebra_laws;
mod graph;
mod sizes;
mod tensor;
mod text;
mod verify;
