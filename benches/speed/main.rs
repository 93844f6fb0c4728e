//! The speed figures of docs/performance.md that need no other tool. Each is a ratio within one run.
//!
//! With no argument it runs them all. `turns FILE` times a model from bytes to shapes for each line of its input, and
//! `write FORMAT OPERATIONS` prints a generated model; `peers.py` uses both.

mod documents;
mod graphs;
mod timing;

use std::error::Error;
use std::hint::black_box;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use petgraph::graph::{DiGraph, NodeIndex};
use shapewright::infer::infer;
use shapewright::ir::Graph;
use shapewright::{Format, Loader};
use smallvec::SmallVec;
use timing::{medians, medians_within};

type Outcome = Result<(), Box<dyn Error>>;

const MILLION: usize = 1_000_000;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let loader = Loader::new().with_dialect(&graphs::test_dialect(), graphs::test_dialect())?;
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["turns", file] => take_turns(&loader, file),
        ["write", format, operations] => {
            let format = Format::ALL.iter().find(|known| known.name() == *format).ok_or("no such format")?;
            Ok(std::io::stdout().write_all(&documents::document(*format, operations.parse()?))?)
        }
        chosen => {
            type Bench = fn(&Loader) -> Outcome;
            let all: [(&str, Bench); 3] = [("floor", floor), ("formats", formats), ("awkward", awkward)];
            all.iter()
                .filter(|(name, _)| chosen.is_empty() || chosen.contains(name))
                .try_for_each(|(_, run)| run(&loader))
        }
    }
}

/// The work of reading and inferring a valid model, and of dropping it again.
fn reading<'a>(loader: &'a Loader, name: String, bytes: impl Into<Arc<[u8]>>) -> impl FnMut() + 'a {
    let bytes = bytes.into();
    move || {
        assert!(
            loader.load_bytes(&name, bytes.clone()).is_ok_and(|model| model.report().is_valid()),
            "{name} is invalid"
        )
    }
}

/// Each line of input is the seconds that a turn lasts, and is answered with the median seconds of one run.
fn take_turns(loader: &Loader, file: &str) -> Outcome {
    let mut work = reading(loader, file.to_owned(), std::fs::read(file)?);
    for line in std::io::stdin().lines() {
        let [seconds] = medians_within(Duration::from_secs_f64(line?.parse()?), 1, [&mut work]);
        println!("{seconds}");
    }
    Ok(())
}

/// Inference beside the least that any engine must do: sort the nodes and copy a shape along each.
fn floor(loader: &Loader) -> Outcome {
    let graph = graphs::elementwise(MILLION)?;
    let mut bare = DiGraph::<(), ()>::new();
    graph.nodes().for_each(|_| _ = bare.add_node(()));
    for node in graph.nodes() {
        let index = |node: shapewright::ir::Node<'_>| NodeIndex::new(node.id().index());
        node.dependencies().for_each(|producer| _ = bare.add_edge(index(producer), index(node), ()));
    }
    let [ours, theirs] = medians([&mut || assert!(infer(&graph, loader.rules()).is_valid()), &mut || {
        let mut shapes = vec![SmallVec::<[i64; 4]>::new(); bare.node_count()];
        shapes[0] = [1, 64, 56, 56].into();
        for node in petgraph::algo::toposort(&bare, None).into_iter().flatten() {
            if let Some(producer) = bare.neighbors_directed(node, petgraph::Incoming).next() {
                shapes[node.index()] = shapes[producer.index()].clone();
            }
        }
        black_box(shapes);
    }]);
    println!("a million elementwise nodes: {:.0} ms, {:.2} times a bare toposort", ours * 1e3, ours / theirs);
    Ok(())
}

fn formats(loader: &Loader) -> Outcome {
    let work = |format: Format, operations| {
        let bytes = documents::document(format, operations);
        (bytes.len() as f64, reading(loader, format!("generated.{format}"), bytes))
    };
    let [(relay_bytes, mut relay), (nnef_bytes, mut nnef)] =
        [Format::Relay, Format::Nnef].map(|format| work(format, 40_000));
    let [relay, nnef] = medians([&mut relay, &mut nnef]);
    println!(
        "a byte of Relay takes {:.2} times as long as a byte of NNEF",
        (relay / relay_bytes) / (nnef / nnef_bytes)
    );
    for &format in Format::ALL {
        let [mut small, mut medium, mut large] =
            [MILLION / 100, MILLION / 10, MILLION].map(|operations| work(format, operations).1);
        let [small, medium, large] = medians([&mut small, &mut medium, &mut large]);
        println!(
            "{format}: {large:.2} s for a million operations; tenfold steps cost {:.1} and {:.1}",
            medium / small,
            large / medium
        );
    }
    Ok(())
}

fn awkward(loader: &Loader) -> Outcome {
    for (name, size, build) in graphs::AWKWARD {
        let inferring = |graph: Graph| move || assert!(infer(&graph, loader.rules()).is_valid(), "{name} is invalid");
        let [small, large] = medians([&mut inferring(build(size / 10)?), &mut inferring(build(size)?)]);
        println!("{size} {name}: {:.1} ms, {:.1} times a tenth of them", large * 1e3, large / small);
    }
    Ok(())
}
