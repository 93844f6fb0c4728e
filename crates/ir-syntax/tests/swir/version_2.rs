//! Never change a file under `v2`: they stand for what users have stored.

use ir_core::{Attribute, DType, Graph, Tensor};
use ir_syntax::swir;

const TENSORS: &str = include_str!("v2/tensors.swir");

fn attribute<'g>(graph: &'g Graph, name: &str) -> &'g Attribute {
    graph.nodes().filter_map(|node| node.attr(name)).next().unwrap()
}

#[test]
fn defaults_regions_and_tensors_open() {
    let graph = swir::parse(TENSORS, &[]).unwrap();
    assert_eq!(swir::print(&graph), TENSORS.replacen("swir 2", &format!("swir {}", swir::VERSION), 1));
    assert_eq!(*attribute(&graph, "default"), Tensor::vector(vec![0.1f32, -2.5]).into());
    assert_eq!(*attribute(&graph, "a"), Tensor::vector(vec![u64::MAX]).into());
    assert_eq!(*attribute(&graph, "d"), Tensor::from_ints(DType::I4, [3], [-8, 0, 7]).unwrap().into());
    assert_eq!(*attribute(&graph, "body"), Attribute::Region(0));
    let range = attribute(&graph, "b").get::<&Tensor>().unwrap().file_range().unwrap();
    assert_eq!((range.file.location(), range.offset), ("weights.bin", 64));
}
