//! Never change a file under `v1`: they stand for what users have stored.

use ir_core::{Attribute, DType, Dialect, DialectType, Dim, Limits, OpTable, Tensor, TensorShape, Type};
use ir_syntax::swir;

const EVERYTHING: &str = include_str!("v1/everything.swir");
const LITERALS: &str = include_str!("v1/literals.swir");
const BY_HAND: &str = include_str!("v1/by_hand.swir");

fn in_the_newest_version(text: &str) -> String {
    text.replacen("swir 1", &format!("swir {}", swir::VERSION), 1)
}

#[test]
fn every_statement_opens() {
    let graph = swir::parse(EVERYTHING, &[]).unwrap();
    assert_eq!(swir::print(&graph), in_the_newest_version(EVERYTHING));
    assert_eq!(graph.inputs().map(|(name, _)| name).collect::<Vec<_>>(), ["image", "mask", "untyped"]);
    assert_eq!(graph.dialects().next(), Some(("toy", Some(3))));
    let producer = |name| graph.find_value(name).unwrap().producer().unwrap();
    assert_eq!((producer("feature").op().dialect(), producer("7").op().name()), ("toy.extra", "extra.op"));
    assert_eq!(producer("left").attr("axis"), Some(&Attribute::Int(-1)));
    assert_eq!(graph.preconditions()[1].symbols()[0].value(), graph.inputs().nth(1).map(|(_, mask)| mask.id()));
    assert!(ir_core::verify(&graph, &Limits::default()).is_empty());
}

#[test]
fn every_literal_keeps_its_meaning() {
    let graph = swir::parse(LITERALS, &[]).unwrap();
    assert_eq!(swir::print(&graph), in_the_newest_version(LITERALS));
    let (m, n) = (Dim::named("m"), Dim::named("n"));
    let sizes = [Dim::unknown(), -&n + 6, &m * &n * 2, &n / &m, &n % 3, n.min(512), m.max(&n), m.broadcast(&n)];
    let odd_type = DialectType::new("odd name").with_parameters([Attribute::from("text"), 1.into()]).with_dims([&n]);
    let scalar = Type::tensor(DType::F32, TensorShape::scalar());
    let types = [Type::Unknown, Type::tuple([]), Type::tuple([scalar]), Type::tensor(None, [2])];
    let named = ["plain", "t.bare"].map(|name| DialectType::new(name).into());
    let constants = [
        Tensor::scalar(-0.0f32),
        Tensor::vector(vec![f64::NAN, f64::INFINITY]),
        Tensor::vector(vec![true, false]),
        Tensor::vector(Vec::<u8>::new()),
        Tensor::from_strings([1, 1], ["}"]).unwrap(),
    ];
    // A tensor without its elements equals only itself.
    let absent = graph.nodes().find_map(|node| node.attr("f")?.get::<&Tensor>()).unwrap();
    assert_eq!((absent.ty(), absent.name()), (Type::tensor(DType::F32, [n.clone(), Dim::unknown()]), Some("")));
    let constants = [&constants[..], std::slice::from_ref(absent)].concat();
    let cases: [(&str, Attribute); 6] = [
        ("scalars", [Attribute::None, false.into(), i64::MIN.into(), i64::MAX.into()].into()),
        ("floats", [0.5, -0.0, 1e-5, f64::MAX, 5e-324, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 3.0].into()),
        ("strings", ["", "\"\\\n\r\t\0\x1b ' # é"].into()),
        ("sizes", sizes.into_iter().chain(["min", "it's \\ \x1b"].map(Dim::named)).collect()),
        ("types", types.into_iter().chain(named).chain([odd_type.into(), Type::Variable("T".into())]).collect()),
        ("constants", constants.into()),
    ];
    for (op, expected) in cases {
        let node = graph.nodes().find(|node| node.op().name() == op).unwrap();
        assert_eq!(node.attrs().map(|(_, value)| value).collect::<Attribute>(), expected, "{op}");
    }
}

#[test]
fn what_only_people_write_opens() {
    struct Known;
    impl Dialect for Known {
        fn name(&self) -> &str {
            "known"
        }

        fn operations(&self) -> OpTable {
            OpTable::default()
        }
    }
    let expected = r#"swir 1 {
dialect t 2
dialect known

function @"id"(%p) {
  yield(%p)
}

input %0 as "x"
require n >= 3
require n <= 8 or n == 12
%early: f32[2*n + 1] = t.f(s = "Aé'") as "word"
%late = t.g(%early, k = 1000.0, j = [1, 2])
%sum = known.add(%late, %0)
known.add(%sum, %sum)
known.add(%0, %0) region() {
  %dead = t.f()
  yield()
}
output %sum
}
"#;
    assert_eq!(swir::print(&swir::parse(BY_HAND, &[&Known]).unwrap()), in_the_newest_version(expected));
}

#[test]
fn no_start_of_a_printed_file_opens() {
    for length in 0..EVERYTHING.trim_end().len() {
        assert!(swir::parse(&EVERYTHING[..length], &[]).is_err(), "{}", &EVERYTHING[..length]);
    }
}

#[test]
fn any_way_of_saving_gives_the_same_graph() {
    let variants = [
        EVERYTHING.replace('\n', "\r\n"),
        EVERYTHING.replace('\n', "\r"),
        EVERYTHING.replace('\n', " # größe\n"),
        EVERYTHING.replace("  ", "\t"),
        format!("\u{feff}{}", EVERYTHING.trim_end()),
    ];
    for text in variants {
        assert_eq!(swir::print(&swir::parse(&text, &[]).unwrap()), in_the_newest_version(EVERYTHING));
    }
}
