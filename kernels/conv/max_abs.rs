//! The largest magnitude in each pixel, both as it is and with each channel weighted.
//!
//! The bits of a float approximate its logarithm, to within 6% of the float. So an integer addition
//! applies a weight, and can neither underflow nor meet a slow subnormal. The two maxima share a lane
//! as 16-bit numbers, so that one transposition reduces both for a vector of pixels.

use crate::kernels::simd::{
    F32Ops, FloatOps, MAX_LANES, Simd, U32Ops, Vector,
    width::{First, Whole, Width},
};
use core::mem::MaybeUninit;

/// The arguments of a max-abs kernel. With `bits` for those of `|x|`, it writes for each pixel:
///
/// - in the upper 16 bits, the top half of the largest `bits`, rounded up, where NaN counts as infinity;
/// - in the lower 16 bits, the top half of the largest `bits + log_weights[channel]`, or 0 if that is
///   negative.
///
/// # Safety
///
/// - `x` is readable for `pixels` dense pixels of `channels`, which is at least 1.
/// - `log_weights` is readable for `channels`, and `maxima` is writable for `pixels`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The number of pixels.
    pub pixels: usize,
    /// The channels of a pixel.
    pub channels: usize,
    /// The pixels.
    pub x: *const f32,
    /// 2²³·log₂ of each channel's weight, which is at most 1. `i32::MIN` leaves a channel out.
    pub log_weights: *const i32,
    /// The result.
    pub maxima: *mut u32,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd>(_: S, args: &Args) {
    let mut buffers = [[MaybeUninit::<S::U32>::uninit(); MAX_LANES]; 2];
    let [by_pixel, by_lane] = [buffers[0].as_mut_ptr(), buffers[1].as_mut_ptr()];
    let mut first = 0;
    while first < args.pixels {
        let count = S::LANES.min(args.pixels - first);
        for i in 0..core::hint::black_box(S::LANES) {
            let x = args.x.add((first + i.min(count - 1)) * args.channels);
            (*by_pixel.add(i)).write(reduce_to_vector::<S>(args, x));
        }
        S::F32::transpose(by_pixel.cast(), S::LANES, by_lane.cast(), S::LANES);
        let mut maxima = (*by_lane).assume_init();
        for i in 1..S::LANES {
            maxima = maxima.max_i16((*by_lane.add(i)).assume_init());
        }
        match count == S::LANES {
            true => maxima.store(args.maxima.add(first)),
            false => maxima.store_first(args.maxima.add(first), count),
        }
        first += S::LANES;
    }
}

/// The pair of maxima of the channels in each lane, for the pixel at `x`.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn reduce_to_vector<S: Simd>(args: &Args, x: *const f32) -> S::U32 {
    let mut maxima = [S::U32::splat(0); 2];
    // The last vector may overlap the one before it.
    match args.channels.checked_sub(S::LANES) {
        Some(channel) => update::<S>(&mut maxima, args, x, channel, Whole),
        None => update::<S>(&mut maxima, args, x, 0, First(args.channels)),
    }
    let mut channel = 0;
    while channel + S::LANES < args.channels {
        update::<S>(&mut maxima, args, x, channel, Whole);
        channel += S::LANES;
    }
    let rounded_up =
        maxima[0].min(S::U32::splat(f32::INFINITY.to_bits())).add(S::U32::splat(0xFFFF));
    rounded_up.and(S::U32::splat(0xFFFF_0000)).or(maxima[1].shift_right(16))
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn update<S: Simd>(
    [plain, weighted]: &mut [S::U32; 2],
    args: &Args,
    x: *const f32,
    channel: usize,
    width: impl Width,
) {
    let bits = width.load::<S::F32>(x.add(channel)).abs().cast::<S::U32>();
    let log_weights = width.load::<S::F32>(args.log_weights.add(channel).cast()).cast();
    // Unpinned, the compiler would vectorise the loop a second time.
    *plain = plain.max(bits).cast::<S::F32>().pin().cast();
    *weighted = weighted.max(bits.add(log_weights));
}
