//! Times pieces of work against each other.

use std::time::{Duration, Instant};

/// The median seconds of each piece of work. They take turns, so that a busy moment slows them all alike.
pub(crate) fn medians<const N: usize>(mut work: [&mut dyn FnMut(); N]) -> [f64; N] {
    const LEAST_ROUNDS: usize = 5;
    const ENOUGH: Duration = Duration::from_millis(300);
    let mut samples = [const { Vec::new() }; N];
    let start = Instant::now();
    while samples[0].len() < LEAST_ROUNDS || start.elapsed() < ENOUGH {
        for (work, samples) in work.iter_mut().zip(&mut samples) {
            let start = Instant::now();
            work();
            samples.push(start.elapsed().as_secs_f64());
        }
    }
    samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    })
}
