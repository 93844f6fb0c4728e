//! What the printer writes, and that it reads back the same.

use dialect_relay::Relay;
use ir_core::{Attribute, Graph, OpDecl};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shape_infer::{RuleTable, infer};

use crate::{expand, findings, print, read};

#[test]
fn a_module_is_written_with_its_types() {
    let text = "fn (%x: T(?, 3), %w) { let %y = nn.dense(%x, %w, units=2, out_dtype=\"\"); clip(%y * 2f, a_min=-inff, a_max=6) }";
    let expected = r#"#[version = "0.0.5"]

def @main(%x: T(?, 3), %w: T(2, 3)) -> T(?, 2) {
  let %y = nn.dense(%x, %w, units=2, out_dtype="") /* ty=T(?, 2) */;
  %0 = multiply(%y, 2f) /* ty=T(?, 2) */;
  clip(%0, a_min=-inff, a_max=6f) /* ty=T(?, 2) */
}
"#;
    assert_eq!(print(text), expand(expected));
}

#[test]
fn a_name_given_to_an_input_size_is_kept() {
    for text in ["fn (%x: T(?, 3)) { exp(%x) }", include_str!("../fixtures/tour.relay")] {
        let (_, mut module) = read(text);
        let input = module.graph.inputs().next().unwrap().1.id();
        module.graph.declare_type(input, "f32[rows, 3]".parse().unwrap()).unwrap();
        let written = dialect_relay::print(&infer(&module.graph, &Relay), &module.extras).unwrap();
        assert_eq!(findings(&written).types["@main/%x"], expand("T(rows, 3)"), "{written}");
    }
}

#[test]
fn a_built_graph_is_written_unless_it_is_foreign() {
    let mut graph = Graph::new();
    let x = graph.input("1st input", "f32[2]".parse().unwrap());
    let y = graph.op(&Relay, "exp", [x]).value().unwrap();
    graph.output("y", y).unwrap();
    graph.output("x", x).unwrap();
    let write = |graph: &Graph| dialect_relay::print(&infer(graph, &Relay), &Default::default());
    assert_eq!(findings(&write(&graph).unwrap()).types["@main"], expand("(T(2), T(2))"));

    let foreign = RuleTable::new("mine").op(OpDecl::new("noise"), |_| Ok(()));
    graph.op(&foreign, "noise", []).name("n").finish().unwrap();
    assert_eq!(write(&graph).unwrap_err().to_string(), "mine.noise `n` cannot be written in Relay");
}

#[test]
fn a_let_keeps_its_device() {
    for annotation in ["", ": int32"] {
        let binding = format!("let %y {{virtual_device=VirtualDevice(device_type=2)}}{annotation} = ");
        let written = print(&format!("fn (%x: int32) {{ {binding}abs(%x); %y }}"));
        assert!(written.contains(&binding), "{written}");
    }
}

#[test]
fn a_side_effect_stays_before_the_statements_that_follow_it() {
    let cases = [
        ("(abs(ref_read(%r)), (ref_write(%r, 2); 3))", "let %v = ref_read(%r)"),
        ("ref_write(%r, abs(ref_read(%r))); 3", "%0 = ref_read(%r)"),
        ("%7 = ref_read(%r); ref_write(%r, 2); %7", "%7 = ref_read(%r)"),
    ];
    for (body, binding) in cases {
        let written = print(&format!("fn (%r: ref(int32)) {{ {body} }}"));
        assert!(written.contains(binding), "{written}");
        assert_eq!(print(&written), written);
    }
}

#[test]
fn an_operator_is_not_written_as_a_constructor_of_its_name() {
    let (_, module) = read("type Term { add(int32) } def @main() { 1 + 2 }");
    let error = dialect_relay::print(&infer(&module.graph, &Relay), &module.extras).unwrap_err();
    assert_eq!(error.to_string(), "the operator `add`, which a constructor hides, cannot be written in Relay");
}

fn float() -> impl Strategy<Value = String> {
    let special = prop::sample::select(&["inff", "-inff", "---inff64", "nanf", "-nanf", "-0f", "3.f"][..]);
    let finite = prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::NEGATIVE;
    prop_oneof![special.prop_map(str::to_owned), finite.prop_map(|value| format!("{value:e}f64"))]
}

/// An expression of type `T(?, 3)` in which `%x` and `%x.0` have that type. A `$` is for a new graph number.
fn expression() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "clip(A, a_min=F, a_max=G)",
        "nn.leaky_relu(B, alpha=F)",
        "(A) + (B) * -1.5f",
        "(A, 7i16, B).2",
        "(let %x = A; B)",
        "{ let %x.0: T(?, 3) = A; B }",
        "{ A; B }",
        "(%$ = A; add(%$, %$))",
        "if (1 < 2) { A } else { B }",
        "fn (%x: T(?, 3), Primitive=1) { A }(B)",
        "(let %f = fn (%x) { A }; %f(B))",
        "(let %go = fn (%n: int32) { if (%n == 0) { A } else { %go(%n - 1) } }; %go(3))",
        "match (Just(A)) { Just(%x) => B, Nothing => %x.0 }",
        "ref_read(ref(A))",
        "@first(A, B)",
    ];
    let leaf = prop::sample::select(&["%x", "%x.0"][..]).prop_map(str::to_owned);
    leaf.prop_recursive(5, 24, 2, |inner| {
        (prop::sample::select(FORMS), inner.clone(), inner, float(), float(), any::<u32>()).prop_map(
            |(form, a, b, f, g, number)| {
                let fill = |c: char| match c {
                    'A' => a.clone(),
                    'B' => b.clone(),
                    'F' => f.clone(),
                    'G' => g.clone(),
                    '$' => number.to_string(),
                    _ => c.to_string(),
                };
                form.chars().map(fill).collect()
            },
        )
    })
}

/// Every call of an operator, with its attributes, whose floats are compared by their bits.
fn calls(text: &str) -> Vec<(String, Vec<Attribute>)> {
    let (_, module) = read(text);
    let calls =
        module.graph.nodes().filter(|node| ["clip", "nn.leaky_relu", "add", "multiply"].contains(&node.op().name()));
    calls.map(|node| (node.op().to_string(), node.attrs().map(|(_, value)| value.clone()).collect())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn random_programs_read_back_the_same(body in expression()) {
        let text = format!(
            "type Maybe[A] {{ Just(A), Nothing }}
             def @first[A, B](%a: A, %b: B) -> A {{ %a }}
             def @main(%x: T(?, 3), %x.0: T(?, 3)) {{ {body} }}"
        );
        let printed = print(&text);
        for found in [findings(&text), findings(&printed)] {
            prop_assert_eq!(found.errors, [""; 0], "{}", printed);
            prop_assert_eq!(&found.types["@main"], &expand("T(?, 3)"));
        }
        prop_assert_eq!(calls(&printed), calls(&text));
        prop_assert_eq!(print(&printed), printed);
    }
}
