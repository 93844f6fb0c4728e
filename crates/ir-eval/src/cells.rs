//! Lets elements of every type be moved as cells: runs of bytes that all have one width.
//!
//! Most types are cells already. A packed element gets a byte of its own, and a string is moved as its index in a list.

use ir_core::{DType, Tensor};

use crate::Evaluator;

/// Appends the cells of a result to a buffer, given those of each source and the width of one.
pub(crate) type Mover<'m> = &'m mut dyn FnMut(&[&[u8]], usize, &mut Vec<u8>) -> Option<()>;

impl Evaluator {
    /// A tensor of these sizes, made of the elements of `sources`. `mover` is not called for an empty one.
    pub(crate) fn moved(&self, sources: &[&Tensor], sizes: &[usize], mover: Mover<'_>) -> Option<Tensor> {
        let dtype = common_dtype(sources)?;
        let count = self.reserve(dtype, sizes)?;
        if count == 0 {
            return Tensor::from_bytes(dtype, sizes, Vec::new()).ok();
        }
        let mut run = |cells: Vec<&[u8]>, width: usize| {
            let mut result = Vec::new();
            result.try_reserve_exact(count.checked_mul(width)?).ok()?;
            mover(&cells, width, &mut result).map(|()| result)
        };
        if dtype != DType::String && !is_packed(dtype) {
            let cells = sources.iter().map(|source| Some(&source.bytes().ok()?[..])).collect::<Option<_>>()?;
            return Tensor::from_bytes(dtype, sizes, run(cells, dtype.bytes_for(1)?)?).ok();
        }
        let (mut strings, mut cells) = (Vec::new(), Vec::<Vec<u8>>::new());
        for source in sources {
            self.spend(source.element_count()?)?;
            cells.push(if dtype == DType::String {
                let first = strings.len();
                strings.extend(source.strings().ok()?);
                (first..strings.len()).flat_map(usize::to_ne_bytes).collect()
            } else {
                source.codes().ok()?.map(|code| code as u8).collect()
            });
        }
        let cells = cells.iter().map(Vec::as_slice).collect();
        if dtype != DType::String {
            return Tensor::from_codes(dtype, sizes, run(cells, 1)?.into_iter().map(u64::from)).ok();
        }
        let numbers = run(cells, size_of::<usize>())?;
        let chosen = numbers.as_chunks().0.iter().map(|&number| strings[usize::from_ne_bytes(number)]);
        let bytes = chosen.clone().try_fold(0_usize, |sum, string| sum.checked_add(size_of::<u64>() + string.len()))?;
        // The lengths of the strings are known only now.
        self.reserve(DType::U8, &[bytes])?;
        Tensor::from_strings(sizes, chosen).ok()
    }
}

/// The element type of the tensors, if they have the same one.
pub(crate) fn common_dtype(tensors: &[&Tensor]) -> Option<DType> {
    Some(tensors.first()?.dtype()).filter(|&dtype| tensors.iter().all(|tensor| tensor.dtype() == dtype))
}

fn is_packed(dtype: DType) -> bool {
    dtype != DType::Bool && dtype.bits().is_some_and(|bits| bits < 8)
}
