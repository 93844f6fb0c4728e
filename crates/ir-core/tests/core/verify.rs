//! The verifier reports every fault.

use ir_core::{Attribute, Graph, GraphError, Limits, RegionId, Type, verify};

use crate::graph::Toy;

fn faults(graph: &Graph) -> Vec<String> {
    verify(graph, &Limits::default()).iter().map(|fault| fault.kind.to_string()).collect()
}

#[test]
fn counts_and_attributes_are_all_reported_in_one_run() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    graph.op(&Toy, "add", [x]).results(2).finish()?;
    graph.op(&Toy, "add", [x]).operands([None]).finish()?;
    graph.op(&Toy, "pool", [x]).attr("strid", 2).attr("stride", "two").attr("stride", 2).finish()?;
    graph.op(&Toy, "block", []).finish()?;
    graph.op(&Toy, "constant", []).attr("value", Attribute::Region(0)).finish()?;
    graph.op(&Toy, "constant", []).attr("value", Attribute::function("f")).finish()?;
    graph.op(&Toy, "constant", []).attr("value", [[Attribute::function("g")]]).finish()?;
    let expected = [
        "expected 2 operands, found 1",
        "expected 1 result, found 2",
        "operand 1 is required but absent",
        "there is no attribute `strid`; did you mean `stride`?",
        "attribute `stride` must be an integer",
        "attribute `stride` is given twice",
        "attribute `window` is required",
        "expected 1 region, found 0",
        "attribute `value` stands for a region that the node does not have",
        "there is no function `f`",
        "there is no function `g`",
    ];
    assert_eq!(faults(&graph), expected);
    Ok(())
}

#[test]
fn a_value_does_not_leave_its_region() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let body = graph.add_region();
    let inner = graph.add_parameter(body, Type::Unknown)?;
    let block = graph.op(&Toy, "block", []).region(body).finish()?;
    graph.op(&Toy, "relu", [inner]).finish()?;
    assert_eq!(faults(&graph), ["operand 0 reads a value from a region that does not enclose this one"]);
    graph.erase(block)?;
    assert_eq!(faults(&graph), ["operand 0 reads a value that was erased"]);
    Ok(())
}

#[test]
fn a_cycle_through_a_region_is_found() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let body = graph.add_region();
    let block = graph.op(&Toy, "block", []).region(body).value()?;
    let after = graph.op(&Toy, "relu", [block]).value()?;
    graph.op(&Toy, "relu", [after]).within(body).finish()?;
    assert_eq!(faults(&graph), ["it depends on its own result, through a cycle of length 2"]);
    Ok(())
}

#[test]
fn regions_nested_past_the_limit_are_refused() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let mut inner = graph.add_region();
    for _ in 0..10_000 {
        let outer = graph.add_region();
        graph.op(&Toy, "block", []).region(inner).within(outer).finish()?;
        inner = outer;
    }
    assert_eq!(faults(&graph), ["the nesting limit of 128 is exceeded"]);
    Ok(())
}

#[test]
fn the_main_region_has_no_parameters_or_results() {
    let mut graph = Graph::new();
    assert_eq!(graph.add_parameter(RegionId::MAIN, Type::Unknown), Err(GraphError::MainRegion));
    assert_eq!(graph.set_results(RegionId::MAIN, []), Err(GraphError::MainRegion));
}

#[test]
fn an_opaque_operation_takes_each_attribute_once() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let unknown = graph.add_opaque_dialect("unknown", None);
    let op = graph.op_id_or_opaque(unknown, "op")?;
    graph.build(op).attr("a", 1).attr("b", 2).finish()?;
    graph.build(op).attr("a", 1).attr("b", 2).attr("a", 3).finish()?;
    assert_eq!(faults(&graph), ["attribute `a` is given twice"]);
    Ok(())
}

#[test]
fn a_required_attribute_counts_on_either_side_of_an_unknown_one() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    graph.op(&Toy, "pool", [x]).attr("window", [2]).attr("a", 1).finish()?;
    graph.op(&Toy, "pool", [x]).attr("b", 1).attr("window", [2]).finish()?;
    graph.op(&Toy, "pool", [x]).attr("stride", 2).finish()?;
    let expected = ["there is no attribute `a`", "there is no attribute `b`", "attribute `window` is required"];
    assert_eq!(faults(&graph), expected);
    Ok(())
}
