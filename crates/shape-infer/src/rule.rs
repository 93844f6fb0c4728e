//! Shape rules, and the ways to put them together.

use std::fmt;
use std::sync::Arc;

use ir_core::{Dialect, Dim, OpDecl, OpTable, Tensor};
use rustc_hash::FxHashMap;

use crate::{CostContext, FoldContext, NodeContext, ShapeError};

/// Infers the nodes of one or more dialects.
///
/// A rule may run before its operands are known and may run again. It must state only what holds in every
/// successful run of the node.
pub trait ShapeRule: Send + Sync {
    /// Whether the rule knows the dialect of this name.
    fn recognizes(&self, dialect: &str) -> bool;

    /// Infers one node of a recognized dialect, or gives [`ShapeError::NoRule`].
    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError>;

    /// Computes one tensor for each result of a node whose operands are all constant. Call it through
    /// [`fold`](crate::fold()).
    ///
    /// `None` is always a right answer, and the only one where a run would fail or its result is not defined.
    fn fold(&self, cx: &mut FoldContext<'_>) -> Option<Vec<Tensor>> {
        let _ = cx;
        None
    }

    /// The multiply-adds of a node's products and convolutions, biases aside. [`Shapes::costs`](crate::Shapes::costs)
    /// calls it.
    ///
    /// An elementwise or layout operation gives 0. `None` is always a right answer: the node is listed as not counted.
    /// A node with regions gives only its own work, and tells the context how it runs them.
    fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
        let _ = cx;
        None
    }

    /// A handle on the rule that outlives any borrow of it. With one, shapes can say why a rewrite would be declined.
    fn shared(&self) -> Option<Arc<dyn ShapeRule>> {
        None
    }

    /// Whether the rule covers an operation that `dialect` declares. This is only for listing them.
    fn covers(&self, dialect: &str, op: &str) -> bool {
        let _ = op;
        self.recognizes(dialect)
    }

    /// The rule to which this one passes every node of a dialect, if there is one. Inference then calls that directly.
    fn delegate(&self, dialect: &str) -> Option<&dyn ShapeRule> {
        let _ = dialect;
        None
    }

    /// Whether another rule may be [bound](MultiDialectRule::bind) to the same dialect. That one is asked first, and
    /// this one infers only the nodes for which it gives [`ShapeError::NoRule`].
    fn is_fallback(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub(crate) struct SharedRule(pub Arc<dyn ShapeRule>);

// It holds trait objects, which hide from the compiler that a panic cannot leave it half changed.
impl std::panic::UnwindSafe for SharedRule {}
impl std::panic::RefUnwindSafe for SharedRule {}

impl fmt::Debug for SharedRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ShapeRule")
    }
}

/// Why [`MultiDialectRule::bind`] refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// The dialect of this name already has a rule.
    #[error("dialect `{0}` is already bound to a rule")]
    AlreadyBound(String),
    /// The rule does not recognize the dialect of this name.
    #[error("the rule does not recognize dialect `{0}`")]
    NotRecognized(String),
    /// The operation that another should be like does not exist in that version.
    #[error("there is no operation `{0}`")]
    NoSuchOperation(String),
}

/// A rule that hands each node to the rule bound to its dialect. It is a rule itself, so it nests.
///
/// ```
/// use shape_infer::{BindError, MultiDialectRule, RuleTable};
///
/// let [mine, yours] = ["mine", "yours"].map(RuleTable::new);
/// let mut rules = MultiDialectRule::new();
/// rules.bind(&mine, mine.clone())?.bind(&yours, yours.clone())?;
/// assert!(matches!(rules.bind(&mine, mine.clone()), Err(BindError::AlreadyBound(_))));
/// # Ok::<(), BindError>(())
/// ```
#[derive(Clone, Default)]
pub struct MultiDialectRule {
    bound: Arc<Vec<Binding>>,
}

type Binding = (String, Arc<dyn ShapeRule>);

impl MultiDialectRule {
    /// A rule that recognizes no dialect.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `rule` the one for `dialect`. A dialect may have a [fallback](ShapeRule::is_fallback) as well.
    pub fn bind(
        &mut self,
        dialect: &(impl Dialect + ?Sized),
        rule: impl ShapeRule + 'static,
    ) -> Result<&mut Self, BindError> {
        let name = dialect.name().to_owned();
        if self.rules_for(&name).any(|bound| bound.is_fallback() == rule.is_fallback()) {
            return Err(BindError::AlreadyBound(name));
        }
        if !rule.recognizes(&name) {
            return Err(BindError::NotRecognized(name));
        }
        let fallback = self.bound.iter().position(|(bound, rule)| *bound == name && rule.is_fallback());
        let place = fallback.unwrap_or(self.bound.len());
        Arc::make_mut(&mut self.bound).insert(place, (name, Arc::new(rule)));
        Ok(self)
    }

    /// The rules of a dialect, in the order in which they are asked.
    #[inline]
    fn rules_for(&self, dialect: &str) -> impl Iterator<Item = &dyn ShapeRule> {
        self.bound.iter().filter(move |(name, _)| name == dialect).map(|(_, rule)| &**rule)
    }
}

impl ShapeRule for MultiDialectRule {
    fn shared(&self) -> Option<Arc<dyn ShapeRule>> {
        Some(Arc::new(self.clone()))
    }

    fn recognizes(&self, dialect: &str) -> bool {
        self.rules_for(dialect).next().is_some()
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        let mut outcomes = self.rules_for(cx.node().op().dialect()).map(|rule| rule.infer(cx));
        outcomes.find(|outcome| !matches!(outcome, Err(ShapeError::NoRule))).unwrap_or(Err(ShapeError::NoRule))
    }

    fn delegate(&self, dialect: &str) -> Option<&dyn ShapeRule> {
        let mut rules = self.rules_for(dialect);
        rules.next().filter(|_| rules.next().is_none())
    }

    fn fold(&self, cx: &mut FoldContext<'_>) -> Option<Vec<Tensor>> {
        // A fallback must not fold an operation that another rule has taken over.
        let op = cx.node().op();
        self.rules_for(op.dialect()).find(|rule| rule.covers(op.dialect(), op.name()))?.fold(cx)
    }

    fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
        // The last rule is asked even about what it does not list, such as the constructs of a language.
        let op = cx.node().op();
        let mut rules = self.rules_for(op.dialect());
        let first = rules.next()?;
        rules.next().filter(|_| !first.covers(op.dialect(), op.name())).unwrap_or(first).cost(cx)
    }

    fn covers(&self, dialect: &str, op: &str) -> bool {
        self.rules_for(dialect).any(|rule| rule.covers(dialect, op))
    }
}

impl fmt::Debug for MultiDialectRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.bound.iter().map(|(name, _)| name)).finish()
    }
}

type NodeRule = dyn Fn(&mut NodeContext<'_>) -> Result<(), ShapeError> + Send + Sync;
type NodeFold = dyn Fn(&mut FoldContext<'_>) -> Option<Vec<Tensor>> + Send + Sync;
type NodeMacs = dyn Fn(&mut CostContext<'_, '_>) -> Option<Dim> + Send + Sync;

/// A dialect and its rule in one: each operation's declaration beside the function that infers it.
///
/// This is the short way to define a dialect. The [crate's example](crate) shows one.
#[derive(Clone)]
pub struct RuleTable {
    name: Arc<str>,
    operations: OpTable,
    /// Parallel to `operations`.
    rules: Arc<Vec<Arc<NodeRule>>>,
    /// By the name of the operation.
    folds: Arc<FxHashMap<Box<str>, Arc<NodeFold>>>,
    /// By the name of the operation.
    costs: Arc<FxHashMap<Box<str>, Arc<NodeMacs>>>,
}

impl RuleTable {
    /// A dialect of this name with no operations.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            operations: OpTable::default(),
            rules: Arc::default(),
            folds: Arc::default(),
            costs: Arc::default(),
        }
    }

    /// Adds an operation and its rule.
    #[must_use]
    pub fn op(
        mut self,
        decl: OpDecl,
        rule: impl Fn(&mut NodeContext<'_>) -> Result<(), ShapeError> + Send + Sync + 'static,
    ) -> Self {
        self.operations.push(decl);
        Arc::make_mut(&mut self.rules).push(Arc::new(rule));
        self
    }

    /// Adds an operation that is declared, inferred, folded and costed as the operation `op` of another dialect is.
    ///
    /// `version` is that dialect's, or `None` for its newest. To change the declaration, make it with
    /// [`OpDecl::modelled_on`] and call [`NodeContext::infer_as_model`].
    pub fn op_like(
        self,
        name: &str,
        dialect: &(impl Dialect + ShapeRule + Clone + 'static),
        op: &str,
        version: Option<u32>,
    ) -> Result<Self, BindError> {
        let missing = || BindError::NoSuchOperation(format!("{}.{op}", dialect.name()));
        let decl = OpDecl::modelled_on(name, dialect, op, version).ok_or_else(missing)?;
        let [infers, folds, costs] = [dialect.clone(), dialect.clone(), dialect.clone()];
        Ok(self
            .op(decl, move |cx| cx.infer_as_model(&infers))
            .folding(name, move |cx| cx.fold_as_model(&folds))
            .costing(name, move |cx| cx.cost_as_model(&costs)))
    }

    /// Adds the [fold](ShapeRule::fold) of the operation named `op`.
    #[must_use]
    pub fn folding(
        mut self,
        op: &str,
        fold: impl Fn(&mut FoldContext<'_>) -> Option<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.folds).insert(op.into(), Arc::new(fold));
        self
    }

    /// Adds the [cost](ShapeRule::cost) of the operation named `op`.
    #[must_use]
    pub fn costing(
        mut self,
        op: &str,
        cost: impl Fn(&mut CostContext<'_, '_>) -> Option<Dim> + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.costs).insert(op.into(), Arc::new(cost));
        self
    }
}

impl Dialect for RuleTable {
    fn name(&self) -> &str {
        &self.name
    }

    fn operations(&self) -> OpTable {
        self.operations.clone()
    }
}

impl ShapeRule for RuleTable {
    fn shared(&self) -> Option<Arc<dyn ShapeRule>> {
        Some(Arc::new(self.clone()))
    }

    fn recognizes(&self, dialect: &str) -> bool {
        *self.name == *dialect
    }

    #[inline]
    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        let position = cx.node().op().position_in(&self.operations);
        position.map_or(Err(ShapeError::NoRule), |position| self.rules[position](cx))
    }

    fn fold(&self, cx: &mut FoldContext<'_>) -> Option<Vec<Tensor>> {
        let op = cx.node().op();
        op.position_in(&self.operations)?;
        self.folds.get(op.name())?(cx)
    }

    fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
        let op = cx.node().op();
        op.position_in(&self.operations)?;
        self.costs.get(op.name())?(cx)
    }

    fn covers(&self, dialect: &str, op: &str) -> bool {
        self.recognizes(dialect) && self.operations.find(op, None).is_some()
    }
}

impl fmt::Debug for RuleTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuleTable").field("name", &self.name).finish_non_exhaustive()
    }
}
