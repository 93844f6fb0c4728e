//! Holds every built-in dialect to the laws, and checks that the laws catch unsound rules.
//!
//! `LAW_CASES` and `LAW_SEED` in the environment give a longer or a different search.

#[cfg(feature = "nnef")]
mod nnef;
#[cfg(feature = "onnx")]
mod onnx;
#[cfg(feature = "relay")]
mod relay;
mod tutorial;
mod unsound;

use shapewright::dialects::{Canonical, CanonicalRule, TestDialect};
use shapewright::infer::laws::Laws;

#[track_caller]
fn check(laws: Laws<'_>) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<usize>().expect("a setting is a number"));
    laws.cases(setting("LAW_CASES").unwrap_or(12)).seed(setting("LAW_SEED").unwrap_or(0) as u64).check();
}

#[test]
fn canonical_rules_obey_the_laws() {
    check(Laws::new(&Canonical, &CanonicalRule).attr("convention", ["full", "valid"]));
}

#[test]
fn test_rules_obey_the_laws() {
    let dialect = TestDialect::new(&[2, 3]);
    // A branch has no operands for its regions to give, so the property tests cover it.
    check(Laws::new(&dialect, &dialect).skip(["branch"]));
}
