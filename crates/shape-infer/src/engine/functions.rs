//! Infers each function of the graph's table once, callees first, to a signature that calls then use.

use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Attribute, Constraint, Diagnostic, Dim, Function, Node, Symbol, Type, Value};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Engine, Entry, Mark, Visit};
use crate::Fact;
use crate::solver::{Kind, Record};

/// Each round of a recursion can only fill in types that were missing, so a few are enough.
const MOST_ROUNDS: usize = 8;

/// The types of a function's parameters and results.
///
/// They may hold [`Type::Variable`]s and the function's own fresh symbols, which each call instantiates.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The parameters' types.
    pub parameters: Vec<Type>,
    /// The results' types. A recursive function that declares none starts with none.
    pub results: Vec<Type>,
    /// The sizes that the body assumed to be at least 1, in the function's own symbols.
    pub(crate) assumed: Vec<Dim>,
    /// The named sizes of the parameters, which calls decide. A function that nothing refers to has none.
    pub(crate) bound: BTreeSet<Symbol>,
    /// What the body demands of those.
    pub(crate) demands: Vec<Constraint>,
}

impl Signature {
    /// The sizes that the body assumed to be at least 1. The results' sizes hold only where these are.
    pub fn assumptions(&self) -> &[Dim] {
        &self.assumed
    }

    /// Whether each call decides this named size, so that [fixing](crate::InferOptions::with_size) it has no effect here.
    pub fn binds(&self, symbol: &Symbol) -> bool {
        self.bound.contains(symbol)
    }
}

impl<'a> Engine<'a> {
    pub(super) fn infer_functions(&mut self) {
        let fixed = &self.state.options.sizes.clone();
        let functions: Vec<Function<'a>> = self.graph.functions().collect();
        self.state.signatures = functions.iter().map(|&function| declared_signature(function)).collect();
        let calls = self.call_graph(&functions);
        let mut is_called = vec![false; functions.len()];
        for node in self.graph.nodes().take_while(|_| !functions.is_empty()) {
            self.callees(node).for_each(|callee| is_called[callee.index()] = true);
        }
        for function in functions.iter().filter(|function| is_called[function.index()]) {
            let symbols = function.body().parameters().filter_map(Value::declared_type).flat_map(Type::symbols);
            self.state.signatures[function.index()].bound = symbols.filter(|it| !it.is_placeholder()).collect();
        }
        for group in kosaraju_scc(&calls) {
            let is_recursive = group.len() > 1 || calls.contains_edge(group[0], group[0]);
            for _ in 0..if is_recursive { MOST_ROUNDS } else { 1 } {
                let changed = group.iter().filter(|index| self.infer_function(functions[index.index()], fixed)).count();
                if changed == 0 {
                    break;
                }
            }
        }
    }

    fn call_graph(&self, functions: &[Function<'a>]) -> DiGraph<(), ()> {
        let mut calls = DiGraph::new();
        functions.iter().for_each(|_| _ = calls.add_node(()));
        for function in functions {
            let nodes = function.body().nodes().flat_map(|node| std::iter::once(node).chain(node.descendants()));
            for callee in nodes.flat_map(|node| self.callees(node)) {
                calls.add_edge(NodeIndex::new(function.index()), NodeIndex::new(callee.index()), ());
            }
        }
        calls
    }

    fn callees(&self, node: Node<'a>) -> impl Iterator<Item = Function<'a>> + use<'a> {
        let graph = self.graph;
        node.attrs().filter_map(move |(_, attribute)| match attribute {
            Attribute::Function(name) => graph.function(name),
            _ => None,
        })
    }

    /// Infers one function, and says whether its signature changed.
    fn infer_function(&mut self, function: Function<'a>, fixed: &BTreeMap<String, usize>) -> bool {
        let body = function.body();
        let Some(terminator) = body.terminator() else { return false };
        let visit = Visit { node: terminator.id(), number: 0, epoch: 0 };
        let bound = self.state.signatures[function.index()].bound.clone();
        // The solver substitutes for a named size only in a region that always runs, which the body is not.
        let outer = (!fixed.is_empty()).then(|| self.state.solver.enter_region(true));
        for (symbol, &size) in fixed.iter().map(|(name, size)| (Symbol::named(name), size)) {
            if !bound.contains(&symbol) {
                // Nothing is known of the symbol yet, so this cannot fail.
                let constraint = Constraint::equal(symbol, size);
                _ = self.state.solver.require(Record { constraint, node: None, kind: Kind::Requirement });
            }
        }
        let mark = Mark { solver: self.state.solver.enter_region(false), ..self.mark() };
        let assumed_before = self.state.solver.assumed().len();
        let outcome = self.run_with(body, &[], function.result_types(), visit);
        let facts = self.region_facts(body);
        // What is found under an assumption need not hold in every call.
        let is_certain = self.state.solver.assumed().len() == assumed_before;
        let records = self.state.solver.records_since(mark.solver).map(|record| record.constraint);
        let demands = records.filter(|it| is_certain && it.symbols().iter().all(|it| bound.contains(it))).collect();
        self.leave(body, mark, Entry::Typed);
        self.state.solver.leave_region(mark.solver);
        outer.into_iter().for_each(|outer| _ = self.state.solver.leave_region(outer));
        self.commit();

        let types = |facts: Vec<Fact>| facts.into_iter().map(|fact| fact.ty).collect();
        let assumed =
            self.state.solver.assumed()[assumed_before..].iter().map(|assumed| assumed.size.clone()).collect();
        let mut signature =
            Signature { parameters: types(facts.parameters), results: types(facts.results), assumed, bound, demands };
        if let Err(error) = outcome {
            let cause = format!("function `{}` does not have its declared type: {error}", function.name());
            let diagnostic = Diagnostic::error(cause).at(terminator.span().or(function.span()));
            self.state.findings.report(terminator.id(), diagnostic);
            signature.results = function.result_types().to_vec();
        }
        std::mem::replace(&mut self.state.signatures[function.index()], signature.clone()) != signature
    }
}

fn declared_signature(function: Function<'_>) -> Signature {
    let parameters = function.body().parameters().map(|value| value.declared_type().cloned().unwrap_or_default());
    Signature { parameters: parameters.collect(), results: function.result_types().to_vec(), ..Signature::default() }
}
