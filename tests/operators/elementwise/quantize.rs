//! `Quantize` and `Dequantize` against their formulas.

use super::{any_shape, check, run};
use crate::{
    errors::assert_refused,
    harness::{cases, pick, ways},
    support::{Rng, Sample},
    tensor::Tensor,
};
use rand::RngExt;
use ukern::{Byte, Dequantize, ErrorKind::Invalid, Quantize};

fn check_both_ways<T: Byte + Sample + Into<f32>>(saturate: fn(f32) -> T, rng: &mut Rng) {
    let (shape, scale, zero) = (any_shape::<3>(rng), pick(rng, &[0.5, 0.013, 1e-30]), T::any(rng));
    let real = Into::<f32>::into;
    let draw = |rng: &mut Rng| match rng.random() {
        true => f32::any(rng),
        false => f32::from(rng.random_range(-600_i16..600)) * scale / 2.0,
    };
    let (floats, bytes) = (Tensor::input(shape, rng, draw), Tensor::input(shape, rng, T::any));
    let mut quantized = Tensor::output(shape, rng).expecting(|at| match floats.at(at) {
        x if x.is_nan() => zero,
        x => saturate((x * (1.0 / scale)).round_ties_even() + real(zero)),
    });
    let mut dequantized =
        Tensor::output(shape, rng).expecting(|at| (real(bytes.at(at)) - real(zero)) * scale);
    for (isa, call) in ways(rng) {
        let outcome =
            run!(Quantize::new(scale, zero).isa(isa), call, floats.view(), quantized.uninit);
        check(&mut quantized, &outcome, &(scale, zero, &floats, isa, call));
        let outcome =
            run!(Dequantize::new(scale, zero).isa(isa), call, bytes.view(), dequantized.uninit);
        check(&mut dequantized, &outcome, &(scale, zero, &bytes, isa, call));
    }
}

#[test]
fn exact_on_any_strides() {
    cases(60, |rng| check_both_ways(|x| x as i8, rng));
    cases(60, |rng| check_both_ways(|x| x as u8, rng));
}

#[test]
fn bad_scales() {
    for scale in [0.0, -1.0, 1e-40, f32::INFINITY, f32::NAN] {
        assert_refused(Quantize::new(scale, 0_u8).plan([1]), Invalid, "scale");
        assert_refused(Dequantize::new(scale, 0_i8).plan([1]), Invalid, "scale");
    }
}
