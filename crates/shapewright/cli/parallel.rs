//! Threads for the command line: one a core, each with a stack that fits the nesting limit.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread::{self, Builder};

use shapewright::ir::{Limit, Limits};

/// The stack that the nesting limit needs, if a default thread's is too small. The default limit fits 2 MiB.
fn larger_stack(limits: &Limits) -> Option<usize> {
    const BYTES_A_LEVEL: usize = 16 << 10;
    const MOST_BYTES: usize = 2_000 << 20;
    let levels = limits.get(Limit::Nesting);
    (levels > Limits::default().get(Limit::Nesting)).then(|| levels.saturating_mul(BYTES_A_LEVEL).min(MOST_BYTES))
}

/// Runs `work` on a stack that is deep enough for `limits`.
pub(crate) fn with_stack_for<T: Send>(limits: &Limits, work: impl FnOnce() -> T + Send) -> T {
    let Some(bytes) = larger_stack(limits) else { return work() };
    thread::scope(|scope| {
        let worker = Builder::new().stack_size(bytes).spawn_scoped(scope, work).expect("the system can start a thread");
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Does `work` for the items on every core, and hands the results to `take` in the items' order.
pub(crate) fn for_each_in_order<I: Sync, T: Send>(
    items: &[I],
    limits: &Limits,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(T),
) {
    if let [only] = items {
        return take(with_stack_for(limits, || work(only)));
    }
    let (next, (results, arrivals)) = (AtomicUsize::new(0), mpsc::channel());
    let work_through = |results: mpsc::Sender<(usize, T)>| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).try_for_each(|result| results.send(result))
    };
    thread::scope(|scope| {
        for results in
            std::iter::repeat_n(results, thread::available_parallelism().map_or(1, usize::from).min(items.len()))
        {
            scope.spawn(|| with_stack_for(limits, || work_through(results).is_ok()));
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, result) in arrivals {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                take(result);
                due += 1;
            }
        }
    });
}
