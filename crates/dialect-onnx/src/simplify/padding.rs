//! Moves padding with zeros into the window operator that follows it.

use ir_rewrite::{Match, Pattern, any_run, one_of};

use super::constants::{parameter, scalar};
use super::facts::{Facts, float, fusible, int, int_list, operator, position, text};
use super::templates::with_operand;
use super::{Rules, any_of, fusion, onnx};

pub(super) fn rules() -> Rules {
    let padded = |name| onnx(name, [any_of(&["Pad"]).named("padded"), any_run()]);
    vec![fusion("fold-pad", one_of(["Conv", "AveragePool"].map(padded)), fold_pad)]
}

fn fold_pad(found: &Match<'_>) -> Option<Pattern> {
    let (root, pad) = (found.root(), fusible(found.value("padded")?)?);
    let x = pad.operand(0)?;
    let sizes = found.sizes_of(x)?;
    let (rank, spatial) = (sizes.len(), sizes.len().checked_sub(2)?);
    let filler = pad.operand(2).map_or(Some(float(pad, "value").unwrap_or(0.0)), scalar)?;
    if text(pad, "mode")? != "constant" || filler != 0.0 || text(root, "auto_pad")? != "NOTSET" {
        return None;
    }
    let (amounts, axes) = (parameter(pad, "pads", 1)?, parameter(pad, "axes", 3)?);
    let axes = if pad.operand(3).is_some() { axes } else { (0..rank as i64).collect() };
    let own = int_list(root, "pads").unwrap_or_else(|| vec![0; 2 * spatial]);
    let mut pads = own.clone();
    for (at, &amount) in amounts.iter().enumerate().filter(|&(_, &amount)| amount != 0) {
        let axis = position(*axes.get(at.checked_rem(axes.len())?)?, rank)?.checked_sub(2)?;
        let total = pads.get_mut(at / axes.len() * spatial + axis).filter(|_| amount > 0)?;
        *total = total.checked_add(amount)?;
    }
    let merged = with_operand(root, 0, x.into());
    if operator(root) == "Conv" {
        return Some(merged.attr("pads", pads));
    }
    // A pool must count the zeros. Runtimes refuse one of an empty axis, or with a window of nothing but padding.
    let counts_all = int(root, "count_include_pad")? == 1 || own.iter().all(|&pad| pad == 0);
    let is_inside = pads.iter().zip(int_list(root, "kernel_shape")?.iter().cycle()).all(|(pad, kernel)| pad < kernel);
    let is_non_empty = sizes[1..].iter().all(|size| found.at_least(size, 1));
    (counts_all && is_inside && is_non_empty && int(root, "ceil_mode").unwrap_or(0) == 0)
        .then(|| merged.attr("pads", pads).attr("count_include_pad", 1))
}
