//! Constant folding: computing a node's results from constant operands, within a budget.
//!
//! The arithmetic is each dialect's own, in [`ShapeRule::fold`]. Which nodes are worth folding is up to the caller.

use ir_core::{Attribute, FromAttribute, Node, Tensor};
use ir_eval::Evaluator;

use crate::ShapeRule;

/// How much folding may do. It counts steps and not time, so a model folds the same way on every machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoldBudget {
    steps: u64,
    result_bytes: usize,
}

/// 2^33 steps, which take some seconds, and 1 GiB for the results of one fold.
impl Default for FoldBudget {
    fn default() -> Self {
        Self { steps: 1 << 33, result_bytes: 1 << 30 }
    }
}

impl FoldBudget {
    /// Sets the steps that all folds may take together. A step is about one operation on one element.
    #[must_use]
    pub fn with_steps(self, steps: u64) -> Self {
        Self { steps, ..self }
    }

    /// Sets the most bytes that the results of one fold may take.
    #[must_use]
    pub fn with_result_bytes(self, result_bytes: usize) -> Self {
        Self { result_bytes, ..self }
    }

    /// Changes the most bytes that the results of one fold may take, and keeps the count of steps.
    pub fn set_result_bytes(&mut self, result_bytes: usize) {
        self.result_bytes = result_bytes;
    }

    /// The steps that are left.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The most bytes that the results of one fold may take.
    pub fn result_bytes(&self) -> usize {
        self.result_bytes
    }
}

/// All that a fold sees: one node, its constant operands and the budget.
#[derive(Debug)]
pub struct FoldContext<'a> {
    node: Node<'a>,
    operands: &'a [Option<Tensor>],
    eval: Evaluator,
}

impl<'a> FoldContext<'a> {
    /// The node that is being folded.
    pub fn node(&self) -> Node<'a> {
        self.node
    }

    /// An attribute or its default, if it is a `T`.
    pub fn attr<T: FromAttribute<'a>>(&self, name: &str) -> Option<T> {
        self.node.attr(name).unwrap_or(&Attribute::None).get()
    }

    /// An operand, unless it is absent. Its elements can be read.
    pub fn operand(&self, index: usize) -> Option<&'a Tensor> {
        self.operands.get(index)?.as_ref()
    }

    /// The operands that are present, in order.
    pub fn operands(&self) -> impl Iterator<Item = &'a Tensor> + Clone + use<'a> {
        self.operands.iter().flatten()
    }

    /// Folds the node as [the operation that its own is modelled on](ir_core::OpDecl::modelled_on), by that one's rule.
    pub fn fold_as_model(&mut self, rule: &dyn ShapeRule) -> Option<Vec<Tensor>> {
        self.node.as_model(|node| FoldContext { node, operands: self.operands, eval: self.eval.clone() }.run(rule))?
    }

    /// The arithmetic for results. It draws on the budget, and declines before it would pass it.
    pub fn eval(&self) -> &Evaluator {
        &self.eval
    }

    /// The arithmetic for the steps on the way to a result, which may be as large as the operands and of a wider type.
    ///
    /// [Reserve](Evaluator::reserve) the result first if it can be larger than the operands.
    pub fn scratch(&self) -> Evaluator {
        let bytes =
            self.operands().filter_map(Tensor::byte_count).fold(self.eval.result_bytes(), usize::saturating_add);
        self.eval.with_result_bytes(bytes.saturating_mul(size_of::<f64>()))
    }

    fn run(&mut self, rules: &dyn ShapeRule) -> Option<Vec<Tensor>> {
        let node = self.node;
        let is_foldable = node.op().decl().is_pure()
            && node.region_count() == 0
            && rules.recognizes(node.op().dialect())
            && node.operands().map(|operand| operand.is_some()).eq(self.operands.iter().map(Option::is_some))
            && self.operands().all(|operand| operand.bytes().is_ok());
        let results = is_foldable.then(|| rules.fold(self))??;
        let bytes = results.iter().try_fold(0_usize, |sum, result| sum.checked_add(result.byte_count()?))?;
        (results.len() == node.results().len() && bytes <= self.eval.result_bytes()).then_some(results)
    }
}

/// The results of `node` on these operands, one tensor for each, or `None` if it does not fold.
///
/// `operands` has an item for each of the node's, and `None` stands for an absent one. A node never folds if it is
/// impure, has regions, or reads a weight whose elements cannot be had.
pub fn fold(
    rules: &dyn ShapeRule,
    node: Node<'_>,
    operands: &[Option<Tensor>],
    budget: &mut FoldBudget,
) -> Option<Vec<Tensor>> {
    let eval = Evaluator::new().with_steps(budget.steps).with_result_bytes(budget.result_bytes);
    let mut cx = FoldContext { node, operands, eval };
    let results = cx.run(rules);
    budget.steps = cx.eval.steps();
    results
}
