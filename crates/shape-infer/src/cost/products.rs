//! The counts that dialects share.

use std::collections::BTreeMap;

use ir_core::{Dim, Type};

use super::CostContext;

/// A letter of an equation, or an axis of its ellipsis, counted from the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Letter(char),
    Ellipsis(usize),
}

/// Counting common operations.
impl CostContext<'_, '_> {
    /// A matrix product whose left factor is operand 0: one multiply-add for each result and inner position.
    ///
    /// The inner axis is that operand's last, or the one before if it is a matrix and `is_transposed`.
    pub fn matmul(&self, is_transposed: bool) -> Option<Dim> {
        let axis = if is_transposed && self.dims(0)?.len() > 1 { -2 } else { -1 };
        Some(self.result_elements(0)? * self.dim(0, axis)?)
    }

    /// A convolution whose weights are this operand, with the output channels on their first axis.
    ///
    /// Positions in the padding count like any other.
    pub fn convolution(&self, weights: usize) -> Option<Dim> {
        Some(self.result_elements(0)? * self.dims(weights)?.iter().skip(1).product::<Dim>())
    }

    /// Attention: the scores of queries with this many elements against `keys` keys, then result 0 from the values.
    ///
    /// Scores that a mask hides count like any other.
    pub fn attention(&self, query_elements: Dim, keys: &Dim) -> Option<Dim> {
        Some((query_elements + self.result_elements(0)?) * keys)
    }

    /// An Einstein summation of factors of these types, multiplied in pairs from the left.
    ///
    /// Terms of the equation beyond the factors are ignored. A single factor takes no multiply-adds.
    pub fn einsum<'t>(&self, equation: &str, factors: impl IntoIterator<Item = &'t Type>) -> Option<Dim> {
        const MOST_LABELS: usize = 256;
        let (inputs, output) = equation.split_once("->").map_or((equation, None), |(left, right)| (left, Some(right)));
        let terms = inputs.split(',').zip(factors).map(|(term, ty)| labelled(term, self.known(ty.dims())?));
        let terms: Vec<_> = terms.collect::<Option<_>>()?;

        // For each label, the last factor that has it and how often it occurs.
        let mut uses = BTreeMap::<Label, (usize, usize)>::new();
        for (factor, term) in terms.iter().enumerate() {
            for (label, _) in term {
                let (last, count) = uses.entry(*label).or_default();
                (*last, *count) = (factor, *count + 1);
            }
        }
        if uses.len() > MOST_LABELS {
            return None;
        }
        let is_in_result = |label: &Label| match (label, output) {
            (Label::Letter(letter), Some(output)) => output.contains(*letter),
            (Label::Letter(_), None) => uses[label].1 == 1,
            (Label::Ellipsis(_), _) => true,
        };
        let kept: Vec<Label> = uses.keys().copied().filter(is_in_result).collect();

        let (mut held, mut macs) = (BTreeMap::<Label, Dim>::new(), Dim::ZERO);
        for (factor, term) in terms.iter().enumerate() {
            for &(label, size) in term {
                held.entry(label).and_modify(|known| *known = known.broadcast(size)).or_insert_with(|| size.clone());
            }
            if factor > 0 {
                macs += held.values().product::<Dim>();
                held.retain(|label, _| uses[label].0 > factor || kept.binary_search(label).is_ok());
            }
        }
        Some(macs)
    }
}

/// Each axis of one factor, with its label.
fn labelled<'d>(term: &str, dims: &'d [Dim]) -> Option<Vec<(Label, &'d Dim)>> {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).map(Label::Letter).collect::<Vec<_>>();
    let (before, after) = term.split_once('.').map_or((letters(term), Vec::new()), |(a, b)| (letters(a), letters(b)));
    let ellipsis = (0..dims.len().checked_sub(before.len() + after.len())?).rev().map(Label::Ellipsis);
    Some(before.into_iter().chain(ellipsis).chain(after).zip(dims).collect())
}
