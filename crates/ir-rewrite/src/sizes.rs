//! Turns a symbolic size into nodes that compute it at run time.

use ir_core::{Dialect, Dim, Expression, Node, RegionId, SizeArithmetic, SizeOperator, Value, ValueId};
use shape_infer::Shapes;

use crate::Patch;

impl Patch {
    /// A value that holds `size` in every run, made by the dialect's [`SizeArithmetic`] for use in place of `at`.
    ///
    /// The cheapest way comes first: a number, an axis of an input, an axis of one of `at`'s operands, and last a
    /// formula of those. A patch computes each size once, and inputs come first so that the nodes of several patches
    /// can be merged. It is `None` if some symbol cannot be measured, or the dialect cannot say it.
    pub fn size(
        &mut self,
        dialect: &(impl Dialect + ?Sized),
        size: &Dim,
        at: Node<'_>,
        shapes: &Shapes<'_>,
    ) -> Option<ValueId> {
        self.sizes(dialect, std::slice::from_ref(size), at, shapes)
    }

    /// Like [`size`](Self::size), for a list of sizes such as a shape.
    pub fn sizes(
        &mut self,
        dialect: &(impl Dialect + ?Sized),
        sizes: &[Dim],
        at: Node<'_>,
        shapes: &Shapes<'_>,
    ) -> Option<ValueId> {
        let arithmetic = dialect.size_arithmetic()?;
        let mut builder = Builder { patch: self, arithmetic, at, shapes };
        let mut parts = Vec::new();
        for run in sizes.chunk_by(|a, b| a.as_constant().is_some() && b.as_constant().is_some()) {
            parts.push(match run.iter().map(Dim::as_constant).collect::<Option<Vec<i64>>>() {
                Some(numbers) => arithmetic.numbers(builder.patch, &numbers)?,
                None => builder.size(&run[0])?,
            });
        }
        match parts[..] {
            [] => arithmetic.numbers(self, &[]),
            [only] => Some(only),
            _ => arithmetic.join(self, &parts),
        }
    }
}

struct Builder<'a> {
    patch: &'a mut Patch,
    arithmetic: &'a dyn SizeArithmetic,
    at: Node<'a>,
    shapes: &'a Shapes<'a>,
}

impl Builder<'_> {
    fn size(&mut self, size: &Dim) -> Option<ValueId> {
        if let Some(&known) = self.patch.sizes.get(size) {
            return Some(known);
        }
        let value = match self.axis_of(size) {
            Some((tensor, axis)) => {
                let tensor = self.patch.link(tensor);
                self.arithmetic.measure(self.patch, tensor, axis)?
            }
            None => self.formula(size)?,
        };
        self.patch.sizes.insert(size.clone(), value);
        Some(value)
    }

    /// A tensor that `at` may read, and an axis of it that has this size.
    fn axis_of(&self, size: &Dim) -> Option<(ValueId, usize)> {
        let graph = self.shapes.graph();
        // A function sees no input of the graph, and its symbols are its own.
        let sees_inputs = self.at.region().ancestors().any(|region| region.id() == RegionId::MAIN);
        let inputs = graph.inputs().map(|(_, input)| input).filter(|_| sees_inputs);
        let measured = size.as_symbol().and_then(|symbol| graph.value(symbol.value()?).ok());
        // The value that a fresh symbol belongs to must be in scope, and must not itself need `at`.
        let is_readable = |&value: &Value<'_>| {
            value.region().enclosing(self.at).is_some_and(|at| !self.shapes.depends_on(value, &[at]))
        };
        let candidates = inputs.chain(measured.filter(is_readable)).chain(self.at.operands().flatten());
        candidates.filter(|_| size.is_symbolic()).find_map(|tensor| {
            let dims = self.shapes.type_of(tensor.id()).as_tensor()?.shape().dims()?;
            Some((tensor.id(), dims.iter().position(|own| own == size)?))
        })
    }

    fn formula(&mut self, size: &Dim) -> Option<ValueId> {
        use SizeOperator::*;
        match size.expression() {
            Expression::Constant(number) => self.arithmetic.numbers(self.patch, &[number]),
            Expression::Sum(terms) => {
                let is_negated = |term: &Dim| term.is_symbolic() && term.bounds().max().is_some_and(|most| most <= 0);
                let (negated, mut added): (Vec<Dim>, Vec<Dim>) = terms.into_iter().partition(is_negated);
                added.extend(added.is_empty().then_some(Dim::ZERO));
                let sum = self.chain(Add, &added)?;
                negated.iter().try_fold(sum, |sum, term| self.with(Subtract, sum, &-term))
            }
            Expression::Product(factors) => self.chain(Multiply, &factors),
            Expression::Quotient(dividend, divisor) => {
                let is_natural = |size: &Dim| self.shapes.bounds(size).min() >= Some(0);
                if is_natural(&dividend) && is_natural(&divisor) {
                    return self.chain(Divide, &[dividend, divisor]);
                }
                // Without its remainder the division is exact, so its rounding does not matter.
                let (whole, remainder) = (self.size(&dividend)?, self.chain(Remainder, &[dividend, divisor.clone()])?);
                let multiple = self.arithmetic.apply(self.patch, Subtract, whole, remainder)?;
                self.with(Divide, multiple, &divisor)
            }
            Expression::Remainder(dividend, divisor) => self.chain(Remainder, &[dividend, divisor]),
            Expression::Min(sizes) => self.chain(Min, &sizes),
            Expression::Max(sizes) => self.chain(Max, &sizes),
            // It is the greatest of them, unless one is 0.
            Expression::Broadcast(sizes) => {
                let (greatest, least) = (self.chain(Max, &sizes)?, self.chain(Min, &sizes)?);
                let is_filled = self.with(Min, least, &Dim::ONE)?;
                self.arithmetic.apply(self.patch, Multiply, greatest, is_filled)
            }
            _ => None,
        }
    }

    fn with(&mut self, operator: SizeOperator, left: ValueId, right: &Dim) -> Option<ValueId> {
        let right = self.size(right)?;
        self.arithmetic.apply(self.patch, operator, left, right)
    }

    fn chain(&mut self, operator: SizeOperator, sizes: &[Dim]) -> Option<ValueId> {
        let (first, rest) = sizes.split_first()?;
        let first = self.size(first)?;
        rest.iter().try_fold(first, |so_far, size| self.with(operator, so_far, size))
    }
}
