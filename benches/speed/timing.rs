//! Times pieces of work against each other.

use std::time::{Duration, Instant};

/// The median seconds of each piece of work. They take turns, so that a busy moment slows them all alike.
pub(crate) fn medians<const N: usize>(work: [&mut dyn FnMut(); N]) -> [f64; N] {
    medians_within(Duration::from_millis(300), 5, work)
}

/// The same, over at least this much time and this many rounds.
pub(crate) fn medians_within<const N: usize>(
    time: Duration,
    rounds: usize,
    mut work: [&mut dyn FnMut(); N],
) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    let start = Instant::now();
    while samples[0].len() < rounds || start.elapsed() < time {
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
