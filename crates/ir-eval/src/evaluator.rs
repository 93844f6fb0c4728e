//! The limits on evaluation. Every operation pays before it allocates or computes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ir_core::DType;

use crate::sizes;

/// Computes tensors, within a number of steps in all and a number of bytes for each result.
///
/// A step is about one operation on one element. Clones draw on the same steps. Beside its result, an operation may
/// hold working copies of its operands.
#[derive(Clone, Debug)]
pub struct Evaluator {
    steps: Arc<AtomicU64>,
    result_bytes: usize,
}

impl Default for Evaluator {
    fn default() -> Self {
        Self::new()
    }
}

impl Evaluator {
    /// An evaluator with no limit on steps, whose results may take 4 GiB each.
    pub fn new() -> Self {
        Self { steps: Arc::new(u64::MAX.into()), result_bytes: u32::MAX as usize }
    }

    /// An evaluator with this many steps of its own.
    #[must_use]
    pub fn with_steps(&self, steps: u64) -> Self {
        Self { steps: Arc::new(steps.into()), ..*self }
    }

    /// An evaluator that draws on the same steps, and whose results may take this many bytes each.
    #[must_use]
    pub fn with_result_bytes(&self, result_bytes: usize) -> Self {
        Self { steps: self.steps.clone(), result_bytes }
    }

    /// The steps that are left.
    pub fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }

    /// The most bytes that a result may take.
    pub fn result_bytes(&self) -> usize {
        self.result_bytes
    }

    /// Pays for work that the caller is about to do. If too few steps are left, it takes none.
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.steps.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(steps as u64)).ok().map(drop)
    }

    /// Pays a step for each element of a result of this type, and gives their number, unless it would be too large.
    pub fn reserve(&self, dtype: DType, sizes: &[usize]) -> Option<usize> {
        let count = sizes::count(sizes)?;
        // A string takes at least the bytes that give its length.
        let bytes = if dtype == DType::String { DType::U64 } else { dtype }.bytes_for(count)?;
        (bytes <= self.result_bytes).then(|| self.spend(count))?.map(|()| count)
    }

    /// The evaluator for a working copy of an operand, which is no result and so has no limit of its own.
    pub(crate) fn for_copies(&self) -> Self {
        self.with_result_bytes(isize::MAX as usize)
    }
}
