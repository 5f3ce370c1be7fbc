//! The optional terms of `QGemm` and `QConv`, and the `f32` arithmetic that applies them.

use crate::{
    gemm::quantized::{Number, zero_point},
    harness::pick,
    support::{Buffer, Guard, Rng},
    tensor::Tensor,
};
use rand::RngExt;

pub struct OptionalTerms<A, Y, const R: usize> {
    pub a_zeros: Option<Buffer<A>>,
    pub a_scales: Option<Buffer<f32>>,
    pub b_zeros: Option<Buffer<i8>>,
    pub float_bias: Option<Buffer<f32>>,
    /// With its scale and zero point.
    pub residual: Option<(Tensor<Y, R>, f32, Y)>,
}

impl<A: Number, Y: Number, const R: usize> OptionalTerms<A, Y, R> {
    /// Half of the draws have no term.
    pub fn draw([rows, columns]: [usize; 2], y_shape: [usize; R], rng: &mut Rng) -> Self {
        let (probability, guard) = (pick(rng, &[0.0, 0.5]), pick(rng, &Guard::BOTH));
        let [has_a_zeros, has_b_zeros] = [(); 2].map(|()| rng.random_bool(probability));
        let [has_scales, has_bias, has_residual] =
            [(); 3].map(|()| !Y::IS_TOTAL && rng.random_bool(probability));
        Self {
            a_zeros: has_a_zeros.then(|| Buffer::from_fn(rows, guard, |_| zero_point(rng))),
            a_scales: has_scales
                .then(|| Buffer::from_fn(rows, guard, |_| rng.random_range(0.3..2.0))),
            b_zeros: has_b_zeros.then(|| Buffer::from_fn(columns, guard, |_| zero_point(rng))),
            float_bias: has_bias
                .then(|| Buffer::from_fn(columns, guard, |_| rng.random_range(-50.0..50.0))),
            residual: has_residual.then(|| {
                let zero = if Y::IS_BYTE { zero_point(rng) } else { Y::default() };
                (Tensor::input(y_shape, rng, Y::any), rng.random_range(-1.0..1.0), zero)
            }),
        }
    }

    /// `default` is the operator's setting.
    pub fn get_a_zero(&self, row: usize, default: A) -> f64 {
        self.a_zeros.as_ref().map_or(default, |zeros| zeros[row]).into()
    }

    pub fn get_b_zero(&self, column: usize, default: i8) -> f64 {
        self.b_zeros.as_ref().map_or(default, |zeros| zeros[column]).into()
    }

    /// Applies the `f32` terms to a total that has had its column's scale.
    pub fn apply(&self, mut value: f32, [row, column]: [usize; 2], index: [usize; R]) -> f32 {
        if let Some(scales) = &self.a_scales {
            value *= scales[row];
        }
        if let Some(bias) = &self.float_bias {
            value += bias[column];
        }
        if let Some((residual, scale, zero)) = &self.residual {
            value += scale * (residual.at(index).into() - (*zero).into()) as f32;
        }
        value
    }
}
