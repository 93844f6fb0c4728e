//! Makes up networks that run at one assignment of their symbols. At others they may or may not.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::evaluate::Run;
use crate::network::{Assignment, Block, Id, Input, Network, SYMBOLS, Shape, Size, Step};

/// A network, and assignments to try. It runs at the first, which has no 0.
pub(crate) fn networks() -> impl Strategy<Value = (Network, Vec<Assignment>)> {
    // Each step is made from a string of bytes of its own, so that shrinking can drop any one of them.
    let recipes = vec(vec(any::<u8>(), 48), 1..10);
    let changes = vec((0..SYMBOLS.len(), prop_oneof![0..=1_i64, 0..=9_i64], any::<bool>()), 6);
    ([1..=6_i64, 1..=6, 1..=6], recipes, changes).prop_map(|(base, recipes, changes)| {
        let mut assignments = vec![base];
        for (symbol, size, is_cumulative) in changes {
            let mut other = if is_cumulative { assignments[assignments.len() - 1] } else { base };
            other[symbol] = size;
            assignments.push(other);
        }
        (network(base, recipes), assignments)
    })
}

fn network(assignment: Assignment, recipes: Vec<Vec<u8>>) -> Network {
    let run = Run { assignment, trace: Vec::new() };
    let mut maker = Maker { network: Network::default(), run, visible: Vec::new(), recipe: Vec::new(), next_id: 0 };
    for recipe in recipes {
        maker.recipe = recipe;
        let subject = match maker.below(maker.visible.len().min(4) * 2 + 1).checked_sub(1) {
            Some(back) => maker.visible[maker.visible.len() - 1 - back / 2],
            None => {
                let (domain, rank) =
                    maker.pick(&[("tensor", 4), ("feature", 4), ("tensor", 2), ("tensor", 3), ("tensor", 1)]);
                let sizes = maker.list(rank, |maker| maker.pick(&assignment) + maker.pick(&[0, 0, 0, 1]));
                maker.input(domain, &sizes)
            }
        };
        if let Some(step) = maker.step(subject, 0) {
            maker.visible.push(step.id);
            maker.network.steps.push(step);
        }
    }
    maker.network
}

struct Maker {
    network: Network,
    /// The run so far, at the assignment for which the network is made.
    run: Run,
    /// The values of the main graph.
    visible: Vec<Id>,
    recipe: Vec<u8>,
    next_id: Id,
}

impl Maker {
    fn below(&mut self, bound: usize) -> usize {
        usize::from(self.recipe.pop().unwrap_or(0)) % bound.max(1)
    }

    fn between(&mut self, least: i64, most: i64) -> i64 {
        least + self.below((most - least + 1) as usize) as i64
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn list(&mut self, length: usize, mut item: impl FnMut(&mut Self) -> i64) -> Vec<i64> {
        (0..length).map(|_| item(self)).collect()
    }

    fn permutation(&mut self, length: usize) -> Vec<i64> {
        let mut rest: Vec<i64> = (0..length as i64).collect();
        self.list(length, |maker| rest.remove(maker.below(rest.len())))
    }

    fn id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id
    }

    /// The constant, or a symbol that has its value.
    fn size(&mut self, value: i64) -> Size {
        let symbols = (0..SYMBOLS.len()).filter(|&symbol| self.run.assignment[symbol] == value).map(Size::Symbol);
        let choices: Vec<Size> = symbols.clone().chain(symbols).chain([Size::Fixed(value)]).collect();
        self.pick(&choices)
    }

    fn input(&mut self, domain: &'static str, sizes: &[i64]) -> Id {
        let input = Input { id: self.id(), domain, sizes: sizes.iter().map(|&size| self.size(size)).collect() };
        self.run.trace.push((input.id, Shape { domain, sizes: sizes.to_vec() }));
        self.visible.push(input.id);
        self.network.inputs.push(input);
        self.next_id
    }

    /// A value of this shape: one that there is, or a new input.
    fn operand(&mut self, domain: &'static str, sizes: &[i64]) -> Id {
        let wanted = Shape { domain, sizes: sizes.to_vec() };
        let alike: Vec<Id> = self.visible.iter().copied().filter(|&id| self.run.value(id) == wanted).collect();
        alike.get(self.below(alike.len() + 1)).copied().unwrap_or_else(|| self.input(domain, sizes))
    }

    /// A step that reads `subject`, unless the one that the recipe makes does not run.
    fn step(&mut self, subject: Id, depth: usize) -> Option<Step> {
        const MOST_ELEMENTS: i64 = 1 << 20;
        let Shape { domain, sizes } = self.run.value(subject);
        let mut step = Step { operands: vec![subject], ..Step::default() };
        match (self.below(16), domain) {
            (0, _) => step.op = self.pick(&["relu", "forward", "identity", "fixed_2x3", "fixed_4x5", "opaque"]),
            (1 | 2, _) => {
                step.op = self.pick(&["eltwise_add", "eltwise_div", "same_shape"]);
                step.operands.push(self.operand(domain, &sizes));
            }
            (3 | 4, _) if depth < 2 && self.below(2) == 0 => self.control(&mut step, subject, depth),
            (_, "tensor") => self.on_tensor(&mut step, sizes),
            (_, _) => self.on_domain(&mut step, domain, &sizes),
        }
        step.id = self.id();
        self.run.steps(std::slice::from_ref(&step))?;
        (self.run.value(step.id).sizes.iter().map(|size| size + 1).product::<i64>() < MOST_ELEMENTS).then_some(step)
    }

    fn control(&mut self, step: &mut Step, subject: Id, depth: usize) {
        step.op = self.pick(&["counted_loop", "counted_loop", "loop", "branch", "branch"]);
        let choice = self.between(0, 3);
        step.choice = Some(self.size(choice));
        for _ in 0..if step.op == "branch" { 2 } else { 1 } {
            let parameter = (step.op != "branch").then(|| self.id());
            self.run.trace.extend(parameter.zip(Some(self.run.value(subject))));
            let mut block = Block { parameter, steps: Vec::new(), result: parameter.unwrap_or(subject) };
            for _ in 0..self.between(1, 2) {
                block.steps.extend(self.step(block.result, depth + 1).inspect(|inner| block.result = inner.id));
            }
            step.blocks.push(block);
        }
    }

    fn on_domain(&mut self, step: &mut Step, domain: &'static str, sizes: &[i64]) {
        let other = self.between(1, 4);
        match (domain, self.below(8)) {
            ("matrix", 0..=4) => {
                step.op = "matmul";
                step.operands.push(self.operand("matrix", &[sizes[1], other]));
            }
            ("feature", 0) => {
                step.op = "feature_bias_add";
                step.operands.push(self.operand("bias", &sizes[1..2]));
            }
            ("feature", 1..=6) => {
                step.op = self.pick(&["conv2d", "max_pool2d", "avg_pool2d", "depthwise_conv2d", "transposed_conv2d"]);
                let [rows, columns] = [self.between(1, 3), self.between(1, 3)];
                step.attributes.push(("stride", self.list(2, |maker| maker.between(1, 3))));
                step.attributes.push(("pad", self.list(4, |maker| maker.pick(&[0, 0, 1, 2]))));
                match step.op {
                    "max_pool2d" | "avg_pool2d" => step.attributes.push(("window", vec![rows, columns])),
                    "depthwise_conv2d" => {
                        step.operands.push(self.operand("depthwise_filter", &[sizes[1], other, rows, columns]))
                    }
                    _ => step.operands.push(self.operand("filter", &[other, sizes[1], rows, columns])),
                }
            }
            _ => {
                let decoders =
                    ["feature_decode", "filter_decode", "depthwise_filter_decode", "matrix_decode", "bias_decode"];
                step.op = decoders.into_iter().find(|op| op.strip_suffix("_decode") == Some(domain)).expect("a domain");
                step.attributes.extend((domain != "bias").then(|| ("axes", self.permutation(sizes.len()))));
            }
        }
    }

    fn on_tensor(&mut self, step: &mut Step, mut sizes: Vec<i64>) {
        let (rank, count) = (sizes.len(), sizes.iter().product::<i64>());
        let (axis, other) = (self.below(rank), self.between(1, 4));
        let along = |name| (name, vec![axis as i64]);
        let (op, attributes, operand) = match (self.below(16), rank) {
            (0..=2, 4) => {
                let op = self.pick(&["feature_encode", "feature_encode", "filter_encode", "depthwise_filter_encode"]);
                (op, vec![("axes", self.permutation(4))], None)
            }
            (0..=2, 2) => ("matrix_encode", vec![("axes", self.permutation(2))], None),
            (0, 1) => ("bias_encode", vec![], None),
            (3, _) => ("tensor_transpose", vec![("perm", self.permutation(rank))], None),
            (4, _) => ("tensor_reduce", vec![along("axes")], None),
            (5, 1..) if sizes[axis] == 1 => ("tensor_broadcast", vec![along("axes"), ("sizes", vec![other])], None),
            (5, _) => ("tensor_softmax", vec![along("axis")], None),
            (6, 1..) => ("tensor_bias_add", vec![along("axis")], Some(("bias", vec![sizes[axis]]))),
            (7, _) => {
                let amounts = ["front", "back"].map(|side| (side, self.list(rank, |maker| maker.between(0, 2))));
                ("tensor_constant_pad", amounts.to_vec(), Some(("tensor", vec![1; other as usize % 2])))
            }
            (8, _) => {
                let rows = if count % other == 0 { other } else { 1 };
                ("fixed_reshape", vec![("shape", vec![rows, count / rows])], None)
            }
            (9, _) => ("regroup", vec![("width", vec![other])], None),
            (10 | 11, _) => {
                let range = vec![self.between(-2, 2), self.pick(&[-1, 2, 4, 100]), self.between(1, 2)];
                ("slice", vec![along("axis"), ("range", range)], None)
            }
            (12 | 13, 1..) => {
                sizes[axis] = self.pick(&[sizes[axis], other]);
                ("tensor_concat", vec![along("axis")], Some(("tensor", sizes)))
            }
            _ => {
                let stretched = |size: i64| [size, if size == 1 { other } else { 1 }];
                let sizes = sizes[axis..].iter().map(|&size| self.pick(&stretched(size))).collect();
                ("broadcast", vec![], Some(("tensor", sizes)))
            }
        };
        (step.op, step.attributes) = (op, attributes);
        step.operands.extend(operand.map(|(domain, sizes)| self.operand(domain, &sizes)));
    }
}
