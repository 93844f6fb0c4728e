//! Prints random syntax trees and parses them again.

use std::borrow::Cow;

use ir_core::Limits;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use proptest::{num, option};

use super::parse_document;
use super::tree::*;

fn placed<T>(node: T) -> Spanned<T> {
    Spanned::unplaced(node)
}

fn text() -> impl Strategy<Value = Cow<'static, str>> + Clone {
    vec(select(&['a', 'i', 'f', '_', '1', ' ', '\'', '"', '\\', '#', ';', '\n', '\r', 'é'][..]), 0..4)
        .prop_map(|characters| characters.into_iter().collect())
}

fn name() -> impl Strategy<Value = Name<'static>> + Clone {
    let awkward = select(&["x", "i", "e5", "inf", "in", "scalar", "graph", "format"][..]).prop_map(Cow::from);
    prop_oneof![awkward, text()].prop_map(placed)
}

fn primitive() -> impl Strategy<Value = Primitive> + Clone {
    select(&[Primitive::Integer, Primitive::Scalar, Primitive::Logical, Primitive::String, Primitive::Generic][..])
}

fn chain(operand: BoxedStrategy<Expr<'static>>) -> impl Strategy<Value = ExprKind<'static>> {
    use BinaryOp::*;
    const LEVELS: &[&[BinaryOp]] = &[
        &[In],
        &[And, Or],
        &[Less, LessOrEqual, Greater, GreaterOrEqual, Equal, NotEqual],
        &[Add, Subtract],
        &[Multiply, Divide],
        &[Power],
    ];
    (select(LEVELS), operand.clone(), vec((0..6_usize, operand), 1..3)).prop_map(|(level, first, rest)| {
        let rest = rest.into_iter().map(|(pick, operand)| (level[pick % level.len()], operand));
        ExprKind::Binary(Box::new(first), rest.collect())
    })
}

fn expr() -> BoxedStrategy<Expr<'static>> {
    let scalar = num::f64::POSITIVE | num::f64::NEGATIVE | num::f64::NORMAL | num::f64::ZERO | num::f64::INFINITE;
    let leaf = prop_oneof![
        name().prop_map(|name| ExprKind::Name(name.node)),
        prop_oneof![-3..3_i64, Just(i64::MIN), Just(i64::MAX)].prop_map(ExprKind::Integer),
        scalar.prop_map(ExprKind::Scalar),
        any::<bool>().prop_map(ExprKind::Logical),
        text().prop_map(ExprKind::String),
    ];
    let compound = |inner: BoxedStrategy<Expr<'static>>| {
        let boxed = || inner.clone().prop_map(Box::new);
        let argument = (option::of(name()), inner.clone()).prop_map(|(name, value)| Argument { name, value });
        let unary = select(&[UnaryOp::Plus, UnaryOp::Minus, UnaryOp::Not][..]);
        let builtin =
            select(&[Builtin::ShapeOf, Builtin::LengthOf, Builtin::RangeOf, Builtin::Convert(Primitive::Scalar)][..]);
        let kind = prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(ExprKind::Array),
            1 => vec(inner.clone(), 2..4).prop_map(ExprKind::Tuple),
            2 => (unary, boxed()).prop_map(|(operator, operand)| ExprKind::Unary(operator, operand)),
            4 => chain(inner.clone()),
            1 => (boxed(), boxed()).prop_map(|(sequence, index)| ExprKind::Index(sequence, index)),
            1 => (boxed(), option::of(boxed()), option::of(boxed()))
                .prop_map(|(sequence, begin, end)| ExprKind::Range(sequence, begin, end)),
            1 => [inner.clone(), inner.clone(), inner.clone()].prop_map(|[then, condition, otherwise]| {
                ExprKind::IfElse(Box::new(IfElse { then, condition, otherwise }))
            }),
            1 => (vec((name(), inner.clone()), 1..3), option::of(inner.clone()), inner.clone()).prop_map(
                |(iterators, filter, item)| ExprKind::Comprehension(Box::new(Comprehension { iterators, filter, item }))
            ),
            1 => (builtin, boxed()).prop_map(|(builtin, argument)| ExprKind::Builtin(builtin, argument)),
            1 => (name(), option::of(primitive()), vec(argument, 0..3))
                .prop_map(|(name, generic, arguments)| ExprKind::Call(Box::new(Call { name, generic, arguments }))),
        ];
        kind.prop_map(placed)
    };
    leaf.prop_map(placed).prop_recursive(4, 24, 3, compound).boxed()
}

fn body() -> impl Strategy<Value = Vec<Assignment<'static>>> {
    let pattern = name().prop_map(Pattern::Name).prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(|parts| Pattern::Array(placed(parts))),
            vec(inner, 2..4).prop_map(|parts| Pattern::Tuple(placed(parts))),
        ]
    });
    vec((pattern, expr()).prop_map(|(target, value)| Assignment { target, value }), 0..4)
}

fn fragment() -> impl Strategy<Value = Fragment<'static>> {
    let leaf =
        prop_oneof![primitive().prop_map(TypeSpec::Primitive), option::of(primitive()).prop_map(TypeSpec::Tensor)];
    let ty = leaf.prop_recursive(3, 6, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(Box::new).prop_map(TypeSpec::Array),
            vec(inner, 2..4).prop_map(TypeSpec::Tuple)
        ]
    });
    let parameter =
        (name(), ty.clone(), option::of(expr())).prop_map(|(name, ty, default)| Parameter { name, ty, default });
    let result = (name(), ty).prop_map(|(name, ty)| Parameter { name, ty, default: None });
    let generic = option::of(option::of(primitive()).prop_map(|default| Generic { default }));
    (name(), generic, vec(parameter, 0..3), vec(result, 1..3), option::of(body())).prop_map(
        |(name, generic, parameters, results, body)| Fragment {
            declaration: Declaration { name, generic, parameters, results },
            body,
        },
    )
}

fn document() -> impl Strategy<Value = Document<'static>> {
    let lines = &[("KHR_one", ""), ("VENDOR_two", ""), ("tract_symbol", "S"), ("tract_assert", "tg: S >= 1")][..];
    let extension = select(lines).prop_map(|(name, text)| Extension { name: placed(name.into()), text: placed(text) });
    let graph = (name(), vec(name(), 0..3), vec(name(), 1..3)).prop_map(|(name, inputs, outputs)| GraphDeclaration {
        name,
        inputs,
        outputs,
    });
    ((0..3_u32, 0..12_u32), vec(extension, 0..3), vec(fragment(), 0..2), graph, body()).prop_map(
        |(version, extensions, fragments, graph, body)| Document {
            version: Some(placed(version)),
            extensions,
            fragments,
            graph: Some(graph),
            body,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_printed_document_parses_back(document in document()) {
        let text = document.to_string();
        prop_assert_eq!(parse_document(&text, &Limits::default()).into_result(), Ok(document), "{}", text);
    }
}
