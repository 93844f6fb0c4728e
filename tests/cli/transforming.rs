//! `extract`, `rules`, and what `rewrite` tells and leaves out.

use crate::{Folder, SYMBOLIC, assert_has};

const RELAY: &str = "#[version = \"0.0.5\"]
def @main(%x: Tensor[(2, 4), float32]) {
  %0 = concatenate((%x, %x), axis=0);
  %1 = nn.relu(%0);
  tanh(%1)
}
";
const ONNX: &str = "swir 2\ndialect onnx 18\ninput %x: f32[n, 4]\n%both = onnx.Concat(%x, %x, axis = 0)\n\
                    %a = onnx.Sin(%both)\n%b = onnx.Sin(%both)\n%y = onnx.Add(%a, %b)\noutput %y\n";

#[test]
fn a_part_is_cut_from_every_format() {
    let folder = Folder::new();
    folder.write("m.relay", RELAY);
    folder.write("m.swir", ONNX);
    assert_eq!(folder.run("rewrite m.swir -o m.onnx").status, 0);
    let cases = [
        ("net.nnef --from features --to active", "part.nnef", "active: f32[1, 8, 14, 14]", "image"),
        (&format!("net.nnef {SYMBOLIC} --from features"), "part.swir", "logits: f32[batch, 8, 1, 1]", "image"),
        ("m.onnx --to both", "head.onnx", "both: f32[2*n, 4]", "y:"),
        ("m.onnx --from both", "tail.onnx", "y: f32[2*n, 4]", "x:"),
        ("m.relay --from @main/%0 --to @main/%1", "part.relay", "f32[4, 4]", "[2, 4]"),
    ];
    for (arguments, part, kept, gone) in cases {
        let cut = folder.run(&format!("extract {arguments} -o {part}"));
        assert_eq!(cut.status, 0, "{arguments}: {}", cut.err);
        let inferred = folder.run(&format!("infer {part}"));
        assert_has(&inferred.out, &[kept]);
        assert!(inferred.status == 0 && !inferred.out.contains(gone), "{}{}", inferred.out, inferred.err);
    }
}

#[test]
fn an_unknown_value_or_rule_gets_its_near_miss() {
    let folder = Folder::new();
    let value = folder.run("extract net.nnef --to activ -o part.nnef");
    assert_eq!((value.status, value.err.as_str()), (2, "error: there is no value `activ`; did you mean `active`?\n"));
    let rule = folder.run("rewrite net.nnef --pass simplify --skip fold-constant -o out.nnef");
    assert_has(&rule.err, &["there is no rule `fold-constant`; did you mean `fold-constants`?"]);
}

#[test]
fn rewriting_prints_a_table_and_skips_listed_rules() {
    let folder = Folder::new();
    folder.write("m.swir", ONNX);
    let words = |arguments: &str| Vec::from_iter(folder.run(arguments).err.split_whitespace()).join(" ");
    assert_has(
        &words("rewrite m.swir --pass simplify -o out.onnx"),
        &["operation before after", "onnx.Sin 2 1", "total 4 3"],
    );
    assert!(folder.run("rules").out.lines().any(|rule| rule == "merge-duplicates"));
    assert_has(&words("rewrite m.swir --pass simplify --skip merge-duplicates -o out.onnx"), &["onnx.Sin 2 2"]);
}

#[test]
fn a_graph_without_a_version_is_written_at_a_released_opset_if_it_can_be() {
    let folder = Folder::new();
    for (op, opset) in [("Relu", "dialect onnx 28"), ("Log1p", "dialect onnx 29")] {
        folder.write("m.swir", &format!("swir 2\ninput %x: f32[n]\n%y = onnx.{op}(%x)\noutput %y"));
        assert_eq!(folder.run("rewrite m.swir -o m.onnx").status, 0);
        assert_has(&folder.run("rewrite m.onnx -o -").out, &[opset]);
    }
}

/// A folder with an ONNX file of these statements in `m.onnx`.
fn with_onnx(statements: &str) -> Folder {
    let folder = Folder::new();
    folder.write("m.swir", &format!("swir 2; dialect onnx 18; {statements}").replace(';', "\n"));
    assert_eq!(folder.run("rewrite m.swir -o m.onnx").status, 0);
    folder
}

#[test]
fn simplifying_relies_on_no_name_that_may_be_a_placeholder() {
    let body = "%to = onnx.Shape(%b); %e = onnx.Expand(%a, %to); %y = onnx.Relu(%e); output %y";
    let cases = [
        ("batch, seq", "batch, seq", "", false),
        ("n, n", "n, n", "", true),
        ("Dynamic, 4", "Dynamic, 4", "", true),
        ("dynamic, 4", "1, 4", "", false),
        ("dynamic, dynamic", "dynamic, dynamic", "--dim dynamic=8", false),
        ("n, n", "n, n", "--assume n=8", false),
        ("n, n", "n, n", "--input a=h,w --input b=w,h --assume h=w", false),
    ];
    for (a, b, options, expands) in cases {
        let folder = with_onnx(&format!("input %a: f32[{a}]; input %b: f32[{b}]; {body}"));
        assert_eq!(folder.run(&format!("rewrite m.onnx --pass simplify {options} -o out.onnx")).status, 0);
        let written = folder.run("rewrite out.onnx -o -").out;
        assert_eq!(written.contains("onnx.Expand"), expands, "{a} with {options}: {written}");
        if options.is_empty() {
            assert_has(&written, &[&format!("%a: f32[{a}]"), &format!("%b: f32[{b}]")]);
        }
    }
}

#[test]
fn what_the_graph_demands_of_one_axis_is_not_written_of_others_of_its_name() {
    let folder = with_onnx(
        "input %x: f32[n, n]; %w = onnx.Constant(value = f32[2, 1] {1.0, 2.0}); %p = onnx.MatMul(%x, %w); \
         %r = onnx.Relu(%p); %y = onnx.Shape(%r); output %y",
    );
    let written = |call: &str| {
        assert_eq!(folder.run(&format!("{call} -o out.onnx")).status, 0, "{call}");
        folder.run("rewrite out.onnx -o -").out
    };
    assert_has(&written("infer m.onnx"), &["%x: f32[n, n]", "%p: f32['?x.0', 1]"]);
    assert_has(&written("extract m.onnx --from p"), &["input %p: f32['?x.0', 1]"]);
    assert_has(&written("extract m.onnx --to p --assume n<=9"), &["%x: f32[n, n]", "require n <= 9"]);
    for call in ["rewrite m.onnx --pass simplify", "rewrite out.onnx --pass simplify"] {
        assert_has(&written(call), &["%x: f32[n, n]", "onnx.Shape("]);
    }
    assert_has(&written("rewrite m.onnx --pass simplify --dim n=2"), &["%x: f32[2, 2]", "i64[2] {2, 1}"]);
}
