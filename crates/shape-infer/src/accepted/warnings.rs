//! The marks of a broken export: a symbol that can take only one size, and an output with a wrong declared shape.

use std::cell::OnceCell;

use ir_core::{Constraint, Diagnostic, Dim, Node, Role, Severity, Symbol, Value};

use super::{AcceptedSizes, SizeSet, SymbolSizes, separate};
use crate::{Contents, InferOptions, ShapeRule, Shapes, infer_with};

impl<'g> Shapes<'g> {
    /// Warnings that the graph is not what its inputs and outputs declare, each with the node at fault.
    ///
    /// `rules` are those that inferred these shapes. A healthy graph costs no further inference.
    pub fn export_warnings(&self, rules: &dyn ShapeRule) -> Vec<(Node<'g>, Diagnostic)> {
        if !self.is_valid() {
            return Vec::new();
        }
        let inputs = OnceCell::new();
        let is_named_by_inputs =
            |size: &Dim| !size.mentions(|it| !inputs.get_or_init(|| self.graph().input_symbols()).contains(it));
        let is_suspect =
            |&output: &Value<'g>| self.differing_axes(output).any(|(_, declared, _)| is_named_by_inputs(declared));
        let suspects: Vec<Value<'g>> = self.graph().outputs().map(|(_, it)| it).filter(is_suspect).collect();
        // Only a size that meets the assumptions is an example, so there is no need to look below them.
        let accepted = (!suspects.is_empty()).then(|| separate::separate(&self.free_symbols(), self.constraints()));
        let misdeclared = suspects.into_iter().filter_map(|output| self.misdeclared(output, accepted.as_ref()?));
        self.frozen_symbols(rules).into_iter().chain(misdeclared).collect()
    }

    /// A size may rightly follow from one that the user has chosen, so the graph is judged with no size fixed.
    fn frozen_symbols(&self, rules: &dyn ShapeRule) -> Vec<(Node<'g>, Diagnostic)> {
        if !self.may_freeze_a_symbol() {
            return Vec::new();
        }
        let unfixed = InferOptions { sizes: Default::default(), ..self.options().clone() };
        let unfixed = self.fixed_sizes().next().map(|_| infer_with(self.graph(), rules, &unfixed));
        let shapes = unfixed.as_ref().unwrap_or(self);
        let symbols = shapes.accepted_sizes(rules).symbols;
        let is_chosen = |own: &SymbolSizes| own.sizes.only().is_some() && own.max_by.is_none();
        let is_free = |own: &&SymbolSizes| own.symbol.name().and_then(|name| self.fixed_size(name)).is_none();
        let is_judged = shapes.is_valid() && !symbols.iter().any(is_chosen);
        symbols.iter().filter(|own| is_judged && is_free(own)).filter_map(|own| shapes.frozen(own)).collect()
    }

    fn may_freeze_a_symbol(&self) -> bool {
        if self.state.solver.requires_only_least_sizes() {
            return false;
        }
        let solver = &self.state.solver;
        let is_of_inputs = |it: &Constraint| !it.sizes().any(|size| size.mentions(|symbol| !solver.is_input(symbol)));
        let demands = Vec::from_iter(solver.records().map(|record| record.constraint).filter(is_of_inputs));
        let mut symbols = Vec::from_iter(demands.iter().flat_map(Constraint::symbols));
        symbols.sort();
        symbols.dedup();
        if self.has_two_examples(&symbols, &demands) {
            return false;
        }
        // Of two sizes, one may be left out by an assumption.
        let is_narrow = |sizes: &SizeSet| sizes.max.is_some_and(|max| max - sizes.min < 2 * sizes.modulus);
        separate::separate(&symbols, self.constraints()).symbols.iter().any(|it| is_narrow(&it.sizes))
    }

    /// Whether the graph is quickly seen to run at two choices of sizes that differ in every symbol.
    fn has_two_examples(&self, symbols: &[Symbol], demands: &[Constraint]) -> bool {
        const MOST_TRIED: usize = 4;
        let ranges = Vec::from_iter(symbols.iter().map(|symbol| self.bounds(&symbol.clone().into())));
        // One symbol may have to be the largest, as the length of a mask is.
        let size_of = |(size, largest): (i64, Option<usize>), at: usize| {
            let wanted = if Some(at) == largest { 4 * size } else { size };
            wanted.max(ranges[at].min().unwrap_or(0)).min(ranges[at].max().unwrap_or(i64::MAX))
        };
        let runs = |&choice: &(i64, Option<usize>)| {
            let size_of = |symbol: &Symbol| symbols.binary_search(symbol).ok().map(|at| size_of(choice, at));
            demands.iter().all(|demand| demand.evaluate(size_of) == Some(true))
                && self.state.solver.assumed().iter().all(|it| it.size.evaluate(size_of).is_none_or(|size| size >= 1))
        };
        let largest = std::iter::once(None).chain((0..symbols.len().min(MOST_TRIED)).map(Some));
        let Some(first) = largest.map(|largest| (32, largest)).find(runs) else { return false };
        let differs = |&other: &_| (0..symbols.len()).all(|at| size_of(first, at) != size_of(other, at));
        [64, 16, 4096].into_iter().map(|size| (size, first.1)).filter(differs).any(|other| runs(&other))
    }

    fn frozen(&self, own: &SymbolSizes) -> Option<(Node<'g>, Diagnostic)> {
        // An axis without a name promises nothing.
        let (name, size, node) = (own.symbol.name()?, own.sizes.only()?, self.graph().node(own.max_by?).ok()?);
        let warning =
            node.diagnostic(Severity::Warning, format!("`{name}` is declared free, but only {size} works here"));
        let notes = self.source_of_constant(node, size).into_iter().chain(self.held_by_operands(node));
        Some((node, notes.fold(warning, |warning, note| warning.note(None, note))))
    }

    /// Where a number among a node's operands was written down.
    fn source_of_constant(&self, node: Node<'g>, number: i64) -> Option<String> {
        let sizes_of = |operand: Value<'g>| {
            let elements =
                if let Some(Contents::Ints(elements)) = self.contents(operand.id()) { &elements[..] } else { &[] };
            elements.iter().chain(self.type_of(operand.id()).dims().unwrap_or_default())
        };
        let mut sizes = node.operands().flatten().flat_map(sizes_of).filter(|&size| *size == number);
        sizes.find_map(|size| Some(format!("{number} is {}", self.constant_origin(size)?)))
    }

    fn held_by_operands(&self, node: Node<'g>) -> impl Iterator<Item = String> {
        node.operands()
            .flatten()
            .filter_map(|it| Some(format!("operand `{it}` holds {}", self.elements_in_words(it.id())?)))
            .take(2)
    }

    /// The axes of an output whose declared size means something and is not known to be the inferred one.
    fn differing_axes(&self, output: Value<'g>) -> impl Iterator<Item = (usize, &Dim, &Dim)> {
        let is_computed = output.producer().is_some_and(|node| node.role() == Role::Operation);
        let (declared, inferred) = (output.declared_type().filter(|_| is_computed), self.type_of(output.id()));
        // A flat contradiction has its own warning.
        let declared = declared.filter(|declared| *declared != inferred && !self.contradicts(inferred, declared));
        let is_of_inputs =
            |size: &Dim| !size.is_unknown() && !size.mentions(|symbol| !self.state.solver.is_input(symbol));
        let pairs =
            declared.and_then(|it| it.dims()).unwrap_or_default().iter().zip(inferred.dims().unwrap_or_default());
        let pairs = pairs.enumerate().map(|(axis, (declared, inferred))| (axis, declared, inferred));
        pairs.filter(move |(_, declared, inferred)| {
            is_of_inputs(declared)
                && is_of_inputs(inferred)
                && self.state.solver.equal(declared, inferred) != Some(true)
        })
    }

    fn misdeclared(&self, output: Value<'g>, accepted: &AcceptedSizes) -> Option<(Node<'g>, Diagnostic)> {
        let (node, assumed) = (output.producer()?, self.assumptions());
        self.differing_axes(output).find_map(|(axis, declared, inferred)| {
            let differs = |sizes: &[(Symbol, i64)]| {
                let fixed = |symbol: &Symbol| i64::try_from(self.fixed_size(symbol.name()?)?).ok();
                let size_of = |symbol: &Symbol| {
                    sizes.iter().find(|(it, _)| it == symbol).map(|it| it.1).or_else(|| fixed(symbol))
                };
                let is_promised = accepted.admits(size_of)
                    && assumed.iter().all(|it| it.size.evaluate(size_of).is_none_or(|size| size >= 1));
                declared
                    .evaluate(size_of)
                    .zip(inferred.evaluate(size_of))
                    .filter(|(said, real)| said != real && is_promised)
            };
            let shown = (declared - inferred).symbols();
            let (sizes, (said, real)) =
                samples(accepted, &shown).find_map(|sizes| differs(&sizes).map(|it| (sizes, it)))?;
            let at = sizes.iter().filter(|(symbol, _)| shown.contains(symbol));
            let at: Vec<String> =
                at.map(|(symbol, size)| format!("{} = {size}", self.readable(&symbol.clone().into()))).collect();
            let ty = self.readable_type(self.type_of(output.id()));
            let cause = format!("output `{output}` is declared as {}, but it is {ty}", output.declared_type()?);
            let example = format!("at {}, axis {axis} is {real} and not {said}", at.join(" and "));
            let warning = node.diagnostic(Severity::Warning, cause).note(None, example);
            let source =
                self.constant_origin(inferred).map(|origin| format!("{} is {origin}", self.readable(inferred)));
            Some((node, source.into_iter().fold(warning, |warning, note| warning.note(None, note))))
        })
    }
}

/// Combinations of the first few sizes and a large one, of some symbols, and of those that a joint constraint ties to them.
fn samples(accepted: &AcceptedSizes, wanted: &[Symbol]) -> impl Iterator<Item = Vec<(Symbol, i64)>> + use<> {
    const MOST_SAMPLES: usize = 4096;
    const LARGE: i64 = (1 << 20) + 1;
    let tied: Vec<Symbol> = accepted.joint.iter().flat_map(|demand| demand.constraint.symbols()).collect();
    let mut varied: Vec<&SymbolSizes> =
        accepted.symbols.iter().filter(|it| wanted.contains(&it.symbol) || tied.contains(&it.symbol)).collect();
    varied.sort_by_key(|it| !wanted.contains(&it.symbol));
    let each = (1 << (MOST_SAMPLES.ilog2() as usize / varied.len().max(2))).max(3);
    // A slice that clamps shows only past its end.
    let some_of =
        |sizes: &SizeSet| Vec::from_iter(sizes.up_from(1).take(each - 1).chain(sizes.down_from(LARGE).next()));
    let choices: Vec<(Symbol, Vec<i64>)> = varied.iter().map(|it| (it.symbol.clone(), some_of(&it.sizes))).collect();
    let count = choices.iter().fold(1, |count: usize, (_, sizes)| count.saturating_mul(sizes.len()));
    (0..count.min(MOST_SAMPLES)).map(move |mut number| {
        let pick = |(symbol, sizes): &(Symbol, Vec<i64>)| {
            let size = sizes[number % sizes.len()];
            number /= sizes.len();
            (symbol.clone(), size)
        };
        choices.iter().map(pick).collect()
    })
}
