//! A network as plain data, which owes nothing to the library under test.

pub(crate) const SYMBOLS: [&str; 3] = ["a", "b", "c"];

/// A size for each of [`SYMBOLS`].
pub(crate) type Assignment = [i64; SYMBOLS.len()];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    Fixed(i64),
    Symbol(usize),
}

impl Size {
    pub(crate) fn under(self, assignment: Assignment) -> i64 {
        match self {
            Self::Fixed(size) => size,
            Self::Symbol(symbol) => assignment[symbol],
        }
    }
}

/// A value of a run: `"tensor"` or the name of a canonical domain, and its sizes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shape {
    pub domain: &'static str,
    pub sizes: Vec<i64>,
}

/// Inputs and steps are numbered together, in the order in which they were made up.
pub(crate) type Id = usize;

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub id: Id,
    pub domain: &'static str,
    pub sizes: Vec<Size>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub id: Id,
    pub op: &'static str,
    pub operands: Vec<Id>,
    pub attributes: Vec<(&'static str, Vec<i64>)>,
    /// The trips of a loop, or the arm that a branch takes.
    pub choice: Option<Size>,
    pub blocks: Vec<Block>,
}

/// The body of a loop, or an arm of a branch.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub parameter: Option<Id>,
    pub steps: Vec<Step>,
    pub result: Id,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Network {
    pub inputs: Vec<Input>,
    pub steps: Vec<Step>,
}

impl Step {
    pub(crate) fn attribute(&self, name: &str) -> &[i64] {
        self.attributes.iter().find(|(known, _)| *known == name).map_or(&[], |(_, value)| value)
    }
}

impl Network {
    /// Whether the inputs' shapes decide every other, so that inference can be exact.
    pub(crate) fn is_static(&self) -> bool {
        self.steps.iter().all(|step| step.blocks.is_empty() && step.op != "opaque")
    }
}
