//! The most bytes that are alive at once.
//!
//! Which step that is may depend on the sizes, and a `max` over all steps is too large for a size. So the bytes at
//! each step are kept as a polynomial, and those that another provably dominates are dropped.

use ir_core::NodeId;
use rustc_hash::FxHashSet;

use super::bytes::Sizes;
use super::polynomial::{Corners, Polynomial, Polynomials};
use super::{Liveness, Total};

/// Candidates with more terms than this in all, beyond one a step, are of no use to a reader.
const MOST_TERMS: usize = 4096;

/// Comparing this many pairs of corners costs about as much as visiting one term.
const COMPARISONS_A_TERM: usize = 4;

/// A step at which memory may peak.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeakCandidate {
    /// The node of that step, unless the graph has no steps.
    pub node: Option<NodeId>,
    /// The bytes that are alive then.
    pub bytes: Total,
}

/// The candidates, those that are greatest at large sizes first.
pub(super) fn candidates(
    liveness: &Liveness,
    sizes: &Sizes,
    polynomials: &mut Polynomials<'_, '_>,
) -> Option<Vec<PeakCandidate>> {
    let mut maxima = local_maxima(liveness, sizes, polynomials)?;
    maxima.sort_by_cached_key(|(_, bytes)| std::cmp::Reverse(polynomials.sample(bytes)));
    let mut kept: Vec<(usize, Polynomial)> = Vec::new();
    let mut corners: Vec<Corners> = Vec::new();
    for (step, bytes) in maxima {
        let own = polynomials.corners(&bytes);
        let is_above = |theirs: &Corners| theirs.iter().zip(&own).all(|(theirs, own)| theirs >= own);
        let mut rivals = kept.iter().zip(&corners).filter(|(_, theirs)| is_above(theirs));
        let may_compare = polynomials.spend(kept.len() / COMPARISONS_A_TERM).is_some();
        if !(may_compare && rivals.any(|((_, by), _)| polynomials.dominates(by, &bytes))) {
            kept.push((step, bytes));
            corners.push(own);
        }
    }
    if kept.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() > MOST_TERMS + liveness.steps().len() {
        return None;
    }
    let candidate = |(step, bytes): &(usize, Polynomial)| {
        Some(PeakCandidate { node: liveness.steps().get(*step).copied(), bytes: polynomials.total(bytes)? })
    };
    let extremes = (0..kept.len()).filter(|&at| !lies_between_others(&kept, at));
    extremes.map(|at| candidate(&kept[at])).collect()
}

/// Whether a candidate is a weighted mean of two others, and so never the only greatest.
///
/// Where each layer frees one value and keeps another, that leaves only the first and the last layer.
fn lies_between_others(candidates: &[(usize, Polynomial)], at: usize) -> bool {
    const NEIGHBOURS: usize = 12;
    let own = &candidates[at].1;
    let inward: FxHashSet<_> =
        candidates[..at].iter().rev().take(NEIGHBOURS).map(|it| it.1.direction_to(own)).collect();
    candidates[at + 1..].iter().take(NEIGHBOURS).any(|it| inward.contains(&own.direction_to(&it.1)))
}

/// The distinct sums of live bytes at the steps after which a value dies, if one was born since the last such step.
fn local_maxima(
    liveness: &Liveness,
    sizes: &Sizes,
    polynomials: &mut Polynomials<'_, '_>,
) -> Option<Vec<(usize, Polynomial)>> {
    let last = liveness.steps().len().saturating_sub(1);
    let (mut born, mut dying) = (vec![Vec::new(); last + 1], vec![Vec::new(); last + 1]);
    for (value, range) in liveness.ranges().filter(|(value, _)| !sizes.of(*value).is_unknown()) {
        let bytes = polynomials.of(sizes.of(value));
        born[last.min(*range.start())].push(bytes.clone());
        dying[last.min(*range.end())].push(bytes);
    }
    let (mut live, mut has_grown) = (Polynomial::default(), true);
    let (mut maxima, mut seen) = (Vec::new(), FxHashSet::default());
    for (step, (born, dying)) in born.iter().zip(&dying).enumerate() {
        born.iter().for_each(|bytes| live.add(1, bytes));
        has_grown |= !born.is_empty();
        polynomials.spend(live.len())?;
        if has_grown && (step == last || !dying.is_empty()) {
            maxima.extend(seen.insert(live.clone()).then(|| (step, live.clone())));
            has_grown = false;
        }
        dying.iter().for_each(|bytes| live.add(-1, bytes));
    }
    Some(maxima)
}
