//! The rules that take NNEF into the canonical dialect.
//!
//! Each reads the inferred shapes, since the canonical dialect spells out what NNEF leaves implicit: ranks,
//! broadcasts and padding. A rule gives `None` wherever it cannot say just the same thing.

mod tensors;
mod windows;

use dialect_nnef::Nnef;
use dialects::canonical::Canonical;
use ir_core::{Attribute, Constraint, Dim, FromAttribute, Value};
use ir_rewrite::{Match, Pattern, Rule, RuleError, any_run};

type Lowering = fn(&Source<'_, '_>) -> Option<Pattern>;

const LOWERINGS: &[(&str, Lowering)] = &[
    ("conv", windows::conv),
    ("deconv", windows::deconv),
    ("max_pool", windows::max_pool),
    ("avg_pool", windows::avg_pool),
    ("copy", |node| Some(op("forward", [node.operand(0)?.into()]))),
    ("relu", |node| Some(op("relu", [node.operand(0)?.into()]))),
    ("tanh", |node| Some(op("tanh", [node.operand(0)?.into()]))),
    ("sqrt", |node| Some(op("eltwise_sqrt", [node.operand(0)?.into()]))),
    ("clamp", tensors::relu6),
    ("add", tensors::add),
    ("add_n", tensors::add_n),
    ("sub", |node| tensors::binary(node, "eltwise_sub")),
    ("mul", |node| tensors::binary(node, "eltwise_mul")),
    ("div", |node| tensors::binary(node, "eltwise_div")),
    ("max", |node| tensors::binary(node, "eltwise_max")),
    ("concat", tensors::concat),
    ("reshape", tensors::reshape),
    ("squeeze", tensors::reshape),
    ("unsqueeze", tensors::reshape),
    ("transpose", tensors::transpose),
    ("matmul", tensors::matmul),
    ("linear", tensors::linear),
    ("softmax", tensors::softmax),
    ("mean_reduce", tensors::mean),
];

pub(super) fn rules() -> Result<Vec<Rule>, RuleError> {
    let rule = |&(name, lowering): &(&str, Lowering)| {
        Rule::matching(&format!("lower-{name}"), ir_rewrite::op(&Nnef, name, [any_run()]))
            .to_fn(move |found| lowering(&Source::of(found)?))
    };
    LOWERINGS.iter().map(rule).collect()
}

fn op<const N: usize>(name: &str, operands: [Pattern; N]) -> Pattern {
    ir_rewrite::op(&Canonical, name, operands)
}

/// An NNEF node whose operands and result are tensors of one floating-point type.
struct Source<'m, 'g> {
    found: &'m Match<'g>,
    result: Value<'g>,
}

impl<'m, 'g> Source<'m, 'g> {
    /// A node whose elements inference follows is left alone, since a size may be computed from them.
    fn of(found: &'m Match<'g>) -> Option<Self> {
        let (node, shapes) = (found.root(), found.shapes());
        let result = node.result(0)?;
        let dtype = shapes.type_of(result.id()).dtype().filter(|dtype| dtype.is_float())?;
        let is_uniform = node.operands().flatten().all(|operand| shapes.type_of(operand.id()).dtype() == Some(dtype));
        (is_uniform && shapes.contents(result.id()).is_none()).then_some(Self { found, result })
    }

    fn operand(&self, index: usize) -> Option<Value<'g>> {
        self.found.root().operand(index)
    }

    fn attr<T: FromAttribute<'g>>(&self, name: &str) -> Option<T> {
        self.found.root().attr(name)?.get()
    }

    fn dims(&self, value: Value<'_>) -> Option<&'g [Dim]> {
        self.found.shapes().type_of(value.id()).dims()
    }

    fn equal(&self, left: &Dim, right: &Dim) -> bool {
        left == right || self.found.holds(&Constraint::equal(left, right))
    }

    /// `sizes` as an attribute, if each is at least `least`. A fresh symbol cannot outlive the value that it measures.
    fn sizes(&self, sizes: &[Dim], least: i64) -> Option<Attribute> {
        let fits = |size: &Dim| !size.has_fresh_symbol() && self.found.holds(&Constraint::at_least(size, least));
        sizes.iter().all(fits).then(|| sizes.into())
    }

    /// `value` with another shape.
    fn reshaped(&self, value: Value<'_>, shape: &[Dim]) -> Option<Pattern> {
        if self.dims(value)? == shape {
            return Some(value.into());
        }
        Some(op("fixed_reshape", [value.into()]).attr("shape", self.sizes(shape, 1)?))
    }

    /// `tensor`, of the shape `from`, repeated along its axes of size 1 until it has the shape `to`.
    fn broadcast(&self, tensor: Pattern, from: &[Dim], to: &[Dim]) -> Option<Pattern> {
        let axes: Vec<usize> = (0..to.len()).filter(|&axis| !self.equal(&from[axis], &to[axis])).collect();
        if axes.is_empty() {
            return Some(tensor);
        }
        let sizes: Vec<Dim> =
            axes.iter().map(|&axis| (from[axis] == 1).then(|| to[axis].clone())).collect::<Option<_>>()?;
        Some(op("tensor_broadcast", [tensor]).attr("axes", axes).attr("sizes", self.sizes(&sizes, 0)?))
    }

    /// `value`, which has one element or `length`, as a bias of `length`.
    fn bias(&self, value: Value<'_>, length: &Dim) -> Option<Pattern> {
        let count = [self.dims(value)?.iter().product()];
        Some(op("bias_encode", [self.broadcast(self.reshaped(value, &count)?, &count, std::slice::from_ref(length))?]))
    }

    /// Whether `value` is a constant whose every element is `number`.
    fn is_filled_with(&self, value: Value<'_>, number: f64) -> bool {
        let constant = value.producer().filter(|node| (node.op().dialect(), node.op().name()) == ("nnef", "constant"));
        let items = constant.and_then(|constant| constant.attr("value")?.get::<Vec<f64>>());
        items.is_some_and(|items| !items.is_empty() && items.iter().all(|&item| item == number))
    }
}
