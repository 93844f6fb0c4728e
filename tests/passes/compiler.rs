//! What a compiler does to an ONNX graph: conversion, sizes at run time, copying and joining.

use shapewright::infer::{Contents, RuleTable, infer};
use shapewright::ir::{Copier, DType, Dim, Graph, RegionId, Type};
use shapewright::onnx::Domain::Default as Onnx;
use shapewright::onnx::dtype_code;
use shapewright::rewrite::{
    Conversion, OperationCounts, Patch, Reason, RewriteError, Rewriter, Rule, RuleSet, Symbols, Target, TypeConverter,
    join, op, run,
};
use shapewright::syntax::swir::print;
use shapewright::{Loader, Model};

fn npu() -> RuleTable {
    RuleTable::new("npu").op_like("add", &Onnx, "Add", None).unwrap()
}

fn model(opset: u32, statements: &str) -> Model {
    let text = format!("swir 2; dialect onnx {opset}; {statements}").replace(';', "\n");
    let model = Loader::new().with_dialect(&npu(), npu()).unwrap().load_bytes("test.swir", text).unwrap();
    assert_eq!(model.infer().diagnostics(), []);
    model
}

fn type_of(model: &Model, name: &str) -> String {
    model.infer().type_of(model.find_value(name).unwrap().id()).to_string()
}

fn lower_add() -> RuleSet {
    let rule = Rule::matching("lower", op(&Onnx, "Add", [run("all")])).to(op(&npu(), "add", [run("all")]));
    RuleSet::from_iter([rule.unwrap()])
}

#[test]
fn a_borrowed_rule_carries_contents() {
    let mut model = model(
        18,
        "input %x: f32[n]; %s = onnx.Shape(%x); %t = onnx.Add(%s, %s); %y = onnx.ConstantOfShape(%t); output %y",
    );
    let report = model.rewrite_with(&lower_add()).unwrap();
    assert_eq!((report.times_fired("lower"), report.opened_values().len()), (1, 0));
    assert_eq!(type_of(&model, "y"), "f32[2*n]");
}

const CHAIN: &str = "input %x: f32[n]; %c = onnx.Constant(value_float = 2.0); %a = onnx.Add(%x, %c); \
                     %b = onnx.Add(%a, %x); %y = onnx.Sin(%b); output %y";

fn to_half() -> Conversion {
    let half = |ty: &Type| {
        Some(ty.as_tensor().filter(|it| it.dtype() == Some(DType::F32))?.clone().with_dtype(DType::F16).into())
    };
    let types = TypeConverter::new(half, |graph, value, ty| {
        graph.op(&Onnx, "Cast", [value]).attr("to", dtype_code(ty.dtype().unwrap()).unwrap()).value()
    });
    let target = Target::new().with_dialect(&npu()).with_op(&Onnx, "Constant");
    Conversion::new(target.with_types(|ty| ty.dtype() != Some(DType::F32)), lower_add()).with_types(types)
}

#[test]
fn a_conversion_casts_only_at_its_borders_and_lists_what_is_left() {
    let mut model = model(18, CHAIN);
    let (graph, rules) = model.edit();
    let left = Rewriter::new(graph, rules).convert(&to_half()).unwrap().left;
    assert_eq!(left.iter().map(|illegal| &illegal.reason).collect::<Vec<_>>(), [&Reason::NoRule]);
    assert!(left[0].label.contains("Sin"), "{left:?}");
    let counts = OperationCounts::of(model.graph());
    assert_eq!(["npu.add", "onnx.Cast", "onnx.Add"].map(|op| counts.get(op)), [2, 2, 0], "{}", print(model.graph()));
    let shapes = model.infer();
    let mut sums = model.graph().nodes().filter(|node| node.op().name() == "add").flat_map(|node| node.results());
    assert!(sums.all(|sum| shapes.type_of(sum.id()).to_string() == "f16[n]"));
    assert_eq!(type_of(&model, "y"), "f32[n]");
}

#[test]
fn a_full_conversion_that_fails_changes_nothing() {
    let mut model = model(18, CHAIN);
    let before = print(model.graph());
    let (graph, rules) = model.edit();
    let error = Rewriter::new(graph, rules).convert(&to_half().full()).unwrap_err();
    assert!(matches!(&error, RewriteError::Illegal { left, .. } if left.len() == 1), "{error}");
    assert_eq!(print(model.graph()), before);
}

#[test]
fn a_size_becomes_nodes_that_compute_it() {
    let host = model(18, "input %x: f32[n, m]; %y = onnx.Relu(%x); output %y");
    let shapes = host.infer();
    let at = host.find_value("y").unwrap().producer().unwrap();
    for text in ["7", "m", "n*m + 3", "(n + 1) // 2", "n - 2*m", "min(n, 5) + max(m, n)", "n % 3", "(n - 5) // 2"] {
        let (size, mut patch): (Dim, _) = (text.parse().unwrap(), Patch::new("size", host.graph()));
        let value = patch.size(&Onnx, &size, at, &shapes).unwrap();
        let mut graph = Graph::clone(&patch);
        let links = Vec::from_iter(graph.inputs().map(|(_, link)| link.id()));
        links.into_iter().for_each(|link| graph.declare_type(link, "f32[n, m]".parse().unwrap()).unwrap());
        let Some(Contents::Ints(elements)) = infer(&graph, host.rules()).contents(value).cloned() else {
            panic!("{text}")
        };
        let computed = &elements[0];
        for (n, m) in [(0, 0), (1, 4), (4, 1), (9, 6)] {
            let at_these = |size: &Dim| size.evaluate(|symbol| Some(if symbol.name() == Some("n") { n } else { m }));
            assert_eq!(at_these(computed), at_these(&size), "{text} became {computed}");
        }
    }
}

#[test]
fn a_node_is_not_copied_into_another_version_of_its_dialect() {
    let old = model(11, "input %x: f32[n, 4, 4]; %y = onnx.Softmax(%x); output %y");
    let mut new = model(17, "input %x: f32[n, 4, 4]").into_graph();
    let mut copier = Copier::new();
    copier.map(old.find_value("x").unwrap().id(), new.find_value("x").unwrap().id());
    let error = copier.operations(old.graph().main(), &mut new, RegionId::MAIN).unwrap_err().to_string();
    assert!(error.contains("11") && error.contains("17"), "{error}");
}

#[test]
fn a_size_that_depends_on_data_means_nothing_in_another_graph() {
    let text = "input %x: f32[n]; %found = onnx.NonZero(%x); output %found";
    let (first, mut second) = (model(18, text), model(18, text));
    let foreign = first.infer().type_of(first.find_value("found").unwrap().id()).clone();
    let input = second.edit().0.input("other", foreign);
    let shapes = second.infer();
    let count = |value| shapes.type_of(value).dims().unwrap()[1].clone();
    assert_ne!(count(input), count(second.find_value("found").unwrap().id()));
}

#[test]
fn joined_models_keep_their_own_symbols_and_check_their_link() {
    let first = model(18, "input %x: f32[n, 4]; %y = onnx.Concat(%x, %x, axis = 0); output %y");
    let second = model(18, "input %p: f32[k, 4]; input %q: f32[n, 4]; %z = onnx.Concat(%p, %q, axis = 0); output %z");
    let joined = join(&first.infer(), second.graph(), &[("y", "p")], Symbols::Separate).unwrap();
    assert_eq!(
        infer(&joined, first.rules()).type_of(joined.find_value("z").unwrap().id()).to_string(),
        "f32[2*n + n_2, 4]"
    );

    let narrow = model(18, "input %p: f32[k, 3]; output %p");
    let error = |links| join(&first.infer(), narrow.graph(), links, Symbols::Separate).unwrap_err().to_string();
    assert_eq!(error(&[("y", "p")]), "input `p` is f32[k, 3], and would be fed f32[2*n, 4]");
    assert!(error(&[("yy", "p")]).starts_with("there is no output `yy`"));
}
