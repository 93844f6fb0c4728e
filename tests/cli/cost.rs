//! Multiply-adds, bytes and peak memory.

use serde_json::{Value as Json, json};

use crate::{Folder, assert_has};

fn cost_in(file: &str, text: &str, options: &str) -> Json {
    let folder = Folder::new();
    folder.write(file, text);
    let outcome = folder.run(&format!("cost {file} --json {options}"));
    assert_eq!(outcome.status, 0, "{}", outcome.err);
    serde_json::from_str(&outcome.out).unwrap()
}

/// The cost of an ONNX graph of these statements.
fn cost(statements: &str, options: &str) -> Json {
    cost_in("m.swir", &format!("swir 2; dialect onnx 18; {statements}").replace(';', "\n"), options)
}

fn candidates(cost: &Json) -> Vec<&Json> {
    cost["peak_candidates"].as_array().unwrap().iter().map(|candidate| &candidate["bytes"]).collect()
}

const WEIGHT: &str = r#"%w = onnx.Constant(value = f32[4, 4] @"w")"#;

#[test]
fn a_network_is_costed_in_words() {
    let folder = Folder::new();
    let text = folder.run("cost net.nnef").out;
    // 8 filters of 3 x 5 x 5 at 14 x 14 places. The image and the features are alive together.
    assert_has(&text, &["multiply-adds: 117600 (117.6 k)\n"]);
    assert_has(&text, &["peak bytes\n  18560 (18.6 k), at nnef.conv `features`\n"]);
    assert_has(&folder.run("cost net.nnef --input image=n,3,32,32").out, &["nnef.conv (1): 117600*n\n"]);
    let invalid = folder.run("cost bad.nnef");
    assert_eq!((invalid.status, invalid.out.as_str()), (1, ""));
}

#[test]
fn a_shared_weight_counts_once_and_a_bool_is_a_byte() {
    let model = format!(
        "input %x: f32[n, 4]; {WEIGHT}; %a = onnx.MatMul(%x, %w); %b = onnx.MatMul(%a, %w); %y = onnx.Less(%b, %x);
        output %y"
    );
    let free = cost(&model, "");
    assert_eq!([&free["macs"], &free["activation_bytes"]], ["32*n", "52*n"]);
    assert_eq!((&free["peak_bytes"], candidates(&free)), (&Json::Null, vec![&json!("48*n")]));
    let products = json!({"nodes": 2, "macs": "32*n", "weight_bytes": 64, "activation_bytes": "32*n"});
    assert_eq!(free["operators"]["onnx.MatMul"], products);
    assert_eq!([&free["nodes"][1]["weight_bytes"], &free["nodes"][2]["weight_bytes"]], [64, 0]);
    assert_eq!(cost(&model, "--dim n=10")["peak_bytes"], 480);
}

#[test]
fn a_candidate_goes_only_if_another_provably_dominates_it() {
    let model =
        "input %x: u8[n, 1]; %wide = onnx.Concat(%x, %x, %x, axis = 1); %sum = onnx.ReduceMax(%wide, keepdims = 0);
        %rows = onnx.Shape(%x, end = 1); %sizes = onnx.Concat(%rows, %rows, axis = 0);
        %square = onnx.Expand(%sum, %sizes); output %square";
    // At n = 0 the most is alive at the Concat of the sizes.
    assert!(candidates(&cost(model, "")).contains(&&json!(25)));
    assert_eq!(candidates(&cost(model, "--assume n>=8")), ["n*n + 17"]);
}

#[test]
fn a_candidate_between_two_others_goes() {
    // Each layer frees `n` bytes and keeps `m`.
    let inputs: String = (0..9).map(|at| format!("input %x{at}: u8[n];")).collect();
    let layer = |at: usize| format!("%s{at} = onnx.ReduceMax(%x{at}); %y{at} = onnx.Add(%s{at}, %m); output %y{at};");
    let found = cost(&format!("input %m: u8[m]; {inputs} {}", (0..9).map(layer).collect::<String>()), "");
    assert!(candidates(&found).len() <= 4, "{found}");
    assert!(candidates(&found).contains(&&json!("10*m + 1")), "{found}");
}

#[test]
fn a_branch_costs_its_costliest_arm() {
    let branch = |condition: &str| {
        format!(
            "input %x: f32[n, 4]; {WEIGHT}; {condition};
            %y = onnx.If(%c, then_branch = 0, else_branch = 1) region() {{ %a = onnx.MatMul(%x, %w);
                %b = onnx.MatMul(%a, %w); yield(%b) }} region() {{ %d = onnx.MatMul(%x, %w); yield(%d) }}; output %y"
        )
    };
    let open = cost(&branch("input %c: bool[]"), "");
    assert_eq!([&open["macs"], &open["upper_bounds"][0]], ["32*n", "onnx.If `y`"]);
    assert_eq!(candidates(&open), ["48*n + 1"]);
    let decided = cost(&branch("%no = onnx.Constant(value_int = 0); %c = onnx.Cast(%no, to = 9)"), "");
    assert_eq!([&decided["macs"], &decided["upper_bounds"]], [&json!("16*n"), &json!([])]);
}

#[test]
fn a_loop_costs_its_trips_or_is_listed() {
    let repeat = |trips: &str| {
        format!(
            "input %x: f32[n, 4]; {WEIGHT}; {trips};
            %y = onnx.Loop(%trips, _, %x, body = 0) region(%i: i64[], %go: bool[], %h) {{
                %next = onnx.MatMul(%h, %w); yield(%go, %next) }}; output %y"
        )
    };
    assert_eq!(cost(&repeat("%trips = onnx.Constant(value_int = 100)"), "")["macs"], "1600*n");
    let listed = json!([{"node": "onnx.Loop `y`", "reason": "unknown trip count", "macs_per_trip": "16*n"}]);
    assert_eq!(cost(&repeat("input %trips: i64[]"), "")["not_counted"], listed);
}

#[test]
fn what_is_not_counted_is_listed() {
    let found = cost("input %x: f32[3, 3]; input %s: string[2]; %d = onnx.Det(%x); output %d", "");
    assert_eq!(found["not_counted"], json!([{"node": "onnx.Det `d`", "reason": "no cost rule"}]));
    assert_eq!([&found["nodes"][2]["macs"], &found["unsized_values"]], [&Json::Null, &json!(["s"])]);
}

#[test]
fn a_size_that_depends_on_data_is_a_symbol() {
    let model = format!(
        "input %x: f32[9, 4]; input %keep: bool[9]; {WEIGHT}; %rows = onnx.Compress(%x, %keep, axis = 0);
        %y = onnx.MatMul(%rows, %w); output %y"
    );
    assert_eq!(cost(&model, "")["macs"], "16*'?rows.0'");
}

#[test]
fn a_sum_may_be_longer_than_any_size() {
    let layer = |at: usize| format!("input %x{at}: f32[n{at}, 4]; %y{at} = onnx.MatMul(%x{at}, %w); output %y{at};");
    let macs = cost(&format!("{WEIGHT}; {}", (0..400).map(layer).collect::<String>()), "")["macs"].clone();
    assert_eq!(macs.as_str().unwrap().split(" + ").filter(|term| term.starts_with("16*n")).count(), 400);
}

#[test]
fn calls_are_followed_without_being_expanded() {
    let ty = "Tensor[(2, 2), float32]";
    let doubling = |at: usize| format!("def @f{}(%x: {ty}) -> {ty} {{ @f{at}(@f{at}(%x)) }}\n", at + 1);
    let program = format!(
        "#[version = \"0.0.5\"]\ndef @f0(%x: {ty}) -> {ty} {{ nn.dense(%x, %x) }}\n{}def @main(%x: {ty}) {{ @f40(%x) }}",
        (0..40).map(doubling).collect::<String>()
    );
    assert_eq!(cost_in("m.relay", &program, "")["macs"], 8_i64 << 40);
    let endless = cost_in("m.relay", &program.replace("nn.dense(%x, %x)", "@f0(%x)"), "");
    assert_eq!(endless["not_counted"][0]["reason"], "recursive call");
}

#[test]
fn a_tuple_takes_no_memory_and_keeps_its_fields_alive() {
    let program = "#[version = \"0.0.5\"]
        def @main(%x: Tensor[(10), int8]) { %0 = (%x, %x); %1 = abs(%x); %2 = abs(%1); %3 = %0.0; (%2, %3) }";
    let found = cost_in("m.relay", program, "");
    assert_eq!([&found["activation_bytes"], &found["peak_bytes"]], [30, 30]);
}

#[test]
fn the_output_size_limit_holds() {
    assert_eq!(Folder::new().run("cost net.nnef --limit output-size=10").status, 2);
}

#[test]
fn a_rough_size_rounds_up_into_the_next_unit() {
    let folder = Folder::new();
    folder.write("m.swir", "swir 2\ninput %x: u8[999999]\noutput %x");
    assert_has(&folder.run("cost m.swir").out, &["999999 (1.0 M)"]);
}
