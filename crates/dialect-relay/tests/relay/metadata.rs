//! `meta[...]`: constants, sizes and attributes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use dialect_relay::Relay;
use ir_core::Tensor;
use serde_json::{Value, json};

use shape_infer::{InferOptions, infer_with};

use crate::{check_faults, check_types, expand, findings, print, read};

/// A module whose metadata lists `entries` under `key`. The given nodes are numbered from 3.
pub(crate) fn module(code: &str, key: &str, entries: &[usize], nodes: Value, arrays: &[String]) -> String {
    let root = json!({"type_key": "Map", "keys": [key], "data": [2]});
    let head = [json!({"type_key": ""}), root, json!({"type_key": "Array", "data": entries})];
    let nodes = [&head, &nodes.as_array().unwrap()[..]].concat();
    format!("{code}\n#[metadata]\n{}", json!({"root": 1, "nodes": nodes, "b64ndarrays": arrays}))
}

fn array([kind, bits]: [u8; 2], dims: &[i64], elements: &[u8]) -> String {
    let mut bytes = 0xDD5E_40F0_96B4_A13F_u64.to_le_bytes().to_vec();
    bytes.extend([0; 16].iter().chain(&(dims.len() as u32).to_le_bytes()).chain(&[kind, bits, 1, 0]));
    bytes.extend(dims.iter().chain(&[elements.len() as i64]).flat_map(|number| number.to_le_bytes()));
    BASE64_STANDARD.encode([&bytes, elements].concat())
}

fn with_constant(code: &str, array: String) -> String {
    module(code, "relay.Constant", &[3], json!([{"type_key": "relay.Constant", "attrs": {"data": "0"}}]), &[array])
}

#[test]
fn a_constant_has_the_type_of_its_data() {
    let stale = "fn () { meta[relay.Constant][0] /* ty=T(9) */ }";
    let weights = array([2, 32], &[40, 50], &[7; 8000]);
    check_types(&[
        (&with_constant(stale, weights.clone()), "@main", "T(40, 50)"),
        (&with_constant(stale, array([1, 1], &[3], &[1, 0, 1])), "@main", "Tensor[(3), bool]"),
        (&with_constant(stale, array([4, 16], &[], &[0, 0])), "@main", "bfloat16"),
        (&with_constant(stale, array([0, 8], &[0, 2], &[])), "@main", "Tensor[(0, 2), int8]"),
        (&with_constant(stale, array([0, 4], &[3], &[1, 2, 3])), "@main", "Tensor[(3), int4]"),
    ]);
    assert!(print(&with_constant(stale, weights.clone())).contains(&weights));
}

#[test]
fn a_constant_of_any_length_gives_its_elements() {
    for length in (0..4).chain(1480..1500) {
        let elements: Vec<u8> = (0..length).map(|at| at as u8).collect();
        let (_, model) = read(&with_constant("fn () { meta[relay.Constant][0] }", array([1, 8], &[length], &elements)));
        let tensor: &Tensor = model.graph.nodes().find_map(|node| node.attr("value")?.get()).unwrap();
        assert_eq!(tensor.bytes().unwrap()[..], elements, "{length}");
    }
}

#[test]
fn without_metadata_a_comment_types_every_use_of_a_constant() {
    let text = "def @f() { meta[relay.Constant][4] /* ty=T(2, 3) span=w:0:0 */ }
                def @main() { let %w = meta[relay.Constant][4]; (%w, meta[relay.Constant][4]) }";
    check_types(&[(text, "@main", "(T(2, 3), T(2, 3))")]);
}

#[test]
fn sizes_have_names_and_formulas() {
    let nodes = json!([
        {"type_key": "tir.Var", "attrs": {"name": "4"}},
        {"type_key": "runtime.String", "repr_str": "n"},
        {"type_key": "tir.Mul", "attrs": {"a": "3", "b": "6"}},
        {"type_key": "IntImm", "attrs": {"value": "2"}},
        {"type_key": "tir.Var", "attrs": {"name": "4"}},
        {"type_key": "tir.Add", "attrs": {"a": "8", "b": "8"}},
    ]);
    let sized = |code: &str| module(&code.replace('#', "meta[tir.Var]"), "tir.Var", &[3, 5, 7, 8], nodes.clone(), &[]);
    let doubling = "def @twice(%v: T(#[0])) { concatenate((%v, %v)) }
                    def @open(%v: T(?)) -> T(?) { exp(%v) }
                    def @main(%x: T(#[0]), %y: T(#[2])) { (@twice(@twice(%x)), @open(%y)) }";
    check_types(&[
        (&sized("fn (%x: T(#[0], #[1])) { exp(%x) }"), "@main", "T(n, 2*n)"),
        // Two variables of one name are two sizes.
        (&sized("fn (%x: T(#[0], #[2])) { %x }"), "@main", "T(n, n_7)"),
        // A formula that mentions itself is no size.
        (&sized("fn (%x: T(#[3])) { %x }"), "@main", "T(?)"),
        (&sized(doubling), "@main", "(T(4*n), T(n_7))"),
    ]);
    let square = "def @f(%m: T(#[0], #[0])) { 1 }\ndef @main(%x: T(2, 3)) { @f(%x) }";
    check_faults(&[(&sized(square), &["2: sizes 2 and 3"])]);
}

#[test]
fn the_name_of_a_size_may_be_in_base64() {
    let name = json!({"type_key": "runtime.String", "repr_b64": BASE64_STANDARD.encode("größe")});
    let nodes = json!([{"type_key": "tir.Var", "attrs": {"name": "4"}}, name]);
    let (_, model) = read(&module("fn (%x: T(meta[tir.Var][0])) { %x }", "tir.Var", &[3], nodes, &[]));
    let (_, input) = model.graph.inputs().next().unwrap();
    assert_eq!(input.declared_type().unwrap().dims().unwrap(), [ir_core::Dim::named("größe")]);
}

/// A module in which `#` is the size `n`.
fn with_size_n(code: &str) -> String {
    let nodes =
        json!([{"type_key": "tir.Var", "attrs": {"name": "4"}}, {"type_key": "runtime.String", "repr_str": "n"}]);
    module(&code.replace('#', "meta[tir.Var][0]"), "tir.Var", &[3], nodes, &[])
}

#[test]
fn a_fixed_size_leaves_a_called_global_its_own() {
    let globals = r#"def @twice(%v: T(#)) { concatenate((%v, %v)) }
                     def @halves(%v: T(#)) { split(%v, indices_or_sections=2).0 }
                     def @outer(%v: T(#)) { @halves(%v) }
                     def @zeros() { zeros(shape=[#], dtype="float32") }
                     def @unused(%v: T(#)) { let %even = @outer(@twice(%v)); %v }"#;
    let cases = [
        ("@twice(%x)", "f32[6]"),
        ("@twice(@twice(%x))", "f32[12]"),
        ("@twice(%y)", "f32[10]"),
        ("@outer(@twice(%x))", "f32[3]"),
        ("@halves(%x)", "`@halves` demands n % 2 == 0, but n = 3"),
        ("@outer(%y)", "`@outer` demands n % 2 == 0, but n = 5"),
        // No parameter has this `n`, so it is the one that is fixed.
        ("@zeros()", "f32[3]"),
    ];
    for (call, expected) in cases {
        let (_, model) = read(&with_size_n(&format!("{globals} def @main(%x: T(#), %y: T(5)) {{ {call} }}")));
        let shapes = infer_with(&model.graph, &Relay, &InferOptions::default().with_size("n", 3));
        let (_, output) = model.graph.outputs().next().unwrap();
        let error = shapes.diagnostics().pop().map(|error| error.message);
        let found = error.unwrap_or_else(|| shapes.type_of(output.id()).to_string());
        assert!(found.ends_with(expected), "{call}: {found}");
        assert_eq!(shapes.signature("@unused").unwrap().results[0].to_string(), "f32[3]");
    }
}

#[test]
fn a_called_global_is_written_with_its_own_size() {
    let code = "def @twice(%v: T(#)) { concatenate((%v, %v)) } def @main(%x: T(#)) { @twice(@twice(%x)) }";
    let (_, model) = read(&with_size_n(code));
    let shapes = infer_with(&model.graph, &Relay, &InferOptions::default().with_size("n", 3));
    check_types(&[(&dialect_relay::print(&shapes, &model.extras).unwrap(), "@main", "T(12)")]);
}

#[test]
fn a_fixed_size_is_written_as_its_value() {
    let code = r#"fn (%x: T(#)) { let %y: T(#) = %x; (%y, zeros(shape=[#], dtype="float32")) }"#;
    let (_, model) = read(&with_size_n(code));
    let shapes = infer_with(&model.graph, &Relay, &InferOptions::default().with_size("n", 3));
    let written = dialect_relay::print(&shapes, &model.extras).unwrap();
    assert!(!written.contains("meta[tir.Var]"), "{written}");
    assert_eq!(findings(&written).types["@main"], expand("(T(3), T(3))"));
}

#[test]
fn a_caller_gets_no_size_that_rests_on_an_assumption() {
    // A 0 in the new shape would copy the data's size, so `dyn.reshape` assumes that there is none.
    let code = |operator: &str| {
        let code = format!(
            r#"def @f(%v: T(?), %like: T(?)) -> T(?) {{ {operator}(%v, shape_of(%like, dtype="int64")) }}
               def @main(%v: T(?), %x: T(#)) {{ @f(%v, %x) }}"#
        );
        with_size_n(&code)
    };
    check_types(&[(&code("dyn.broadcast_to"), "@main", "T(n)"), (&code("dyn.reshape"), "@main", "T(?)")]);
}

#[test]
fn attributes_come_from_boxes_and_attribute_nodes() {
    let split = "fn (%x: T(6)) { split(%x, indices_or_sections=[meta[runtime.BoxInt][0]]) }";
    let boxed = json!([{"type_key": "runtime.BoxInt", "repr_str": "2"}]);
    let cumsum = "fn (%x: T(2, 3)) { cumsum(%x, meta[relay.attrs.ScanopAttrs][0]) }";
    let scan = |axis: &str| {
        let nodes = json!([
            {"type_key": "relay.attrs.ScanopAttrs", "attrs": {"axis": axis, "dtype": "int64", "exclusive": "4"}},
            {"type_key": "IntImm", "attrs": {"dtype": "int32", "value": "1"}},
        ]);
        module(cumsum, "relay.attrs.ScanopAttrs", &[3], nodes, &[])
    };
    check_types(&[
        (&module(split, "runtime.BoxInt", &[3], boxed, &[]), "@main", "(T(2), T(4))"),
        (&scan("4"), "@main", "Tensor[(2, 3), int64]"),
        (&scan("0"), "@main", "Tensor[(6), int64]"),
    ]);
    assert!(print(&scan("0")).contains("cumsum(%x, meta[relay.attrs.ScanopAttrs][0])"));
}

#[test]
fn broken_metadata_is_reported_where_it_is_used() {
    let first = "fn () {\n meta[relay.Constant][0] }";
    let valid = array([2, 32], &[1], &[0; 4]);
    let endless = json!([{"type_key": "Array", "data": [3]}]);
    check_faults(&[
        (&with_constant("fn () {\n meta[relay.Constant][1] }", valid.clone()), &["2: no such entry"]),
        (&with_constant(first, valid[..20].to_owned()), &["2: cut short"]),
        (&with_constant(first, array([2, 32], &[2], &[0; 4])), &["2: cut short"]),
        (&with_constant(first, array([2, 32], &[2000], &[0; 8000])[..4000].to_owned()), &["2: cut short"]),
        (&with_constant(first, array([2, 32], &[3000], &[0; 8000])), &["2: cut short"]),
        (&with_constant(first, array([2, 32], &[-1], &[])), &["2: cut short"]),
        (&with_constant(first, array([2, 24], &[], &[0; 3])), &["2: `float24` is not supported"]),
        (&module(first, "relay.Constant", &[9], json!([]), &[]), &["2: a node 9"]),
        (&module("fn (%x: T(2)) { sum(%x, axis=meta[Array][0]) }", "Array", &[3], endless, &[]), &["1: limit"]),
        (&format!("{first}\n#[metadata]\n{{\n\"root\": 1,\n\"nodes\": ["), &["6: the metadata is not valid"]),
    ]);
}
