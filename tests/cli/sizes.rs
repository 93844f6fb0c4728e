//! Accepted sizes, broken exports, and the contracts that `check` holds a model to.

use serde_json::{Value as Json, json};

use crate::{Folder, assert_has};

/// A folder with an ONNX graph of these statements in `m.swir`.
fn with_model(statements: &str) -> Folder {
    let folder = Folder::new();
    folder.write("m.swir", &format!("swir 2; dialect onnx 18; {statements}").replace(';', "\n"));
    folder
}

const SKIP: &str = "input %x: f32[1, 1, h]; %low = onnx.MaxPool(%x, kernel_shape = [4], strides = [4]); \
                    %high = onnx.Concat(%low, %low, %low, %low, axis = 2); %y = onnx.Concat(%x, %high, axis = 1); output %y";

#[test]
fn constraints_become_words() {
    let cases = [
        ("n >= 1", "any size"),
        ("n % 16 == 0", "a multiple of 16, from 16"),
        ("n % 8 == 4; require n >= 90", "92, 100, 108, and so on every 8"),
        ("(n + 7) // 8 == 2*((n + 15) // 16)", "9..16, 25..32, and so on every 16"),
        (
            "n % 4 == 0 or n <= 2; require n != 8; require n <= 1000000",
            "a multiple of 4, from 4, up to 1000000, except 8, and also 1, 2",
        ),
        ("n*n <= 100000000", "up to 10000"),
        ("n // 4 == 8", "from 32 to 35"),
        ("96 % n == 0", "only 1..4, 6, 8, 12, 16, 24, 32, 48, 96"),
        ("n*m % 2 == 1", "1, 3, 5, and so on every 2"),
    ];
    for (constraint, words) in cases {
        let folder = with_model(&format!("require {constraint}; input %x: f32[n, m]; output %x"));
        let report: Json = serde_json::from_str(&folder.run("sizes m.swir --json").out).unwrap();
        assert_eq!((&report["symbols"]["n"]["words"], &report["joint"]), (&json!(words), &json!([])), "{constraint}");
    }
}

#[test]
fn sizes_name_their_causes_and_the_nearest_that_works() {
    let folder = with_model(SKIP);
    let text = folder.run("sizes m.swir --near h=30").out;
    assert_has(
        &text,
        &["h: a multiple of 4, from 4", "a period of 4 by onnx.Concat `y`", "h = 30: 28", "may still fail on its data"],
    );
    assert_has(&folder.run("infer m.swir").out, &["accepted sizes\n  h: a multiple of 4, from 4\n"]);
    let refused = folder.run("check m.swir --dim h=30");
    assert_eq!(refused.status, 1);
    assert_has(&refused.err, &["h = 30 is not accepted; try 28 or 32"]);
    assert_has(&folder.run("sizes m.swir --near hh=3").err, &["there is no free symbol `hh`"]);
}

#[test]
fn a_broken_export_is_warned_of_and_fails_a_strict_check() {
    let frozen =
        "input %x: f32[batch, 8]; %to = onnx.Constant(value_ints = [2, 4, 2]); %y = onnx.Reshape(%x, %to); output %y";
    let flat = "input %x: f32[batch, 8]; %to = onnx.Constant(value_ints = [1, -1]); %y: f32[batch, k] = onnx.Reshape(%x, %to); output %y";
    let cases = [
        (frozen, &["`batch` is declared free, but only 2 works", "2 is an element of onnx.Constant `to`"]),
        (flat, &["`y` is declared as f32[batch, k], but it is f32[1, 8*batch]", "at batch = 2, axis 0 is 1 and not 2"]),
    ];
    for (statements, words) in cases {
        let folder = with_model(statements);
        assert_has(&folder.run("check m.swir").err, words);
        assert_eq!(["check m.swir", "check m.swir --strict"].map(|call| folder.run(call).status), [0, 1]);
    }
    let healthy = with_model(SKIP).run("check m.swir --strict --exact");
    assert_eq!((healthy.status, healthy.err.as_str()), (0, ""));
}

#[test]
fn a_check_names_a_size_that_a_range_has_and_the_model_refuses() {
    let folder = with_model("require seq <= 512; require seq + past <= 600; input %x: f32[seq, past]; output %x");
    let cases = [
        ("--accept seq=1..512", ""),
        ("--accept seq=1..100 --accept past=0..500", ""),
        ("--accept seq=1..512 --accept past=0..0", ""),
        ("--accept seq=500..520", "seq = 513 is not accepted"),
        ("--accept seq=1..512 --accept past=0..100", "seq = 512 with past = 100 is not accepted"),
    ];
    for (options, error) in cases {
        let outcome = folder.run(&format!("check m.swir {options}"));
        assert_eq!(outcome.status, i32::from(!error.is_empty()), "{options}: {}", outcome.err);
        assert_has(&outcome.err, &[error]);
    }
    assert_has(&with_model(SKIP).run("check m.swir --accept h=8..12").err, &["h = 9 is not accepted"]);
}

#[test]
fn several_files_each_take_the_sizes_that_they_have() {
    let folder = with_model(SKIP);
    let outcome = folder.run("check net.nnef m.swir --dim h=6 --json");
    let verdicts = outcome.out.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    assert_eq!(
        Json::from_iter(verdicts.map(|it| json!([it["file"], it["valid"]]))),
        json!([["net.nnef", true], ["m.swir", false]])
    );
    assert_eq!((outcome.status, folder.run("check net.nnef m.swir --dim hh=6").status), (1, 2));
}

#[test]
fn what_the_user_knows_sharpens_the_result() {
    let folder = with_model(
        "input %x: f32[seq]; %zero = onnx.Constant(value_ints = [0]); %end = onnx.Constant(value_ints = [512]); \
         %y = onnx.Slice(%x, %zero, %end); %found = onnx.NonZero(%x); %one = onnx.Constant(value_ints = [1]); \
         %z = onnx.Slice(%found, %zero, %end, %one); output %y; output %z",
    );
    assert_has(&folder.run("infer m.swir").out, &["y: f32[min(seq, 512)]"]);
    assert_has(&folder.run("infer m.swir --assume seq=1..512").out, &["y: f32[seq]"]);
    assert_has(&folder.run("infer m.swir --assume '?found.1'<=100").out, &["z: i64[1, '?found.1']"]);
    assert_has(&folder.run("infer m.swir --assume '?found.7'<=100").err, &["axis 7 of `found`, which has rank 2"]);
    assert_has(&folder.run("infer m.swir --assume '?fund.1'<=100").err, &["there is no symbol"]);
}

#[test]
fn open_values_are_traced_to_where_they_start() {
    let folder = with_model(
        "dialect vendor; input %x: f32[n, 4]; %odd = vendor.Magic(%x); %s = onnx.Shape(%odd); \
         %y = onnx.Reshape(%x, %s); %z = onnx.Relu(%y); output %z",
    );
    assert_has(
        &folder.run("infer m.swir --short").out,
        &["n: any size", "4 open since vendor.Magic `odd`, which has no shape rule"],
    );
    assert_has(&folder.run("check m.swir --exact").err, &["vendor.Magic `odd`: 4 values are open from here"]);
}

#[test]
fn errors_and_explanations_show_known_elements() {
    let folder = with_model(
        "input %x: f32[3, 4]; %to = onnx.Constant(value_ints = [5, -1]); %y = onnx.Reshape(%x, %to); output %y",
    );
    assert_has(&folder.run("check m.swir").err, &["operand `to` is i64[2], and holds [5, -1]"]);
    let folder = with_model(
        "input %a: f32[1, 4]; input %b: f32[1, 5]; %y = onnx.Concat(%a, %a, %a, %a, %a, %b, axis = 0); output %y",
    );
    assert_has(&folder.run("check m.swir").err, &["operand `b` is f32[1, 5]"]);
    let folder = with_model(&format!("{SKIP}; %s = onnx.Shape(%low)"));
    assert_has(&folder.run("explain m.swir s").out, &["holds [1, 1, h // 4]", "onnx.MaxPool `low` assumes h >= 4"]);
}

#[test]
fn an_empty_size_is_checked_beside_the_other_ranges() {
    let folder = with_model("require seq + past >= 2; input %x: f32[seq, past]; output %x");
    assert_eq!(folder.run("check m.swir --accept seq=1..4 --accept past=1..4").status, 0);
    assert_has(
        &folder.run("check m.swir --accept seq=1..4 --accept past=0..4").err,
        &["past = 0 with seq = 1 is not accepted"],
    );
    assert_eq!(folder.run("check m.swir net.nnef --accept seq=1..4 --dim seq=2").status, 2);
}

#[test]
fn a_nearest_size_leaves_room_for_the_other_symbols() {
    let nearest = |required: &str, near: &str| {
        let folder = with_model(&format!("require {required}; input %x: f32[a, b]; output %x"));
        serde_json::from_str::<Json>(&folder.run(&format!("sizes m.swir --json --near b={near}")).out).unwrap()["nearest"]["b"].clone()
    };
    assert_eq!(nearest("a + b <= 512", "600"), 511);
    assert_eq!(nearest("a % 4 == 0; require a == b", "5"), 4);
}

#[test]
fn only_the_model_itself_can_freeze_a_symbol() {
    let joined = with_model("input %x: f32[1, a]; input %z: f32[1, b]; %y = onnx.Concat(%x, %z, axis = 0); output %y");
    assert_eq!(
        ["--dim a=8", "--assume a=8"].map(|fixed| joined.run(&format!("check m.swir --strict {fixed}")).status),
        [0, 0]
    );
    let frozen = with_model("input %x: f32[n, k]; input %z: f32[k, 2, 3]; %y = onnx.MatMul(%z, %x); output %y");
    assert_has(&frozen.run("check m.swir --dim k=5").err, &["`n` is declared free, but only 3 works"]);
}

#[test]
fn an_output_that_is_wrong_only_at_large_sizes_is_warned_of() {
    let folder = with_model(
        "input %x: f32[seq]; %zero = onnx.Constant(value_ints = [0]); %end = onnx.Constant(value_ints = [512]); \
         %y: f32[seq] = onnx.Slice(%x, %zero, %end); output %y",
    );
    assert_has(&folder.run("check m.swir").err, &["declared as f32[seq], but it is f32[min(seq, 512)]"]);
}

#[test]
fn a_part_keeps_what_was_stated_of_its_data() {
    let folder = with_model("input %x: f32[n]; %found = onnx.NonZero(%x); output %found");
    assert_eq!(folder.run("extract m.swir --assume '?found.1'<=100 -o part.onnx").status, 0);
    assert_has(&folder.run("infer part.onnx").out, &["'?found.1' <= 100  (a precondition)"]);
}

#[test]
fn a_range_is_held_to_joint_constraints_together() {
    let folder = with_model("require a + b == 10; require a == 1 or b == 1 or a == b; input %x: f32[a, b]; output %x");
    assert_eq!(folder.run("check m.swir --accept a=5..5").status, 0);
    assert_has(&folder.run("check m.swir --accept a=1..3").err, &["a = 3 is not accepted"]);
}

#[test]
fn a_number_in_a_given_shape_freezes_no_symbol() {
    let joined = with_model("input %x: f32[n, 4]; input %z: f32[n, 4]; %y = onnx.Concat(%x, %z, axis = 1); output %y");
    assert_eq!(joined.run("check m.swir --strict --input x=2,4").status, 0);
    let frozen = with_model("input %x: f32[3, k]; input %z: f32[5, 2, 3]; %y = onnx.MatMul(%z, %x); output %y");
    assert_has(&frozen.run("check m.swir --input x=n,7").err, &["`n` is declared free, but only 3 works"]);
}

#[test]
fn a_number_in_a_given_shape_freezes_no_symbol_in_nnef() {
    let joined = "y = concat([x, z], axis = 1);";
    let through_shape = "c = constant(shape = shape_of(x), value = [0.0]); y = concat([c, z], axis = 1);";
    let product = "w = variable(shape = [4, 3], label = 'w'); p = matmul(z, w); y = concat([x, p], axis = 1);";
    let cases = [
        (joined, "x=2,4 --input z=n,4", None),
        (through_shape, "x=2,4 --input z=n,4", None),
        (joined, "z=n,4", Some(1)),
        (joined, "x=1,7 --input z=n,4", Some(1)), // The 1 is the model's own.
        (product, "x=2,4 --input z=2,n", Some(4)),
    ];
    let folder = Folder::new();
    for (body, inputs, only) in cases {
        let head = "version 1.0; extension KHR_enable_operator_expressions; graph g(x, z) -> (y)";
        let externals = "x = external(shape = [1, 4]); z = external(shape = [1, 4]);";
        folder.write("m.nnef", &format!("{head} {{ {externals} {body} }}"));
        let outcome = folder.run(&format!("check m.nnef --input {inputs}"));
        match only {
            Some(size) => assert_has(&outcome.err, &[&format!("`n` is declared free, but only {size} works")]),
            None => assert_eq!((outcome.status, outcome.err.as_str()), (0, ""), "{body} with {inputs}"),
        }
    }
}

#[test]
fn an_unnamed_axis_is_fixed_by_its_name_in_the_report() {
    let folder = with_model("require '?x.0' <= 8; input %x: f32[?, ?]; %y = onnx.Relu(%x); output %y");
    let cases = [
        ("infer m.swir --dim ?x.0=3", 0, "y: f32[3, '?x.1']"),
        ("infer m.swir --dim ?x.0=3 --dim ?x.1=4 -o fixed.onnx", 0, "y: f32[3, 4]"),
        ("infer fixed.onnx", 0, "x: f32[3, 4]"),
        ("infer m.swir --dim ?x.0=3 -o fixed.swir", 0, ""),
        ("infer fixed.swir", 0, "y: f32[3, '?x.1']"),
        ("check m.swir --dim ?x.0=9", 1, "?x.0 = 9 is not accepted; try 8"),
        ("check m.swir --dim ?x.1=3 --assume '?x.1'>=4", 1, "'?x.1' >= 4"),
        ("check m.swir --dim ?x.2=3", 2, "there is no symbol `?x.2`"),
    ];
    for (call, status, words) in cases {
        let outcome = folder.run(call);
        assert_eq!(outcome.status, status, "{call}: {}", outcome.err);
        assert_has(&(outcome.out + &outcome.err), &[words]);
    }
}

#[test]
fn an_unnamed_axis_is_checked_at_zero() {
    let folder = with_model("require '?x.0' >= 1; input %x: f32[?]; output %x");
    assert_eq!(folder.run("check m.swir --accept ?x.0=1..4").status, 0);
    assert_has(&folder.run("check m.swir --accept ?x.0=0..4").err, &["?x.0 = 0 is not accepted"]);
}

#[test]
fn an_unnamed_axis_that_no_file_has_is_misspelt() {
    let folder = with_model("input %x: f32[?]; %found = onnx.NonZero(%x); output %found");
    let cases = [
        ("--assume '?found.1'<=9", 0),
        ("--assume '?fund.1'<=9", 2),
        ("--accept ?x.0=1..9", 0),
        ("--accept ?z.0=1..9", 2),
        ("--dim ?x.0=9", 0),
        ("--dim ?z.0=9", 2),
    ];
    for (options, status) in cases {
        assert_eq!(folder.run(&format!("check net.nnef m.swir {options}")).status, status, "{options}");
    }
}

#[test]
fn an_ignored_size_is_not_written() {
    let loader = shapewright::Loader::new().with_size("other", 2).with_missing_symbols_ignored();
    let model = loader.load_bytes("m.swir", "swir 2\ninput %x: f32[n]\noutput %x").unwrap();
    let mut written = Vec::new();
    model.write(&model.infer(), shapewright::Format::Swir, &mut written).unwrap();
    assert!(!String::from_utf8(written).unwrap().contains("other"));
}
