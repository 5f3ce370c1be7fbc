//! What a depthwise kernel takes.

use crate::kernels::matmul::output::Output;

/// The arguments of a depthwise kernel, which sums `x·w` over each output's real taps, and over the
/// inputs of its group, into [`Output`]. Lines are its items, pixels its rows and channels its
/// columns. Strides count elements, and pairs are `[down, across]`.
///
/// # Safety
///
/// - At each real tap, the inputs of every group with some of the outputs are readable. That goes
///   for a whole tile after the last pixel too, short of that pixel's last tap.
/// - Every offset fits `isize`, for those pixels as well.
/// - `channels` weights are readable for each tap and each input of a group.
/// - `skipped` is below `group_outputs`, and the contract of [`Output`] holds.
#[derive(Clone, Copy, Debug)]
pub struct Args {
    /// The number of lines.
    pub lines: usize,
    /// The pixels in a line.
    pub pixels: usize,
    /// The adjacent output channels of a pixel.
    pub channels: usize,
    /// The adjacent input channels of a group.
    pub group_inputs: usize,
    /// The output channels of a group.
    pub group_outputs: usize,
    /// The outputs of the first group that come before `channels`.
    pub skipped: usize,
    /// The first group's first input, at offset 0 on both axes.
    pub input: *const f32,
    /// Set if `input` points to bytes. Each group then has one input and one output, there are at
    /// least a tile's `channels`, and `output` has no `c`.
    pub bytes: Option<Bytes>,
    /// Where the windows lie.
    pub axes: [Axis; 2],
    /// The weights of the first tap, for the first input of each group.
    pub weights: *const f32,
    /// The distances in the weights between taps, and then between the inputs of a group.
    pub weight_strides: [usize; 3],
    /// Where the result goes.
    pub output: Output,
}

impl Default for Args {
    /// Each group has one input and one output.
    fn default() -> Self {
        Self {
            lines: 0,
            pixels: 0,
            channels: 0,
            group_inputs: 1,
            group_outputs: 1,
            skipped: 0,
            input: core::ptr::null(),
            bytes: None,
            axes: Default::default(),
            weights: core::ptr::null(),
            weight_strides: [0; 3],
            output: Output::default(),
        }
    }
}

/// A byte `x` stands for the number `(x ^ flip) − zero`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bytes {
    /// 128 for signed bytes, and otherwise 0.
    pub flip: u8,
    /// The zero point, with those bits flipped.
    pub zero: u8,
}

/// Tap `t` of output `o` is at the offset `first + o·stride + t·dilation`. It is padding, and adds
/// nothing, unless that is in `0..end`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Axis {
    /// The offset of the first output's first tap.
    pub first: isize,
    /// The distance between outputs.
    pub stride: usize,
    /// The distance between taps.
    pub dilation: usize,
    /// The size of the window.
    pub taps: usize,
    /// Where the padding after the input starts.
    pub end: usize,
}

impl Axis {
    /// Padding before the input wraps, so one comparison finds it on both sides.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(super) fn offset(&self, output: usize, tap: usize) -> usize {
        (output * self.stride + tap * self.dilation).wrapping_add_signed(self.first)
    }

    /// How many columns of the window share their loads, from the first.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn shared_taps(&self) -> usize {
        let overlaps = self.stride == self.dilation || self.stride == self.dilation.wrapping_mul(2);
        if overlaps { self.taps - self.taps % TOGETHER } else { 0 }
    }
}

/// The shape of a depthwise kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tile {
    /// The pixels of the register tile.
    pub pixels: usize,
    /// The channels of the register tile.
    pub channels: usize,
}

/// The columns of a window that share their loads.
pub(super) const TOGETHER: usize = 3;
