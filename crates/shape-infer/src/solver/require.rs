//! Takes in a new constraint: simplifies it, solves it if it can, and revisits the older ones that it affects.

use std::collections::VecDeque;

use ir_core::{Constraint, Dim, Interval, NodeId, Ranges, Symbol};

use super::effort::STEPS_A_CONSTRAINT;
use super::{Assumption, Contradiction, Entry, Kind, Reasons, Record, Solver, Undo, is_least_size};

/// Two constraints can narrow each other one step at a time. Stopping early only leaves them less simplified.
const MOST_REVISITS: usize = 4096;

type Agenda = VecDeque<Record>;

impl Solver {
    pub(crate) fn require(&mut self, record: Record) -> Result<(), Contradiction> {
        if self.seen.contains(&record.constraint) { Ok(()) } else { self.take_in(record, None) }
    }

    /// Requires a new constraint, whose simplified parts may be known already.
    fn take_in(&mut self, record: Record, mut known_parts: Option<Vec<Constraint>>) -> Result<(), Contradiction> {
        self.effort.note_new_constraint();
        let stated = record.constraint.clone();
        let (mut first, mut agenda, mut revisits) = (Some(record), Agenda::new(), MOST_REVISITS);
        while let Some(record) = first.take().or_else(|| agenda.pop_front()).filter(|_| !self.is_spent()) {
            let parts = known_parts.take().or_else(|| self.simplified(&record.constraint));
            let mut parts = parts.ok_or(Contradiction)?.into_iter().map(|constraint| Record { constraint, ..record });
            let Some(part) = parts.next() else { continue };
            // Each part was simplified without the others, so all but the first go round again.
            parts.for_each(|other| agenda.push_back(other));
            revisits = revisits.saturating_sub(1);
            self.learn(part, &mut agenda, revisits > 0)?;
        }
        self.remember(stated);
        Ok(())
    }

    /// Simpler constraints that together say the same of unsolved symbols, or `None` if this cannot hold.
    fn simplified(&mut self, constraint: &Constraint) -> Option<Vec<Constraint>> {
        self.charge(STEPS_A_CONSTRAINT + constraint.sizes().map(Dim::effort).sum::<usize>());
        let resolved = constraint.map_sizes(|size| self.resolved_for_good(size).unwrap_or_else(|| size.clone()));
        resolved.simplify(&self.ranges)
    }

    /// Assumes `size >= 1`, unless that is known.
    pub(crate) fn assume_positive(&mut self, size: &Dim, node: NodeId) -> Result<(), Contradiction> {
        let size = self.resolve(size);
        let constraint = Constraint::at_least(&size, 1);
        let parts = self.simplified(&constraint).ok_or(Contradiction)?;
        let as_positive =
            |part: &Constraint| part.as_range().filter(|(_, range)| range.min() == Some(1) && range.max().is_none());
        let sizes: Option<Vec<Dim>> = parts.iter().map(|part| as_positive(part).map(|(base, _)| base)).collect();
        self.assumed.extend(sizes.unwrap_or_else(|| vec![size]).into_iter().map(|size| Assumption { size, node }));
        let record = Record { constraint, node: Some(node), kind: Kind::Assumption };
        if self.seen.contains(&record.constraint) { Ok(()) } else { self.take_in(record, Some(parts)) }
    }

    fn remember(&mut self, constraint: Constraint) -> bool {
        let is_new = self.seen.insert(constraint.clone());
        if is_new {
            self.trail.push(Undo::Seen(constraint));
        }
        is_new
    }

    /// Stores one simplified constraint.
    fn learn(&mut self, mut record: Record, agenda: &mut Agenda, revisit: bool) -> Result<(), Contradiction> {
        let as_range = record.constraint.as_range();
        let is_least_size = as_range.as_ref().is_some_and(is_least_size);
        if record.node.is_some() && !is_least_size && self.admits_only_empty_inputs(&record.constraint) {
            return Err(Contradiction);
        }
        let Some((base, mut range)) = as_range else {
            if self.remember(record.constraint.clone()) {
                self.watch(record);
            }
            return Ok(());
        };
        let bounds = self.ranges.bounds(&base);
        let only_value = [range.min(), range.max()].into_iter().flatten().find(|&end| {
            range.min().max(bounds.min()) == Some(end) && range.max().into_iter().chain(bounds.max()).min() == Some(end)
        });
        // A solution would pass for a requirement, and the assumption behind it could no longer be taken back.
        if let Some(value) = only_value
            && (range.as_constant().is_some() || !self.is_strongly_bounded(&base, &record))
        {
            record = Record { constraint: Constraint::equal(&base, value), node: record.node, kind: Kind::Requirement };
            range = record.constraint.as_range().map_or(range, |(_, exact)| exact);
            if self.admits_only_empty_inputs(&record.constraint) && record.node.is_some() {
                return Err(Contradiction);
            }
            if let Some((symbol, times, product)) = self.choose_unknown(&record.constraint) {
                self.solve(symbol, times, &product, record, agenda);
                return Ok(());
            }
        }
        self.narrow(&base, range, record);
        match base.as_symbol() {
            Some(symbol) if revisit => self.revisit_watchers(symbol, agenda),
            _ => Ok(()),
        }
    }

    fn admits_only_empty_inputs(&self, constraint: &Constraint) -> bool {
        // An example is cheaper than a proof that fails.
        !self.admits_empty_inputs
            && self.is_in_a_sure_region()
            && constraint.evaluate(|_| Some(1)) != Some(true)
            && self.decide_unless_empty(constraint) == Some(false)
    }

    /// Whether a constraint holds, given only that no input is empty.
    fn decide_unless_empty(&self, constraint: &Constraint) -> Option<bool> {
        let positive = |symbol: &Symbol| self.extents.contains(symbol).then(|| Dim::from(symbol.clone()) + 1);
        constraint.substitute(positive).decide(&Ranges::default())
    }

    /// Whether an assumption excludes more than empty inputs.
    pub(crate) fn is_strong(&self, assumption: &Constraint) -> bool {
        self.decide_unless_empty(assumption) != Some(true)
    }

    /// Whether `record`, or a bound that `base` already has, is a strong assumption.
    fn is_strongly_bounded(&self, base: &Dim, record: &Record) -> bool {
        let reasons = self.reasons.get(base).into_iter().flatten().flatten();
        let mut bounds = reasons.map(|&index| &self.entries[index].record).chain([record]);
        bounds.any(|bound| bound.kind == Kind::Assumption && self.is_strong(&bound.constraint))
    }

    /// Whether a requirement could be met if nothing were assumed.
    pub(crate) fn holds_unassumed(&mut self, record: Record) -> bool {
        let mut unassuming = self.with_only_its_inputs();
        unassuming.allow(self.steps_left() / 2);
        let required = self.records().filter(|record| record.kind != Kind::Assumption);
        let holds = required.chain([record]).all(|record| unassuming.require(record).is_ok());
        self.charge(unassuming.steps());
        holds && !unassuming.is_spent()
    }

    /// Picks the symbol to solve an equation for: the most local, and a fresh one before a declared one.
    fn choose_unknown(&self, equation: &Constraint) -> Option<(Symbol, i64, Dim)> {
        let standing = |symbol: &Symbol| (self.depth_of(symbol), !self.is_input(symbol), symbol.is_fresh());
        let symbols = equation.symbols();
        let weakest @ (depth, _, is_fresh) = symbols.iter().map(standing).max()?;
        if self.scopes[depth..].contains(&false) {
            return None;
        }
        let solved = symbols.into_iter().filter(|symbol| standing(symbol) == weakest).filter_map(|symbol| {
            let (times, product) = equation.solve_for(&symbol)?;
            // A declared name is only traded for something that reads as well.
            (is_fresh || (times == 1 && self.ranges.is_non_negative(&product))).then_some((symbol, times, product))
        });
        solved.max_by_key(|(symbol, times, _)| (*times == 1, self.inputs.get(symbol).copied().unwrap_or(usize::MAX)))
    }

    /// Solves `times * symbol == product`, and restates what was known of the symbol.
    fn solve(&mut self, symbol: Symbol, times: i64, product: &Dim, record: Record, agenda: &mut Agenda) {
        let solution = product / times;
        let implied = [Constraint::equal(product % times, 0), Constraint::at_least(product, 0)];
        agenda.extend(implied.map(|constraint| Record { constraint, ..record }));
        self.reopen_range(&symbol.clone().into(), agenda);
        for index in self.watchers.get(&symbol).cloned().unwrap_or_default() {
            self.reopen(index, agenda);
        }
        self.solved_mask |= symbol.mask();
        self.trail.push(Undo::Solution(symbol.clone(), self.solutions.insert(symbol.clone(), solution)));
        self.entries.push(Entry {
            record: Record { kind: Kind::Solution, ..record },
            solves: Some(symbol),
            is_retired: false,
        });
        self.epoch += 1;
    }

    fn narrow(&mut self, base: &Dim, range: Interval, record: Record) {
        let (index, kind) = (self.entries.len(), record.kind);
        match base.as_symbol() {
            Some(_) => self.entries.push(Entry { record, solves: None, is_retired: false }),
            None => self.watch(record),
        }
        let mut reasons = self.reasons.get(base).copied().unwrap_or_default();
        for (reason, end) in reasons.iter_mut().zip([range.min(), range.max()]) {
            // A requirement also speaks of the sizes that an assumption excludes, so it outlives a stronger one.
            if let Some(weaker) = end.and_then(|_| reason.replace(index))
                && (kind != Kind::Assumption || self.entries[weaker].record.kind == kind)
            {
                self.retire(weaker);
            }
        }
        self.set_range(base, Some((self.ranges.narrowed(base, range), reasons)));
    }

    fn set_range(&mut self, base: &Dim, new: Option<(Interval, Reasons)>) {
        let old = self.swap_range(base, new);
        self.trail.push(Undo::Range(base.clone(), old));
        self.epoch += 1;
    }

    fn watch(&mut self, record: Record) {
        for symbol in record.constraint.symbols() {
            self.watchers.entry(symbol.clone()).or_default().push(self.entries.len());
            self.trail.push(Undo::Watched(symbol));
        }
        self.entries.push(Entry { record, solves: None, is_retired: false });
    }

    /// Reopens each constraint on `symbol` that its new range makes simpler.
    fn revisit_watchers(&mut self, symbol: &Symbol, agenda: &mut Agenda) -> Result<(), Contradiction> {
        for index in self.affordable_watchers(symbol) {
            if self.entries[index].is_retired || self.is_spent() {
                continue;
            }
            let constraint = self.entries[index].record.constraint.clone();
            let own_range = constraint.as_range().map(|(base, _)| (self.swap_range(&base, None), base));
            let simplified = self.simplified(&constraint);
            if let Some((range, base)) = own_range {
                self.swap_range(&base, range);
            }
            if simplified.ok_or(Contradiction)? != [constraint] {
                self.reopen(index, agenda);
            }
        }
        Ok(())
    }

    /// Takes back an entry, and the range that it gave, to be required anew.
    fn reopen(&mut self, index: usize, agenda: &mut Agenda) {
        if self.entries[index].is_retired {
            return;
        }
        self.charge(STEPS_A_CONSTRAINT);
        match self.entries[index].record.constraint.as_range() {
            Some((base, _)) => self.reopen_range(&base, agenda),
            None => agenda.extend(self.retire(index)),
        }
    }

    fn reopen_range(&mut self, base: &Dim, agenda: &mut Agenda) {
        if let Some(reasons) = self.reasons.get(base).copied() {
            agenda.extend(reasons.into_iter().flatten().filter_map(|index| self.retire(index)));
            self.set_range(base, None);
        }
    }

    fn retire(&mut self, index: usize) -> Option<Record> {
        let entry = &mut self.entries[index];
        if std::mem::replace(&mut entry.is_retired, true) {
            return None;
        }
        self.trail.push(Undo::Retired(index));
        Some(entry.record.clone())
    }
}
