//! One run of argmaxpool, and the labels that its kernels give to taps.

use crate::{
    ops::pool::{
        region::{Region, Steps, most_taps},
        transposed::Transposed,
    },
    runtime::Isa,
    tensor::{strided::Strided, window::Axis},
};
use core::ops::Range;

/// What argmaxpool's index says of the winner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum IndexKind {
    /// `h·W + w` in the input plane, as in PyTorch. [`Unpool`](crate::ops::pool::unpool::Unpool) takes this.
    #[default]
    Plane,
    /// `u·KW + v` in the window, padding taps counted. XNNPACK's operator differs: it numbers the
    /// taps by columns, `v·KH + u`.
    Tap,
}

/// One run of argmaxpool, with every tensor's axes in NHWC order.
///
/// Functions that take one need `x` readable, `y` and `index` writable, not empty and apart, shapes
/// that agree with `axes`, and no window that is all padding.
#[derive(Clone, Copy)]
pub struct Pooling {
    pub isa: Isa,
    pub axes: [Axis; 2],
    pub kind: IndexKind,
    pub x: Strided<f32, 4>,
    pub y: Strided<f32, 4>,
    pub index: Strided<u32, 4>,
    pub transposed: Option<Transposed>,
}

/// The [`Steps`] of the index.
pub struct Labels {
    pub first: u32,
    pub windows: [u32; 2],
    pub taps: [u32; 2],
}

impl Pooling {
    /// No window has more real taps than this.
    pub fn real_taps(&self) -> usize {
        most_taps(&self.axes).iter().product()
    }

    pub fn has_adjacent_channels(&self) -> bool {
        [self.x.strides[3], self.y.strides[3], self.index.strides[3]] == [1; 3]
    }

    /// Visits each region of `rows`, with its steps in an image of `x`.
    pub fn for_each_region(
        &self,
        rows: &Range<usize>,
        mut visit: impl FnMut(&Region, &Steps, &Labels),
    ) {
        let channels = if self.has_adjacent_channels() { self.x.shape[3] } else { 1 };
        Region::for_each(
            &self.axes,
            [rows, &(0..self.axes[1].outputs)],
            channels,
            self.isa,
            |region| {
                let steps = region.steps(&self.axes, [self.x.strides[1], self.x.strides[2]]);
                visit(region, &steps, &self.labels(region));
            },
        );
    }

    #[inline]
    fn labels(&self, region: &Region) -> Labels {
        let (Axis { size, kernel, .. }, [row, column]) = (self.axes[1], region.first_tap);
        let Steps { offset, windows, taps } = match self.kind {
            IndexKind::Plane => region.steps(&self.axes, [size, 1]),
            IndexKind::Tap => {
                Steps { offset: row * kernel + column, windows: [0, 0], taps: [kernel, 1] }
            }
        };
        let [windows, taps] = [windows, taps].map(|steps| steps.map(|step| step as u32));
        Labels { first: offset as u32, windows, taps }
    }
}
