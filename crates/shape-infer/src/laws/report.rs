//! The laws, and what trying them found.

use std::fmt;

use crate::notation::Call;

/// Something that holds of every sound rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Law {
    /// Inferring with symbols and then substituting sizes agrees with inferring at those sizes, and no
    /// constraint is false at sizes that are valid.
    Substitution,
    /// Knowing less about the operands never contradicts knowing more, and is never an error.
    Monotonicity,
    /// Running a rule a second time changes nothing.
    Idempotence,
    /// No operand and no attribute makes a rule or a fold panic, however unknown, ill-shaped or extreme.
    NoPanic,
    /// The results of a [fold](crate::ShapeRule::fold) have the types and the contents that the rule gives.
    Folding,
    /// Where either operand's size of 1 gives way to the other's size, it gives way to 0 too.
    ///
    /// An operation that pads its operands to the longest must [waive](super::Laws::waive) this.
    Broadcasting,
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Substitution => "symbols must agree with the sizes that they stand for",
            Self::Monotonicity => "knowing less must not contradict knowing more",
            Self::Idempotence => "a second run must change nothing",
            Self::NoPanic => "a rule must not panic",
            Self::Folding => "a rule must agree with the fold",
            Self::Broadcasting => "0 against 1 must broadcast to 0",
        })
    }
}

/// A graph that breaks a law. It prints as the calls of a [table](crate::testing), in which `n3` stands for 3.
#[derive(Clone, Debug)]
pub struct Violation {
    pub(super) law: Law,
    /// The graph with everything known.
    pub(super) sharp: Vec<Call>,
    /// The same graph as it was shown to the rule.
    pub(super) blurred: Vec<Call>,
    pub(super) cause: String,
}

impl Violation {
    /// The law that is broken.
    pub fn law(&self) -> Law {
        self.law
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.law, self.cause)?;
        let compares = matches!(self.law, Law::Substitution | Law::Monotonicity);
        for (heading, calls) in [("in", &self.blurred), ("against", &self.sharp)].iter().take(1 + usize::from(compares))
        {
            for (at, call) in calls.iter().enumerate() {
                write!(f, "\n{:>9} %{at} = {call}", if at == 0 { heading } else { "" })?;
            }
        }
        Ok(())
    }
}

/// What [`Laws::run`](super::Laws::run) found.
#[derive(Clone, Debug, Default)]
pub struct LawReport {
    violations: Vec<Violation>,
    unreached: Vec<String>,
    valid_nodes: usize,
}

impl LawReport {
    pub(super) fn record(&mut self, op: &str, valid_nodes: usize, violation: Option<&Violation>) {
        self.valid_nodes += valid_nodes;
        self.unreached.extend((valid_nodes == 0 && violation.is_none()).then(|| op.to_owned()));
        self.violations.extend(violation.cloned());
    }

    pub(super) fn add(&mut self, violation: Violation) {
        self.violations.push(violation);
    }

    /// The first violation of each operation, and of the graphs that mix them, each shrunk.
    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }

    /// The operations of which no valid node was found, so that the laws say nothing about them.
    pub fn unreached(&self) -> &[String] {
        &self.unreached
    }

    /// Whether valid nodes of every operation were tried, and no law was broken.
    pub fn is_clean(&self) -> bool {
        self.valid_nodes > 0 && self.violations.is_empty() && self.unreached.is_empty()
    }
}

impl fmt::Display for LawReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "valid nodes tried: {}; violations: {}", self.valid_nodes, self.violations.len())?;
        self.violations.iter().try_for_each(|violation| write!(f, "\n\n{violation}"))?;
        if !self.unreached.is_empty() {
            write!(f, "\n\nno valid node was found of {}: add one with `Laws::examples`", self.unreached.join(", "))?;
        }
        Ok(())
    }
}
