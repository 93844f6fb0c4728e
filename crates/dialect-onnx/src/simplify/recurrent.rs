//! Recurrent layers start from zeros by themselves, so the zeros that exporters build for them can go.

use ir_rewrite::absent;

use super::constants::splat;
use super::templates::with_operand;
use super::{Rules, any_of, rule};

/// The operands `initial_h` and, for an LSTM, `initial_c`.
const STATES: [usize; 2] = [5, 6];

pub(super) fn rules() -> Rules {
    vec![rule("remove-zero-state", any_of(&["RNN", "GRU", "LSTM"]), |found| {
        let layer = found.root();
        let zeros = STATES.into_iter().find(|&index| layer.operand(index).and_then(splat) == Some(0.0))?;
        Some(with_operand(layer, zeros, absent()))
    })]
}
