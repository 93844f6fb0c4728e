//! What a local edit costs beside a full run of inference, and how the time of rewriting grows.
//!
//! Run it with `cargo bench --bench rewrite`.

use std::error::Error;
use std::time::Instant;

use shapewright::dialects::canonical::{AxisMap, Canonical, CanonicalRule, simplify};
use shapewright::infer::infer;
use shapewright::ir::{Graph, ValueId};
use shapewright::rewrite::{Patch, RewriteError, Rewriter};

type Outcome<T> = Result<T, Box<dyn Error>>;

const NODES: usize = 100_000;
const EDITS: usize = 1000;
const REPEATS: usize = 3;

/// A pool, which constrains a symbolic size, and then `layers` times a `forward` and a `relu`.
fn chain(input: &str, layers: usize) -> Outcome<(Graph, Vec<ValueId>)> {
    let (mut graph, mut values) = (Graph::new(), Vec::new());
    let mut last = graph.input("x", input.parse()?);
    last = graph.op(&Canonical, "feature_encode", [last]).attr("axes", AxisMap::NCHW).value()?;
    last = graph.op(&Canonical, "max_pool2d", [last]).attr("window", [3, 3]).value()?;
    for name in ["forward", "relu"].into_iter().cycle().take(2 * layers) {
        last = graph.op(&Canonical, name, [last]).value()?;
        values.push(last);
    }
    graph.output("y", last)?;
    Ok((graph, values))
}

fn fastest(mut seconds: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
    (0..REPEATS).try_fold(f64::INFINITY, |best, _| Ok(best.min(seconds()?)))
}

fn full_run(input: &str) -> Outcome<f64> {
    let (graph, _) = chain(input, NODES / 2)?;
    let start = Instant::now();
    let shapes = infer(&graph, &CanonicalRule);
    let seconds = start.elapsed().as_secs_f64();
    assert!(shapes.is_valid());
    Ok(seconds)
}

/// The mean time to insert a node and update the shapes.
fn local_edit(input: &str) -> Outcome<f64> {
    let (mut graph, values) = chain(input, NODES / 2)?;
    let mut shapes = infer(&graph, &CanonicalRule).suspend();
    let start = Instant::now();
    for &value in values.iter().step_by(NODES / EDITS) {
        let inserted = graph.op(&Canonical, "tanh", [value]).value()?;
        graph.replace_uses(value, inserted)?;
        shapes = shapes.update(&graph, &CanonicalRule).suspend();
    }
    Ok(start.elapsed().as_secs_f64() / EDITS as f64)
}

fn rewriting(input: &str, rewrites: usize) -> Outcome<f64> {
    let ((mut graph, _), rules) = (chain(input, rewrites)?, simplify());
    let start = Instant::now();
    let report = Rewriter::new(&mut graph, &CanonicalRule).apply(&rules)?;
    assert_eq!(report.times_fired("remove-forward"), rewrites);
    Ok(start.elapsed().as_secs_f64())
}

/// A pass that replaces each `relu` by a patch of its own.
fn patching(input: &str, patches: usize) -> Outcome<f64> {
    let (mut graph, values) = chain(input, patches)?;
    let start = Instant::now();
    let report = Rewriter::new(&mut graph, &CanonicalRule).run(|rewriter| {
        values.chunks(2).try_for_each(|layer| {
            let mut patch = Patch::new("swap", rewriter.graph());
            let operand = patch.link(layer[0]);
            let new = patch.op(&Canonical, "tanh", [operand]).value()?;
            patch.replace(layer[1], new);
            rewriter.commit(patch).map(drop)
        })?;
        Ok::<_, RewriteError>(())
    })?;
    assert_eq!(report.times_fired("swap"), patches);
    Ok(start.elapsed().as_secs_f64())
}

fn growth(what: &str, seconds: impl Fn(usize) -> Outcome<f64>) -> Outcome<()> {
    // Ten short runs are interrupted as often as one long one, where the fastest of them might escape.
    let few = fastest(|| (0..10).map(|_| seconds(NODES / 10)).sum())? / 10.0;
    let many = fastest(|| seconds(NODES))?;
    println!("  10^5 {what} / 10^4: {:.1} ({:.1} ms / {:.1} ms)", many / few, many * 1e3, few * 1e3);
    Ok(())
}

fn main() -> Outcome<()> {
    for input in ["f32[1, 3, 224, 224]", "f32[n, 3, h, w]"] {
        let (full, edit) = (fastest(|| full_run(input))?, fastest(|| local_edit(input))?);
        println!("{input}");
        println!(
            "  edit and update / full run: {:.4}% ({:.1} µs / {:.1} ms)",
            100.0 * edit / full,
            edit * 1e6,
            full * 1e3
        );
        growth("rewrites", |count| rewriting(input, count))?;
        growth("patches", |count| patching(input, count))?;
    }
    Ok(())
}
