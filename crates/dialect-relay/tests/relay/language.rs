//! What each construct of the language is typed as.

use crate::{check_faults, check_types};

#[test]
fn literals_are_scalars_of_their_width() {
    check_types(&[
        ("fn () { (7, -7i16, 2147483648, True) }", "@main", "(int32, int16, int64, bool)"),
        ("fn () { (3.f, 0.5f16, 1e300f64, -inff, nanf) }", "@main", "(float32, float16, float64, float32, float32)"),
        ("fn (%x: T(2, 3, 4)) { sum(%x, axis=[--1]) }", "@main", "T(2, 4)"),
        ("fn (%x: T(2, 3, 4)) { sum(%x, axis=[---1]) }", "@main", "T(2, 3)"),
    ]);
}

#[test]
fn infix_operators_follow_the_precedence_table() {
    // Each other grouping mixes element types.
    check_types(&[
        ("fn (%a: T(2, 1), %b: T(3)) { %a + 1f < %b * 2f }", "@main", "Tensor[(2, 3), bool]"),
        ("fn (%a: T(2), %n: int32) { %a < %a == %n > 0 }", "@main", "Tensor[(2), bool]"),
        ("fn (%a: T(2), %p: bool) { %a == %a != %p }", "@main", "Tensor[(2), bool]"),
        ("fn (%a: T(2)) { %a/%a - -1f }", "@main", "T(2)"),
        ("fn (%n: int32) { %0 = negative(%n); %0 == %n }", "@main", "bool"),
    ]);
}

#[test]
fn bindings_name_values() {
    check_types(&[
        ("fn (%x: T(2)) { %7 = exp(%x); %2 = %7; %2 }", "@main/%2", "T(2)"),
        ("fn (%x: T(2)) { let %unused = sum(%x); %x }", "@main/%unused", "float32"),
        ("fn (%x: T(2)) { let %y = %x; let %y = (%y, %y); %y }", "@main", "(T(2), T(2))"),
        ("fn (%x: T(2)) { let %y = (let %x = 1; %x); (%x, %y) }", "@main", "(T(2), int32)"),
        ("fn (%x: T(2)) { exp(%x); { let %y: _ = %x; %y } }", "@main", "T(2)"),
        ("fn (%x: T(2)) { (exp(%x); (1; 2f)) }", "@main", "float32"),
        // An unused graph binding is no part of the program.
        ("fn (%x: T(2)) { %0 = add(%x, 1); %x }", "@main", "T(2)"),
        ("fn (%x: T(2)) { %0 = sum(%x); %0 = exp(%x); %0 }", "@main", "float32"),
        ("def @f() { %0 = 1; %0 } def @main() { %0 = 1f; %0 }", "@main", "float32"),
    ]);
}

#[test]
fn a_graph_name_outlives_its_block() {
    check_types(&[
        ("fn (%c: bool, %x: T(2)) { if (%c) { %0 = sum(%x); %1 = exp(%0); %1 } else { log(%1) } }", "@main", "float32"),
        ("def @f() { %0 = (1, 2f); %0.0 } def @main() { %0.1 }", "@main", "float32"),
    ]);
}

#[test]
fn tuples_are_built_and_taken_apart() {
    check_types(&[
        ("fn (%x: T(2)) { ((), (%x), (%x,), (%x, 1,)) }", "@main", "((), T(2), (T(2),), (T(2), int32))"),
        ("fn (%t: ((int32, bool), T(2))) { (%t.0.1, (%t).1) }", "@main", "(bool, T(2))"),
        (
            "fn (%x: T(2, 3), %y: T(4), %z: T(24)) {
                let %shapes = (shape_of(%x, dtype=\"int64\"), (1, shape_of(%y, dtype=\"int64\")).1);
                dyn.reshape(%z, concatenate(%shapes), newshape=None)
            }",
            "@main",
            "T(2, 3, 4)",
        ),
        ("fn (%x: T(4)) { split(%x, indices_or_sections=2).1 }", "@main", "T(2)"),
    ]);
}

#[test]
fn importers_names_are_read_whole() {
    check_types(&[
        ("fn (%input.1: T(2), %onnx::Gemm_7: T(3, 1)) { %input.1 + %onnx::Gemm_7 }", "@main", "T(3, 2)"),
        ("fn (%in:0:T(2), %a-b/c: T(2), %def: T(2)) { %in:0 + %a-b/c + %def }", "@main/%in:0", "T(2)"),
        ("fn (%t: (int32, bool), %t.1: float32) { (%t.0, %t.1, (%t).1) }", "@main", "(int32, float32, bool)"),
        ("fn (%a.b: (int32, bool)) { %a.b.1 }", "@main", "bool"),
    ]);
}

#[test]
fn branches_join_their_sizes() {
    check_types(&[
        ("fn (%c: bool, %x: T(2)) { if (%c) { %x } else if (%c) { exp(%x) } else { %x } }", "@main", "T(2)"),
        ("fn (%c: bool, %x: T(?, 3), %y: T(5, 3)) { if (%c) { %x } else { %y } }", "@main", "T(?, 3)"),
        ("fn (%c: bool, %x: T(?, 3), %y: T(5, 3)) { if (%c) { %y } else { %x } }", "@main/%x", "T(?, 3)"),
        // Each branch runs for another size of `%x`.
        (
            "fn (%c: bool, %x: T(1, ?), %v: T(2, 4), %w: T(2, 5)) {
                if (%c) { nn.dense(%x, %v, units=2) } else { nn.dense(%x, %w, units=2) }
            }",
            "@main",
            "T(1, 2)",
        ),
    ]);
}

#[test]
fn closures_capture_and_are_values() {
    check_types(&[
        ("fn (%x: T(2)) { fn (%p: T(2), Primitive=1) { sum(%p) }(%x) }", "@main", "float32"),
        ("fn (%x: T(2, 1), %y: T(5)) { let %f = fn () { fn (%b: T(5)) { %x + %b } }; %f()(%y) }", "@main", "T(2, 5)"),
        ("fn (%x: T(2)) { let %f = fn (%a: T(2)) { sum(%a) }; %f(%x) }", "@main/%f", "fn (T(2)) -> float32"),
        (
            "def @f(%v: T(4)) -> T(4) { %v }
             def @main(%c: bool, %x: T(4)) { let %g = if (%c) { @f } else { fn (%w: T(4)) { %w } }; %g(%x) }",
            "@main",
            "T(4)",
        ),
    ]);
}

#[test]
fn types_flow_backwards() {
    let conv = "fn (%x: T(1, 3, 8, 8), %w) { nn.conv2d(%x, %w, channels=6, kernel_size=[3, 3]) }";
    let fused_conv = "fn (%x: T(1, 3, 8, 8), %w, %p) {
        %0 = fn (%a, %b) { nn.conv2d(%a, %b, channels=4, kernel_size=[3, 3]) }(%x, %w);
        nn.batch_norm(%0, %p, %p, %p, %p)
    }";
    let fused = "fn (%x: T(1, 3), %w) { fn (%a, %b) { nn.dense(%a, %b, units=5) }(%x, %w) }";
    check_types(&[
        (conv, "@main/%w", "T(6, 3, 3, 3)"),
        (fused_conv, "@main/%w", "T(4, 3, 3, 3)"),
        (fused, "@main/%w", "T(5, 3)"),
        (fused, "@main", "T(1, 5)"),
        ("fn (%x: T(2, 1), %y: T(3)) { let %f = fn (%a, %b) { %a * %b }; %f(%x, %y) }", "@main/%b", "T(3)"),
        ("fn (%c: bool, %x: T(1, 3), %b) { if (%c) { nn.bias_add(%x, %b) } else { %x } }", "@main/%b", "T(3)"),
        ("fn (%c: bool, %x: T(3), %y) { if (%c) { %x } else { %y } }", "@main/%y", "T(3)"),
        ("fn (%x) -> (T(3), int32) { (%x, 1) }", "@main/%x", "T(3)"),
        ("fn (%x) { let %y: T(3) = %x; %y }", "@main/%x", "T(3)"),
        ("def @f(%v: T(4)) -> T(4) { %v } def @main(%x) { @f(%x) }", "@main/%x", "T(4)"),
        ("fn (%f, %x: T(2)) -> int32 { %f(%x) }", "@main/%f", "fn (T(2)) -> int32"),
    ]);
}

#[test]
fn an_unknown_size_is_new_at_each_call() {
    let rows = "def @rows(%m: T(?, 4)) -> T(?, 4) { exp(%m) }
                def @main(%x: T(6, 4), %y: T(9, 4)) { (sum(@rows(%x), axis=[0]), sum(@rows(%y), axis=[0])) }";
    let closure = "fn (%x: T(6), %y: T(9)) { let %f = fn (%m: T(?)) { sum(%m) }; (%f(%x), %f(%y)) }";
    check_types(&[
        (rows, "@main", "(T(4), T(4))"),
        (rows, "@rows/%m", "T(?, 4)"),
        (closure, "@main", "(float32, float32)"),
        (closure, "@main/%m", "T(?)"),
    ]);
}

#[test]
fn functions_recurse() {
    let local = "fn (%x: T(4)) {
        let %loop = fn (%i: int32, %s: T(4)) { if (%i < 9) { %loop(%i + 1, exp(%s)) } else { (%i, %s) } };
        %loop(0, %x)
    }";
    let growing = "def @grow(%rows: T(?, 3), %row: T(1, 3), %n: int32) -> T(?, 3) {
            if (%n == 0) { %rows } else { @grow(concatenate((%rows, %row)), %row, %n - 1) }
        }
        def @main(%row: T(1, 3)) { @grow(%row, %row, 4) }";
    let mutual = "def @even(%n: int32) -> bool { if (%n == 0) { True } else { @odd(%n - 1) } }
        def @odd(%n: int32) -> bool { if (%n == 0) { False } else { @even(%n - 1) } }";
    check_types(&[
        (local, "@main", "(int32, T(4))"),
        (growing, "@main", "T(?, 3)"),
        (mutual, "@odd", "bool"),
        ("def @main(%n: int32) { if (%n == 0) { 1f } else { @main(%n - 1) } }", "@main", "float32"),
        ("def @f(%n: int32) { if (%n == 0) { 1f } else { let %r = @f(%n - 1); %r * 2f } }", "@f/%r", "float32"),
        ("def @main() { @later() + 1 } def @later() { 1 }", "@main", "int32"),
    ]);
}

#[test]
fn a_polymorphic_function_is_instantiated_at_each_call() {
    let swap = "def @swap[A, B](%p: (A, B)) -> (B, A) { (%p.1, %p.0) }
                def @main(%x: T(2)) { (@swap((%x, 1)), @swap((True, %x))) }";
    let apply = "def @apply[A, B](%f: fn (A) -> B, %v: A) -> B { %f(%v) }
                 def @main(%x: T(2, 3)) { @apply(fn (%m) { sum(%m, axis=[0]) }, %x) }";
    let nested = "def @first[A, B](%a: A, %b: B) -> A { %a }
                  def @second[A, B](%a: A, %b: B) -> B { @first(%b, %a) }
                  def @main() { @second(1, 2f) }";
    let passed = "def @same[A](%a: A) -> A { %a }
                  def @apply(%f: fn (int32) -> int32) -> int32 { %f(1) }
                  def @main() { (@apply(@same), @same(1f)) }";
    check_types(&[
        (swap, "@main", "((int32, T(2)), (T(2), bool))"),
        (apply, "@main", "T(3)"),
        (nested, "@main", "float32"),
        (passed, "@main", "(int32, float32)"),
        (
            "def @same[A](%a: A) { %a } def @main() { (if (True) { @same } else { fn (%n: int8) { %n } }) }",
            "@main",
            "fn (int8) -> int8",
        ),
        ("fn () { let %two = fn [A](%v: A) { (%v, %v) }; (%two(1).0, %two(1f).1) }", "@main", "(int32, float32)"),
    ]);
}

#[test]
fn data_types_are_constructed_and_matched() {
    let list = "type List[A] { Cons(A, List[A]), Nil }
        def @fold[A, S](%f: fn (S, A) -> S, %s: S, %l: List[A]) -> S {
            match (%l) { Cons(%head, %tail) => @fold(%f, %f(%s, %head), %tail), Nil => %s }
        }
        def @main(%a: T(3), %zero: T(2, 3)) {
            let %items = Cons(%a, Cons(%a, Nil));
            @fold(fn (%s, %t) { %s + %t }, %zero, %items)
        }";
    let nested = "type Maybe[A] { Just(A), Nothing }
        def @main(%m: Maybe[(T(2), Maybe[int32])]) {
            match (%m) { Just((_, Just(%n))) => %n, Just((%t: T(2), Nothing)) => { 0 }, Nothing => -1 }
        }";
    check_types(&[
        (list, "@main", "T(2, 3)"),
        (list, "@main/%items", "List[T(3)]"),
        (nested, "@main/%n", "int32"),
        ("type V { A(T(6)), B } def @main(%v: V) { match? (%v) { A(%x) => %x } }", "@main", "T(6)"),
        ("type V { A, B } def @main(%v: V, %x: T(6)) { match (%v) { A => 1; 2; %x, B => %x } }", "@main", "T(6)"),
        ("type V { A(T(?)) } def @main(%x: T(2), %y: T(3)) { (A(%x), A(%y)) }", "@main", "(V[], V[])"),
        ("type Box[A] { Full(A) } def @main() { let %make = Full; %make(1) }", "@main", "Box[int32]"),
        ("def @main(%h: Handle[int8]) { %h } extern type Handle[A]", "@main", "Handle[int8]"),
    ]);
}

#[test]
fn references_hold_one_type() {
    check_types(&[
        ("fn (%x: T(2)) { let %r = ref(%x); let %done = ref_write(%r, %x); ref_read(%r) }", "@main/%done", "()"),
        ("fn (%x: T(2)) { ref_read(ref_read(ref(ref(%x)))) }", "@main", "T(2)"),
        ("fn (%r: ref(int32), %x) { ref_write(%r, %x) }", "@main/%x", "int32"),
        // The cell may come to hold another size, so it must not remember the first.
        (
            "fn (%x: T(?), %y: T(5)) { let %r = ref(%x); ref_write(%r, %y); (%x, ref_read(%r)) }",
            "@main",
            "(T(?), T(?))",
        ),
    ]);
}

#[test]
fn a_weight_gets_its_element_type_under_any_name() {
    let program = |weight: &str| format!("def @main(%x: T(2, 3), %w) {{ {weight} nn.dense(%x, %v, units=4) }}");
    for weight in ["let %v = %w;", "let %t = (%x, (%w,)); let %u = %t.1; let %v = %u.0;"] {
        check_types(&[(&program(weight), "@main/%w", "T(4, 3)")]);
    }
}

#[test]
fn an_attribute_has_double_precision() {
    check_types(&[("def @main(%x: T(2)) { clip(%x, a_min=0f, a_max=1.79769e+308f) }", "@main", "T(2)")]);
}

#[test]
fn a_match_may_have_thousands_of_arms() {
    let each = |after: &str| (0..3000).map(|case| format!("C{case}{after}, ")).collect::<String>();
    let program = format!("type E {{ {} }} def @main(%e: E) {{ match (%e) {{ {} }} }}", each(""), each(" => 1"));
    check_faults(&[(&program, &[]), (&program.replace("C77 => 1,", ""), &["1: no arm handles `C77`"])]);
}

#[test]
fn branches_may_differ_in_a_size_that_tvm_does_not_know() {
    let choice = |other: &str| {
        format!(
            r#"fn (%c: bool, %x: T(4, 3), %y: {other}) {{
                 %0 = dyn.reshape(%x, shape_of(%x, dtype="int64")); if (%c) {{ exp(%0) }} else {{ %y }} }}"#
        )
    };
    check_types(&[(&choice("T(5, 3)"), "@main", "T(?, 3)"), (&choice("T(4, 3)"), "@main", "T(4, 3)")]);
    check_faults(&[(&choice("T(5)"), &["2: the branches differ"])]);
}

#[test]
fn an_element_type_without_a_width_has_32_bits() {
    check_types(&[(
        r#"fn (%x: Tensor[(2), float]) { (%x, cast(%x, dtype="int")) }"#,
        "@main",
        "(T(2), Tensor[(2), int32])",
    )]);
}
