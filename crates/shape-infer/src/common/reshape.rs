//! Reshaping, which keeps the number of elements.

use ir_core::Dim;
use smallvec::SmallVec;

use crate::{About, NodeContext, ShapeError};

/// The shape of `dims` reshaped to `target`, in which one `None` stands for whatever is left.
pub fn reshape(cx: &mut NodeContext<'_>, dims: &[Dim], target: &[Option<Dim>]) -> Result<Vec<Dim>, ShapeError> {
    // Sizes that stand on both sides are never multiplied out, which keeps the usual reshape cheap.
    let [mut sources, mut shared, mut new] = [(); 3].map(|()| SmallVec::<[&Dim; 8]>::new());
    dims.iter().for_each(|size| sources.push(size));
    for size in target.iter().flatten() {
        match sources.iter().position(|&source| source == size && size.is_symbolic()) {
            Some(at) => shared.push(sources.swap_remove(at)),
            None => new.push(size),
        }
    }
    let (have, want): (Dim, Dim) = (sources.iter().copied().product(), new.iter().copied().product());
    let rest = match target.iter().filter(|size| size.is_none()).count() {
        0 if have == want => Dim::unknown(),
        0 => {
            let shared: Dim = shared.into_iter().product();
            cx.require_equal(&(have * &shared), &(want * shared)).about("the number of elements")?
        }
        1 => {
            for size in shared.iter().copied().chain([&want]) {
                cx.assume_positive(size).about("the sizes beside the inferred one")?;
            }
            cx.div_exact(&have, &want).about("the number of elements")?
        }
        _ => return Err(ShapeError::invalid("at most one size of a reshape can be inferred")),
    };
    Ok(target.iter().map(|size| size.as_ref().unwrap_or(&rest).clone()).collect())
}
