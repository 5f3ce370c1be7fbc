//! Functions of a vector or a bundle, within 4 ULP with or without fused multiply-add.
//!
//! # Safety
//! Each function needs a CPU that runs the vector's ISA.

use super::bundle::{Bundle, Floats, Words};
use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// The bits of a bundle of floats.
pub type Bits<V> = <V as Floats>::Words;

const SIGN: u32 = 1 << 31;
const FRACTION_BITS: u32 = 23;
/// Adding this leaves a small number's nearest integer in the last bits of the sum.
const ROUNDER: f32 = (3 << (FRACTION_BITS - 1)) as f32;
/// ln 2 in two parts. The first is so short that its product with an exponent is exact.
const LN_2_PARTS: [f32; 2] = [0.693_145_75, 1.428_606_8e-6];

/// 2·eʳ for |r| ≤ ln 2 / 2, with the least greatest relative error.
const TWICE_EXP: [f32; 6] =
    [2.0, 1.999_999_4, 0.999_983, 0.333_352_74, 0.083_795_95, 0.016_580_617];
/// (eʳ − 1 − r) / r², likewise.
const EXP_TAIL: [f32; 5] =
    [0.499_999_97, 0.166_665_43, 0.041_667_2, 0.008_366_520_5, 0.001_388_252_5];
/// (ln(1 + f) − f) / f² for 1 + f from √½ to √2, likewise.
const LOG_TAIL: [f32; 8] = [
    -0.499_999_9,
    0.333_339_5,
    -0.250_017_55,
    0.199_620_72,
    -0.165_705_08,
    0.149_179_76,
    -0.143_075_14,
    0.087_348_28,
];

/// −x
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn negate<V: Floats>(x: V) -> V {
    x.cast::<Bits<V>>().xor(V::Words::splat(SIGN)).cast()
}

/// The lesser, or NaN if either is.
#[cfg_attr(not(unoptimized), inline(always))]
#[allow(dead_code, reason = "only users' expressions need it")]
pub unsafe fn min<V: Floats>(a: V, b: V) -> V {
    V::select(a.equal(a), a.min(b), a)
}

/// The greater, or NaN if either is.
#[cfg_attr(not(unoptimized), inline(always))]
#[allow(dead_code, reason = "only users' expressions need it")]
pub unsafe fn max<V: Floats>(a: V, b: V) -> V {
    V::select(a.equal(a), a.max(b), a)
}

/// The polynomial with these coefficients, the constant first.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn polynomial<V: Floats, const N: usize>(x: V, coefficients: [f32; N]) -> V {
    let mut sum = V::splat(coefficients[N - 1]);
    for i in 2..N + 1 {
        sum = sum.mul_add(x, V::splat(coefficients[N - i]));
    }
    sum
}

/// eˣ. It is exactly 1 at 0, NaN at NaN, and never subnormal: under 2⁻¹²⁵·⁵ it is 0.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn exp<V: Floats>(x: V) -> V {
    exp_nonpositive(V::splat(89.0).min(x))
}

/// [`exp`], one step cheaper, for `x` that is NaN or at most 0. In fact it holds up to 89.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn exp_nonpositive<V: Floats>(x: V) -> V {
    // With x = n·ln 2 + r, eˣ is 2ⁿ⁻¹·2eʳ. The first factor fits at n = 128, and is 0 at n = −126.
    let x = V::splat(-126.0 * LN_2).max(x);
    let (n, half_scale) = nearest_power(x, LOG2_E, -1.0);
    let r = n.mul_add(V::splat(-LN_2_PARTS[1]), n.mul_add(V::splat(-LN_2_PARTS[0]), x));
    polynomial(r, TWICE_EXP).mul(half_scale)
}

/// 1 / (1 + e⁻ˣ)
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn logistic<V: Floats>(x: V) -> V {
    V::splat(1.0).div(compute_logistic_divisor(V::splat(-89.0).max(x)))
}

/// x / (1 + e⁻ˣ), which is −0 at −∞.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn silu<V: Floats>(x: V) -> V {
    let x = V::splat(-89.0).max(x);
    x.div(compute_logistic_divisor(x))
}

/// 1 + e⁻ˣ, for `x` that is NaN or at least −89, where it is +∞. It is [`exp`] with the negation folded
/// into the constants, and the sum into the last multiply.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn compute_logistic_divisor<V: Floats>(x: V) -> V {
    let x = V::splat(126.0 * LN_2).min(x);
    let (n, half_scale) = nearest_power(x, -LOG2_E, -1.0);
    let minus_r = n.mul_add(V::splat(LN_2_PARTS[1]), n.mul_add(V::splat(LN_2_PARTS[0]), x));
    let [a, b, c, d, e, f] = TWICE_EXP;
    polynomial(minus_r, [a, -b, c, -d, e, -f]).mul_add(half_scale, V::splat(1.0))
}

/// tanh x, which stays within ±1.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn tanh<V: Floats>(x: V) -> V {
    // With m = e^(−2|x|) − 1, which has no cancellation near 0, tanh |x| is −m / (m + 2).
    let z = V::splat(-20.0).max(x.abs().mul(V::splat(-2.0)));
    let (n, scale) = nearest_power(z, LOG2_E, 0.0);
    let r = n.mul_add(V::splat(-LN_2), z);
    let m = polynomial(r, EXP_TAIL).mul_add(r.mul(r), r).mul_add(scale, scale.sub(V::splat(1.0)));
    let sign = x.cast::<Bits<V>>().and(V::Words::splat(SIGN));
    m.div(m.add(V::splat(2.0))).abs().cast::<Bits<V>>().xor(sign).cast()
}

/// The whole n that is nearest to x·`factor`, and 2^(n + `offset`).
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn nearest_power<V: Floats>(x: V, factor: f32, offset: f32) -> (V, V) {
    let rounder = V::splat(ROUNDER + 127.0 + offset);
    let biased = x.mul_add(V::splat(factor), rounder);
    (biased.sub(rounder), biased.cast::<Bits<V>>().shift_left(FRACTION_BITS).cast())
}

/// ln x. It is −∞ at 0, and NaN below 0 and at NaN.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn log<V: Floats>(x: V) -> V {
    let zero = V::splat(0.0);
    let is_normal = x.greater(V::splat(f32::MIN_POSITIVE));
    let scaled = V::select(is_normal, x, x.mul(V::splat((1 << FRACTION_BITS) as f32)));
    let log = log_scaled(scaled, V::select(is_normal, zero, V::splat(FRACTION_BITS as f32)));
    let outside = V::select(zero.greater(x), V::splat(f32::NAN), V::splat(f32::NEG_INFINITY));
    // The last term changes nothing but +∞ and NaN, which it passes on.
    V::select(x.greater(zero), log, outside).add(V::splat(f32::MAX).max(x).sub(V::splat(f32::MAX)))
}

/// ln(x / 2^`doublings`)
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn log_scaled<V: Floats>(x: V, doublings: V) -> V {
    // x = 2ⁿ·(1 + f)
    let least = V::Words::splat(FRAC_1_SQRT_2.to_bits());
    let above = x.cast::<Bits<V>>().sub(least);
    let n = V::from_i32(above.shift_right_signed(FRACTION_BITS)).sub(doublings);
    let fraction = above.and(V::Words::splat((1 << FRACTION_BITS) - 1));
    let f = fraction.add(least).cast::<V>().sub(V::splat(1.0));
    n.mul_add(V::splat(LN_2), polynomial(f, LOG_TAIL).mul_add(f.mul(f), f))
}
