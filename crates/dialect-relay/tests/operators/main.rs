//! Each operator's type relation, in the notation of [`shape_infer::testing`].

mod cost;
mod dynamic;
mod extremes;
mod layers;
mod tensors;

use dialect_relay::Relay;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    shape_infer::testing::check_rule(&Relay, &Relay, cases);
}
