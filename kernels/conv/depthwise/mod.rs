//! Convolution in thin groups, with output channels in the lanes. In the thinnest, depthwise
//! convolution, each output reads the input of its own lane.
//!
//! A tile is one vector of channels for a run of pixels. Three columns of a window are taken
//! together, so that each input is loaded once for all the pixels that it is a tap of. The tile
//! steps over padding, so a border costs no more than the middle.

mod args;
mod source;

pub use args::{Args, Axis, Bytes, Tile};
pub use source::{Source, groups_together};

use crate::kernels::simd::{
    F32Ops, Simd,
    width::{First, Whole, Width},
};
use args::TOGETHER;
use core::hint::black_box;
use source::{MIN_LANES_FOR_GROUPS, Own, OwnByte, Shared, picked};

/// The lines that a tile goes down, finding their shared inputs and its weights in the L1 cache.
const BAND: usize = 8;
/// Walks along a row of the input, for `TAPS` columns of the windows of a tile.
pub struct Walk<V: F32Ops, S: Source<V>, const TAPS: usize> {
    source: S,
    weights: [V; TAPS],
    row: *const S::Input,
    offset: usize,
    step: usize,
    end: usize,
}

impl<V: F32Ops, S: Source<V>, const TAPS: usize> Walk<V, S, TAPS> {
    /// Adds input `number` to each window that holds it, and says whether more may follow. Windows
    /// are `STRIDE` inputs apart.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn take<const STRIDE: usize, const PIXELS: usize>(
        &mut self,
        number: usize,
        sums: &mut [V; PIXELS],
    ) -> bool {
        if number >= (PIXELS - 1) * STRIDE + TAPS {
            return false;
        }
        if self.offset < self.end {
            let x = self.source.load(self.row.add(self.offset));
            for tap in 0..TAPS {
                let start = number.wrapping_sub(tap);
                if start % STRIDE == 0 && start / STRIDE < PIXELS {
                    sums[start / STRIDE] = x.mul_add(self.weights[tap], sums[start / STRIDE]).pin();
                }
            }
        } else if self.offset as isize >= 0 {
            return false;
        }
        self.offset = V::pin_offset(self.offset.wrapping_add(self.step));
        true
    }
}

/// The generator unrolls a tile's walk, which keeps its sums in registers.
pub trait Unrolled<const PIXELS: usize> {
    /// Has `walk` [`take`](Walk::take) each number up to 2·`PIXELS`, while it will.
    unsafe fn walk<V: F32Ops, S: Source<V>, const TAPS: usize, const STRIDE: usize>(
        walk: Walk<V, S, TAPS>,
        sums: &mut [V; PIXELS],
    );
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<V: F32Ops, U: Unrolled<PIXELS>, const PIXELS: usize>(args: &Args) {
    // Given a reference, the compiler would copy every argument to the stack.
    let args = black_box(args);
    let (inputs, outputs) = (args.group_inputs, args.group_outputs);
    let own = match args.bytes {
        Some(_) => args.channels,
        None if inputs == 1 && outputs == 1 => args.channels / V::LANES * V::LANES,
        None => 0,
    };
    let together = groups_together(V::LANES, inputs, outputs);
    // Long lines come from main memory, whose prefetchers follow only a few at once.
    let max_band_words = V::Isa::PROFILE.l2_bytes / 4 / size_of::<f32>();
    let band = (max_band_words / args.axes[0].stride.max(1)).clamp(1, BAND);
    for first in (0..args.lines).step_by(band) {
        let (mut lines, count) = ([Line::new(args, first); BAND], band.min(args.lines - first));
        for i in 1..count {
            lines[i] = Line::new(args, first + i);
        }
        let (lines, mut pixel) = (&lines[..count], 0);
        while own > 0 && pixel < args.pixels {
            let place = Place::new::<PIXELS>(args, pixel);
            match args.bytes {
                Some(bytes) => {
                    own_channels::<V, U, _, PIXELS>(args, lines, &place, own, OwnByte::new(bytes))
                }
                None => own_channels::<V, U, _, PIXELS>(args, lines, &place, own, Own),
            }
            pixel += PIXELS;
        }
        let (mut channel, mut group, mut skipped) = (own, own, args.skipped);
        while channel < args.channels {
            let count = (together * outputs - skipped).min(args.channels - channel).min(V::LANES);
            let (channels, width) = ([channel, group * inputs, inputs], First(count));
            let is_mixed = V::LANES >= MIN_LANES_FOR_GROUPS && skipped + count > outputs;
            let picked = if is_mixed { Some(picked::<V>(args, skipped, count)) } else { None };
            let mut pixel = 0;
            while pixel < args.pixels {
                let place = Place::new::<PIXELS>(args, pixel);
                for line in lines {
                    let next = [line.number, pixel + PIXELS, channel];
                    args.output.prefetch_column::<V, PIXELS>(next);
                    match picked {
                        Some(source) => {
                            tile::<V, U, _, PIXELS>(args, line, &place, channels, source, width)
                        }
                        None => {
                            tile::<V, U, _, PIXELS>(args, line, &place, channels, Shared, width)
                        }
                    }
                }
                pixel += PIXELS;
            }
            (channel, skipped) = (channel + count, skipped + count);
            if skipped == together * outputs {
                (group, skipped) = (group + together, 0);
            }
        }
    }
}

/// Computes the first `count` channels in whole vectors, the last of which may step back.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn own_channels<V: F32Ops, U: Unrolled<PIXELS>, S: Source<V>, const PIXELS: usize>(
    args: &Args,
    lines: &[Line],
    place: &Place,
    count: usize,
    source: S,
) {
    let mut channel = 0;
    while channel < count {
        channel = channel.min(count - V::LANES);
        for line in lines {
            tile::<V, U, S, PIXELS>(args, line, place, [channel, channel, 1], source, Whole);
        }
        channel += V::LANES;
    }
}

/// The real rows of a line's windows.
#[derive(Clone, Copy)]
struct Line {
    number: usize,
    rows: usize,
    /// Of the first of them.
    offset: usize,
    weights: *const f32,
}

impl Line {
    #[cfg_attr(not(unoptimized), inline(always))]
    fn new(args: &Args, number: usize) -> Self {
        let down = &args.axes[0];
        let is_real = |&tap: &usize| down.offset(number, tap) < down.end;
        let first = (0..down.taps).find(is_real).unwrap_or(0);
        Self {
            number,
            rows: (first..down.taps).take_while(is_real).count(),
            offset: down.offset(number, first),
            weights: args.weights.wrapping_add(first * args.weight_strides[0]),
        }
    }
}

/// The pixels of a tile.
struct Place {
    pixel: usize,
    count: usize,
    /// The offset of the first tap, and the end of the real ones.
    first: usize,
    end: usize,
    shared_taps: usize,
}

impl Place {
    #[cfg_attr(not(unoptimized), inline(always))]
    fn new<const PIXELS: usize>(args: &Args, pixel: usize) -> Self {
        let (across, count) = (&args.axes[1], PIXELS.min(args.pixels - pixel));
        let after_last =
            across.offset(pixel + count - 1, across.taps.saturating_sub(1)) as isize + 1;
        let (first, end) = (across.offset(pixel, 0), across.end.min(after_last.max(0) as usize));
        Self { pixel, count, first, end, shared_taps: across.shared_taps() }
    }
}

/// Computes the outputs from `channel`, whose groups have `inputs` each from `first_input`.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn tile<V: F32Ops, U: Unrolled<PIXELS>, S: Source<V>, const PIXELS: usize>(
    args: &Args,
    line: &Line,
    &Place { pixel, count, first, end, shared_taps }: &Place,
    [channel, first_input, inputs]: [usize; 3],
    first_source: S,
    width: impl Width,
) {
    let (&[down, Axis { stride, dilation, taps, .. }], strides) =
        (&args.axes, &args.weight_strides);
    let mut input =
        args.input.cast::<S::Input>().wrapping_add(line.offset).wrapping_add(first_input);
    let mut weights = line.weights.wrapping_add(channel);
    let mut sums = [V::splat(0.0); PIXELS];
    for _ in 0..line.rows {
        let (mut source, mut row) = (first_source, input);
        for number in 0..inputs {
            let (mut tap, mut offset, mut weights) =
                (0, first, weights.wrapping_add(number * strides[2]));
            while tap < shared_taps {
                let three = load::<V, TOGETHER>(&mut weights, strides[1], width);
                let walk = Walk { source, weights: three, row, offset, step: dilation, end };
                match stride == dilation {
                    true => U::walk::<V, _, TOGETHER, 1>(walk, &mut sums),
                    false => U::walk::<V, _, TOGETHER, 2>(walk, &mut sums),
                }
                (tap, offset) =
                    (tap + TOGETHER, V::pin_offset(offset.wrapping_add(TOGETHER * dilation)));
            }
            while tap < taps {
                let one = load::<V, 1>(&mut weights, strides[1], width);
                let walk = Walk { source, weights: one, row, offset, step: stride, end };
                U::walk::<V, _, 1, 1>(walk, &mut sums);
                (tap, offset) = (tap + 1, V::pin_offset(offset.wrapping_add(dilation)));
            }
            (source, row) = source.next(row);
        }
        (input, weights) = (input.wrapping_add(down.dilation), weights.wrapping_add(strides[0]));
    }
    let mut rows = [[sums[0]]; PIXELS];
    for i in 1..PIXELS {
        rows[i] = [sums[i]];
    }
    args.output.finish_rows(rows, count, [line.number, pixel, channel], width);
}

/// Loads the next `TAPS` weights.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn load<V: F32Ops, const TAPS: usize>(
    from: &mut *const f32,
    stride: usize,
    width: impl Width,
) -> [V; TAPS] {
    let mut weights = [V::splat(0.0); TAPS];
    for i in 0..TAPS {
        (weights[i], *from) = (width.load(*from), from.wrapping_add(stride));
    }
    weights
}
