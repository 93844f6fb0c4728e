//! Finds broadcasting that is written as a maximum.
//!
//! Such a rule agrees with itself at every size, so comparing two of its answers cannot show the fault. It is
//! recognised by what it does instead: a result's size follows that of either operand when the other's is 1.

use ir_core::Dim;

use super::judge::Judged;
use super::{Law, Laws, Violation};
use crate::notation::{Call, Operand};

/// The sizes of two operands, and the size that they broadcast to.
const PROBES: [([i64; 2], i64); 5] = [([1, 2], 2), ([2, 1], 2), ([3, 3], 3), ([1, 5], 5), ([5, 1], 5)];

impl Laws<'_> {
    /// Tries 0 against 1 on those of these nodes that broadcast two operands.
    pub(super) fn try_broadcasting(&self, valid: &[Call]) -> Judged<()> {
        const NODES: usize = 6;
        let pairs = valid.iter().filter_map(|call| {
            let has_sizes = |at: &usize| matches!(&call.operands[*at], Operand::Given(ty, _) if ty.any_dim(|_| true));
            let mut sized = (0..call.operands.len()).filter(has_sizes);
            Some((call, [sized.next()?, sized.next()?]))
        });
        pairs.take(NODES).try_for_each(|(call, pair)| self.try_pair(call, pair))
    }

    fn try_pair(&self, call: &Call, pair: [usize; 2]) -> Judged<()> {
        let sizes_at = |sizes: [i64; 2]| -> Judged<Vec<Dim>> {
            let found = self.infer(&[resized(call, pair, sizes)])?;
            let results = found.iter().flat_map(|found| &found.nodes[0].results);
            Ok(results.flat_map(|result| result.ty.dims().unwrap_or_default()).cloned().collect())
        };
        let mut broadcast: Vec<usize> = (0..sizes_at([1, 1])?.len()).collect();
        for (sizes, expected) in PROBES {
            let found = sizes_at(sizes)?;
            broadcast.retain(|&at| found.get(at).is_some_and(|size| *size == expected));
            if broadcast.is_empty() {
                return Ok(());
            }
        }
        for sizes in [[0, 1], [1, 0]] {
            let found = sizes_at(sizes)?;
            if broadcast.iter().any(|&at| found.get(at) == Some(&Dim::ONE)) {
                let (calls, cause) = (vec![resized(call, pair, sizes)], "a size of the result is 1".to_owned());
                return self.broken(Violation { law: Law::Broadcasting, sharp: calls.clone(), blurred: calls, cause });
            }
        }
        Ok(())
    }
}

/// The call with one size on every axis of each of a pair of operands, and 1 on those of the other inputs.
fn resized(call: &Call, pair: [usize; 2], sizes: [i64; 2]) -> Call {
    let mut call = call.clone();
    for (at, operand) in call.operands.iter_mut().enumerate() {
        let size = pair.iter().position(|&member| member == at).map(|side| sizes[side]);
        match operand {
            Operand::Given(ty, elements) if size.is_some() || elements.is_none() => {
                *operand = Operand::Given(ty.map_dims(|_| size.unwrap_or(1).into()), None);
            }
            _ => {}
        }
    }
    call
}
