//! Threads for the command line: one a core, each with a stack that fits the nesting limit.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread::{self, Builder};

use shapewright::ir::{Limit, Limits};

/// The default limit fits the 2 MiB that any thread has.
fn needs_larger_stack(limits: &Limits) -> bool {
    limits.get(Limit::Nesting) > Limits::default().get(Limit::Nesting)
}

fn thread_for(limits: &Limits) -> Builder {
    const BYTES_A_LEVEL: usize = 16 << 10;
    let bytes = limits.get(Limit::Nesting).saturating_mul(BYTES_A_LEVEL).min(usize::MAX / 2);
    if needs_larger_stack(limits) { Builder::new().stack_size(bytes) } else { Builder::new() }
}

/// Runs `work` on a stack that is deep enough for `limits`, if the system has one.
pub(crate) fn with_stack_for<T: Send>(limits: &Limits, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if !needs_larger_stack(limits) {
        return Ok(work());
    }
    thread::scope(|scope| {
        let worker = thread_for(limits).spawn_scoped(scope, work)?;
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Does `work` for the items on every core, and hands the results to `take` in the items' order.
///
/// The caller's stack must fit `limits`, since it does the work if no other thread does.
pub(crate) fn for_each_in_order<I: Sync, T: Send>(
    items: &[I],
    limits: &Limits,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(T),
) {
    let workers = if items.len() > 1 { thread::available_parallelism().map_or(1, usize::from) } else { 0 };
    let (next, (results, arrivals)) = (AtomicUsize::new(0), mpsc::channel());
    let work_through = |results: mpsc::Sender<(usize, T)>| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).try_for_each(|result| results.send(result))
    };
    let mut due = 0;
    thread::scope(|scope| {
        for results in std::iter::repeat_n(results, workers.min(items.len())) {
            let _ = thread_for(limits).spawn_scoped(scope, || work_through(results).is_ok());
        }
        let mut early = BTreeMap::new();
        for (index, result) in arrivals {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                take(result);
                due += 1;
            }
        }
    });
    items.iter().skip(due).map(&work).for_each(take);
}
