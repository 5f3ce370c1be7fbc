//! Winograd's input and output transforms, with channels in the lanes.
//!
//! A square of inputs `d` becomes `Bᵀ·d·B`, and a square of products `m` becomes the outputs
//! `Aᵀ·m·A`. Each element of those squares has a *plane* of its own, a matrix of tiles by channels,
//! so that between the two transforms a convolution is one matrix product for each plane.
//!
//! The generator derives the one-dimensional transforms from the spec's points. Here they are
//! applied down the columns, and then along the rows.

use crate::kernels::{
    matmul::output::Output,
    simd::{
        F32Ops, Simd, U32Ops, Vector,
        width::{First, Whole},
    },
};
use core::mem::MaybeUninit;

/// The arguments of a Winograd kernel, which transforms a row of neighbouring tiles. Strides count
/// elements.
///
/// Product `[i, j]` of a tile lies at `planes + (i·products + j)·plane_stride + tile·tile_stride`,
/// for [`Tile::products`].
///
/// # Safety
///
/// - Each product has `channels` elements, rounded up to the ISA's lanes, and overlaps nothing else.
///   They are writable for [`Side::Input`], and readable for [`Side::Output`].
/// - The contract of `side` holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The number of tiles.
    pub tiles: usize,
    /// The adjacent channels of a pixel.
    pub channels: usize,
    /// The first product of the first tile.
    pub planes: *mut f32,
    /// The distance between planes.
    pub plane_stride: usize,
    /// The distance between tiles in a plane.
    pub tile_stride: usize,
    /// Which transform runs.
    pub side: Side,
}

/// The arguments of an exact kernel, named `i16_winograd`, to which every `f32` is only 32 bits.
///
/// A channel of the input side is a pair of `i16`s, and one of the output side an `i32`. Sums wrap.
/// The outputs are exact while twice any sum of products along one axis, or both, fits `i32`.
///
/// # Safety
///
/// The contract of [`Args`] holds. Only the default terms of an [`Output`] make sense.
#[derive(Clone, Copy, Debug, Default)]
pub struct Integers(pub Args);

/// One of the two transforms, with its end of the image.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    /// From the image to the planes. A tile reads a square of [`Tile::inputs`] pixels, and the next
    /// starts `outputs · stride` pixels on. Each is readable for `channels`, rounded up to the lanes.
    Input {
        /// The first pixel.
        x: *const f32,
        /// The distances between rows, and between pixels.
        strides: [usize; 2],
    },
    /// From the planes to the image. `output` meets its contract, with rows of pixels as its items,
    /// pixels as its rows, and channels as its columns.
    Output {
        /// The first of the tiles' rows that are written, which is item 0, and the end of them. Both
        /// are at most [`Tile::outputs`].
        rows: [usize; 2],
        /// The pixels written in each row, which may leave out the end of the last tile.
        pixels: usize,
        /// Where they go.
        output: Output,
    },
}

impl Default for Side {
    fn default() -> Self {
        Self::Input { x: core::ptr::null(), strides: [0; 2] }
    }
}

/// The shape of a Winograd kernel, along either axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tile {
    /// The size of the filter.
    pub taps: usize,
    /// The convolution's stride.
    pub stride: usize,
    /// The inputs that a tile reads.
    pub inputs: usize,
    /// The multiplications that it takes.
    pub products: usize,
    /// The outputs that it gives.
    pub outputs: usize,
    /// The matrix `G` of `products` × `taps`. A filter `g` meets the planes as `G·g·Gᵀ`. For
    /// [`Integers`] it is doubled, which makes it whole.
    pub filter: &'static [f64],
    /// No value on the way exceeds this times the largest input times `max(1, Σ|w|)`.
    pub gain: f64,
}

/// The transforms along one axis.
pub trait Transform<const INPUTS: usize, const PRODUCTS: usize, const OUTPUTS: usize> {
    const STRIDE: usize;

    unsafe fn input<V: F32Ops>(inputs: [V; INPUTS]) -> [V; PRODUCTS];

    unsafe fn output<V: F32Ops>(products: [V; PRODUCTS]) -> [V; OUTPUTS];
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<
    V: F32Ops,
    T: Transform<I, P, O>,
    const I: usize,
    const P: usize,
    const O: usize,
>(
    args: &Args,
) {
    match &args.side {
        &Side::Input { x, strides } => inputs::<V, T, I, P, O>(args, x, strides),
        Side::Output { rows, pixels, output } => {
            outputs::<V, T, I, P, O>(args, *rows, *pixels, output)
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn inputs<
    V: F32Ops,
    T: Transform<I, P, O>,
    const I: usize,
    const P: usize,
    const O: usize,
>(
    args: &Args,
    x: *const f32,
    [down, across]: [usize; 2],
) {
    let Args { tiles, channels, planes, plane_stride, tile_stride, .. } = *args;
    let mut halfway = [[MaybeUninit::<V>::uninit(); I]; P];
    for tile in 0..tiles {
        let mut channel = 0;
        while channel < channels {
            let mut from = x.add(tile * O * T::STRIDE * across + channel);
            for j in 0..rolled(I) {
                let column = T::input(load::<V, I>(from, down));
                for i in 0..P {
                    halfway[i].get_unchecked_mut(j).write(column[i]);
                }
                from = from.wrapping_add(across);
            }
            let mut to = planes.add(tile * tile_stride + channel);
            for i in 0..rolled(P) {
                let row = T::input(halfway.as_ptr().add(i).cast::<[V; I]>().read());
                for j in 0..P {
                    row[j].store(to.add(j * plane_stride));
                }
                to = to.wrapping_add(P * plane_stride);
            }
            channel += V::LANES;
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn outputs<
    V: F32Ops,
    T: Transform<I, P, O>,
    const I: usize,
    const P: usize,
    const O: usize,
>(
    args: &Args,
    [first_row, end_row]: [usize; 2],
    pixels: usize,
    output: &Output,
) {
    let Args { tiles, channels, planes, plane_stride, tile_stride, .. } = *args;
    let mut halfway = [[MaybeUninit::<V>::uninit(); P]; O];
    for tile in 0..tiles {
        let (mut channel, width) = (0, pixels.saturating_sub(tile * O).min(O));
        while channel < channels {
            let mut from = planes.add(tile * tile_stride + channel);
            for j in 0..rolled(P) {
                let column = T::output(load::<V, P>(from, P * plane_stride));
                for i in 0..O {
                    halfway[i].get_unchecked_mut(j).write(column[i]);
                }
                from = from.wrapping_add(plane_stride);
            }
            let lanes = V::LANES.min(channels - channel);
            for i in first_row..end_row {
                let row = T::output(halfway.as_ptr().add(i).cast::<[V; P]>().read());
                if channel.is_multiple_of(V::Isa::PROFILE.line_bytes / size_of::<f32>()) {
                    output.prefetch_column::<V, O>([i - first_row, (tile + 1) * O, channel]);
                }
                if width == O && lanes == V::LANES {
                    let mut sums = [[row[0]]; O];
                    for j in 1..O {
                        sums[j] = [row[j]];
                    }
                    output.finish(sums, [i - first_row, tile * O, channel], Whole);
                } else {
                    for j in 0..rolled(width) {
                        let corner = [i - first_row, tile * O + j, channel];
                        output.finish([[*row.get_unchecked(j)]], corner, First(lanes));
                    }
                }
            }
            channel += V::LANES;
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn load<V: F32Ops, const N: usize>(from: *const f32, stride: usize) -> [V; N] {
    let mut vectors = [V::splat(0.0); N];
    for i in 0..N {
        vectors[i] = V::load(from.add(i * stride));
    }
    vectors
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn cast<V: Vector, W: Vector, const N: usize>(vectors: [V; N]) -> [W; N] {
    let mut others = [vectors[0].cast(); N];
    for i in 1..N {
        others[i] = vectors[i].cast();
    }
    others
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn halved<V: U32Ops, const N: usize>(mut vectors: [V; N]) -> [V; N] {
    for i in 0..N {
        vectors[i] = vectors[i].shift_right_signed(1);
    }
    vectors
}

/// A count that the compiler cannot see. Unrolled, a square's addresses would all spill.
#[cfg_attr(not(unoptimized), inline(always))]
fn rolled(count: usize) -> usize {
    core::hint::black_box(count)
}
