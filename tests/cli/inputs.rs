//! What `--input` does to the rest of a model.

use crate::{Folder, assert_has};

fn check(model: &str, cases: &[(&str, i32, &[&str])]) {
    let folder = Folder::new();
    folder.write("m.swir", &format!("swir 1\ndialect my\n{model}\n"));
    for &(options, status, expected) in cases {
        let outcome = folder.run(&format!("infer m.swir --trust-declared {options}"));
        assert_has(&(outcome.out + &outcome.err), expected);
        assert_eq!(outcome.status, status, "{options}");
    }
}

#[test]
fn hints_follow_a_symbol_and_lose_the_sizes_that_went_stale() {
    let model = "input %x: f32[n, 3]
        input %other: f32[7]
        %y: f32[n, 6] = my.double(%x)
        %z: f32[n, 6] = my.branch() region() {
            %inner: f32[n, 6] = my.copy(%y)
            yield(%inner)
        }
        %apart: f32[14] = my.double(%other)";
    check(
        model,
        &[
            ("--input x=5,3", 0, &["y: f32[5, 6]", "inner: f32[5, 6]", "z: f32[5, 6]"]),
            ("--input x=2*n,3", 0, &["y: f32[2*n, 6]"]),
            ("--input x=?,3", 0, &["y: f32['?x.0', 6]"]),
            ("--input x=n,4", 0, &["y: f32['?y.0', '?y.1']", "z: f32['?z.0', '?z.1']", "apart: f32[14]"]),
            ("--input x=n", 0, &["y: f32[*]", "apart: f32[14]"]),
            ("--input x=n,4 --input x=n,3", 0, &["y: f32[n, 6]"]),
        ],
    );
}

#[test]
fn a_symbol_that_two_inputs_shared_is_not_forced_on_the_other() {
    let model = "input %a: f32[n]\ninput %b: f32[n]\n%c: f32[n] = my.copy(%a)\n%d: f32[n] = my.copy(%b)";
    check(
        model,
        &[
            ("--input a=m", 0, &["a: f32[m]", "b: f32[n]", "c: f32['?c.0']", "d: f32[n]"]),
            ("--input a=2 --input b=3", 0, &["c: f32[2]", "d: f32['?d.0']"]),
        ],
    );
}

#[test]
fn preconditions_hold_of_the_new_sizes() {
    let cannot_hold: &[&str] = &["cannot hold"];
    check(
        "input %x: f32[n, m]\nrequire n == 4",
        &[
            ("--input x=5,4", 1, &["n == 4 cannot hold with n = 5"]),
            ("--input x=4,5", 0, &[]),
            ("--input x=m,n", 0, &["x: f32[4, n]"]),
        ],
    );
    check(
        "input %x: f32[?]\nrequire '?x.0' == 4",
        &[("--input x=5", 1, &["with '?x.0' = 5"]), ("--input x=k", 0, &["k == 4"])],
    );
    check("input %x: f32[2*n]\nrequire n >= 4", &[("--input x=6", 1, cannot_hold), ("--input x=8", 0, &[])]);
    check("input %a: f32[n]\ninput %b: f32[n]\nrequire n == 4", &[("--input a=5", 1, cannot_hold)]);
}

#[test]
fn attributes_follow_a_symbol() {
    let model = "input %x: f32[S, 4]
        %one = nnef.constant(shape = [], value = [1.0], dtype = f32)
        %z = tract_core.broadcast(%one, shape = [dim(S + 1)])
        output %x: f32[S, 4]";
    check(model, &[("--input x=6,4", 0, &["z: f32[7]"])]);
}

#[test]
fn a_name_that_two_inputs_or_outputs_share_means_the_first() {
    let folder = Folder::new();
    let inputs = "input %a as \"i\": f32[1]\ninput %b as \"i\": f32[2]";
    folder
        .write("m.swir", &format!("swir 1\n{inputs}\noutput %a as \"o\"\noutput %b as \"o\"\noutput %b\noutput %b\n"));
    let report = folder.json("m.swir");
    assert_eq!([&report["values"]["i"]["shape"][0], &report["values"]["o"]["shape"][0]], [1, 1]);
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 2);
    assert_has(&folder.run("check m.swir").err, &["two inputs are named `i`", "two outputs are named `o`"]);
}

#[test]
fn an_input_goes_by_its_own_name_and_by_its_values() {
    let folder = Folder::new();
    folder.write("m.relay", "fn (%x: Tensor[(?, 3), float32]) { nn.relu(%x) }");
    for name in ["x", "@main/%x"] {
        let report = folder.json(&format!("m.relay --input {name}=2,3"));
        assert_eq!(report["inputs"][0], "x");
        assert_eq!(report["values"][name]["shape"][0], 2);
        assert_has(&folder.run(&format!("explain m.relay {name}")).out, &[&format!("{name}: f32[")]);
    }
}
