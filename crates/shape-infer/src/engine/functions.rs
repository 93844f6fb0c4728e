//! Infers each function of the graph's table once, callees first, to a signature that calls then use.

use ir_core::{Attribute, Diagnostic, Dim, Function, Node, Type};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Engine, Entry, Mark, Visit};
use crate::Fact;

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
}

impl Signature {
    /// The sizes that the body assumed to be at least 1. The results' sizes hold only where these are.
    pub fn assumptions(&self) -> &[Dim] {
        &self.assumed
    }
}

impl<'a> Engine<'a> {
    pub(super) fn infer_functions(&mut self) {
        let functions: Vec<Function<'a>> = self.graph.functions().collect();
        self.state.signatures = functions.iter().map(|&function| declared_signature(function)).collect();
        let calls = self.call_graph(&functions);
        for group in kosaraju_scc(&calls) {
            let is_recursive = group.len() > 1 || calls.contains_edge(group[0], group[0]);
            for _ in 0..if is_recursive { MOST_ROUNDS } else { 1 } {
                let changed = group.iter().filter(|index| self.infer_function(functions[index.index()])).count();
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
            for (_, attribute) in nodes.flat_map(Node::attrs) {
                if let Attribute::Function(name) = attribute
                    && let Some(callee) = self.graph.function(name)
                {
                    calls.add_edge(NodeIndex::new(function.index()), NodeIndex::new(callee.index()), ());
                }
            }
        }
        calls
    }

    /// Infers one function, and says whether its signature changed.
    fn infer_function(&mut self, function: Function<'a>) -> bool {
        let body = function.body();
        let Some(terminator) = body.terminator() else { return false };
        let visit = Visit { node: terminator.id(), number: 0, epoch: 0 };
        let mark = Mark { solver: self.state.solver.enter_region(false), ..self.mark() };
        let assumed_before = self.state.solver.assumed().len();
        let outcome = self.run_with(body, &[], function.result_types(), visit);
        let facts = self.region_facts(body);
        self.leave(body, mark, Entry::Typed);
        self.state.solver.leave_region(mark.solver);
        self.commit();

        let types = |facts: Vec<Fact>| facts.into_iter().map(|fact| fact.ty).collect();
        let assumed =
            self.state.solver.assumed()[assumed_before..].iter().map(|assumed| assumed.size.clone()).collect();
        let mut signature = Signature { parameters: types(facts.parameters), results: types(facts.results), assumed };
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
    Signature { parameters: parameters.collect(), results: function.result_types().to_vec(), assumed: Vec::new() }
}
