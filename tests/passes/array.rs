//! A small dense array of numbers.

#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub shape: Vec<usize>,
    pub items: Vec<f64>,
}

/// Every index of a shape, in row-major order.
pub(crate) fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    let extend = |prefixes: Vec<Vec<usize>>, &size: &usize| {
        prefixes.iter().flat_map(|prefix| (0..size).map(move |at| [&prefix[..], &[at]].concat())).collect()
    };
    shape.iter().fold(vec![Vec::new()], extend)
}

impl Array {
    /// Numbers between -8 and 8 that follow no pattern.
    pub(crate) fn scattered(shape: &[usize], seed: usize) -> Self {
        let item = |at: usize| 8.0 * ((at * at + 31 * seed + 1) as f64).sin();
        Self { shape: shape.to_vec(), items: (0..shape.iter().product()).map(item).collect() }
    }

    /// The item at `index`, which may have more axes. An axis of size 1 repeats.
    pub(crate) fn at(&self, index: &[usize]) -> f64 {
        self.items[self.shape.iter().zip(index).fold(0, |offset, (&size, &at)| offset * size + at % size)]
    }

    /// The items that agree with `index` on all but `axes`.
    pub(crate) fn along(&self, axes: &[usize], index: &[usize]) -> Vec<f64> {
        let agrees =
            |other: &&Vec<usize>| (0..index.len()).all(|axis| axes.contains(&axis) || other[axis] == index[axis]);
        indices(&self.shape).iter().filter(agrees).map(|other| self.at(other)).collect()
    }

    pub(crate) fn is_close_to(&self, other: &Self) -> bool {
        self.shape == other.shape && self.items.iter().zip(&other.items).all(|(a, b)| (a - b).abs() < 1e-9)
    }
}
