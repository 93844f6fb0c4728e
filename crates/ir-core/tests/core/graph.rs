//! Building and editing graphs.

use ir_core::{AttrKind, Attribute, Copier, Dialect, Graph, GraphError, OpDecl, OpTable, Overlay, Type, ValueId};

pub(crate) struct Toy;

impl Dialect for Toy {
    fn name(&self) -> &str {
        "toy"
    }

    fn operations(&self) -> OpTable {
        OpTable::from_iter([
            OpDecl::new("relu").operands(1),
            OpDecl::new("add").operands(2),
            OpDecl::new("pool").operands(1).attr("window", AttrKind::INTS).attr_or("stride", AttrKind::Int, 1),
            OpDecl::new("constant").attr("value", AttrKind::Any),
            OpDecl::new("block").regions(1),
            OpDecl::new("clip").operands(1).versions(..11),
            OpDecl::new("clip").operands(1..=3).versions(11..),
        ])
    }

    fn newest_version(&self) -> Option<u32> {
        Some(11)
    }
}

fn users(graph: &Graph, value: ValueId) -> Vec<(String, usize)> {
    let mut users: Vec<_> =
        graph.value(value).unwrap().uses().map(|used| (used.node().op().name().to_owned(), used.position())).collect();
    users.sort();
    users
}

#[test]
fn use_lists_follow_edits() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let sum = graph.op(&Toy, "add", [x, x]).finish()?;
    let inserted = graph.op(&Toy, "relu", [x]).value()?;
    graph.replace_uses(x, inserted)?;
    assert_eq!(users(&graph, x), [("relu".into(), 0)]);
    assert_eq!(users(&graph, inserted), [("add".into(), 0), ("add".into(), 1)]);
    assert_eq!(graph.main().schedule().last(), Some(&sum));

    graph.set_operand(sum, 0, x)?;
    assert_eq!(users(&graph, inserted), [("add".into(), 1)]);
    graph.erase(sum)?;
    assert_eq!((users(&graph, x).len(), users(&graph, inserted).len(), graph.node_count()), (1, 0, 2));
    Ok(())
}

#[test]
fn stale_ids_and_used_values_are_refused() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let y = graph.op(&Toy, "relu", [x]).value()?;
    let (relu, push) = (graph.value(y)?.producer().unwrap().id(), graph.output("y", y)?);
    assert_eq!(graph.erase(relu), Err(GraphError::StillUsed(y)));
    graph.erase(push)?;
    graph.erase(relu)?;
    assert_eq!(graph.erase(relu), Err(GraphError::StaleNode(relu)));
    assert_eq!(graph.op(&Toy, "relu", [y]).value(), Err(GraphError::StaleValue(y)));
    assert_eq!((graph.node_count(), graph.outputs().count()), (1, 0));
    Ok(())
}

#[test]
fn erasing_a_node_releases_what_its_regions_read() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let body = graph.add_region();
    let inner = graph.op(&Toy, "relu", [x]).within(body).value()?;
    graph.set_results(body, [inner])?;
    let block = graph.op(&Toy, "block", []).region(body).finish()?;
    assert_eq!(graph.op(&Toy, "block", []).region(body).finish(), Err(GraphError::RegionInUse(body)));
    graph.erase(block)?;
    assert!(users(&graph, x).is_empty() && graph.value(inner).is_err() && graph.region(body).is_err());
    Ok(())
}

#[test]
fn a_region_cannot_contain_its_own_node() {
    let mut graph = Graph::new();
    let body = graph.add_region();
    assert_eq!(graph.op(&Toy, "block", []).region(body).within(body).finish(), Err(GraphError::RegionInUse(body)));
}

#[test]
fn the_version_picks_the_declaration() -> Result<(), GraphError> {
    for (version, most) in [(Some(6), 1), (Some(11), 3), (None, 3)] {
        let mut graph = Graph::new();
        let toy = graph.add_dialect(&Toy, version);
        let clip = graph.op_id(toy, "clip")?;
        assert_eq!(graph.operation(clip)?.decl().operand_count().max(), Some(most));
    }
    Ok(())
}

#[test]
fn an_overlay_keeps_the_newest_version_of_its_base() {
    struct Unversioned;

    impl Dialect for Unversioned {
        fn name(&self) -> &str {
            "toy"
        }

        fn operations(&self) -> OpTable {
            OpTable::from_iter([OpDecl::new("gelu").operands(1)])
        }
    }

    assert_eq!(Overlay::new(&Unversioned, &Toy).newest_version(), Some(11));
}

#[test]
fn a_misspelt_operation_gets_a_suggestion() {
    let error = Graph::new().op(&Toy, "rleu", []).finish().unwrap_err();
    assert_eq!(error.to_string(), "dialect `toy` has no operation `rleu`; did you mean `relu`?");
}

#[test]
fn petgraph_runs_on_the_graph_itself() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let first = graph.op(&Toy, "relu", [x]).finish()?;
    let y = graph.node(first)?.result(0).unwrap().id();
    let z = graph.op(&Toy, "relu", [y]).value()?;
    assert!(!petgraph::algo::is_cyclic_directed(&graph));
    assert_eq!(format!("{:?}", petgraph::dot::Dot::new(&graph)).matches("->").count(), 2);
    graph.set_operand(first, 0, z)?;
    assert_eq!(petgraph::algo::kosaraju_scc(&graph).iter().map(Vec::len).max(), Some(2));
    Ok(())
}

#[test]
fn nodes_that_share_attributes_are_edited_apart() -> Result<(), GraphError> {
    let attrs = |graph: &Graph, node| {
        Vec::from_iter(graph.node(node).unwrap().attrs().map(|(name, value)| format!("{name}={value}"))).join(" ")
    };
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let first = graph.op(&Toy, "pool", [x]).attr("window", [2]).finish()?;
    let [second, third] = [(); 2].map(|()| graph.build_like(first).operands([x]).finish().unwrap());
    let strided = graph.build_like(second).operands([x]).attr("stride", 2).finish()?;
    graph.set_attr(second, "window", [3])?;
    graph.set_attr(first, "stride", 4)?;
    let all = [first, second, third, strided].map(|node| attrs(&graph, node));
    assert_eq!(all, ["window=[2] stride=4", "window=[3]", "window=[2]", "window=[2] stride=2"]);

    graph.erase(first)?;
    assert_eq!(attrs(&graph, third), "window=[2]");
    assert_eq!(graph.build_like(first).finish(), Err(GraphError::StaleNode(first)));
    Ok(())
}

#[test]
fn a_shared_attribute_is_at_fault_in_each_node() -> Result<(), GraphError> {
    let faulty = |graph: &Graph| Vec::from_iter(ir_core::verify(graph, &Default::default()).iter().map(|it| it.node));
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let first = graph.op(&Toy, "pool", [x]).attr("window", "wide").finish()?;
    let second = graph.build_like(first).operands([x]).finish()?;
    assert_eq!(faulty(&graph), [first, second]);
    graph.set_attr(first, "window", [2])?;
    assert_eq!(faulty(&graph), [second]);
    Ok(())
}

#[test]
fn a_node_that_is_not_added_leaves_nothing_to_the_next() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    let (x, region) = (graph.input("x", Type::Unknown), graph.add_region());
    drop(graph.op(&Toy, "pool", [x, x]).attr("stride", 2).region(region));
    let relu = graph.op(&Toy, "relu", [x]).finish()?;
    let relu = graph.node(relu)?;
    assert_eq!((relu.operand_count(), relu.attrs().len(), relu.region_count()), (1, 0, 0));
    assert_eq!(users(&graph, x), [("relu".into(), 0)]);
    Ok(())
}

/// Adds a function that refers to `callee`.
fn add_caller(graph: &mut Graph, name: &str, callee: &str) -> Result<(), GraphError> {
    let body = graph.add_region();
    graph.op(&Toy, "constant", []).attr("value", Attribute::function(callee)).within(body).finish()?;
    graph.add_function(name, body, Vec::new(), None)
}

#[test]
fn a_long_ring_of_calls_is_copied_with_callees_first() -> Result<(), GraphError> {
    const LENGTH: usize = 10_000;
    let (mut source, mut target) = (Graph::new(), Graph::new());
    (0..LENGTH).try_for_each(|at| add_caller(&mut source, &format!("f{at}"), &format!("f{}", (at + 1) % LENGTH)))?;
    add_caller(&mut target, "f0", "f0")?;
    assert_eq!(Copier::new().function(source.function("f0").unwrap(), &mut target)?, "f0_1");

    let first_copy = target.functions().nth(1).unwrap();
    let call = first_copy.body().nodes().next().unwrap();
    assert_eq!((first_copy.name(), call.attr("value")), ("f9999", Some(&Attribute::function("f0_1"))));
    assert_eq!(target.functions().len(), LENGTH + 1);
    Ok(())
}

#[test]
fn a_graph_that_lost_a_function_is_not_as_read() -> Result<(), GraphError> {
    let mut graph = Graph::new();
    add_caller(&mut graph, "f", "f")?;
    graph.mark_as_read();
    graph.remove_function("absent");
    assert!(graph.is_as_read());
    graph.remove_function("f");
    assert!(!graph.is_as_read());
    Ok(())
}

#[test]
fn an_attribute_that_is_declared_again_is_replaced() {
    let decl = OpDecl::modelled_on("mine", &Toy, "pool", None).unwrap().attr_or("window", AttrKind::INTS, [2]);
    let defaults = decl.attrs().iter().map(|attr| attr.default_value().unwrap().to_string());
    assert_eq!(Vec::from_iter(defaults), ["[2]", "1"]);
}
