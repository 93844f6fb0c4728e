//! Reshaping, which keeps the number of elements.

use ir_core::Dim;
use smallvec::SmallVec;

use crate::{About, NodeContext, ShapeError};

/// The shape of `dims` reshaped to `target`, in which one `None` stands for whatever is left.
pub fn reshape(cx: &mut NodeContext<'_>, dims: &[Dim], target: &[Option<Dim>]) -> Result<Vec<Dim>, ShapeError> {
    let rest = remaining_size(cx, dims, target)?;
    Ok(target.iter().map(|size| size.as_ref().unwrap_or(&rest).clone()).collect())
}

/// Requires all that [`reshape`] does, and gives only what the `None` stands for. Without one, that means nothing.
pub fn remaining_size(cx: &mut NodeContext<'_>, dims: &[Dim], target: &[Option<Dim>]) -> Result<Dim, ShapeError> {
    // Sizes that stand on both sides are never multiplied out, which keeps the usual reshape cheap.
    let [mut sources, mut shared, mut new] = [(); 3].map(|()| SmallVec::<[&Dim; 8]>::new());
    dims.iter().for_each(|size| sources.push(size));
    for size in target.iter().flatten() {
        match sources.iter().position(|&source| source == size && size.is_symbolic()) {
            Some(at) => shared.push(sources.swap_remove(at)),
            None => new.push(size),
        }
    }
    let inferred = target.iter().filter(|size| size.is_none()).count();
    let (have, want): (Dim, Dim) = (sources.iter().copied().product(), new.iter().copied().product());
    match inferred {
        0 if have == want => Ok(Dim::unknown()),
        0 => require_same_count(cx, [have, want], &shared).about("the number of elements").map(|()| Dim::unknown()),
        1 => {
            for size in shared.iter().copied().chain([&want]) {
                cx.assume_positive(size).about("the sizes beside the inferred one")?;
            }
            cx.div_exact(&have, &want).about("the number of elements")
        }
        _ => Err(ShapeError::invalid("at most one size of a reshape can be inferred")),
    }
}

/// Requires two products to be equal, of which each has the `shared` factors and one of its own.
fn require_same_count(cx: &mut NodeContext<'_>, own: [Dim; 2], shared: &[&Dim]) -> Result<(), ShapeError> {
    let whole = || own.each_ref().map(|own| own * shared.iter().copied().product::<Dim>());
    let cancels = shared.iter().all(|size| cx.is_non_negative(&(*size - 1)));
    let [left, right] = if cancels { own.clone() } else { whole() };
    cx.require_equal(&left, &right).map(drop).map_err(|_| {
        let [left, right] = whole();
        ShapeError::Mismatch { left, right }
    })
}
