//! Cuts a pooling into regions whose windows have the same real taps, so that no kernel needs to
//! know of padding.

use crate::{
    runtime::Isa,
    tensor::{
        blocks::range_blocks,
        window::{Axis, Band},
    },
};
use core::ops::Range;

/// A rectangle of outputs. Pairs are `[down, across]`.
pub struct Region {
    pub outputs: [usize; 2],
    pub taps: [usize; 2],
    /// The first output.
    pub corner: [usize; 2],
    /// The place in its window of that output's first real tap.
    pub first_tap: [usize; 2],
    /// The place of that tap in the input.
    pub position: [usize; 2],
}

/// Where a region's taps are, in a plane with given strides.
pub struct Steps {
    /// The first output's first real tap.
    pub offset: usize,
    pub windows: [usize; 2],
    pub taps: [usize; 2],
}

impl Region {
    /// Visits the regions of these rows and columns of outputs, for pixels of so many adjacent `channels`.
    #[inline]
    pub fn for_each(
        axes: &[Axis; 2],
        outputs: [&Range<usize>; 2],
        channels: usize,
        isa: Isa,
        mut visit: impl FnMut(&Self),
    ) {
        let [down, across] = axes;
        for rows in down.bands(outputs[0].clone()) {
            // Windows that share some of their rows go in strips, down which those stay in the L1
            // cache. That repays the shorter streams only if loads are whole cache lines, and not
            // where windows share most rows.
            let shares_rows =
                (2..rows.taps.len()).contains(&down.stride) && channels.min(isa.lanes()) >= 16;
            let column = (rows.taps.len() * channels).saturating_mul(across.stride);
            let strip = match shares_rows {
                true => (isa.profile().l1_block_bytes() / size_of::<f32>() / column).max(8),
                false => usize::MAX,
            };
            for Band { outputs, taps } in across.bands(outputs[1].clone()) {
                for outputs in range_blocks(outputs, strip) {
                    visit(&Self::new(axes, [&rows, &Band { outputs, taps: taps.clone() }]));
                }
            }
        }
    }

    #[inline]
    fn new(axes: &[Axis; 2], bands: [&Band; 2]) -> Self {
        let corner = bands.map(|band| band.outputs.start);
        let first_tap = bands.map(|band| band.taps.start);
        Self {
            outputs: bands.map(|band| band.outputs.len()),
            taps: bands.map(|band| band.taps.len()),
            corner,
            first_tap,
            position: [0, 1].map(|i| axes[i].position(corner[i], first_tap[i]) as usize),
        }
    }

    /// A step is only taken between real taps; one that is never taken may wrap.
    #[inline]
    pub fn steps(&self, axes: &[Axis; 2], strides: [usize; 2]) -> Steps {
        Steps {
            offset: self.position[0] * strides[0] + self.position[1] * strides[1],
            windows: [0, 1].map(|i| axes[i].stride.wrapping_mul(strides[i])),
            taps: [0, 1].map(|i| axes[i].dilation.wrapping_mul(strides[i])),
        }
    }
}

/// No window has more real rows and columns than these.
pub fn most_taps(axes: &[Axis; 2]) -> [usize; 2] {
    axes.map(|axis| axis.kernel.min(axis.size))
}
