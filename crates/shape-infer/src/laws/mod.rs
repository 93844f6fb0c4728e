//! Holds a dialect's rules to the laws that every sound rule obeys. It needs the `proptest` feature.
//!
//! [`Laws`] makes up nodes and small graphs from a dialect's declarations. It infers each with every size known,
//! and again with some of that knowledge replaced by symbols or taken away, and the answers must agree. No
//! expected shapes are needed, so it finds the faults that tables miss, but only an operation's
//! [fold](ShapeRule::fold) can show it a rule that is wrong throughout: use it beside
//! [`check_rule`](crate::testing::check_rule).
//!
//! ```
//! use ir_core::OpDecl;
//! use shape_infer::RuleTable;
//! use shape_infer::laws::{Law, Laws};
//!
//! // The fault: a size that is no constant is taken to be large.
//! let mine = RuleTable::new("mine").op(OpDecl::new("first_two").operands(1), |cx| {
//!     let [length] = cx.operand_dims(0)?;
//!     cx.set_shape(0, [length.as_constant().map_or(2, |length| length.min(2))])
//! });
//! let report = Laws::new(&mine, &mine).run();
//! assert!(report.violations().iter().any(|violation| violation.law() == Law::Substitution));
//! ```

mod blur;
mod broadcasting;
mod dice;
mod folding;
mod generate;
mod judge;
mod mutate;
mod report;
mod shrink;
pub mod strategy;
mod values;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;

use dice::Dice;
use generate::Generator;
use ir_core::{Attribute, Dialect, Graph, OpTable, Type};
use proptest::prelude::{Strategy, any};
pub use report::{Law, LawReport, Violation};

use crate::ShapeRule;
use crate::notation::{Call, Operand, build};

/// A dialect and its rule, with hints for making up their nodes.
///
/// Most operations need no hint, since operands are made up from what the rule itself requires of unknown
/// ones. An operation for which no valid node is found fails the [`check`](Self::check), which names it.
#[must_use]
pub struct Laws<'a> {
    dialect: &'a dyn Dialect,
    rule: &'a dyn ShapeRule,
    operations: OpTable,
    versions: Vec<Option<u32>>,
    examples: Vec<Call>,
    attributes: Vec<(String, Attribute)>,
    operand_types: Vec<Type>,
    skipped: Vec<String>,
    waived: Vec<(Law, String)>,
    hides_element_types: bool,
    cases: usize,
    seed: u64,
}

impl<'a> Laws<'a> {
    /// The laws for each operation of `dialect` that `rule` [covers](ShapeRule::covers).
    pub fn new(dialect: &'a dyn Dialect, rule: &'a dyn ShapeRule) -> Self {
        const HIGHEST_VERSION_TRIED: u32 = 64;
        let operations = dialect.operations();
        let is_change = |&at: &u32| operations.iter().any(|decl| decl.exists_in(at) != decl.exists_in(at - 1));
        let newest = (1..=HIGHEST_VERSION_TRIED).rfind(is_change);
        Self {
            dialect,
            rule,
            operations,
            versions: newest.map_or(vec![None], |newest| (0..=newest).map(Some).collect()),
            examples: Vec::new(),
            attributes: Vec::new(),
            operand_types: Vec::new(),
            skipped: Vec::new(),
            waived: Vec::new(),
            hides_element_types: true,
            cases: 128,
            seed: 0,
        }
    }

    /// Adds valid nodes to make variations of, written as the calls of a [table](crate::testing) with constant sizes.
    ///
    /// # Panics
    /// If one is malformed, or the rule refuses it.
    #[track_caller]
    pub fn examples<'t>(mut self, calls: impl IntoIterator<Item = &'t str>) -> Self {
        for text in calls {
            let call: Call = text.parse().unwrap_or_else(|error| panic!("the example `{text}` is malformed: {error}"));
            if let Ok(Err(error)) = self.infer(std::slice::from_ref(&call)) {
                panic!("the example `{text}` is refused: {error}");
            }
            self.examples.push(call);
        }
        self
    }

    /// Adds values to try for the attributes of this name, in whichever operations have one.
    pub fn attr(mut self, name: &str, values: impl IntoIterator<Item = impl Into<Attribute>>) -> Self {
        self.attributes.extend(values.into_iter().map(|value| (name.to_owned(), value.into())));
        self
    }

    /// Adds types to try for operands, such as the dialect's own. Their unknown parts are filled in at random.
    pub fn operand_types(mut self, types: impl IntoIterator<Item = Type>) -> Self {
        self.operand_types.extend(types);
        self
    }

    /// Leaves these operations out.
    pub fn skip<'t>(mut self, operations: impl IntoIterator<Item = &'t str>) -> Self {
        self.skipped.extend(operations.into_iter().map(str::to_owned));
        self
    }

    /// Does not hold this operation to one law. [`Law::NoPanic`] cannot be waived.
    pub fn waive(mut self, law: Law, op: &str) -> Self {
        self.waived.push((law, op.to_owned()));
        self
    }

    /// Sets the versions of the dialect to try. The default is each one up to the last that changes a declaration.
    pub fn versions(self, versions: RangeInclusive<u32>) -> Self {
        Self { versions: versions.map(Some).collect(), ..self }
    }

    /// Never hides an element type, for a language in which leaving one out asks for a default.
    pub fn keep_element_types(self) -> Self {
        Self { hides_element_types: false, ..self }
    }

    /// Sets the number of nodes to make up for each operation. The default is 128.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases, ..self }
    }

    /// Picks another sequence of cases. One seed always gives the same cases.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tries every operation, and asserts that the [`LawReport`] is clean.
    ///
    /// # Panics
    /// If a law is broken, or no valid node of some operation was found. The message has the smallest failing graphs.
    #[track_caller]
    pub fn check(&self) {
        let report = self.run();
        assert!(report.is_clean(), "{report}");
    }

    /// Tries every operation alone, and then in graphs of those that pass.
    pub fn run(&self) -> LawReport {
        let (mut report, mut sound) = (LawReport::default(), Vec::new());
        for op in self.names() {
            let (valid, violation) = self.try_operation(op);
            report.record(op, valid.len(), violation.as_ref());
            sound.extend((violation.is_none() && !valid.is_empty()).then_some(valid));
        }
        let mut generator = Generator::new(self, Dice::new((self.seed, "graphs")));
        let graphs = (self.cases * sound.len()).div_ceil(64);
        let tried = (0..graphs).try_for_each(|_| {
            let calls = generator.graph(&sound)?;
            self.try_calls(&calls, &mut generator.dice)
        });
        if let Err(violation) = tried {
            report.add(self.shrink(*violation));
        }
        report
    }

    /// Graphs of the dialect that are valid, with constant sizes. They shrink by dropping nodes.
    pub fn graphs(&self) -> impl Strategy<Value = Graph> + use<'_, 'a> {
        let names = self.names();
        proptest::collection::vec(any::<u64>(), 1..8).prop_map(move |seeds| {
            let mut calls = Vec::new();
            for seed in seeds {
                let mut generator = Generator::new(self, Dice::new(seed));
                let call = generator.dice.pick_any(&names).and_then(|op| generator.search(op).ok().flatten());
                // Known elements would need a rule that the caller does not have.
                let call = call.map(|call| call.map_given(|ty, _| Operand::Given(ty.clone(), None)));
                calls = call.and_then(|call| generator.extended(&calls, &call).ok().flatten()).unwrap_or(calls);
            }
            build(self.dialect, &calls).map(|(graph, _)| graph).unwrap_or_default()
        })
    }

    fn names(&self) -> Vec<&str> {
        let names: BTreeSet<&str> = self.operations.iter().map(|decl| decl.name()).collect();
        let is_tried =
            |op: &&str| self.rule.covers(self.dialect.name(), op) && !self.skipped.iter().any(|name| name == op);
        names.into_iter().filter(is_tried).collect()
    }

    /// Gives the valid nodes of one operation that were tried, and the first violation.
    fn try_operation(&self, op: &str) -> (Vec<Call>, Option<Violation>) {
        let mut generator = Generator::new(self, Dice::new((self.seed, op)));
        let mut valid = Vec::new();
        let examples: Vec<&Call> = self.examples.iter().filter(|example| example.op == op).collect();
        let tried = (0..examples.len() + self.cases).try_for_each(|case| {
            let found = match examples.get(case) {
                Some(&example) => generator.fill(example.clone())?,
                None if case == 0 => generator.search(op)?,
                None if valid.is_empty() || generator.dice.chance(40) => generator.invent(op)?,
                None => generator.dice.pick_any(&valid).map_or(Ok(None), |call| generator.vary(call))?,
            };
            let Some(call) = found else { return Ok(()) };
            valid.push(call.clone());
            self.try_calls(std::slice::from_ref(&call), &mut generator.dice)?;
            let hostile = [generator.spoil(&call)];
            self.infer(&hostile).map(drop)?;
            self.try_fold(&hostile[0], &mut Dice::new((self.seed, case)))?;
            self.infer(&blur::forget(&hostile, true, &mut generator.dice)).map(drop)
        });
        let tried = tried.and_then(|()| self.try_corners(&valid)).and_then(|()| self.try_broadcasting(&valid));
        (valid, tried.err().map(|violation| self.shrink(*violation)))
    }
}

impl fmt::Debug for Laws<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Laws").field("dialect", &self.dialect.name()).field("seed", &self.seed).finish_non_exhaustive()
    }
}
