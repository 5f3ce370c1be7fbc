//! How one of Winograd's transforms is laid over a convolution.
//!
//! A stride that the transform lacks is *folded* into the channels: each square of `stride` pixels
//! becomes one, and the filter shrinks to match. A dilation splits the image into interleaved
//! *sheets*, on each of which the filter is dense. Blocks treat sheets like the images of a batch.

use crate::{
    micro::{
        KernelInfo,
        winograd::{Args, Integers, Kernel, Tile},
    },
    tensor::window::Axis,
};
use core::ops::Range;

#[derive(Clone, Copy)]
pub enum Transforms {
    Floats(&'static Kernel),
    Integers(&'static Kernel<Integers>),
}

impl Transforms {
    pub fn describe(self) -> (&'static KernelInfo, Tile) {
        match self {
            Self::Floats(kernel) => (kernel, kernel.tile()),
            Self::Integers(kernel) => (kernel, kernel.tile()),
        }
    }

    /// # Safety
    /// The CPU runs the kernel, and `args` meets its contract.
    pub unsafe fn call(self, args: &Args) {
        // SAFETY: the caller vouches for the CPU and for `args`.
        unsafe {
            match self {
                Self::Floats(kernel) => kernel.call(args),
                Self::Integers(kernel) => kernel.call(&Integers(*args)),
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tiling {
    pub kernel: Transforms,
    pub tile: Tile,
    /// The filter's own size.
    pub taps: usize,
    /// At least one of these two is 1.
    pub fold: usize,
    pub dilation: usize,
    /// The sheets that have outputs, along each axis.
    sheets: [usize; 2],
}

/// The largest stride or dilation.
const MAX_SPREAD: usize = 16;

impl Tiling {
    pub fn new(kernel: Transforms, axes: &[Axis; 2]) -> Option<Self> {
        let [shape @ (taps, stride, dilation), across] =
            axes.map(|axis| (axis.kernel, axis.stride, axis.dilation));
        let (_, tile) = kernel.describe();
        let fold = if tile.stride == 1 { stride } else { 1 };
        let fits =
            shape == across && stride == fold * tile.stride && taps.div_ceil(fold) == tile.taps;
        let is_plain = stride.min(dilation) == 1 && stride.max(dilation) <= MAX_SPREAD;
        let sheets = axes.map(|axis| axis.outputs.min(dilation));
        (fits && is_plain).then_some(Self { kernel, tile, taps, fold, dilation, sheets })
    }

    /// The outputs along an axis that a tile of each sheet cover together.
    pub fn span(&self) -> usize {
        self.tile.outputs * self.dilation
    }

    /// The sheets of one image.
    pub fn sheet_count(&self) -> usize {
        self.sheets[0] * self.sheets[1]
    }

    pub fn plane_count(&self) -> usize {
        self.tile.products.pow(2)
    }

    /// The tiles of all the sheets along an axis of `outputs`.
    pub fn count_tiles(&self, outputs: usize) -> usize {
        outputs / self.span() * self.dilation + self.dilation.min(outputs % self.span())
    }

    /// The k of a plane's GEMM, for a group whose pixels have `words`.
    pub fn get_k(&self, words: usize) -> usize {
        self.fold.pow(2) * words
    }

    /// `axis` as the tiles read it, which is in whole folded pixels.
    pub fn fold_axis(&self, axis: Axis) -> Axis {
        Axis { kernel: self.tile.taps * self.fold, ..axis }
    }

    /// The image of a sheet of the batch, and its first row and column of outputs.
    pub fn locate_sheet(&self, index: usize) -> [usize; 3] {
        let [rows, columns] = self.sheets;
        [index / columns / rows, index / columns % rows, index % columns]
    }

    /// The indices, in a sheet that starts at the output `first`, of its outputs in `range`.
    pub fn find_in_sheet(&self, first: usize, range: Range<usize>) -> Range<usize> {
        let count_before = |output: usize| output.saturating_sub(first).div_ceil(self.dilation);
        count_before(range.start)..count_before(range.end)
    }
}
