//! A line on the terminal that shows the progress of long work.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::streams::complain;

/// Work that ends sooner shows nothing.
const QUIET_MILLISECONDS: u64 = 1000;
const REFRESH_MILLISECONDS: u64 = 200;
const CLEAR_LINE: &str = "\r\x1b[K";

pub(super) struct Progress {
    work: &'static str,
    /// `None` unless standard error is a terminal.
    started: Option<Instant>,
    /// When to draw the line next, in milliseconds from the start.
    due: AtomicU64,
}

impl Progress {
    pub(super) fn start(work: &'static str) -> Self {
        Self { work, started: io::stderr().is_terminal().then(Instant::now), due: QUIET_MILLISECONDS.into() }
    }

    pub(super) fn show(&self, nodes: usize) {
        let Some(elapsed) = self.started.map(|started| started.elapsed()) else { return };
        let now = u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX);
        if now >= self.due.load(Ordering::Relaxed) {
            self.due.store(now.saturating_add(REFRESH_MILLISECONDS), Ordering::Relaxed);
            complain(&format!("{CLEAR_LINE}{}: {nodes} nodes after {} s", self.work, elapsed.as_secs()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if *self.due.get_mut() > QUIET_MILLISECONDS {
            complain(CLEAR_LINE);
        }
    }
}
