//! What a rule sees of its node, and how it states types.

mod calls;
mod regions;
mod sizes;

use std::sync::Arc;

pub(crate) use calls::Instance;
use ir_core::{Attribute, DType, Dim, FromAttribute, Limit, Limits, Node, Tensor, TensorShape, Type, Value};
pub use regions::{LoopFacts, RegionFacts, Runs};

use crate::engine::{Engine, Source, Visit};
use crate::{Contents, Fact, ShapeError, ShapeRule, Signature};

/// One node, as its rule sees it.
///
/// Operands and results are addressed by position. An absent operand reads as unknown, and whatever is
/// stated about an absent operand or result is ignored, so optional ones need no special care.
///
/// Everything stated is an equality, so it flows both ways: requiring a type of an unknown operand gives
/// it that type, and a result that a later node constrains brings this rule back for another look.
pub struct NodeContext<'a> {
    pub(crate) engine: Engine<'a>,
    pub(crate) node: Node<'a>,
    pub(crate) visit: Visit,
    /// An operand, or something inside a region, is open because of an error.
    pub(crate) follows_error: bool,
}

/// Reading the node.
impl<'a> NodeContext<'a> {
    /// The node.
    #[inline]
    pub fn node(&self) -> Node<'a> {
        self.node
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.engine.state.options.limits
    }

    /// An attribute or its default, as a `T`. Ask for an `Option` if it may be [`Attribute::None`] or undeclared.
    #[inline(always)]
    pub fn attr<T: FromAttribute<'a>>(&self, name: &str) -> Result<T, ShapeError> {
        let attribute = self.node.attr(name).unwrap_or(&Attribute::None);
        attribute.get().ok_or_else(|| ShapeError::Attribute { name: name.to_owned() })
    }

    /// An integer attribute that must be 1 or more.
    #[inline]
    pub fn positive_attr(&self, name: &str) -> Result<i64, ShapeError> {
        match self.attr(name)? {
            value @ 1.. => Ok(value),
            value => Err(ShapeError::invalid(format!("attribute `{name}` is {value}, but must be at least 1"))),
        }
    }

    /// What a string attribute means, given the meaning of each word that it may be.
    pub fn choice_attr<T: Clone>(&self, name: &str, words: &[(&str, T)]) -> Result<T, ShapeError> {
        let found: &str = self.attr(name)?;
        words.iter().find(|(word, _)| *word == found).map(|(_, meaning)| meaning.clone()).ok_or_else(|| {
            let words: Vec<_> = words.iter().map(|(word, _)| format!("{word:?}")).collect();
            ShapeError::invalid(format!("attribute `{name}` is {found:?}, but must be one of {}", words.join(", ")))
        })
    }

    /// The number of operands, absent ones included.
    #[inline]
    pub fn operand_count(&self) -> usize {
        self.node.operand_count()
    }

    /// The number of results.
    #[inline]
    pub fn result_count(&self) -> usize {
        self.node.results().len()
    }

    /// Whether an operand is present.
    #[inline]
    pub fn has_operand(&self, operand: usize) -> bool {
        self.node.operand(operand).is_some()
    }

    #[inline]
    fn fact_of(&self, value: Option<Value<'_>>) -> &Fact {
        const UNKNOWN: &Fact = &Fact { ty: Type::Unknown, contents: None };
        value.map_or(UNKNOWN, |value| self.engine.fact(value))
    }

    /// All that is known of an operand.
    #[inline]
    pub fn fact(&self, operand: usize) -> &Fact {
        self.fact_of(self.node.operand(operand))
    }

    /// An operand's type.
    #[inline]
    pub fn operand(&self, operand: usize) -> &Type {
        &self.fact(operand).ty
    }

    /// What is known of a result so far, from this rule or from the nodes that read it.
    #[inline]
    pub fn result(&self, result: usize) -> &Type {
        &self.fact_of(self.node.result(result)).ty
    }

    /// An operand's element type, if it is known.
    #[inline]
    pub fn dtype(&self, operand: usize) -> Option<DType> {
        self.operand(operand).dtype()
    }

    /// The shape of an operand that must be a tensor. Its rank may be unknown.
    #[inline(always)]
    pub fn shape(&self, operand: usize) -> Result<TensorShape, ShapeError> {
        match self.operand(operand) {
            Type::Tensor(tensor) => Ok(tensor.shape().clone()),
            Type::Unknown => Ok(TensorShape::unknown()),
            other => Err(no_tensor(operand, other)),
        }
    }

    /// The sizes of an operand that must be a tensor. While its rank is unknown, this is [`ShapeError::NotYetKnown`].
    #[inline]
    pub fn dims(&self, operand: usize) -> Result<Arc<[Dim]>, ShapeError> {
        let Some(dims) = self.shape(operand)?.into_dims() else { return Err(ShapeError::NotYetKnown) };
        Ok(dims)
    }

    /// What is known of an operand's elements.
    #[inline]
    pub fn contents(&self, operand: usize) -> Option<&Contents> {
        self.fact(operand).contents.as_ref()
    }

    /// The elements of a small integer operand, of which any may be symbolic or unknown.
    #[inline]
    pub fn ints(&self, operand: usize) -> Option<Arc<[Dim]>> {
        if let Some(Contents::Ints(elements)) = self.contents(operand) { Some(elements.clone()) } else { None }
    }

    /// The elements of a small integer operand, if all are constants.
    pub fn constant_ints(&self, operand: usize) -> Option<Vec<i64>> {
        let Contents::Ints(elements) = self.contents(operand)? else { return None };
        elements.iter().map(Dim::as_constant).collect()
    }

    /// The signature of a function of the graph's table.
    pub fn signature(&self, function: &str) -> Option<&Signature> {
        self.engine.state.signatures.get(self.engine.graph.function(function)?.index())
    }
}

/// Stating what operands must be.
impl NodeContext<'_> {
    /// Requires an operand to have a type, of which any part may be unknown.
    #[inline]
    pub fn require_type(&mut self, operand: usize, ty: &Type) -> Result<(), ShapeError> {
        match self.node.operand(operand) {
            Some(value) if self.engine.fact(value).ty != *ty => {
                self.engine.refine(value, ty.clone(), Source::User, self.visit)
            }
            _ => Ok(()),
        }
    }

    /// Requires an operand to be a tensor of this shape.
    pub fn require_shape(&mut self, operand: usize, shape: impl Into<TensorShape>) -> Result<(), ShapeError> {
        self.require_type(operand, &Type::tensor(None, shape))
    }

    /// Requires an operand to be a tensor of this element type.
    #[inline]
    pub fn require_dtype(&mut self, operand: usize, dtype: DType) -> Result<(), ShapeError> {
        if self.dtype(operand) == Some(dtype) {
            return Ok(());
        }
        self.require_type(operand, &Type::tensor(dtype, TensorShape::unknown()))
    }

    /// Requires the operands to be tensors of one element type, and gives it if it is known.
    #[inline]
    pub fn common_dtype(
        &mut self,
        operands: impl IntoIterator<Item = usize, IntoIter: Clone>,
    ) -> Result<Option<DType>, ShapeError> {
        let mut operands = operands.into_iter();
        let Some(dtype) = operands.clone().find_map(|operand| self.dtype(operand)) else { return Ok(None) };
        operands.try_for_each(|operand| self.require_dtype(operand, dtype)).map(|()| Some(dtype))
    }

    /// Requires an operand to be a tensor of this rank, and gives its sizes.
    #[inline]
    pub fn operand_of_rank(&mut self, operand: usize, rank: usize) -> Result<Arc<[Dim]>, ShapeError> {
        match self.shape(operand)?.into_dims() {
            Some(dims) if dims.len() == rank => Ok(dims),
            Some(dims) => {
                let cause = Box::new(ShapeError::Rank { expected: rank, found: dims.len() });
                Err(ShapeError::About { subject: format!("operand {operand}").into(), cause })
            }
            None => {
                self.limits().check(Limit::Rank, rank)?;
                let unknown = TensorShape::of_rank(rank);
                self.require_shape(operand, &unknown)?;
                self.dims(operand).or_else(|_| unknown.into_dims().ok_or(ShapeError::NotYetKnown))
            }
        }
    }

    /// Like [`operand_of_rank`](Self::operand_of_rank), for a rank that a pattern gives: `let [m, k] = ...`.
    #[inline]
    pub fn operand_dims<const N: usize>(&mut self, operand: usize) -> Result<[Dim; N], ShapeError> {
        let dims = self.operand_of_rank(operand, N)?;
        Ok(std::array::from_fn(|axis| dims[axis].clone()))
    }

    /// Requires two types to be the same, and gives all that they say together.
    pub fn unify(&mut self, left: &Type, right: &Type) -> Result<Type, ShapeError> {
        self.engine.meet(left, right, Some(self.node.id()))
    }
}

/// Stating results. Each statement adds to what is known, so a rule can give the element type before the shape.
impl NodeContext<'_> {
    /// States a result's type. An unknown size in it becomes a fresh symbol, and no size may be negative.
    #[inline]
    pub fn set_type(&mut self, result: usize, ty: Type) -> Result<(), ShapeError> {
        match ty {
            Type::Tensor(tensor) => self.set_result(result, tensor.dtype(), tensor.into_shape()),
            _ => self.node.result(result).map_or(Ok(()), |it| self.engine.refine(it, ty, Source::Producer, self.visit)),
        }
    }

    /// States that a result is a tensor of this element type and shape.
    #[inline(always)]
    pub fn set_result(
        &mut self,
        result: usize,
        dtype: impl Into<Option<DType>>,
        shape: impl Into<TensorShape>,
    ) -> Result<(), ShapeError> {
        let Some(value) = self.node.result(result) else { return Ok(()) };
        match shape.into().into_dims() {
            Some(dims) => self.engine.state_tensor(value, dtype.into(), dims, self.visit),
            None => self.engine.state_dtype(value, dtype.into(), self.visit),
        }
    }

    /// States that a result is a tensor of this element type.
    #[inline]
    pub fn set_dtype(&mut self, result: usize, dtype: impl Into<Option<DType>>) -> Result<(), ShapeError> {
        self.set_result(result, dtype, TensorShape::unknown())
    }

    /// States that a result is a tensor of this shape.
    #[inline]
    pub fn set_shape(&mut self, result: usize, shape: impl Into<TensorShape>) -> Result<(), ShapeError> {
        self.set_result(result, None, shape)
    }

    /// States a result's elements, in place of what an earlier visit stated.
    #[inline]
    pub fn set_contents(&mut self, result: usize, contents: impl Into<Option<Contents>>) {
        if let (Some(value), Some(contents)) = (self.node.result(result), contents.into()) {
            self.engine.set_contents(value, contents);
        }
    }

    /// States a result's type and elements.
    #[inline]
    pub fn set_fact(&mut self, result: usize, fact: Fact) -> Result<(), ShapeError> {
        self.set_type(result, fact.ty)?;
        self.set_contents(result, fact.contents);
        Ok(())
    }

    /// States that a result is this tensor: its type, and [what is worth following](Contents::of) of its elements.
    #[inline]
    pub fn set_constant(&mut self, result: usize, tensor: &Tensor) -> Result<(), ShapeError> {
        self.node.result(result).map_or(Ok(()), |value| self.engine.state_constant(value, tensor, self.visit))
    }

    /// States that a result has the type of an operand, whichever of the two comes to be known first.
    #[inline]
    pub fn same_type(&mut self, operand: usize, result: usize) -> Result<(), ShapeError> {
        let (Some(from), Some(to)) = (self.node.operand(operand), self.node.result(result)) else { return Ok(()) };
        self.engine.share_type(from, to, self.visit)
    }

    /// States that a result and an operand are tensors of one shape, whichever comes to be known first.
    #[inline]
    pub fn same_shape(&mut self, operand: usize, result: usize) -> Result<(), ShapeError> {
        let shape = self.shape(operand)?;
        if shape.rank().is_some() {
            return self.set_shape(result, shape);
        }
        self.set_shape(result, TensorShape::unknown())?;
        let learned = self.result(result).as_tensor().map(|tensor| tensor.shape().clone());
        self.require_shape(operand, learned.unwrap_or_default())
    }

    /// Infers the node as [the operation that its own is modelled on](ir_core::OpDecl::modelled_on), by that one's rule.
    /// That gives its contents too.
    pub fn infer_as_model(&mut self, rule: &dyn ShapeRule) -> Result<(), ShapeError> {
        let inferred = self.node.as_model(|node| {
            let engine = Engine { graph: self.engine.graph, rules: self.engine.rules, state: self.engine.state };
            let mut cx = NodeContext { engine, node, visit: self.visit, follows_error: self.follows_error };
            let outcome = rule.infer(&mut cx);
            self.follows_error = cx.follows_error;
            outcome
        });
        inferred.unwrap_or(Err(ShapeError::NoRule))
    }

    /// Reports something that does not make the model invalid.
    pub fn warn(&mut self, cause: impl std::fmt::Display) {
        self.engine.warn(self.node, cause);
    }
}

impl std::fmt::Debug for NodeContext<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NodeContext").field("node", &self.node).finish_non_exhaustive()
    }
}

#[cold]
fn no_tensor(operand: usize, found: &Type) -> ShapeError {
    ShapeError::invalid(format!("operand {operand} must be a tensor, but is {found}"))
}
