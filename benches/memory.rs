//! The memory figures of docs/performance.md. Counting allocations slows them, so this is a program of its own.

#[path = "speed/documents.rs"]
mod documents;
#[allow(dead_code, reason = "only the elementwise graph is measured")]
#[path = "speed/graphs.rs"]
mod graphs;

use peak_alloc::PeakAlloc;
use shapewright::{Format, Loader};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const MILLION: usize = 1_000_000;

/// The most bytes that `work` holds at once.
fn peak(work: impl FnOnce()) -> f64 {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    work();
    (HEAP.peak_usage() - before) as f64
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let loader = Loader::new();
    let before = HEAP.current_usage();
    let graph = graphs::elementwise(MILLION)?;
    let shapes = shapewright::infer::infer(&graph, loader.rules());
    println!(
        "a million elementwise nodes: {} bytes a node for graph and shapes",
        (HEAP.current_usage() - before) / MILLION
    );
    assert!(shapes.is_valid());

    for &format in Format::ALL {
        let [small, medium, large] = [MILLION / 100, MILLION / 10, MILLION].map(|operations| {
            let (name, bytes) = (format!("generated.{format}"), documents::document(format, operations));
            peak(|| assert!(loader.load_bytes(&name, bytes).is_ok_and(|model| model.report().is_valid())))
        });
        println!(
            "{format}: {:.0} MB for a million operations; tenfold steps cost {:.1} and {:.1}",
            large / 1e6,
            medium / small,
            large / medium
        );
    }
    Ok(())
}
