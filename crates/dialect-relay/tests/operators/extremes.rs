//! No combination of arguments and attributes makes a relation panic, or state a negative size.

use dialect_relay::Relay;
use ir_core::{AttrKind, Attribute, DType, Dialect, Graph, OpDecl, Type};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use shape_infer::ShapeRule;

const INTEGERS: &[i64] = &[0, 1, 1, 1, 2, 2, 3, -1, -2, -3, -4, 1 << 31, 1 << 62, i64::MAX, i64::MIN];
const NUMBERS: &[f64] = &[0.0, 0.5, 2.0, -1.0, 1e300, f64::INFINITY, f64::NAN];
const WORDS: &[&str] = &["", "NHWC", "NCHW", "NCHW4c", "GOIHW", "HWIO", "size", "xy", "values", "ij->ji", "é9"];
const TYPES: &[&str] = &[
    "_",
    "f32[*]",
    "f32[]",
    "i32[]",
    "i32[2]",
    "f32[n, 0]",
    "f32[2, 2, 2]",
    "f32[2, 2, 2, 2]",
    "f32[n, 2, h, 9223372036854775807]",
    "f32[2, 2, 2, 2, 4]",
    "(f32[2], _)",
    "(f32[2, n], f32[2, 2])",
    "()",
];

fn attribute(kind: AttrKind) -> BoxedStrategy<Attribute> {
    match kind {
        AttrKind::Bool => any::<bool>().prop_map_into().boxed(),
        AttrKind::Float => select(NUMBERS).prop_map_into().boxed(),
        AttrKind::String => select(WORDS).prop_map_into().boxed(),
        AttrKind::DType => select(&[DType::F32, DType::I32][..]).prop_map_into().boxed(),
        AttrKind::List(item) => prop::collection::vec(attribute(*item), 0..5).prop_map_into().boxed(),
        AttrKind::Any => prop_oneof![attribute(AttrKind::Int), attribute(AttrKind::INTS)].boxed(),
        _ => select(INTEGERS).prop_map_into().boxed(),
    }
}

/// Most attributes keep their defaults, so that a call gets past the first checks.
fn attributes(decl: &OpDecl) -> Vec<BoxedStrategy<Attribute>> {
    let one = |attr: &ir_core::AttrDecl| match attr.default_value() {
        Some(default) => prop_oneof![2 => Just(default.clone()), 1 => attribute(attr.kind())].boxed(),
        None => attribute(attr.kind()),
    };
    decl.attrs().iter().map(one).collect()
}

fn has_negative_size(decl: &OpDecl, types: &[&str], attributes: Vec<Attribute>) -> bool {
    let mut graph = Graph::new();
    let dialect = graph.add_dialect(&Relay, None);
    let input = |(at, ty): (usize, &&str)| graph.input(&format!("x{at}"), ty.parse::<Type>().unwrap());
    let operands: Vec<_> = types.iter().enumerate().map(input).collect();
    let names = decl.attrs().iter().map(|attr| attr.name());
    let op = graph.op_id(dialect, decl.name()).unwrap();
    let result = graph.build(op).operands(operands).attrs(names.zip(attributes)).value().unwrap();
    let shapes = shape_infer::infer(&graph, &Relay);
    shapes.type_of(result).any_dim(|size| matches!(size.as_constant(), Some(..0)))
}

#[test]
fn any_call_gives_a_type_or_an_error() {
    let operations = Relay.operations();
    for decl in operations.iter().filter(|decl| Relay.covers(Relay.name(), decl.name())) {
        let cases = 4 + 6 * decl.attrs().len() as u32;
        let config = Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() };
        let calls = (prop::collection::vec(select(TYPES), decl.operand_count().min()), attributes(decl));
        let outcome = TestRunner::new(config).run(&calls, |(types, attributes)| {
            prop_assert!(!has_negative_size(decl, &types, attributes));
            Ok(())
        });
        assert_eq!(outcome.map_err(|error| error.to_string()), Ok(()), "{}", decl.name());
    }
}
