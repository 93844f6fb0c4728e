//! Threads for the command line, each with a stack that fits the nesting limit.

use std::{io, thread};

use ir_core::Limits;
use rayon::prelude::*;

/// Runs `work` on a stack that is deep enough for `limits`, if the system has one.
pub(super) fn with_stack_for<T: Send>(limits: &Limits, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if limits.stack_size() <= Limits::default().stack_size() {
        return Ok(work());
    }
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(limits.stack_size()).spawn_scoped(scope, work)?;
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Does `work` for the items on every core, and hands the results to `take` in the items' order.
///
/// The caller's stack must fit `limits`, since it does the work if no other thread can.
pub(super) fn for_each_in_order<I: Sync, T: Send>(
    items: &[I],
    limits: &Limits,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(T),
) {
    /// Results are handed over after each batch, so that a long run shows some as it goes.
    const BATCH: usize = 256;
    let pool = (items.len() > 1).then(|| rayon::ThreadPoolBuilder::new().stack_size(limits.stack_size()).build());
    let Some(Ok(pool)) = pool else { return items.iter().map(work).for_each(take) };
    for batch in items.chunks(BATCH) {
        pool.install(|| batch.par_iter().map(&work).collect::<Vec<T>>()).into_iter().for_each(&mut take);
    }
}
