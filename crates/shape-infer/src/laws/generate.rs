//! Makes up valid nodes and graphs.
//!
//! Random operands rarely fit together, so the rule is asked. A node starts with unknown operands, and each in
//! turn is made up from what inference has found of it so far.

use ir_core::{Arity, AttrDecl, Attribute, OpDecl, Type};

use super::Laws;
use super::dice::Dice;
use super::judge::Judged;
use super::values::Theme;
use crate::notation::{Body, Call, Operand};

pub(super) struct Generator<'l> {
    pub laws: &'l Laws<'l>,
    pub dice: Dice,
    pub theme: Theme,
}

pub(super) const TO_BE_FILLED: Operand = Operand::Given(Type::Unknown, None);

impl<'l> Generator<'l> {
    pub(super) fn new(laws: &'l Laws<'l>, mut dice: Dice) -> Self {
        Self { laws, theme: Theme::new(&mut dice), dice }
    }

    /// A version of the dialect that has the operation. Newer ones are likelier.
    pub(super) fn version_of(&mut self, op: &str) -> Option<u32> {
        let exists = |version: &Option<u32>| self.laws.operations.find(op, *version).is_some();
        let versions: Vec<_> = self.laws.versions.iter().copied().filter(exists).collect();
        *versions.get(self.dice.below(versions.len()).max(self.dice.below(versions.len())))?
    }

    pub(super) fn count(&mut self, arity: Arity) -> usize {
        let spare = arity.max().map_or(3, |max| max.saturating_sub(arity.min()));
        arity.min() + if self.dice.chance(25) { 0 } else { self.dice.below(spare + 1) }
    }

    pub(super) fn attribute(&mut self, decl: &AttrDecl) -> (String, Attribute) {
        let from_examples = self.laws.examples.iter().flat_map(|example| &example.attributes);
        let fits = |(name, value): &&(String, Attribute)| name == decl.name() && decl.kind().accepts(value);
        let hints: Vec<_> = self.laws.attributes.iter().chain(from_examples).filter(fits).collect();
        match self.dice.pick_any(&hints) {
            Some(&hint) if self.dice.chance(if hint.1.get::<&str>().is_some() { 95 } else { 40 }) => hint.clone(),
            _ => (decl.name().to_owned(), self.theme.attribute(&mut self.dice, decl.kind())),
        }
    }

    fn sketch(&mut self, decl: &OpDecl, version: Option<u32>) -> Call {
        let mut call = Call { op: decl.name().to_owned(), version, ..Call::default() };
        for at in 0..self.count(decl.operand_count()) {
            let is_absent = decl.may_omit(at) && self.dice.chance(15);
            call.operands.push(if is_absent { Operand::Absent } else { TO_BE_FILLED });
        }
        let share_given = self.dice.pick([10, 35, 80]);
        for attr in decl.attrs() {
            if attr.default_value().is_none() || self.dice.chance(share_given) {
                call.attributes.push(self.attribute(attr));
            }
        }
        let (operands, results) = (call.operands.len(), self.count(decl.result_count()));
        call.results = (results != decl.result_count().min()).then_some(results);
        for _ in 0..self.count(decl.region_count()) {
            let parameters = self.dice.pick([0, operands]);
            let results = (0..results).map(|_| self.dice.below(parameters + operands)).collect();
            call.bodies.push(Body { parameters, results });
        }
        call
    }

    /// One attempt at a valid node of an operation.
    pub(super) fn invent(&mut self, op: &str) -> Judged<Option<Call>> {
        self.theme = Theme::new(&mut self.dice);
        let version = self.version_of(op);
        let Some(decl) = self.laws.operations.find(op, version) else { return Ok(None) };
        let sketch = self.sketch(decl, version);
        self.fill(sketch)
    }

    /// Many attempts at a valid node of an operation.
    pub(super) fn search(&mut self, op: &str) -> Judged<Option<Call>> {
        const ATTEMPTS: usize = 1000;
        (0..ATTEMPTS).find_map(|_| self.invent(op).transpose()).transpose()
    }

    /// Makes up the operands that are [`TO_BE_FILLED`], and gives the node if it is then valid.
    pub(super) fn fill(&mut self, call: Call) -> Judged<Option<Call>> {
        const ATTEMPTS: usize = 4;
        let mut calls = [call];
        let mut outcome = self.laws.infer(&calls)?;
        for at in 0..calls[0].operands.len() {
            if calls[0].operands[at] != TO_BE_FILLED {
                continue;
            }
            let inferred = outcome.as_ref().map_or(Type::Unknown, |found| found.nodes[0].operands[at].clone());
            let mut make_up = || {
                let hint = self.dice.pick_any(&self.laws.operand_types);
                let hint = hint.filter(|_| inferred == Type::Unknown && self.dice.chance(50));
                self.theme.operand(&mut self.dice, hint.unwrap_or(&inferred))
            };
            // Refusing unknown operands may be the rule's fault, so such a node still gets one chance.
            if outcome.is_err() {
                calls[0].operands[at] = make_up();
                if !calls[0].operands.contains(&TO_BE_FILLED) {
                    outcome = self.laws.infer(&calls)?;
                }
                continue;
            }
            for attempt in 1.. {
                calls[0].operands[at] = make_up();
                outcome = self.laws.infer(&calls)?;
                match outcome {
                    Ok(_) => break,
                    Err(_) if attempt == ATTEMPTS => return Ok(None),
                    Err(_) => {}
                }
            }
        }
        let [call] = calls;
        Ok(outcome.is_ok().then_some(call))
    }

    /// `calls` and one more, which reads some of their results in place of its operands, if that is valid.
    pub(super) fn extended(&mut self, calls: &[Call], next: &Call) -> Judged<Option<Vec<Call>>> {
        const ATTEMPTS: usize = 4;
        let version = calls.first().unwrap_or(next).version;
        for _ in 0..ATTEMPTS {
            let mut next = Call { version, ..next.clone() };
            for _ in 0..calls.len().min(1 + self.dice.below(2)) {
                let call = self.dice.below(calls.len()).max(self.dice.below(calls.len()));
                let index = self.dice.below(calls[call].results.unwrap_or(1));
                if let Some(operand) = self.dice.pick_mut(&mut next.operands) {
                    *operand = Operand::Result { call, index };
                }
            }
            let longer = [calls, &[next]].concat();
            if self.laws.infer(&longer)?.is_ok() {
                return Ok(Some(longer));
            }
        }
        Ok(None)
    }

    /// A valid graph put together from the valid nodes of each operation.
    pub(super) fn graph(&mut self, nodes: &[Vec<Call>]) -> Judged<Vec<Call>> {
        const ATTEMPTS: usize = 10;
        let mut calls = Vec::new();
        for _ in 0..ATTEMPTS {
            if let Some(next) = self.dice.pick_any(nodes).and_then(|valid| self.dice.pick_any(valid)) {
                calls = self.extended(&calls, next)?.unwrap_or(calls);
            }
        }
        Ok(calls)
    }
}
