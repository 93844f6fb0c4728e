//! Compares symbolic sizes with plain Rust that does what execution does, for every small case.

use ir_core::Dim;

/// The length of the model's one-dimensional output in terms of `n`, unless it is left open, and the sizes to try it
/// at: small ones, and the greatest that the assumptions allow.
fn length(text: &str) -> Option<(Dim, Vec<i64>)> {
    let file = crate::model::model(21, text);
    let graph = crate::read_valid(&file).graph;
    let shapes = shape_infer::infer(&graph, &dialect_onnx::rules());
    assert!(shapes.constraints().is_empty(), "{text}");
    let (_, output) = graph.outputs().next().unwrap();
    let size = shapes.type_of(output.id()).dims().unwrap()[0].clone();
    let end = shapes.bounds(&Dim::named("n")).max().unwrap_or(4110);
    (!size.has_fresh_symbol()).then(|| (size, (0..130).chain(end - 130..=end).collect()))
}

fn slice_length(size: i64, start: i64, end: i64, step: i64) -> i64 {
    let [start, end] = [start, end].map(|index| if index < 0 { index + size } else { index });
    let span = match step > 0 {
        true => end.clamp(0, size) - start.clamp(0, size),
        false => start.max(0).min(size - 1) - end.clamp(-1, size - 1),
    };
    (span.max(0) + step.abs() - 1) / step.abs()
}

#[test]
fn every_slice_has_the_length_that_execution_gives() {
    let bounds = [i64::MIN, -5, -2, -1, 0, 1, 2, 5];
    for (start, end) in bounds.into_iter().flat_map(|start| bounds.map(|end| (start, end))) {
        for step in [-3, -1, 1, 2] {
            let text = format!(
                "x: f32[n]; a = i64[1] {{{start}}}; b = i64[1] {{{end}}}; c = i64[1] {{{step}}}
                ; y = Slice(x, a, b, , c)"
            );
            let (found, _) = length(&text).expect(&text);
            for n in 0..9 {
                assert_eq!(found.evaluate(|_| Some(n)), Some(slice_length(n, start, end, step)), "{text} at {n}");
            }
        }
    }
}

#[test]
fn a_size_computed_in_floats_is_right_or_open() {
    type Step = (&'static str, fn(f32, f32) -> f32);
    type Rounding = (&'static str, fn(f32) -> f32);
    let steps: [Step; 3] = [("Mul", |a, b| a * b), ("Div", |a, b| a / b), ("Add", |a, b| a + b)];
    let roundings: [Rounding; 3] = [("Floor", f32::floor), ("Ceil", f32::ceil), ("Round", f32::round_ties_even)];
    let constants = [0.1f32, 0.3, 1.0 / 3.0, 0.5, 0.7, 0.9, 1.5, 6.0, 41.0];
    let mut closed_forms = 0;
    for (constant, (first, step)) in constants.into_iter().flat_map(|constant| steps.map(|step| (constant, step))) {
        for ((then, next), (rounding, round)) in steps.into_iter().flat_map(|next| roundings.map(|round| (next, round)))
        {
            let text = format!(
                "x: f32[n]; s = Shape(x); f = Cast(s) to=1; c = f32[] {{{constant:?}}}; three = f32[] {{3.0}}
                ; g = {first}(f, c); h = {then}(g, three); r = {rounding}(h); i = Cast(r) to=7; y = ConstantOfShape(i)"
            );
            let Some((found, sizes)) = length(&text) else { continue };
            closed_forms += 1;
            for n in sizes {
                let expected = round(next(step(n as f32, constant), 3.0)) as i64;
                assert_eq!(found.evaluate(|_| Some(n)), Some(expected), "{text} at {n}");
            }
        }
    }
    assert!(closed_forms >= 90, "only {closed_forms} sizes have a closed form");
}

#[test]
fn a_resized_axis_has_the_length_that_execution_gives() {
    for scale in [0.1f32, 1.0 / 3.0, 0.5, 0.7, 1.0, 1.1, 1.5, 3.0] {
        let (found, sizes) = length(&format!("x: f32[n]; s = f32[1] {{{scale:?}}}; y = Resize(x, , s)")).unwrap();
        for n in sizes {
            assert_eq!(found.evaluate(|_| Some(n)), Some((n as f32 * scale) as i64), "{n} times {scale}");
        }
    }
}
