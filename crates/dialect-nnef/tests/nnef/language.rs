//! What expressions and fragments mean.

use dialect_nnef::{ReadOptions, read, rules};
use ir_core::{Dialect, OpDecl};
use ir_syntax::Source;
use shape_infer::{RuleTable, infer};

use crate::{check, diagnostics, outcome, read_text, standard};

/// Shows an array of integers as a shape.
fn as_shape(array: &str) -> String {
    standard(&format!("y = constant(shape = {array}, value = [0.0]);"))
}

#[test]
fn operators_bind_as_the_standard_says() {
    check(
        as_shape,
        &[
            ("[2 + 3 * 4, 20 - 5 - 3, 64 / 8 / 2, 2 * 3 ^ 2, 2 ^ 3 ^ 2]", "f32[14, 12, 4, 18, 64]"),
            ("[-2 + 5, 7 -2, 7--2, 10 + -2 ^ 2, 10 + -7 / 2, +4]", "f32[3, 5, 9, 6, 7, 4]"),
            ("[2 if true || false && false else 3, 2 if !true || true else 3]", "f32[3, 2]"),
            ("[2 if 1 < 2 in [false] else 3, 4 if false else 5 if true else 6]", "f32[3, 5]"),
            ("[2 if 1.0 < scalar(2) else 3, 2 if 'a' != 'b' else 3, 2 if -inf < 1e999 else 3]", "f32[2, 2, 2]"),
            ("[4 if true else 1 / 0]", "f32[4]"),
            ("[1 / 0]", "error: division by zero"),
            ("[2 ^ 63]", "error: does not fit in 64 bits"),
            ("[2 ^ -1]", "error: cannot be raised to the power -1"),
            ("[1 + 1.0]", "error: `+` does not apply to integer and scalar"),
            ("[4 if true else 'a']", "error: expected integer, found string"),
        ],
    );
}

#[test]
fn arrays_tuples_and_strings_are_sequences() {
    check(
        as_shape,
        &[
            ("[] + [1] + [2, 3] * 2", "f32[1, 2, 3, 2, 3]"),
            ("[4, 5, 6][1:] + [4, 5, 6][:1] + [4, 5, 6][2:1]", "f32[5, 6, 4]"),
            ("[[[1, 2], [3]][0][1], (4, 'a')[0], length_of(('ab' * 3)[1:4]), length_of('é\\'')]", "f32[2, 4, 3, 2]"),
            ("[for i in [1, 2, 3], j in [30, 20, 10] if i != 2 yield i + j]", "f32[31, 13]"),
            ("[for i in [1, 2] yield length_of([for i in [1, 2, 3] if i > 1 yield i]) + i]", "f32[3, 4]"),
            ("range_of('abc')[1:] + [2 if (1, [2]) in [(1, [2])] else 3]", "f32[1, 2, 2]"),
            ("shape_of(relu(x))[2:] + shape_of(1.0)", "f32[12, 20]"),
            ("[[1, 2][2]]", "error: the subscript 2 is out of range for a length of 2"),
            ("[(1, 2)[0 + 1]]", "error: the subscript of a tuple must be a literal"),
            ("[1] * -1", "error: cannot repeat -1 times"),
            ("[for i in [1], j in [1, 2] yield i]", "error: this has 2 items, and the first array 1"),
        ],
    );
}

#[test]
fn built_ins_convert_between_primitives() {
    check(
        as_shape,
        &[
            (
                "[9 + integer(-1.5), integer('12'), integer(scalar('2.5') * 2.0), 1 + integer(logical(''))]",
                "f32[7, 12, 5, 1]",
            ),
            ("[length_of(string(true) + string(-12) + string(1.0))]", "f32[10]"),
            ("[integer('1.5')]", "error: this string is no integer literal"),
            ("[integer(inf)]", "error: does not fit in 64 bits"),
        ],
    );
}

#[test]
fn statements_give_tensors_their_names() {
    check(
        standard,
        &[
            ("y = x;", "f32[2, 6, 12, 20]"),
            ("inf = sum_reduce(x, axes = [1]); y = -inf;", "f32[2, 1, 12, 20]"),
            ("y = !(x > 0.0) && true;", "bool[2, 6, 12, 20]"),
            ("a, y = relu(x), cast<integer>(x);", "i64[2, 6, 12, 20]"),
            ("([a, y], b) = (split(x, axis = 1, ratios = [1, 2]), x);", "f32[2, 4, 12, 20]"),
            ("y = concat(unstack(x, axis = 0), axis = 2);", "f32[6, 12, 40]"),
            ("y = 1.0;", "error: a name in the graph must be one tensor, but `y` is scalar"),
            ("[a, b, y] = split(x, axis = 1, ratios = [1, 2]);", "error: this takes 3 values, but is given 2"),
            ("y = x; y = x;", "error: `y` already has a value"),
            ("z = x;", "error: `y` is never assigned"),
            ("y = external(shape = [1]);", "error: no input of the graph"),
            ("y = relu(external(shape = [1]));", "error: must be assigned straight to an input"),
        ],
    );
}

#[test]
fn calls_are_checked_against_declarations() {
    check(
        standard,
        &[
            ("y = add(y = x, x = 1.0);", "f32[2, 6, 12, 20]"),
            ("y = rleu(x);", "error: did you mean `relu`?"),
            ("y = softmax(x, axis = [1]);", "error: did you mean `axes`?"),
            ("y = tract_core_erf(x);", "error: it needs `extension tract_registry tract_core;`"),
            ("y = sum_reduce(x);", "error: needs the argument `axes: integer[]`"),
            ("y = sum_reduce(x, [1]);", "error: an attribute must be named"),
            ("y = relu(x, x);", "error: too many arguments"),
            ("y = add(x, x = x);", "error: `x` is given twice"),
            ("y = add(x, 1);", "error: expected tensor<scalar> for `y`, found integer"),
            (
                "y = concat([x, x > 0.0], axis = 0);",
                "error: expected tensor<scalar> for `values`, found tensor<logical>",
            ),
            ("y = cast(x);", "error: the type for `?` is not known"),
            ("y = relu<scalar>(x);", "error: `relu` is not generic"),
        ],
    );
}

#[test]
fn fragments_are_expanded() {
    check(
        standard,
        &[
            (
                "fragment grow(x: tensor<scalar>, n: integer = 2) -> (y: tensor<scalar>)
                { y = grow(concat([x, x], axis = 0), n = n - 1) if n > 0 else x; } ||| y = grow(grow(x), n = 1);",
                "f32[16, 6, 12, 20]",
            ),
            (
                "fragment like<?>(x: tensor<?>) -> (y: tensor<?>) { y = cast<?>(1.0); }
             fragment twice<?>(x: tensor<?>) -> (y: tensor<?>) { y = like(x); } ||| y = twice(x > 0.0);",
                "bool[]",
            ),
            (
                "fragment f(x: tensor<scalar>, k: scalar = inf) -> (y: tensor<scalar>) { y = x if k > 0.0 else 0.0; }
                ||| inf = relu(x); y = f(x);",
                "f32[2, 6, 12, 20]",
            ),
            ("fragment one() -> (y: tensor<scalar>) { y = 1.0; } ||| y = one();", "f32[]"),
            ("fragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { y = z; } ||| y = x;", "error: no value named `z`"),
            (
                "fragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { z = x; } ||| y = f(x);",
                "error: `y` is never assigned",
            ),
            ("fragment f(x: tensor<scalar>) -> (y: tensor<logical>) { y = x; } ||| y = f(x);", "error: is declared as"),
            ("fragment f(k: integer, x: tensor<scalar>) -> (y: tensor<scalar>); ||| y = x;", "error: must precede"),
            ("fragment f(x: tensor<?>) -> (y: tensor<?>); ||| y = f(x);", "error: not declared with `<?>`"),
            ("fragment f(k: integer = 1 + 1) -> (y: tensor<scalar>); ||| y = x;", "error: must be made of literals"),
            ("fragment f() -> (y: integer); ||| y = x;", "error: is a result, so it must be a tensor"),
            ("fragment relu(x: tensor<scalar>) -> (y: tensor<scalar>); ||| y = x;", "error: is a standard operation"),
            (
                "fragment f() -> (y: tensor<scalar>) { y = variable(shape = [], label = 'w'); } ||| y = f();",
                "error: may only be used in the graph's body",
            ),
        ],
    );
}

#[test]
fn a_fragment_without_a_body_takes_a_rule_from_its_user() {
    let model = read_text(&standard(
        "fragment top(x: tensor<scalar>, k: integer = 5) -> (at: tensor<integer>); ||| y = top(x);",
    ));
    assert_eq!(outcome(&model), "i64[*]");
    assert!(diagnostics(&model)[0].message.contains("no shape rule"));

    let top = RuleTable::new(model.custom_dialect.name())
        .op(OpDecl::new("top"), |cx| cx.set_result(0, ir_core::DType::I64, [cx.dims(0)?[0].clone(), cx.attr("k")?]));
    let mut rules = rules();
    rules.bind(&model.custom_dialect, top).unwrap();
    let y = model.graph.find_value("y").unwrap().id();
    assert_eq!(infer(&model.graph, &rules).type_of(y).to_string(), "i64[2, 5]");
}

#[test]
fn each_array_of_results_is_as_long_as_its_pattern() {
    let cases = [
        "fragment f() -> (a: tensor<scalar>[], b: tensor<logical>[]); ||| [a], [b, y] = f();",
        "fragment f() -> (a: (tensor<scalar>, tensor<logical>[])); ||| a, [b, c, y] = f();",
        "fragment f() -> (a: tensor<logical>[][]); ||| [[a], [b, c, y]] = f();",
    ];
    check(standard, &cases.map(|case| (case, "bool[*]")));
}

#[test]
fn a_custom_operation_that_is_declared_twice_keeps_its_first_declaration() {
    let case = "fragment f(x: tensor<scalar>) -> (y: tensor<scalar>);
        fragment f(x: tensor<scalar>, k: integer) -> (y: tensor<scalar>); ||| y = f(x);";
    check(standard, &[(case, "error: `f` is declared twice")]);
}

#[test]
fn shape_of_sees_a_replaced_input() {
    let text = standard("y = constant(shape = shape_of(x)[1:], value = [0.0]);");
    let options = ReadOptions::default().with_input("x", "[1, 7, w]".parse::<ir_core::TensorShape>().unwrap());
    assert_eq!(outcome(&read(&Source::new("model", text).into(), &options)), "f32[7, w] if w >= 1");
}

#[test]
fn inputs_and_outputs_keep_the_declared_order() {
    let model =
        read_text("version 1.0; graph g(b, a) -> (a, b) { a = external(shape = [1]); b = external(shape = [2]); }");
    assert_eq!(model.graph.inputs().map(|(name, _)| name).collect::<Vec<_>>(), ["b", "a"]);
    assert_eq!(model.graph.outputs().map(|(name, _)| name).collect::<Vec<_>>(), ["a", "b"]);
}
