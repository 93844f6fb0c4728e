//! Operations on lanes: the runs of elements whose indices differ only on some chosen axes.

use ir_core::{DType, Tensor};

use crate::number::Reader;
use crate::{Evaluator, Number, sizes};

/// The mean, which is NaN for no numbers.
pub fn mean(lane: &[f64]) -> f64 {
    lane.iter().sum::<f64>() / lane.len() as f64
}

/// The logarithm of the sum of the exponentials, computed so that they do not overflow.
pub fn log_sum_exp(lane: &[f64]) -> f64 {
    let (greatest, sum) = shifted_exponentials(lane);
    greatest + libm::log(sum)
}

/// The greatest finite number, and the sum of the exponentials once it is taken from each.
fn shifted_exponentials(lane: &[f64]) -> (f64, f64) {
    let greatest = lane.iter().copied().filter(|x| x.is_finite()).reduce(f64::max).unwrap_or(0.0);
    (greatest, lane.iter().map(|x| libm::exp(x - greatest)).sum())
}

/// Fills the lane of a result from that of the operand.
type LaneFunction<'f, In, Out> = &'f dyn Fn(&[In], &mut [Out]) -> Option<()>;

/// Reductions, and other functions of a whole lane.
impl Evaluator {
    /// A tensor of `dtype` with `function` of each lane along `axes`, which are left with size 1.
    pub fn reduce<In: Number, Out: Number>(
        &self,
        x: &Tensor,
        axes: &[usize],
        dtype: DType,
        function: &dyn Fn(&[In]) -> Option<Out>,
    ) -> Option<Tensor> {
        let from = x.sizes()?;
        let is_reduced = sizes::listed(axes, from.len())?;
        let kept = from.iter().zip(&is_reduced).map(|(&size, &is_reduced)| if is_reduced { 1 } else { size });
        let reduce = |lane: &[In], result: &mut [Out]| function(lane).map(|value| result[0] = value);
        self.lanes(x, &is_reduced, (dtype, &kept.collect::<Vec<_>>()), 1, &reduce)
    }

    /// A tensor of `dtype` in which `function` has made a lane of `length` from each lane along `axis`.
    pub fn map_lanes<In: Number, Out: Number>(
        &self,
        x: &Tensor,
        axis: usize,
        (dtype, length): (DType, usize),
        function: LaneFunction<'_, In, Out>,
    ) -> Option<Tensor> {
        let mut sizes = sizes::with_size(&x.sizes()?, axis, length)?;
        let rank = sizes.len();
        sizes[axis..].rotate_left(1);
        let lanes_last = self.lanes(x, &sizes::listed(&[axis], rank)?, (dtype, &sizes), length, function)?;
        let mut perm: Vec<usize> = (0..rank).collect();
        perm[axis..].rotate_right(1);
        self.transpose(&lanes_last, &perm)
    }

    /// The softmax along `axis`. A lane with a NaN, with positive infinity or with no finite number is declined.
    pub fn softmax(&self, x: &Tensor, axis: usize) -> Option<Tensor> {
        self.normalized_exponents(x, axis, libm::exp)
    }

    /// The logarithm of the [softmax](Self::softmax).
    pub fn log_softmax(&self, x: &Tensor, axis: usize) -> Option<Tensor> {
        self.normalized_exponents(x, axis, std::convert::identity)
    }

    fn normalized_exponents(&self, x: &Tensor, axis: usize, finish: fn(f64) -> f64) -> Option<Tensor> {
        let length = *x.sizes()?.get(axis).filter(|_| x.dtype().is_float())?;
        self.map_lanes(x, axis, (x.dtype(), length), &|lane: &[f64], results: &mut [f64]| {
            let (greatest, sum) = shifted_exponentials(lane);
            let log_sum = Some(libm::log(sum)).filter(|log| log.is_finite())?;
            results.iter_mut().zip(lane).for_each(|(result, x)| *result = finish(x - greatest - log_sum));
            Some(())
        })
    }

    /// The result of `length` numbers for each lane, one lane after the other.
    fn lanes<In: Number, Out: Number>(
        &self,
        x: &Tensor,
        is_in_lane: &[bool],
        (dtype, sizes): (DType, &[usize]),
        length: usize,
        function: LaneFunction<'_, In, Out>,
    ) -> Option<Tensor> {
        self.encoded(dtype, sizes, &mut |count, bytes| {
            // With the lane's axes last, each lane is one run of elements.
            let mut perm: Vec<usize> = (0..is_in_lane.len()).collect();
            perm.sort_by_key(|&axis| is_in_lane[axis]);
            self.spend(x.element_count()?)?;
            let reader = Reader::new(&self.for_copies().transpose(x, &perm)?)?;
            let lanes = count / length;
            let (mut lane, mut results) =
                (vec![In::default(); x.element_count()? / lanes], vec![Out::default(); length]);
            (0..lanes).try_for_each(|at| {
                reader.read(at * lane.len(), &mut lane)?;
                function(&lane, &mut results)?;
                Out::encode(dtype, &results, bytes)
            })
        })
    }
}
