//! Faulty programs: each fault is reported once, on its line.

use crate::check_faults;

#[test]
fn syntax_faults_name_what_was_expected() {
    check_faults(&[
        ("", &["1: expected a definition"]),
        ("#[version = \"0.0.5\"]\n", &["1: expected a definition"]),
        ("hello world", &["1: expected `def`, `type` or `fn`, found `hello`"]),
        ("#[version = \"0.0.7\"] def @f() { 1 }", &["1: version \"0.0.7\" is not supported"]),
        ("#[flavour = \"x\"] def @f() { 1 }", &["1: expected `version` or `metadata`"]),
        ("def @f() { 1 }\n}", &["2: expected `def` or `type`, found `}`"]),
        ("def @f() { 1 }\n/* a /* b */", &["2: this comment is not closed"]),
        ("def @f() {\n exp(1f)", &["2: expected `}`, found the end of the file"]),
        ("def f() { 1 }\ndef @g() { @f() }", &["1: expected a global name"]),
        ("fn () { 1e2e3+..2 }", &["1: `1e2e3+..2` is not a number"]),
        ("fn () {\n %0 = 1\n %1 = %0;\n %1 }", &["2: expected `;` after this"]),
        ("fn () {\n %0 = (1 + 2;\n %0\n}", &["2: this `(` is not closed"]),
        ("fn (%x: T(2)) {\n %0 = cast(%x, dtype=\"int8);\n cast(%0, dtype=\"bool\")\n}", &["2: expected a value"]),
        ("fn () { let %y = 1; }", &["1: expected an expression, found `}`"]),
        ("fn (%c: bool) { if (%c) { 1 } }", &["1: expected `else`"]),
        ("fn (%x: T(2, -1)) { %x }", &["1: a dimension is a whole number"]),
        ("fn (%x: T(2)) { sum(%x, axis=) }", &["1: expected a value"]),
        ("fn () { ref_write(1) }", &["1: `ref_write` takes two arguments"]),
        ("fn () { free_var %x; 1 }", &["1: a function cannot have free variables"]),
        ("extern type H { Open }", &["1: an extern type cannot have constructors"]),
    ]);
}

#[test]
fn one_run_reports_every_independent_fault() {
    check_faults(&[
        (
            "fn (%x: T(2)) {\n %0 = add(%x, , %x);\n %1 = add(%x, 1);\n %2 = multiply(%1 %x);\n (%0, %2, %y)\n}",
            &["2: expected an expression", "3: ", "4: expected `,` or `)`", "5: `%y` is not bound"],
        ),
        (
            "def @f(%x: Tensor[(2) float32],\n y: int8,\n %z: int32) {\n (%x, %y, %z + 1f)\n}",
            &["1: expected `,` and an element type", "4: "],
        ),
        (
            "def @f(%c: bool) {\n let %a = if (%c) { 1 + } else { $ };\n %a\n}\ndef @main() {\n @f(True) + @g()\n}",
            &["2: expected an expression", "2: expected an expression", "6: `@g` is not defined"],
        ),
        (
            "fn (%t: (int32,)) {\n let %a = match (%t) { 1 => { 2 }, };\n let %b = 70000i16;\n (%a, %b)\n}",
            &["2: expected a pattern", "3: `70000i16` does not fit 16 bits"],
        ),
        ("def @f(%n: int32) { %n + }\ndef @main() { @f(1f) }", &["1: expected an expression", "2: expected int32"]),
        ("def @f[() { 1 }\ndef @main() { @f(1, 2) }", &["1: expected a name"]),
    ]);
}

#[test]
fn names_must_be_defined() {
    check_faults(&[
        ("fn (%input: int32) { %inptu }", &["1: `%inptu` is not bound here (did you mean `%input`?)"]),
        ("fn () { %0 = %1; %1 = 1; (%0, %1) }", &["1: `%1` is not bound"]),
        ("fn () { (let %a = 1; %a) + %a }", &["1: `%a` is not bound"]),
        ("fn () { let %f = fn (%p: int32) { %0 = %p + 1; %0 };\n %0 }", &["1: `%p` is out of scope"]),
        ("fn (%x: T(2)) { nn.rellu(%x) }", &["1: there is no operator or constructor `nn.rellu` (did you mean"]),
        ("fn () { exp }", &["1: the operator `exp` must be called"]),
        ("fn (%x: Tensor[(2), real32]) { %x }", &["1: `real32` is not an element type"]),
        ("fn (%x: Lisst) { %x }", &["1: there is no type `Lisst`"]),
        ("type L[A] def @f(%x: L) { %x }", &["1: `L` takes 1 type argument, found 0"]),
        ("type C { Red,\n Red }", &["2: the constructor `Red` is defined twice"]),
        ("type C\ntype C", &["2: the type `C` is defined twice"]),
    ]);
}

#[test]
fn attributes_are_checked_against_the_operator() {
    check_faults(&[
        ("fn (%x: T(2)) { sum(%x, axes=[0]) }", &["1: no attribute `axes`; did you mean `axis`?"]),
        ("fn (%x: T(2)) { cast(%x) }", &["1: `dtype`"]),
        ("fn (%x: T(2)) { cast(%x, dtype=\"real\") }", &["1: `real` is not an element type"]),
        ("fn (%x: T(2)) { expand_dims(%x, axis=\"first\") }", &["1: `axis`"]),
        ("fn (%x: T(2)) { exp(%x, %x) }", &["1: exp"]),
    ]);
}

#[test]
fn typing_is_static() {
    check_faults(&[
        ("fn (%t: (int32, bool)) { %t.2 }", &["1: a tuple of 2 has no field 2"]),
        ("fn (%x: T(2)) { %x.0 }", &["1: expected a tuple, found Tensor[(2), float32]"]),
        ("fn (%x: T(2)) { let %y: T(3) = %x; %y }", &["1: expected Tensor[(3), float32], found Tensor[(2), float32]"]),
        ("fn (%x: T(2)) -> int32 { %x }", &["1: expected int32"]),
        ("fn (%x: T(2)) { if (%x > 0f) { 1 } else { 2 } }", &["1: expected bool, found Tensor[(2), bool]"]),
        ("fn (%c: bool, %x: T(2), %y: T(3)) { if (%c) { %x } else { %y } }", &["1: the branches differ"]),
        ("fn () { if (True) { 1 } else {\n 1 + 1f } }", &["2: "]),
        ("fn () { let %never = fn () {\n 1 + 1f }; 1 }", &["2: "]),
        ("def @never() {\n 1 + 1f }\ndef @main() { 1 }", &["2: "]),
        ("fn (%x: T(2)) { %x(1) }", &["1: expected a function"]),
        ("fn () { fn (%a: int32) { %a }(1, 2) }", &["1: the function takes 1 argument, found 2"]),
        ("def @f(%v: T(4)) { %v }\ndef @main(%x: T(5)) { @f(%x) }", &["2: expected Tensor[(4), float32]"]),
        ("def @f[A](%a: A, %b: A) { %a }\ndef @main() { @f(1f, 1) }", &["2: expected float32, found int32"]),
        ("def @f[A](%a: A) -> int32 { %a }", &["1: expected int32, found A"]),
        ("fn () { let %f = fn (%a) { %a };\n %f(1);\n %f(1f) }", &["3: "]),
        ("fn () { ref_write(ref(1f), 1) }", &["1: expected float32, found int32"]),
        ("fn () { ref_read(1) }", &["1: expected a reference"]),
        ("fn (%x) { %x }", &["1: the type of `%x` cannot be inferred"]),
    ]);
}

#[test]
fn patterns_must_fit_and_cover() {
    let module =
        |arms: &str| format!("type M[A] {{ Just(A), Nothing }} def @f(%m: M[M[int32]]) {{ match (%m) {{ {arms} }} }}");
    check_faults(&[
        (&module("Just(_) => 1"), &["1: no arm handles `Nothing`"]),
        (&module("Just(Nothing) => 1, Nothing => 2"), &["1: no arm handles `Just`"]),
        (&module(""), &["1: a `match` needs an arm"]),
        (&module("Some(_) => 1"), &["1: there is no constructor `Some`"]),
        (&module("Just => 1, _ => 2"), &["1: `Just` has 1 field, found 0"]),
        (&module("(_, _) => 1"), &["1: expected (_, _)"]),
        (&module("Just(%v: int32) => 1, _ => 2"), &["1: expected int32"]),
        (&module("Nothing => 1, _ => 2f"), &["1: the branches differ"]),
    ]);
}
