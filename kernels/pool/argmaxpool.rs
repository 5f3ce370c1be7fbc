//! Argmaxpool over an indirection buffer, with channels in the lanes.
//!
//! A tile of channels stays in registers through every pass over the taps, so a multipass kernel
//! needs no buffer. The last vector of a pixel steps back to end on the last channel, and only a
//! pixel narrower than one vector needs partial loads.

pub use super::best::Best;
use crate::kernels::simd::{
    F32Ops, FloatOps, Routine, Simd, U32Ops,
    width::{First, Whole, Width},
};
use core::{
    mem::{self, MaybeUninit},
    ops::Range,
    ptr,
};

/// The arguments of an argmaxpool kernel. Offsets and strides count elements.
///
/// Tap `t` of pixel `p` is the `channels` values at
/// `input[p·step + t] + input_offset + p·input_stride`. For each channel the kernel writes the
/// greatest tap and its label, which by default is `t`. Of equal taps the first wins. NaN beats
/// everything, and the last NaN wins.
///
/// # Safety
///
/// - `pooling_elements` is at least 1, and for a unipass kernel at most its primary tile.
/// - Those pointers of `input`, each tap's values, and `labels` unless it is null, are readable.
/// - `channels` elements are writable at `output + p·output_stride` and at
///   `index + p·(channels + index_gap)`, and overlap neither each other nor what is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The number of windows.
    pub output_pixels: usize,
    /// The number of taps in a window.
    pub pooling_elements: usize,
    /// The number of values in a tap.
    pub channels: usize,
    /// The indirection buffer.
    pub input: *const *const f32,
    /// How many pointers lie between one pixel's first and the next's.
    pub step: usize,
    /// Added to every pointer.
    pub input_offset: usize,
    /// Added to the offset after each pixel. With `step` 0, one window's pointers serve a row.
    pub input_stride: usize,
    /// Where the maxima go.
    pub output: *mut f32,
    /// The distance between pixels of `output`.
    pub output_stride: usize,
    /// Where the winners' labels go.
    pub index: *mut u32,
    /// The space between pixels of `index`: 0 writes it densely.
    pub index_gap: usize,
    /// Each tap's label, or null for its number.
    pub labels: *const u32,
    /// Added to every label, wrapping.
    pub label_offset: u32,
    /// Added to `label_offset` after each pixel, wrapping.
    pub label_step: u32,
}

/// The shape of an argmaxpool kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tile {
    /// The taps of the first pass.
    pub primary: usize,
    /// The taps of each later pass, or `None` for a unipass kernel.
    pub incremental: Option<usize>,
    /// The channels that are reduced together.
    pub channels: usize,
}

impl Tile {
    /// Whether the kernel takes a window of `taps`.
    pub fn takes(&self, taps: usize) -> bool {
        self.incremental.is_some() || taps <= self.primary
    }
}

/// The passes over a window's taps, which the generator unrolls.
pub trait Passes<S: Simd> {
    unsafe fn reduce<const N: usize>(window: &Window<N, impl Width>) -> [Best<S>; N];
}

/// `N` vectors of channels from each tap of one pixel.
pub struct Window<const N: usize, W> {
    pub taps: usize,
    pointers: *const *const f32,
    labels: Labels,
    /// Where the first vector starts, from a tap's pointer.
    offset: usize,
    /// Where each vector starts, from the first.
    vectors: [usize; N],
    width: W,
}

/// The taps of a window from some tap on.
pub struct Pass<'a, const N: usize, W> {
    window: &'a Window<N, W>,
    pointers: *const *const f32,
    labels: *const u32,
}

/// The most taps in a pass.
const MAX_PASS: usize = 32;

/// Hands each pass its labels as an array, from which they splat for the price of a load.
#[derive(Clone, Copy)]
struct Labels {
    /// The labels of the first pass, and of all if `numbers` is null.
    first: *const u32,
    /// Room for the numbers of one pass, where the caller gives no labels.
    numbers: *mut u32,
}

static FIRST_NUMBERS: [u32; MAX_PASS] = {
    let (mut numbers, mut i) = ([0; MAX_PASS], 0);
    while i < MAX_PASS {
        numbers[i] = i as u32;
        i += 1;
    }
    numbers
};

impl<const N: usize, W: Width> Window<N, W> {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn first_pass(&self) -> Pass<'_, N, W> {
        Pass { window: self, pointers: self.pointers, labels: self.labels.first }
    }

    /// The `len` taps from `first`: at most `MAX_PASS`, and in the window. It ends any earlier pass.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn pass(&self, first: usize, len: usize) -> Pass<'_, N, W> {
        let mut labels = self.labels.first.wrapping_add(first);
        if !self.labels.numbers.is_null() {
            for tap in 0..len {
                self.labels.numbers.add(tap).write((first + tap) as u32);
            }
            labels = self.labels.numbers;
        }
        Pass { window: self, pointers: self.pointers.add(first), labels }
    }

    /// Offers the taps that fill no pass.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn offer_rest<S: Simd>(&self, first: usize, best: &mut [Best<S>; N]) {
        for tap in first..self.taps {
            self.pass(tap, 1).offer(0, best);
        }
    }
}

impl<const N: usize, W: Width> Pass<'_, N, W> {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn label<S: Simd>(&self, tap: usize) -> S::U32 {
        S::U32::splat(*self.labels.add(tap))
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<S: Simd>(&self, tap: usize, vector: usize) -> S::F32 {
        let Window { offset, vectors, width, .. } = self.window;
        width.load((*self.pointers.add(tap)).wrapping_add(*offset).add(vectors[vector]))
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn start<S: Simd>(&self) -> [Best<S>; N] {
        let mut best = [Best::new(self.load::<S>(0, 0), self.label::<S>(0)); N];
        for vector in 1..N {
            best[vector] = Best::new(self.load::<S>(0, vector), best[0].label);
        }
        best
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn offer<S: Simd>(&self, tap: usize, best: &mut [Best<S>; N]) {
        let label = self.label::<S>(tap);
        for vector in 0..N {
            best[vector].offer(self.load::<S>(tap, vector), label);
        }
    }
}

/// The pixels that are done again together if one may hold NaN.
const STRETCH: usize = 16;

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, P: Passes<S>, const VECTORS: usize>(args: &Args) {
    let (channels, lanes) = (args.channels, S::LANES);
    let mut numbers = MaybeUninit::<[u32; MAX_PASS]>::uninit();
    let labels = match args.labels.is_null() {
        true => Labels { first: FIRST_NUMBERS.as_ptr(), numbers: numbers.as_mut_ptr().cast() },
        false => Labels { first: args.labels, numbers: ptr::null_mut() },
    };
    let mut pixel = Pixel::<S> { args: *args, labels, probe: S::F32::splat(0.0) };
    while pixel.args.output_pixels > 0 && channels > 0 {
        let done = args.output_pixels - pixel.args.output_pixels;
        let count = pixel.args.output_pixels.min(STRETCH);
        if channels < lanes {
            for _ in 0..count {
                pixel.tile::<P, 1>(0, 0, First(channels));
                pixel.args.skip(1);
            }
        } else {
            for _ in 0..count {
                let mut channel = 0;
                while channel + VECTORS * lanes <= channels {
                    pixel.tile::<P, VECTORS>(channel, 0, Whole);
                    channel += VECTORS * lanes;
                }
                while channel < channels {
                    channel = match (channels - channel).div_ceil(lanes) {
                        left if left == 1 || lanes == 1 => pixel.tail::<P, 1>(channel),
                        // A third width would gain narrow vectors little, for a quarter more code.
                        left if left == 2 || lanes < 8 => pixel.tail::<P, 2>(channel),
                        _ => pixel.tail::<P, 3>(channel),
                    };
                }
                pixel.args.skip(1);
            }
        }
        if mem::replace(&mut pixel.probe, S::F32::splat(0.0)).any_nan() {
            S::run(Exactly(args, done..done + count));
        }
    }
}

impl Args {
    #[cfg_attr(not(unoptimized), inline(always))]
    fn skip(&mut self, pixels: usize) {
        let times = |step: usize| step.wrapping_mul(pixels);
        self.output_pixels -= pixels;
        self.input = self.input.wrapping_add(times(self.step));
        self.input_offset = self.input_offset.wrapping_add(times(self.input_stride));
        self.output = self.output.wrapping_add(times(self.output_stride));
        self.index = self.index.wrapping_add(times(self.channels.wrapping_add(self.index_gap)));
        self.label_offset = self.label_offset.wrapping_add(times(self.label_step as usize) as u32);
    }
}

/// The first pixel of `args`.
struct Pixel<S: Simd> {
    args: Args,
    labels: Labels,
    /// The sum of a stretch's probes. Looking at it once keeps the slow path out of the loops.
    probe: S::F32,
}

impl<S: Simd> Pixel<S> {
    /// Reduces `N` vectors that start inside the pixel, from `first`, and returns their end.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn tail<P: Passes<S>, const N: usize>(&mut self, first: usize) -> usize {
        let end = first + N * S::LANES;
        match end.saturating_sub(self.args.channels) {
            back if N == 1 => self.tile::<P, N>(first - back, 0, Whole),
            back => self.tile::<P, N>(first, back, Whole),
        }
        end
    }

    /// Reduces `N` vectors from channel `first`, of which the last steps `back`.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn tile<P: Passes<S>, const N: usize>(
        &mut self,
        first: usize,
        back: usize,
        width: impl Width,
    ) {
        let (args, mut vectors) = (&self.args, [0; N]);
        for vector in 0..N {
            vectors[vector] = vector * S::LANES;
        }
        vectors[N - 1] -= back;
        let best = P::reduce(&Window {
            taps: args.pooling_elements,
            pointers: args.input,
            labels: self.labels,
            offset: args.input_offset.wrapping_add(first),
            vectors,
            width,
        });

        let (output, index) = (args.output.add(first), args.index.add(first));
        let (label, mut probe) = (S::U32::splat(args.label_offset), best[0].probe);
        for vector in 0..N {
            width.store(best[vector].value, output.add(vectors[vector]));
            if vector > 0 {
                probe = probe.add(best[vector].probe);
            }
        }
        for vector in 0..N {
            width.store_u32(best[vector].label.add(label), index.add(vectors[vector]));
        }
        self.probe = self.probe.add(probe);
    }
}

/// The slow path, for pixels that may hold NaN.
struct Exactly<'a>(&'a Args, Range<usize>);

impl Routine for Exactly<'_> {
    type Output = ();

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<S: Simd>(self) {
        let Self(&(mut pixel @ Args { channels, labels, .. }), pixels) = self;
        pixel.skip(pixels.start);
        for _ in pixels {
            for first in (0..channels).step_by(S::LANES) {
                let width = First(S::LANES.min(channels - first));
                let mut best = Best::<S>::new(S::F32::splat(0.0), S::U32::splat(0));
                for tap in 0..pixel.pooling_elements {
                    let from = (*pixel.input.add(tap)).wrapping_add(pixel.input_offset).add(first);
                    let label = if labels.is_null() { tap as u32 } else { *labels.add(tap) };
                    let label = S::U32::splat(label.wrapping_add(pixel.label_offset));
                    match tap {
                        0 => best = Best::new(width.load(from), label),
                        _ => best.offer_exactly(width.load(from), label),
                    }
                }
                width.store(best.value, pixel.output.add(first));
                width.store_u32(best.label, pixel.index.add(first));
            }
            pixel.skip(1);
        }
    }
}
