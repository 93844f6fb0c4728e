//! Turns the syntax tree into a graph, and resolves operators, globals, types and metadata on the way.
//!
//! A fault is reported and leaves a value of unknown type, so the rest of the module is still checked. Only a
//! limit stops the work.

mod attributes;
mod budget;
mod constants;
mod coverage;
mod expressions;
mod functions;
mod index_width;
mod matches;
mod metadata;
mod sizes;
mod types;

use std::collections::HashMap;

use ir_core::{
    Diagnostic, DialectId, Dim, Graph, GraphError, Limit, LimitExceeded, Limits, NodeBuilder, RegionId, Span, Tensor,
    Type, ValueId,
};

use crate::metadata::Metadata;
use crate::module::{Extras, Model};
use crate::syntax::ast::{self, Ast, Block, ExprId, Statement};
use crate::{MOST_SUGGESTIONS, Relay};
use budget::{Budget, steps_to_repeat};

/// Why the rest of a module cannot be lowered.
struct Stop(Box<Diagnostic>);

impl From<GraphError> for Stop {
    fn from(error: GraphError) -> Self {
        Self(Box::new(Diagnostic::error(error.to_string())))
    }
}

fn stop(exceeded: LimitExceeded, span: Span) -> Stop {
    Stop(Diagnostic::error(exceeded.to_string()).at(span).into())
}

type Lowered<T> = Result<T, Stop>;

/// Lowers a module, and adds its faults to the parser's.
pub(crate) fn lower(ast: &Ast, text: &str, diagnostics: Vec<Diagnostic>, limits: &Limits) -> Model {
    let mut graph = Graph::new();
    graph.reserve(ast.exprs.len());
    let mut lowering = Lowering {
        ast,
        text,
        limits,
        dialect: graph.add_dialect(&Relay, None),
        graph,
        extras: Extras::default(),
        diagnostics,
        metadata: None,
        has_wide_sizes: ast.has_wide_sizes,
        commented_constants: HashMap::new(),
        tensors: HashMap::new(),
        sizes: HashMap::new(),
        size_names: HashMap::new(),
        globals: HashMap::new(),
        data_types: HashMap::new(),
        constructors: HashMap::new(),
        type_variables: HashMap::new(),
        live: ast.liveness(),
        values: vec![None; ast.exprs.len()],
        lowered: Vec::new(),
        pending: Vec::new(),
        region: RegionId::MAIN,
        depth: 0,
        was_lowered: vec![false; ast.exprs.len()],
        budget: Budget::new(limits, text),
        name: String::new(),
    };
    if let Err(Stop(reason)) = lowering.module() {
        lowering.diagnostics.push(*reason);
        lowering.graph = Graph::new();
    }
    let Lowering { graph, extras, mut diagnostics, .. } = lowering;
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.map(Span::start));
    diagnostics.dedup();
    Model { graph, extras, diagnostics }
}

struct Lowering<'a> {
    ast: &'a Ast,
    text: &'a str,
    limits: &'a Limits,
    graph: Graph,
    dialect: DialectId,
    extras: Extras,
    diagnostics: Vec<Diagnostic>,

    metadata: Option<Metadata<'a>>,
    /// Whether TVM would hold some size in 64 bits.
    has_wide_sizes: bool,
    /// By index, the constants whose type a comment gives.
    commented_constants: HashMap<u32, Tensor>,
    /// The constants by their node of the metadata, so that each is one tensor however often it is used.
    tensors: HashMap<usize, Tensor>,
    /// By metadata node, the sizes that have been worked out.
    sizes: HashMap<usize, Dim>,
    /// The metadata node that each name of a size belongs to.
    size_names: HashMap<String, usize>,
    globals: HashMap<&'a str, &'a ast::Function>,
    data_types: HashMap<&'a str, &'a ast::DataType>,
    /// Each constructor's data type, and its own type as a function.
    constructors: HashMap<&'a str, (&'a ast::DataType, Type)>,
    /// The type parameters in scope.
    type_variables: HashMap<&'a str, Type>,

    /// For each expression, whether the program uses it.
    live: Vec<bool>,
    /// The value of each expression, if it has one that `region` can read.
    values: Vec<Option<ValueId>>,
    /// The expressions that have a value, oldest first.
    lowered: Vec<ExprId>,
    /// The expressions that wait for their operands.
    pending: Vec<ExprId>,
    region: RegionId,
    depth: usize,
    /// For each expression, whether it has been lowered in any region.
    was_lowered: Vec<bool>,
    budget: Budget<'a>,
    /// The current function's `@f`, which starts the name of each of its values.
    name: String,
}

impl<'a> Lowering<'a> {
    fn module(&mut self) -> Lowered<()> {
        self.read_metadata();
        self.declare_data_types();
        self.read_type_comments();
        self.globals()
    }

    fn text(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(message).at(span));
    }

    /// Reports an undefined name, and suggests the closest candidate.
    fn unknown_name<'c>(&mut self, span: Span, message: String, candidates: impl FnOnce(&Self) -> Vec<&'c str>) {
        let mut error = Diagnostic::error(message).at(span);
        if self.diagnostics.len() < MOST_SUGGESTIONS
            && let Some(close) = ir_core::closest_name(self.text(span), candidates(self))
        {
            error = error.note(None, format!("did you mean `{close}`?"));
        }
        self.diagnostics.push(error);
    }

    /// Starts a node in the region at hand, on the values of expressions that have been lowered.
    fn node(&mut self, operation: &str, operands: &[ExprId], span: Span) -> Lowered<NodeBuilder<'_>> {
        let operation = self.graph.op_id_or_opaque(self.dialect, operation)?;
        let operands = operands.iter().map(|operand| self.values[operand.index()]);
        Ok(self.graph.build(operation).within(self.region).span(span).operands(operands))
    }

    /// Records the value of an expression, and gives it the expression's name and placement.
    fn define(&mut self, id: ExprId, value: ValueId) -> Lowered<()> {
        self.values[id.index()] = Some(value);
        self.lowered.push(id);
        if let Some(&placement) = self.ast.placements.get(&id) {
            self.extras.placements.insert(value, self.text(placement).to_owned());
        }
        if let Some(name) = self.ast[id].name {
            let function = self.name.len();
            self.name.push('/');
            self.name.push_str(&self.text[name.range()]);
            self.graph.set_name(value, &self.name)?;
            self.name.truncate(function);
        }
        Ok(())
    }

    /// The value of an expression. Its operands are lowered first, from a stack, since a chain may be long.
    ///
    /// A graph name can be used outside the block that binds it. Its expression is then lowered once more.
    fn value(&mut self, root: ExprId) -> Lowered<ValueId> {
        let outer = self.pending.len();
        self.pending.push(root);
        while self.pending.len() > outer
            && let Some(id) = self.pending.pop()
        {
            if self.values[id.index()].is_none() {
                let expr = &self.ast[id];
                let is_missing = |operand: &&ExprId| self.values[operand.index()].is_none();
                if expr.operands.iter().any(|operand| is_missing(&operand)) {
                    self.pending.push(id);
                    self.pending.extend(expr.operands.iter().rev().filter(is_missing));
                } else {
                    if std::mem::replace(&mut self.was_lowered[id.index()], true) {
                        self.budget
                            .spend(steps_to_repeat(self.ast, id))
                            .map_err(|exceeded| stop(exceeded, expr.span))?;
                    }
                    let value = self.expression(expr)?;
                    self.define(id, value)?;
                }
            }
        }
        self.values[root.index()].ok_or_else(|| GraphError::ForeignId.into())
    }

    fn block(&mut self, block: &Block) -> Lowered<ValueId> {
        self.depth += 1;
        let span = self.ast[block.result].span;
        self.limits.check(Limit::Nesting, self.depth - 1).map_err(|exceeded| stop(exceeded, span))?;
        for &(Statement::Evaluate(id) | Statement::Name(id)) in &block.statements {
            if self.live[id.index()] {
                self.value(id)?;
            } else if let Some(name) = self.ast[id].name {
                let message = format!("`{}` is never used, so it is dropped unchecked", self.text(name));
                self.diagnostics.push(Diagnostic::warning(message).at(name));
            }
        }
        let result = self.value(block.result)?;
        self.depth -= 1;
        Ok(result)
    }

    /// Runs `fill` inside `region`, whose values are then out of scope.
    fn within<T>(&mut self, region: RegionId, fill: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let (outer, visible) = (std::mem::replace(&mut self.region, region), self.lowered.len());
        let filled = fill(self)?;
        self.lowered.drain(visible..).for_each(|id| self.values[id.index()] = None);
        self.region = outer;
        Ok(filled)
    }

    /// A new region, whose one result `fill` gives.
    fn new_region(&mut self, fill: impl FnOnce(&mut Self) -> Lowered<ValueId>) -> Lowered<RegionId> {
        let region = self.graph.add_region();
        let result = self.within(region, fill)?;
        self.graph.set_results(region, [result])?;
        Ok(region)
    }
}
