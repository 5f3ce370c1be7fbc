//! Argmaxpool with pixels in the lanes, for NCHW, for few channels, and for any strides.
//!
//! There are three ways to fill a vector. Where a line is dense, each tap is one plain load that
//! spans several pixels and the gaps between them, and the gaps are squeezed out of the results
//! alone. Single channels two apart are common enough to be packed as they load. Anything else is
//! gathered, and so is a line that may hold NaN.

use super::best::Best;
use crate::kernels::simd::{
    F32Ops, FloatOps, MAX_LANES, Routine, Simd, U32Ops, Vector,
    width::{First, Whole, Width},
};

/// The arguments of a strided argmaxpool kernel. Strides count elements.
///
/// The outputs form a box of planes, lines and pixels, and a pixel has `channels` adjacent values.
/// Tap `[u, v]` of the output at `[i, j, k]` lies at `input + [i, j, k]·input_strides +
/// [u, v]·tap_strides`, and its label is `label + [i, j, k]·label_steps + [u, v]·tap_label_steps`,
/// wrapping. The winner is as in [`argmaxpool`](crate::micro::argmaxpool), with taps in row order.
///
/// # Safety
///
/// - `window` has no zero.
/// - Every tap is readable. With `dense_lines`, so is all that lies between the same tap of two
///   pixels of a line.
/// - The pixels of `output` and `index` are writable, and overlap neither each other nor the input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The number of planes, of lines in a plane, and of pixels in a line.
    pub shape: [usize; 3],
    /// The number of values in a pixel.
    pub channels: usize,
    /// The rows and columns of taps.
    pub window: [usize; 2],
    /// The first tap of the first output.
    pub input: *const f32,
    /// The distance between windows, along each axis of `shape`.
    pub input_strides: [usize; 3],
    /// The distance between taps, along each axis of `window`.
    pub tap_strides: [usize; 2],
    /// Whether the kernel may read between the pixels of a line, which is faster.
    pub dense_lines: bool,
    /// Where the maxima go.
    pub output: *mut f32,
    /// The strides of `output`.
    pub output_strides: [usize; 3],
    /// Where the winners' labels go.
    pub index: *mut u32,
    /// The strides of `index`.
    pub index_strides: [usize; 3],
    /// The label of the first tap of the first output.
    pub label: u32,
    /// What a label grows by along each axis of `shape`.
    pub label_steps: [u32; 3],
    /// What a label grows by along each axis of `window`.
    pub tap_label_steps: [u32; 2],
}

/// How vectors are filled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    /// One load spans this many pixels.
    Span(usize),
    Even,
    Gather,
}

impl Args {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn fill(&self, lanes: usize) -> Fill {
        let (channels, stride) = (self.channels, self.input_strides[2]);
        let packed_outputs =
            self.output_strides[2] == channels && self.index_strides[2] == channels;
        let readable = stride == channels || (self.dense_lines && stride > channels);
        if !packed_outputs || !readable || channels > lanes {
            Fill::Gather
        } else if channels == 1 && stride == 2 && self.shape[2] >= lanes {
            Fill::Even
        } else if channels == 1 && stride >= lanes && lanes > 1 {
            Fill::Gather
        } else {
            Fill::Span((lanes - channels) / stride + 1)
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd>(_: S, args: &Args) {
    if args.shape.contains(&0) || args.channels == 0 {
        return;
    }
    // The commonest windows are constants, so that their loops unroll. With one lane that gains little.
    match (args.fill(S::LANES), args.window) {
        (Fill::Span(group), window) if S::LANES == 1 => span::<S>(args, window, group),
        _ if S::LANES == 1 => S::run(Gathering(args)),
        (Fill::Gather, _) => S::run(Gathering(args)),
        (Fill::Even, [2, 2]) if args.tap_strides[1] == 1 => even::<S>(args, [2, 2], Pairs),
        (Fill::Even, [3, 3]) if args.tap_strides[1] == 1 => even::<S>(args, [3, 3], Pairs),
        (Fill::Even, window) => even::<S>(args, window, Even),
        (Fill::Span(group), [2, 2]) => span::<S>(args, [2, 2], group),
        (Fill::Span(group), [3, 3]) => span::<S>(args, [3, 3], group),
        (Fill::Span(group), window) => span::<S>(args, window, group),
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn span<S: Simd>(args: &Args, window: [usize; 2], group: usize) {
    let ([planes, lines, pixels], channels) = (args.shape, args.channels);
    let stride = args.input_strides[2];
    let (mut order, mut labels) = ([0; MAX_LANES], [0; MAX_LANES]);
    for pixel in 0..group {
        for channel in 0..channels {
            order[pixel * channels + channel] = (pixel * stride + channel) as u32;
            labels[pixel * channels + channel] = args.label_steps[2].wrapping_mul(pixel as u32);
        }
    }
    let order = (group > 1 && stride > channels).then_some(S::U32::from_slice(&order));
    let labels = S::U32::from_slice(&labels);
    // Lanes past a group land on pixels that are still to be written, while this many are left.
    let whole_from = S::LANES.div_ceil(channels);
    for plane in 0..planes {
        for line in 0..lines {
            let (mut at, mut left) = (Cursor::<S>::new(args, [plane, line], labels), pixels);
            while left >= whole_from {
                let best = reduce::<S, _>(args, window, at.input, Whole);
                at.write(squeeze(best, order), Whole);
                at.skip(args, group);
                left -= group;
            }
            while left > 0 {
                let count = left.min(group);
                let width = First((count - 1) * stride + channels);
                let best = reduce::<S, _>(args, window, at.input, width);
                at.write(squeeze(best, order), First(count * channels));
                at.skip(args, group);
                left -= count;
            }
            at.finish(args, [plane, line]);
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn squeeze<S: Simd>(best: Best<S>, order: Option<S::U32>) -> Best<S> {
    let Some(order) = order else { return best };
    Best { value: best.value.permute(order), label: best.label.permute(order), ..best }
}

/// Reads a vector's lanes from memory.
trait Load: Copy {
    /// Whether it is so slow that NaN may as well be dealt with at once.
    const IS_EXACT: bool = false;

    unsafe fn load<V: F32Ops>(self, from: *const f32) -> V;

    /// A later tap of the row of a window that starts at `first`.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn column<V: F32Ops>(self, first: *const f32, column: usize, stride: usize) -> V {
        self.load(first.add(column * stride))
    }
}

impl<W: Width> Load for W {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<V: F32Ops>(self, from: *const f32) -> V {
        Width::load(self, from)
    }
}

#[derive(Clone, Copy)]
struct Even;

impl Load for Even {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<V: F32Ops>(self, from: *const f32) -> V {
        V::load_even(from)
    }
}

/// The same for windows of at least two adjacent columns, which then share their loads.
#[derive(Clone, Copy)]
struct Pairs;

impl Load for Pairs {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<V: F32Ops>(self, from: *const f32) -> V {
        V::load_pairs(from, 0)
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn column<V: F32Ops>(self, first: *const f32, column: usize, _: usize) -> V {
        V::load_pairs(first.add(column - 1), 1)
    }
}

/// A line has at least `LANES` pixels.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn even<S: Simd>(args: &Args, window: [usize; 2], loader: impl Load) {
    let ([planes, lines, pixels], labels) = (args.shape, lane_labels::<S>(args));
    // The first step is the short one, so that the last vector ends on the last pixel.
    let first_step = (pixels - 1) % S::LANES + 1;
    for plane in 0..planes {
        for line in 0..lines {
            let (mut at, mut step) = (Cursor::<S>::new(args, [plane, line], labels), first_step);
            for _ in 0..pixels.div_ceil(S::LANES) {
                at.write(reduce::<S, _>(args, window, at.input, loader), Whole);
                at.skip(args, step);
                step = S::LANES;
            }
            at.finish(args, [plane, line]);
        }
    }
}

#[derive(Clone, Copy)]
struct Gather {
    stride: usize,
    count: usize,
}

impl Load for Gather {
    const IS_EXACT: bool = true;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<V: F32Ops>(self, from: *const f32) -> V {
        V::gather(from, self.stride, self.count)
    }
}

struct Gathering<'a>(&'a Args);

impl Routine for Gathering<'_> {
    type Output = ();

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<S: Simd>(self) {
        let args = self.0;
        let ([planes, lines, pixels], labels) = (args.shape, lane_labels::<S>(args));
        let gather = Gather { stride: args.input_strides[2], count: pixels.min(S::LANES) };
        let first_step = (pixels - 1) % S::LANES + 1;
        for plane in 0..planes {
            for line in 0..lines {
                let (mut at, mut step) =
                    (Cursor::<S>::new(args, [plane, line], labels), first_step);
                for _ in 0..pixels.div_ceil(S::LANES) {
                    for channel in 0..args.channels {
                        let best = reduce::<S, _>(args, args.window, at.input.add(channel), gather);
                        at.scatter(args, best, gather.count, channel);
                    }
                    at.skip(args, step);
                    step = S::LANES;
                }
            }
        }
    }
}

/// What each lane adds to its label, at one pixel a lane.
#[cfg_attr(not(unoptimized), inline(always))]
fn lane_labels<S: Simd>(args: &Args) -> S::U32 {
    let mut labels = [0; MAX_LANES];
    for lane in 0..S::LANES {
        labels[lane] = args.label_steps[2].wrapping_mul(lane as u32);
    }
    S::U32::from_slice(&labels)
}

/// The labels of the result count from the window's first tap.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn reduce<S: Simd, L: Load>(
    args: &Args,
    [rows, columns]: [usize; 2],
    input: *const f32,
    loader: L,
) -> Best<S> {
    let [down, across] = args.tap_label_steps;
    let (down, across) = (S::U32::splat(down), S::U32::splat(across));
    let mut row_label = S::U32::splat(0);
    let mut best = Best::<S>::new(loader.load(input), row_label);
    for row in 0..rows {
        let (first, mut label) = (input.add(row * args.tap_strides[0]), row_label);
        if row > 0 {
            offer::<S, L>(&mut best, loader.load(first), label);
        }
        for column in 1..columns {
            label = label.add(across);
            offer::<S, L>(&mut best, loader.column(first, column, args.tap_strides[1]), label);
        }
        row_label = row_label.add(down);
    }
    best
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn offer<S: Simd, L: Load>(best: &mut Best<S>, tap: S::F32, label: S::U32) {
    if L::IS_EXACT { best.offer_exactly(tap, label) } else { best.offer(tap, label) }
}

/// The input, output, index and label of the output at `position`.
#[cfg_attr(not(unoptimized), inline(always))]
fn locate(args: &Args, position: [usize; 3]) -> (*const f32, *mut f32, *mut u32, u32) {
    let offset = |strides: [usize; 3]| (0..3).map(|i| position[i] * strides[i]).sum::<usize>();
    let steps = (0..3).map(|i| args.label_steps[i].wrapping_mul(position[i] as u32));
    (
        args.input.wrapping_add(offset(args.input_strides)),
        args.output.wrapping_add(offset(args.output_strides)),
        args.index.wrapping_add(offset(args.index_strides)),
        steps.fold(args.label, u32::wrapping_add),
    )
}

/// A vector's place on a line.
struct Cursor<S: Simd> {
    input: *const f32,
    output: *mut f32,
    index: *mut u32,
    /// The label of each lane's first tap.
    labels: S::U32,
    /// The sum of the line's probes. Looking at it once keeps the slow path out of the loops.
    probe: S::F32,
}

impl<S: Simd> Cursor<S> {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn new(args: &Args, [plane, line]: [usize; 2], lane_labels: S::U32) -> Self {
        let (input, output, index, label) = locate(args, [plane, line, 0]);
        let labels = lane_labels.add(S::U32::splat(label));
        Self { input, output, index, labels, probe: S::F32::splat(0.0) }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn skip(&mut self, args: &Args, pixels: usize) {
        self.input = self.input.wrapping_add(pixels.wrapping_mul(args.input_strides[2]));
        self.output = self.output.wrapping_add(pixels.wrapping_mul(args.output_strides[2]));
        self.index = self.index.wrapping_add(pixels.wrapping_mul(args.index_strides[2]));
        self.labels =
            self.labels.add(S::U32::splat(args.label_steps[2].wrapping_mul(pixels as u32)));
    }

    /// Writes adjacent pixels.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn write(&mut self, best: Best<S>, width: impl Width) {
        width.store(best.value, self.output);
        width.store_u32(best.label.add(self.labels), self.index);
        self.probe = self.probe.add(best.probe);
    }

    /// Writes one channel of `pixels` pixels, a lane each.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn scatter(&mut self, args: &Args, best: Best<S>, pixels: usize, channel: usize) {
        let (output_stride, index_stride) = (args.output_strides[2], args.index_strides[2]);
        if pixels == S::LANES && [args.channels, output_stride, index_stride] == [1; 3] {
            return self.write(best, Whole);
        }
        let (values, labels) = (best.value.to_lanes(), best.label.add(self.labels).to_lanes());
        for lane in 0..pixels {
            self.output.add(lane * output_stride + channel).write(values.as_ref()[lane]);
            self.index.add(lane * index_stride + channel).write(labels.as_ref()[lane]);
        }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn finish(self, args: &Args, line: [usize; 2]) {
        if self.probe.any_nan() {
            redo::<S>(args, line);
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn redo<S: Simd>(args: &Args, [plane, line]: [usize; 2]) {
    let (input, output, index, label) = locate(args, [plane, line, 0]);
    S::run(Gathering(&Args { shape: [1, 1, args.shape[2]], input, output, index, label, ..*args }));
}
