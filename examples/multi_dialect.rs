//! Two dialects in one graph, each with its own rule: Pull → a [2, 3] operation → a [4, 5] operation → Push.

use shapewright::dialects::TestDialect;
use shapewright::infer::{MultiDialectRule, infer};
use shapewright::ir::{Graph, Type};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (small, large) = (TestDialect::new(&[2, 3]), TestDialect::new(&[4, 5]));

    let mut graph = Graph::new();
    let input = graph.input("input", Type::Unknown);
    let first = graph.op(&small, "fixed", [input]).value()?;
    let second = graph.op(&large, "fixed", [first]).value()?;
    graph.output("output", second)?;

    let mut rules = MultiDialectRule::new();
    let before = infer(&graph, &rules);
    rules.bind(&small, small.clone())?.bind(&large, large.clone())?;
    let after = infer(&graph, &rules);

    println!("{:<16}{:<10}both rules", "node", "no rule");
    for node in graph.nodes() {
        for value in node.results().map(|value| value.id()) {
            println!("{:<16}{:<10}{}", node.op().to_string(), before.type_of(value).to_string(), after.type_of(value));
        }
    }
    Ok(())
}
