//! Feeds one reader, named by the variable `FORMAT`, through inference to every report, pass and writer.
//!
//! The variable `SURFACE` picks just one of those.

#![no_main]

use std::sync::LazyLock;

use shapewright::ir::{Limit, Limits};
use shapewright::{Format, Loader};

#[path = "../tests/mutation/exercise.rs"]
mod exercise;

static LOADER: LazyLock<Loader> = LazyLock::new(|| {
    let name = std::env::var("FORMAT").expect("FORMAT names a format");
    let format = Format::ALL.iter().find(|format| format.name() == name).expect("FORMAT names a format");
    // Instrumented code would take too long to reach the default limit, which has tests of its own.
    Loader::new().with_format(*format).with_limits(Limits::default().with(Limit::Expansion, 50_000))
});

static SURFACES: LazyLock<Vec<(&str, exercise::Surface)>> = LazyLock::new(|| {
    let chosen = std::env::var("SURFACE").ok();
    let surfaces = exercise::SURFACES.iter().filter(|(name, _)| chosen.as_ref().is_none_or(|it| it == name));
    Some(Vec::from_iter(surfaces.copied())).filter(|all| !all.is_empty()).expect("SURFACE names a surface")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::exercise(&LOADER, bytes, &SURFACES);
});
