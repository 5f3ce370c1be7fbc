//! Pools directly from one tensor to another, a region at a time.

use super::settings::{PoolKind, Settings};
use crate::{
    micro::pool::{Args, Kernel, Reduction},
    ops::pool::region::Region,
    runtime::Isa,
    tensor::{blocks::blocks, strided::Strided, window::Axis},
};
use core::ops::Range;

/// Tensors with their axes in NHWC order, and what to do with them.
#[derive(Clone, Copy)]
pub struct Pass {
    pub isa: Isa,
    pub axes: [Axis; 2],
    pub reduction: Reduction,
    pub root: bool,
    pub count_pad: bool,
    /// Whether the kernel takes a pixel's channels together. Otherwise each is a plane.
    pub adjacent_channels: bool,
    pub x: Strided<f32, 4>,
    pub y: Strided<f32, 4>,
}

impl Pass {
    pub fn new(settings: &Settings, x: Strided<f32, 4>, y: Strided<f32, 4>) -> Self {
        let reduction = match settings.kind {
            PoolKind::Max => Reduction::Max,
            PoolKind::Average => Reduction::Sum,
            PoolKind::L2 => Reduction::Squares,
        };
        // If taps were adjacent too, a cut to one channel would change the order of a sum.
        let adjacent_taps = [1, 2].iter().any(|&axis| x.shape[axis] > 1 && x.strides[axis] == 1);
        let adjacent_channels =
            x.shape[3] == 1 || ([x.strides[3], y.strides[3]] == [1; 2] && !adjacent_taps);
        let Settings { isa, count_pad, kind, geometry } = *settings;
        let root = kind == PoolKind::L2;
        Self { isa, axes: geometry.axes, reduction, root, count_pad, adjacent_channels, x, y }
    }

    pub fn part(&self, images: Range<usize>, channels: Range<usize>) -> Self {
        let part = |tensor: Strided<f32, 4>| Strided {
            start: tensor.at([images.start, 0, 0, channels.start]),
            shape: [images.len(), tensor.shape[1], tensor.shape[2], channels.len()],
            ..tensor
        };
        Self { x: part(self.x), y: part(self.y), ..*self }
    }

    /// Writes these rows and columns of `y`.
    ///
    /// # Safety
    /// They are not empty, and are writable. The real taps of their windows, and the pixels between
    /// those in a row, are readable and apart from them.
    pub unsafe fn run(&self, outputs: [&Range<usize>; 2]) {
        let Self { x, y, axes, .. } = self;
        let (outer, planes, channels) = match self.adjacent_channels {
            true => (1, 0, x.shape[3]),
            false => (x.shape[0], 3, 1),
        };
        // The border regions of a block are pooled while it is still in the L2 cache. The planes that
        // go together can change the order of a sum.
        let block_len = self.isa.spec_profile().l2_block_bytes() / size_of::<f32>();
        let together =
            (block_len / (x.shape[1] * x.shape[2] * channels)).max(1).next_multiple_of(4);
        for image in 0..outer {
            for block in blocks(x.shape[planes], together) {
                let mut first = [image, 0, 0, 0];
                first[planes] = block.start;
                Region::for_each(axes, outputs, channels, self.isa, |region| {
                    let steps = region.steps(axes, [x.strides[1], x.strides[2]]);
                    let args = Args {
                        reduction: self.reduction,
                        shape: [block.len(), region.outputs[0], region.outputs[1]],
                        channels,
                        window: region.taps,
                        input: x.at(first).wrapping_add(steps.offset),
                        input_strides: [x.strides[planes], steps.windows[0], steps.windows[1]],
                        tap_strides: steps.taps,
                        dense_lines: x.strides[2] == channels,
                        output: y.at([first[0], region.corner[0], region.corner[1], first[3]]),
                        output_strides: [y.strides[planes], y.strides[1], y.strides[2]],
                        scale: (1.0 / self.divisor(region)) as f32,
                        root: self.root,
                    };
                    // A plane's left and right borders have one narrow window to a vector.
                    let is_narrow = region.taps[1] < 4
                        && (region.taps[0] < 32 || steps.taps[0] > region.taps[1]);
                    let is_border = !self.adjacent_channels && region.outputs[1] == 1 && is_narrow;
                    let isa = if is_border { Isa::SCALAR } else { self.isa };
                    // SAFETY: `args` spans the region's real taps in `x`, and its outputs.
                    unsafe { Kernel::best(isa).call(&args) };
                });
            }
        }
    }

    fn divisor(&self, region: &Region) -> f64 {
        let count = |i: usize| {
            if self.count_pad { self.axes[i].padded_taps(region.corner[i]) } else { region.taps[i] }
        };
        count(0) as f64 * count(1) as f64
    }
}
