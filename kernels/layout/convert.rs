//! Converts between `f32` and the 16-bit floats.

use crate::kernels::simd::{F32Ops, MAX_LANES, Simd};
use core::mem::MaybeUninit;
use half::{bf16, f16};

/// The arguments of a convert kernel, from `f16` or `bf16` to `f32`, or back. Narrowing rounds half
/// to even, and NaN stays NaN.
///
/// # Safety
///
/// `count` elements of `input` are readable, as many of `output` are writable, and the two do not
/// overlap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args<From, To> {
    /// The number of elements.
    pub count: usize,
    /// The source.
    pub input: *const From,
    /// The destination.
    pub output: *mut To,
}

/// Converts one vector's worth.
pub trait Step<To>: Copy + Default {
    unsafe fn step<V: F32Ops>(from: *const Self, to: *mut To);
}

impl Step<f32> for f16 {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn step<V: F32Ops>(from: *const f16, to: *mut f32) {
        V::load_f16(from.cast()).store(to);
    }
}

impl Step<f32> for bf16 {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn step<V: F32Ops>(from: *const bf16, to: *mut f32) {
        V::load_bf16(from.cast()).store(to);
    }
}

impl Step<f16> for f32 {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn step<V: F32Ops>(from: *const f32, to: *mut f16) {
        V::load(from).store_f16(to.cast());
    }
}

impl Step<bf16> for f32 {
    /// Plain integer steps, which the compiler vectorises.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn step<V: F32Ops>(from: *const f32, to: *mut bf16) {
        let lanes = V::load(from).to_lanes();
        for i in 0..V::LANES {
            let bits = lanes.as_ref()[i].to_bits();
            let rounded = bits.wrapping_add(0x7FFF + (bits >> 16 & 1));
            let bits = if lanes.as_ref()[i].is_nan() { bits | 1 << 22 } else { rounded };
            to.add(i).write(bf16::from_bits((bits >> 16) as u16));
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, From: Step<To>, To>(_: S, args: &Args<From, To>) {
    let Args { count, input, output } = *args;
    if count >= S::LANES {
        let (last, mut at) = (count - S::LANES, 0);
        while at < last {
            From::step::<S::F32>(input.add(at), output.add(at));
            at += S::LANES;
        }
        From::step::<S::F32>(input.add(last), output.add(last));
    } else if count > 0 {
        let mut from = [From::default(); MAX_LANES];
        let mut to = MaybeUninit::<[To; MAX_LANES]>::uninit();
        from.as_mut_ptr().copy_from_nonoverlapping(input, count);
        From::step::<S::F32>(from.as_ptr(), to.as_mut_ptr().cast());
        output.copy_from_nonoverlapping(to.as_ptr().cast(), count);
    }
}
