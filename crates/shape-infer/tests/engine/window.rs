//! The closed forms of [`Window`], against placing windows one by one.

use ir_core::{Dim, Graph, OpDecl, Type};
use shape_infer::common::{Rounding, Window};
use shape_infer::{RuleTable, infer};

/// The number of windows inferred on an axis of `input`, at `size` if that is a symbol. `None` where it is refused.
fn inferred(window: &Window, input: Dim) -> impl Fn(i64) -> Option<i64> + use<> {
    let window = window.clone();
    let rules = RuleTable::new("test").op(OpDecl::new("slide").operands(1), move |cx| {
        let [input] = cx.operand_dims(0)?;
        let count = window.slide(cx, &input)?;
        cx.set_shape(0, [count])
    });
    let mut graph = Graph::new();
    let x = graph.input("x", Type::tensor(None, [input]));
    let y = graph.op(&rules, "slide", [x]).value().unwrap();
    let shapes = infer(&graph, &rules);
    let count = shapes.type_of(y).dims().filter(|_| shapes.is_valid()).map(|dims| dims[0].clone());
    let demands = shapes.constraints();
    move |size| {
        let is_allowed = demands.iter().all(|demand| demand.constraint.evaluate(|_| Some(size)) == Some(true));
        count.as_ref().filter(|_| is_allowed)?.evaluate(|_| Some(size))
    }
}

fn placed(input: i64, [extent, stride, before, after]: [i64; 4], rounding: Rounding) -> i64 {
    let overhang = if rounding == Rounding::Floor { 0 } else { stride - 1 };
    let fits = |window: &i64| window * stride + extent <= before + input + after + overhang;
    let count = (0..).take_while(fits).last().map_or(0, |last| last + 1);
    count - i64::from(rounding == Rounding::CeilInside && count > 0 && (count - 1) * stride >= before + input)
}

#[test]
fn closed_forms_count_the_windows_that_fit() {
    for rounding in [Rounding::Floor, Rounding::Ceil, Rounding::CeilInside] {
        for (cells, dilation, stride) in [(1, 1, 1), (1, 1, 3), (2, 1, 2), (3, 1, 2), (3, 2, 1), (2, 3, 4)] {
            for (before, after) in [(0, 0), (1, 1), (0, 2), (2, 0), (1, 5)] {
                let window =
                    Window::new(cells).dilation(dilation).stride(stride).padding(before, after).rounding(rounding);
                let symbolic = inferred(&window, Dim::named("n"));
                for input in 1..12 {
                    let count = placed(input, [(cells - 1) * dilation + 1, stride, before, after], rounding);
                    let expected = Some(count).filter(|&count| count > 0);
                    assert_eq!(symbolic(input), expected, "{window:?} on n = {input}");
                    assert_eq!(inferred(&window, input.into())(input), expected, "{window:?} on {input}");
                }
            }
        }
    }
}
