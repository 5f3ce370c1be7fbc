//! The geometry that pooling and patches share.

use crate::runtime::{Result, error::refuse};
use core::ops::Range;

/// The order of an image batch's axes. Shapes and views are given in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// `[batch, height, width, channels]`
    Nhwc,
    /// `[batch, channels, height, width]`
    Nchw,
}

impl Layout {
    /// Where the batch, height, width and channel axes are.
    pub(crate) fn nhwc_axes(self) -> [usize; 4] {
        match self {
            Self::Nhwc => [0, 1, 2, 3],
            Self::Nchw => [0, 2, 3, 1],
        }
    }

    pub(crate) fn to_nhwc(self, shape: [usize; 4]) -> [usize; 4] {
        self.nhwc_axes().map(|axis| shape[axis])
    }

    pub(crate) fn arrange<T>(self, [n, h, w, c]: [T; 4]) -> [T; 4] {
        match self {
            Self::Nhwc => [n, h, w, c],
            Self::Nchw => [n, c, h, w],
        }
    }
}

/// What surrounds the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Padding {
    /// Nothing.
    #[default]
    Valid,
    /// Enough for ⌈size / stride⌉ outputs. An odd total puts the extra at the end, as in
    /// TensorFlow.
    Same,
    /// `[top, left, bottom, right]`
    Explicit([usize; 4]),
}

/// A sliding window. Pairs are `[height, width]`.
///
/// Tap `t` of output `o` reads position `o·stride + t·dilation − before`. With the span
/// `(kernel − 1)·dilation + 1`, an axis has `⌊(size + before + after − span) / stride⌋ + 1`
/// outputs. Planning fails if that is less than one, or if a kernel, stride or dilation is 0.
///
/// ```
/// use ukern::{Argmaxpool, Layout, Padding, Window};
///
/// let window = Window::new([3, 3]).stride([2, 2]).padding(Padding::Same);
/// let plan = Argmaxpool::new(Layout::Nchw, window).plan([1, 64, 112, 112])?;
/// assert_eq!(plan.output_shape(), [1, 64, 56, 56]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Window {
    kernel: [usize; 2],
    stride: [usize; 2],
    dilation: [usize; 2],
    padding: Padding,
}

impl Window {
    /// A window of `kernel` taps, with a stride and dilation of 1 and no padding.
    pub const fn new(kernel: [usize; 2]) -> Self {
        Self { kernel, stride: [1, 1], dilation: [1, 1], padding: Padding::Valid }
    }

    /// Sets the distance between windows.
    pub const fn stride(self, stride: [usize; 2]) -> Self {
        Self { stride, ..self }
    }

    /// Sets the distance between taps.
    pub const fn dilation(self, dilation: [usize; 2]) -> Self {
        Self { dilation, ..self }
    }

    /// Sets the padding.
    pub const fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    #[cfg(feature = "conv")]
    pub(crate) fn kernel(&self) -> [usize; 2] {
        self.kernel
    }

    #[cfg(feature = "conv")]
    pub(crate) fn strides(&self) -> [usize; 2] {
        self.stride
    }

    /// The rows and columns of this window on an input of `size`. `ceil` rounds the number of
    /// outputs up, less one that would start after the input.
    pub(crate) fn axes(&self, size: [usize; 2], ceil: bool) -> Result<[Axis; 2]> {
        self.check()?;
        Ok([self.axis(0, size[0], ceil)?, self.axis(1, size[1], ceil)?])
    }

    /// What can be checked without an input.
    pub(crate) fn check(&self) -> Result<()> {
        for (name, pair) in
            [("kernel", self.kernel), ("stride", self.stride), ("dilation", self.dilation)]
        {
            if pair.contains(&0) {
                refuse!(Invalid, name, "expected at least 1, found {pair:?}");
            }
        }
        Ok(())
    }

    fn axis(&self, axis: usize, size: usize, ceil: bool) -> Result<Axis> {
        let name = ["height", "width"][axis];
        // No product of two `usize`s, plus a few more, overflows this.
        let [n, kernel, stride, dilation] =
            [size, self.kernel[axis], self.stride[axis], self.dilation[axis]].map(|x| x as u128);
        let span = (kernel - 1) * dilation + 1;
        if span > MAX_EXTENT {
            refuse!(TooLarge, "kernel", "the dilated {name} overflows");
        }
        let [before, after] = match self.padding {
            Padding::Valid => [0, 0],
            Padding::Explicit(pad) => [pad[axis], pad[axis + 2]].map(|x| x as u128),
            Padding::Same if n == 0 => [0, 0],
            Padding::Same => {
                let total = ((n - 1) / stride * stride + span).saturating_sub(n);
                [total / 2, total - total / 2]
            }
        };
        let padded = before + n + after;
        if padded > MAX_EXTENT {
            refuse!(TooLarge, "padding", "the padded {name} overflows");
        }
        let mut outputs =
            (padded + stride + if ceil { stride - 1 } else { 0 }).saturating_sub(span) / stride;
        if ceil && outputs > 0 && (outputs - 1) * stride >= before + n {
            outputs -= 1;
        }
        if outputs == 0 {
            let [span, padded] = [span as usize, padded as usize];
            refuse!(
                Invalid,
                "kernel",
                "a span of {span} leaves no output in a padded {name} of {padded}"
            );
        }
        Ok(Axis {
            size,
            kernel: kernel as usize,
            stride: if outputs > 1 { stride as usize } else { 1 },
            dilation: if kernel > 1 { dilation as usize } else { 1 },
            before: before as usize,
            after: after as usize,
            outputs: outputs as usize,
        })
    }
}

/// The longest padded axis. The sum of a few such lengths still fits `isize`.
pub(crate) const MAX_EXTENT: u128 = isize::MAX as u128 / 4;

/// One axis of a window on an input. A stride or dilation that is never stepped by is 1, so every
/// position is within twice [`MAX_EXTENT`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub size: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub before: usize,
    #[cfg_attr(not(feature = "layers"), allow(dead_code))]
    pub after: usize,
    pub outputs: usize,
}

/// Neighbouring outputs whose real taps are the same.
#[derive(Clone, Debug)]
pub(crate) struct Band {
    pub outputs: Range<usize>,
    pub taps: Range<usize>,
}

#[cfg(feature = "layers")]
impl Axis {
    /// An axis that is not pooled.
    pub fn unmoved(size: usize) -> Self {
        Self { size, kernel: 1, stride: 1, dilation: 1, before: 0, after: 0, outputs: size }
    }

    /// The positions from a window's first tap to its last.
    pub fn span(&self) -> usize {
        (self.kernel - 1) * self.dilation + 1
    }

    /// How many taps of `output` are in the input or its padding.
    pub fn padded_taps(&self, output: usize) -> usize {
        let size = self.before + self.size + self.after;
        Self { before: 0, size, ..*self }.real_taps(output).len()
    }
}

#[cfg(feature = "fixed")]
impl Axis {
    /// One window that is the whole axis.
    pub fn global(size: usize) -> Self {
        Self { kernel: size.max(1), outputs: 1, ..Self::unmoved(size) }
    }

    /// The axis that has only these `outputs`, on the inputs that they [`reach`](Self::reach).
    pub fn part(&self, outputs: &Range<usize>) -> Self {
        let (reach, before) = (self.reach(outputs), (-self.position(outputs.start, 0)).max(0));
        let after = if reach.end == self.size { self.after } else { 0 };
        Self { size: reach.len(), before: before as usize, after, outputs: outputs.len(), ..*self }
    }
}

impl Axis {
    /// The inputs from the first tap of `outputs` to their last.
    pub fn reach(&self, outputs: &Range<usize>) -> Range<usize> {
        let last = self.position(outputs.end - 1, self.kernel - 1);
        self.position(outputs.start, 0).max(0) as usize..self.size.min(last as usize + 1)
    }

    /// The input position of a tap, which may be in the padding.
    #[inline]
    pub fn position(&self, output: usize, tap: usize) -> isize {
        (output * self.stride + tap * self.dilation) as isize - self.before as isize
    }

    /// The taps of `output` that are not padding.
    #[inline]
    pub fn real_taps(&self, output: usize) -> Range<usize> {
        self.real(output * self.stride, self.dilation, self.kernel)
    }

    /// The outputs for which `tap` is not padding.
    #[inline]
    pub fn real_outputs(&self, tap: usize) -> Range<usize> {
        self.real(tap * self.dilation, self.stride, self.outputs)
    }

    /// Which of `count` positions, `step` apart from `start` in the padded input, are real.
    #[inline]
    pub fn real(&self, start: usize, step: usize, count: usize) -> Range<usize> {
        let before = |edge: usize| {
            let distance = edge.saturating_sub(start);
            count.min(if step == 1 { distance } else { distance.div_ceil(step) })
        };
        before(self.before)..before(self.before + self.size)
    }

    /// `outputs` in bands. The windows with no padding are one band, and each other is its own.
    pub fn bands(&self, outputs: Range<usize>) -> impl Iterator<Item = Band> + Clone {
        let (axis, mut next) = (*self, outputs.start);
        core::iter::from_fn(move || {
            let first = next;
            (first < outputs.end).then(|| {
                let taps = axis.real_taps(first);
                let whole = taps.len() == axis.kernel;
                next = if whole {
                    axis.real_outputs(axis.kernel - 1).end.min(outputs.end)
                } else {
                    first + 1
                };
                Band { outputs: first..next, taps }
            })
        })
    }

    /// An output whose window is all padding, if there is one.
    pub fn empty_window(&self) -> Option<usize> {
        let is_empty = |&output: &usize| self.real_taps(output).is_empty();
        [0, self.outputs - 1].into_iter().find(is_empty).or_else(|| self.window_stepping_over())
    }

    /// Between two windows that hit the input, one can miss only by stepping over it: when its
    /// position, modulo the dilation, is past the input's end.
    fn window_stepping_over(&self) -> Option<usize> {
        if self.dilation <= self.size {
            return None;
        }
        let first = self.position(0, self.real_taps(0).start) as usize;
        let [step, modulus, low, high] =
            [self.stride, self.dilation, self.size - first, self.dilation - 1 - first]
                .map(|x| x as u128);
        first_multiple_within(step, modulus, [low, high])
            .map(|output| output as usize)
            .filter(|&output| output < self.outputs)
    }
}

/// The least `n` with `n·step mod modulus` in `low..=high`, for `0 < low ≤ high < modulus`. There
/// may be too many to try, so this recurses on the number of wraps, as in Euclid's algorithm.
fn first_multiple_within(step: u128, modulus: u128, [low, high]: [u128; 2]) -> Option<u128> {
    let step = step % modulus;
    if step == 0 {
        return None;
    }
    let wraps = match low.next_multiple_of(step) <= high {
        true => 0,
        false => first_multiple_within(modulus, step, [step - high % step, step - low % step])?,
    };
    Some((low + wraps * modulus).div_ceil(step))
}
