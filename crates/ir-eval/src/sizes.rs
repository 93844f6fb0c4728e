//! Sizes, and positions in row-major order.

/// The number of elements, unless the sizes other than 0 multiply to more than memory could hold.
pub fn count(sizes: &[usize]) -> Option<usize> {
    let product = sizes.iter().try_fold(1_usize, |product, &size| product.checked_mul(size.max(1)))?;
    isize::try_from(product).ok().map(|_| if sizes.contains(&0) { 0 } else { product })
}

/// The sizes that two tensors broadcast to, with their last axes aligned.
pub fn broadcast(left: &[usize], right: &[usize]) -> Option<Vec<usize>> {
    let (long, short) = if left.len() < right.len() { (right, left) } else { (left, right) };
    let mut sizes = long.to_vec();
    for (size, &other) in sizes.iter_mut().rev().zip(short.iter().rev()) {
        match (*size, other) {
            (1, _) => *size = other,
            _ if other == 1 || other == *size => {}
            _ => return None,
        }
    }
    Some(sizes)
}

/// The position of the element at `index`, if that is inside the tensor.
#[inline]
pub fn offset(sizes: &[usize], index: impl IntoIterator<Item = usize>) -> Option<usize> {
    let step =
        |offset: usize, (&size, at): (&usize, usize)| offset.checked_mul(size)?.checked_add((at < size).then_some(at)?);
    sizes.iter().zip(index).try_fold(0, step)
}

/// Visits each index in row-major order, and stops at the first `None`.
pub fn for_each_index(sizes: &[usize], visit: &mut dyn FnMut(&[usize]) -> Option<()>) -> Option<()> {
    let mut index = vec![0; sizes.len()];
    for _ in 0..count(sizes)? {
        visit(&index)?;
        for (at, &size) in index.iter_mut().zip(sizes).rev() {
            *at += 1;
            if *at < size {
                break;
            }
            *at = 0;
        }
    }
    Some(())
}

/// `sizes` with another size on one axis, if there is that axis.
pub fn with_size(sizes: &[usize], axis: usize, size: usize) -> Option<Vec<usize>> {
    let mut sizes = sizes.to_vec();
    *sizes.get_mut(axis)? = size;
    Some(sizes)
}

/// For each of `rank` axes whether it is listed, unless one is out of range or listed twice.
pub fn listed(axes: &[usize], rank: usize) -> Option<Vec<bool>> {
    let mut listed = vec![false; rank];
    for &axis in axes {
        *listed.get_mut(axis).filter(|seen| !**seen)? = true;
    }
    Some(listed)
}
