//! The command line, as a user meets it.

mod cost;
mod declared;
mod inputs;
mod sizes;
mod transforming;
mod writing;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

const NETWORK: &str = "version 1.0;
graph net(image) -> (logits)
{
    image = external(shape = [1, 3, 32, 32]);
    filter = variable(shape = [8, 3, 5, 5], label = 'filter');
    features = conv(image, filter, padding = [(0, 0), (0, 0)], stride = [2, 2]);
    active = relu(features);
    logits = mean_reduce(active, axes = [2, 3]);
}
";
const SYMBOLIC: &str = "--input image=batch,3,h,w";

/// A folder with `net.nnef` and `bad.nnef`, in which commands run.
struct Folder(TempDir);

struct Outcome {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("net.nnef", NETWORK);
        folder.write("bad.nnef", &NETWORK.replace("[8, 3,", "[8, 4,"));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shapewright"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> Outcome {
        finish(&mut self.command(arguments), "")
    }

    fn json(&self, arguments: &str) -> Json {
        serde_json::from_str(&self.run(&format!("infer --json {arguments}")).out).unwrap()
    }
}

fn finish(command: &mut Command, input: &str) -> Outcome {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is missing from\n{text}"));
}

#[test]
fn infer_leads_with_inputs_outputs_and_constraints() {
    let expected = "inputs\n  image: f32[batch, 3, h, w]\noutputs\n  logits: f32[batch, 8, 1, 1]\naccepted sizes\n  h: from 5\n  w: from 5\nconstraints\n";
    let outcome = Folder::new().run(&format!("infer net.nnef {SYMBOLIC}"));
    assert!(outcome.out.starts_with(expected), "{}", outcome.out);
    assert_has(&outcome.out, &["h >= 5  (demanded by nnef.conv `features`)", "values: 5 exact, 0 open"]);
    assert_eq!((outcome.status, outcome.err.as_str()), (0, ""));
}

#[test]
fn json_has_sizes_constraints_and_located_errors() {
    let folder = Folder::new();
    let report = folder.json(&format!("net.nnef {SYMBOLIC} --dim w=9"));
    assert_eq!(report["values"]["active"], json!({"dtype": "f32", "shape": ["batch", 8, "(h - 3) // 2", 3]}));
    assert!(report["constraints"].as_array().unwrap().contains(&json!("h >= 5")));
    let error = &folder.json("bad.nnef")["diagnostics"][0];
    assert_eq!((&error["severity"], &error["line"]), (&json!("error"), &json!(6)));
}

#[test]
fn an_assumption_names_its_node() {
    let folder = Folder::new();
    let reshape = "%to = onnx.Constant(value = i64[2] {0, -1})\n%y = onnx.Reshape(%x, %to)";
    folder.write("flat.swir", &format!("swir 1\ninput %x: f32[n, m, 2]\n{reshape}\n"));
    assert_has(&folder.run("infer flat.swir").out, &["assumptions\n  n >= 1  (assumed by onnx.Reshape `y`)"]);
}

#[test]
fn open_values_name_where_knowledge_was_lost() {
    let folder = Folder::new();
    folder.write("open.swir", "swir 1\ndialect my\n%a = my.source()\n%b = canonical.relu(%a)\n");
    assert_has(&folder.run("infer open.swir").out, &["values: 0 exact, 2 open", "b: _  (open since my.source `a`)"]);
    assert_has(&folder.run("explain open.swir b").out, &["unknown since my.source `a`, which has no rule"]);
}

#[test]
fn mistakes_get_their_status_and_a_helpful_message() {
    let cases = [
        ("check bad.nnef", 1, "bad.nnef:6:"),
        ("check net.nnef --input image=n,3,h,w --dim h=4", 1, "nnef.conv `features`: it demands h >= 5, but h = 4"),
        ("check net.nnef --limit rank=3", 1, "the rank limit of 3 is exceeded"),
        ("infer absent.onnx", 2, "cannot read absent.onnx"),
        ("infer -", 2, "give it with --format"),
        ("explain net.nnef logitz", 2, "did you mean `logits`?"),
        ("infer net.nnef --input imag=1", 2, "did you mean `image`?"),
        ("infer net.nnef --input image=batch,3,9,9 --dim bacth=1", 2, "did you mean `batch`?"),
        ("infer net.nnef --input image=-1", 2, "-1 is not a size"),
        ("infer net.nnef -o net.onnx", 2, "is not an ONNX operator"),
        ("infer net.nnef -o net.nnef.tgz", 2, "archives are only read"),
        ("infer bad.nnef -o copy.nnef", 1, "not written to copy.nnef"),
        ("infer net.nnef --json -o -", 2, "both print to standard output"),
        ("infer net.nnef --input image=1x3x8x8", 2, "with commas between them"),
        ("infer net.nnef --limit nesting=1000000000000", 2, "there is no stack"),
        ("check . --format onnx", 2, "cannot read ."),
        ("check bad.nnef net.nnef --dim n=1", 2, "there is no symbol `n`"),
        ("explain bad.nnef logitz", 1, "did you mean `logits`?"),
        ("draw net.nnef -o net.nnef", 2, "a picture is written as .dot"),
        ("ops nef", 2, "did you mean `nnef`?"),
    ];
    let folder = Folder::new();
    for (arguments, status, message) in cases {
        let outcome = folder.run(arguments);
        assert_has(&outcome.err, &[message]);
        assert_eq!(outcome.status, status, "{arguments}");
    }
}

#[test]
fn a_fault_in_swir_is_said_once() {
    let folder = Folder::new();
    let text = "swir 1\n%a = canonical.relu(%nowhere)\n%b = canonical.relu(%a,,)\n%c = canonical.relu(%b)\noutput %c";
    folder.write("faulty.swir", text);
    let report = folder.json("faulty.swir");
    let said: Vec<_> = report["diagnostics"].as_array().unwrap().iter().map(|said| &said["message"]).collect();
    assert_eq!(said, ["`%nowhere` is not defined", "expected an operand or an attribute, found `,`"]);

    let model = shapewright::Loader::new().load_bytes("faulty.swir", text).unwrap();
    assert!(model.write(&model.infer(), shapewright::Format::Swir, std::io::sink()).is_err());
}

#[test]
fn warnings_do_not_crowd_out_an_error() {
    let folder = Folder::new();
    let unknown: String = (0..150).map(|at| format!("t.op{at}()\n")).collect();
    folder.write("noisy.swir", &format!("swir 1\ndialect t\n{unknown}output %lost"));
    assert_has(&folder.run("check noisy.swir").err, &["`%lost` is not defined", "and 51 more in noisy.swir"]);
}

#[test]
fn an_output_has_its_name_before_any_value_or_function() {
    let folder = Folder::new();
    let text = "swir 1\nfunction @y(%p: i8[3]) { yield(%p) }\ninput %y: f32[1]\ninput %z: f32[2]\noutput %z as y";
    folder.write("names.swir", text);
    assert_eq!(folder.json("names.swir")["values"]["y"]["shape"], json!([2]));
    assert!(folder.run("explain names.swir y").out.starts_with("y: f32[2]"));
}

#[test]
fn a_new_shape_keeps_the_kind_of_its_input() {
    let folder = Folder::new();
    folder.write("bias.swir", "swir 1\ninput %b: canonical.bias<f32>[4]");
    assert_has(&folder.run("infer bias.swir --input b=n").out, &["b: canonical.bias<f32>[n]"]);
}

#[test]
fn an_empty_file_is_an_invalid_model() {
    let folder = Folder::new();
    for extension in ["nnef", "onnx", "relay", "swir", "nnef.tgz"] {
        folder.write(&format!("empty.{extension}"), "");
        assert_eq!(folder.run(&format!("check empty.{extension}")).status, 1, "{extension}");
    }
}

#[test]
fn the_short_way_to_load_refuses_a_file_that_it_cannot_read_whole() {
    let folder = Folder::new();
    folder.write("typo.nnef", &NETWORK.replace("relu(features)", "relu(features"));
    assert_has(
        &shapewright::load(folder.0.path().join("typo.nnef")).unwrap_err().to_string(),
        &["typo.nnef:7: expected"],
    );
}

#[test]
fn check_reports_many_files_in_order() {
    let folder = Folder::new();
    let names: Vec<String> = (0..20).map(|at| format!("bad{at}.nnef")).collect();
    names.iter().for_each(|name| folder.write(name, &folder.read("bad.nnef")));
    for options in ["", "--limit nesting=1000"] {
        let outcome = folder.run(&format!("check net.nnef {} {options}", names.join(" ")));
        assert!(names.iter().map(|name| outcome.err.find(name).unwrap()).is_sorted());
        assert_eq!((outcome.status, outcome.out.as_str()), (1, ""));
    }
}

#[test]
fn explain_skips_the_nodes_that_only_pass_a_size_on() {
    let said = Folder::new().run(&format!("explain net.nnef active {SYMBOLIC}")).out;
    let parts =
        ["is axis 0 of input `image`", "is computed by nnef.conv `features`", "from axis 2 of input `image` = h"];
    assert_has(&said, &parts);
    assert!(!said.contains("relu"), "{said}");
}

#[test]
fn a_model_comes_back_the_same_from_each_format_that_it_can_be_written_in() {
    let folder = Folder::new();
    for copy in ["copy.nnef", "copy.swir"] {
        assert_eq!(folder.json(&format!("net.nnef -o {copy}"))["values"], folder.json(copy)["values"]);
    }
    let fixed = folder.json(&format!("net.nnef {SYMBOLIC} --dim h=9 -o fixed.swir"));
    assert_eq!(fixed["values"], folder.json("fixed.swir")["values"]);
}

#[test]
fn a_failure_leaves_the_target_as_it_was() {
    let folder = Folder::new();
    for (arguments, target) in
        [("infer bad.nnef -o kept.nnef", "kept.nnef"), ("infer net.nnef -o kept.onnx", "kept.onnx")]
    {
        folder.write(target, "precious");
        assert_ne!(folder.run(arguments).status, 0);
        assert_eq!(folder.read(target), "precious");
    }
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 4);
}

#[test]
fn rewrite_applies_passes_in_order() {
    let folder = Folder::new();
    assert_eq!(folder.run("rewrite net.nnef --pass lower --pass simplify -o out.swir").status, 0);
    assert_has(&folder.read("out.swir"), &["canonical.conv2d("]);
    folder.run("rewrite net.nnef --pass lower --pass simplify -o out.txt");
    assert_eq!(folder.read("out.txt"), folder.read("out.swir"));
    let fixed = folder.run(&format!("rewrite net.nnef {SYMBOLIC} --dim h=9 --pass lower -o -")).out;
    assert_eq!(fixed.matches("require h == 9").count(), 1, "{fixed}");
    assert_eq!(folder.json("out.swir")["values"]["logits"], folder.json("net.nnef")["values"]["logits"]);
}

#[test]
fn draw_folds_weights_marks_errors_and_keeps_to_a_neighbourhood() {
    let folder = Folder::new();
    let whole = folder.run("draw net.nnef -o -").out;
    assert_has(&whole, &["nnef.conv\\nfeatures\\nf32[8, 3, 5, 5]", "f32[1, 8, 14, 14]"]);
    assert!(!whole.contains("nnef.variable") && !whole.contains("#cc0000"));
    assert_has(&folder.run("draw bad.nnef -o -").out, &["#cc0000"]);
    let near = folder.run("draw net.nnef --around active --steps 1 -o -").out;
    assert!(near.contains("nnef.relu") && !near.contains("nnef.conv"), "{near}");

    let outcome = finish(folder.command("draw net.nnef -o net.svg").env("PATH", ""), "");
    assert_has(&outcome.err, &["install Graphviz"]);
    assert!(outcome.status == 2 && !folder.0.path().join("net.svg").exists());
}

#[test]
fn hostile_names_stay_text_everywhere() {
    let folder = Folder::new();
    let name = r#""a\"] \\ &lt; \n\u{1b}[2J\u{9b}""#;
    folder.write(
        "names.swir",
        &format!("swir 1\ninput %{name}: f32['\\x1b']\n%y = canonical.matmul(%{name}, %{name}) as {name}\n"),
    );
    for arguments in ["infer names.swir", "infer names.swir --json", "draw names.swir -o -", "explain names.swir y"] {
        let outcome = folder.run(arguments);
        assert!(!(outcome.out + &outcome.err).contains(|c: char| c.is_control() && c != '\n'), "{arguments}");
    }
    assert!(folder.json("names.swir")["values"].get("a\"] \\ &lt; \n\u{1b}[2J\u{9b}").is_some());
    assert_has(&folder.run("draw names.swir -o -").out, &[r#"label="a\"] \\ &amp;lt; \\n\\u{1b}[2J\\u{9b}""#]);
}

#[test]
fn standard_input_and_a_closed_pipe_are_ordinary() {
    let folder = Folder::new();
    assert_has(&finish(&mut folder.command("infer - --format nnef"), NETWORK).out, &["logits: f32[1, 8, 1, 1]"]);
    for arguments in ["ops", "infer examples/custom_op.onnx -o -"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = finish(folder.command(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).stdout(writer), "");
        assert!(outcome.status == 0 && !outcome.err.contains("error"), "{}", outcome.err);
    }
}

#[test]
fn ops_lists_one_operation_a_line() {
    let folder = Folder::new();
    assert_has(&folder.run("ops").out, &["\nonnx.Conv\n", "\nrelay.nn.conv2d\n", "\ncanonical.conv2d\n"]);
    assert_eq!(folder.run("ops nnef").out.lines().filter(|&line| line == "conv").count(), 1);
}

#[test]
fn a_short_file_with_a_huge_report_is_valid_but_not_printed() {
    let folder = Folder::new();
    let copies: String = (0..3000).map(|at| format!("%x{} = canonical.relu(%x{at})\n", at + 1)).collect();
    let name = "n".repeat(100_000);
    folder.write("long.swir", &format!("swir 1\ndialect canonical\ninput %x0: f32[{name}]\n{copies}output %x3000\n"));
    for command in ["infer", "infer --json", "infer -o -", "draw -o -", "explain --limit output-size=1000"] {
        let value = if command.starts_with("explain") { "x3000" } else { "" };
        let outcome = folder.run(&format!("{command} long.swir {value}"));
        assert_has(&outcome.err, &["the output-size limit of"]);
        assert_eq!((outcome.status, outcome.out.as_str()), (2, ""), "{command}");
    }
    for command in ["check long.swir", "explain long.swir x3000", "draw long.swir -o - --around x5"] {
        assert_eq!(folder.run(command).status, 0, "{command}");
    }
}
