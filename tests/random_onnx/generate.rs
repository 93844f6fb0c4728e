//! Makes up graphs over tensors of rank 3, rich in the operators whose rules assume something.

use proptest::collection::vec;
use proptest::prelude::*;
use shapewright::{Loader, Model};

/// One operation. The numbers pick its operands among the earlier values, and its parameters.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    kind: usize,
    operands: [usize; 2],
    axis: usize,
    amount: usize,
    /// The branches of an If or the body of a Loop, if there are any.
    bodies: Vec<Vec<Step>>,
}

fn step(bodies: impl Strategy<Value = Vec<Vec<Step>>>) -> impl Strategy<Value = Step> {
    (0..9usize, any::<[u8; 2]>(), 1..3usize, 1..4usize, bodies).prop_map(|(kind, operands, axis, amount, bodies)| {
        Step { kind, operands: operands.map(usize::from), axis, amount, bodies }
    })
}

pub(crate) fn flat_graphs() -> impl Strategy<Value = Vec<Step>> {
    vec(step(Just(Vec::new())), 1..5)
}

pub(crate) fn graphs() -> impl Strategy<Value = Vec<Step>> {
    let body = || vec(step(Just(Vec::new())), 1..3);
    vec(prop_oneof![2 => step(Just(Vec::new())), 1 => step(vec(body(), 1..3))], 1..4)
}

/// The graph, whose inputs have the symbols `n` and `m`, with its text.
pub(crate) fn model(steps: &[Step]) -> (Model, String) {
    let mut text = Text::default();
    text.line("swir 2\ndialect onnx 18\ninput %a: f32[1, n, m]\ninput %b: f32[1, 2, n]\ninput %c: f32[1, m, 3]");
    let last = text.steps(steps, ["%a", "%b", "%c"].map(String::from).to_vec());
    text.line(&format!("output {last}"));
    (Loader::new().load_bytes("random.swir", text.lines.clone()).unwrap(), text.lines)
}

#[derive(Default)]
struct Text {
    lines: String,
    count: usize,
}

impl Text {
    fn line(&mut self, line: &str) {
        self.lines += &format!("{line}\n");
    }

    fn name(&mut self) -> String {
        self.count += 1;
        format!("%v{}", self.count)
    }

    fn op(&mut self, call: String) -> String {
        let name = self.name();
        self.line(&format!("{name} = onnx.{call}"));
        name
    }

    fn ints(&mut self, elements: &[i64]) -> String {
        self.op(format!("Constant(value_ints = {elements:?})"))
    }

    fn size(&mut self, of: &str, axis: usize) -> String {
        self.op(format!("Shape({of}, start = {axis}, end = {})", axis + 1))
    }

    fn steps(&mut self, steps: &[Step], mut values: Vec<String>) -> String {
        for step in steps {
            // The latest values are the likeliest, so that graphs are deep.
            let [x, y] = step.operands.map(|pick| values[values.len() - 1 - pick % 7 / 2 % values.len()].clone());
            let result =
                if step.bodies.is_empty() { self.plain(step, &x, &y) } else { self.control(step, &x, &values) };
            values.push(result);
        }
        values.pop().unwrap()
    }

    fn plain(&mut self, &Step { kind, axis, amount, .. }: &Step, x: &str, y: &str) -> String {
        let (one, step) = (self.ints(&[1]), self.ints(&[amount as i64]));
        let size = self.size(y, axis);
        let call = match kind {
            0 => format!("Concat({x}, {y}, axis = {axis})"),
            1 => format!("Add({x}, {y})"),
            2 => format!("MatMul({x}, {y})"),
            3 => format!("Transpose({x}, perm = [0, 2, 1])"),
            4 => format!("MaxPool({x}, kernel_shape = [{amount}], strides = [{}])", axis + 1),
            5 | 6 => {
                let rows = if kind == 5 { size } else { self.op(format!("Sub({size}, {step})")) };
                let rest = self.ints(&[-1]);
                format!("Reshape({x}, {})", self.op(format!("Concat({one}, {rows}, {rest}, axis = 0)")))
            }
            7 => {
                let (end, axes) = (self.op(format!("Sub({size}, {step})")), self.ints(&[axis as i64]));
                format!("Slice({x}, {one}, {end}, {axes})")
            }
            _ => format!("Reshape({x}, {})", self.ints(&[1, amount as i64 + 1, -1])),
        };
        self.op(call)
    }

    fn control(&mut self, step: &Step, x: &str, values: &[String]) -> String {
        let (size, bound, result) = (self.size(x, step.axis), self.ints(&[step.amount as i64]), self.name());
        if let [body] = &step.bodies[..] {
            let trips = self.op(format!("Min({size}, {bound})"));
            let (start, [count, going, carried]) =
                (self.op("Constant(value = bool[] {1})".into()), [(); 3].map(|()| self.name()));
            let head = format!("region({count}: i64[], {going}: bool[], {carried}) {{");
            self.line(&format!("{result} = onnx.Loop({trips}, {start}, {x}, body = 0) {head}"));
            let last = self.steps(body, [values, &[carried]].concat());
            self.line(&format!("yield({going}, {last})\n}}"));
            return result;
        }
        let condition = self.op(format!("Greater({size}, {bound})"));
        self.lines += &format!("{result} = onnx.If({condition}, then_branch = 0, else_branch = 1)");
        for body in &step.bodies {
            self.line(" region() {");
            let last = self.steps(body, values.to_vec());
            self.lines += &format!("yield({last})\n}}");
        }
        self.line("");
        result
    }
}
