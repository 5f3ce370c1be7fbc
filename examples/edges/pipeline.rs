//! A filter bank in three operators.
//!
//! ```text
//! tile ──im2col──▶ [pixels, taps] ──GEMM──▶ [pixels, filters] ──argmaxpool──▶ [pixels]
//! ```

use crate::bank::{Bank, DIRECTIONS, Edge, SIDE, TAPS};
use std::time::{Duration, Instant};
use ukern::{
    Argmaxpool, ArgmaxpoolPlan, Gemm, GemmPlan, Im2col, Im2colPlan, IndexKind, Layout, Result,
    Scratch, View, ViewMut, Window, micro::KernelInfo,
};

/// The plans and buffers for tiles of one size. Once it is built, nothing allocates.
pub struct Pipeline<'a> {
    im2col: Im2colPlan<f32>,
    gemm: GemmPlan,
    argmaxpool: ArgmaxpoolPlan,
    scratch: Scratch,
    tile_shape: [usize; 4],
    weights: View<'a, f32, 2>,
    patches: Vec<f32>,
    responses: Vec<f32>,
    strengths: Vec<f32>,
    directions: Vec<u32>,
    times: [Duration; 3],
}

impl<'a> Pipeline<'a> {
    /// Planning checks the shapes and chooses the best kernels for this CPU, once.
    pub fn new(bank: &'a Bank, [width, height]: [usize; 2]) -> Result<Self> {
        let pixels = width * height;

        // A tile brings its own margin, so the window needs no padding.
        let tile_shape = [1, height + SIDE - 1, width + SIDE - 1, 1];
        let im2col = Im2col::new(Layout::Nhwc, Window::new([SIDE, SIDE])).plan(tile_shape)?;

        // With a patch in each row, every filter at every pixel is one product: [M, N, K].
        let gemm = Gemm::new().plan([pixels, DIRECTIONS, TAPS])?;

        // Seen as an image, the responses have a row for each pixel. Pool each whole row, and the
        // winning tap is the number of the winning filter.
        let argmaxpool = Argmaxpool::new(Layout::Nhwc, Window::new([1, DIRECTIONS]))
            .index(IndexKind::Tap)
            .plan([1, pixels, DIRECTIONS, 1])?;

        // The plans run in turn, so they share one scratch.
        let bytes =
            im2col.scratch_bytes().max(gemm.scratch_bytes()).max(argmaxpool.scratch_bytes());
        Ok(Self {
            im2col,
            gemm,
            argmaxpool,
            scratch: Scratch::with_bytes(bytes)?,
            tile_shape,
            weights: View::new(bank.weights.as_flattened(), [TAPS, DIRECTIONS])?,
            patches: vec![0.0; pixels * TAPS],
            responses: vec![0.0; pixels * DIRECTIONS],
            strengths: vec![0.0; pixels],
            directions: vec![0; pixels],
            times: [Duration::ZERO; 3],
        })
    }

    /// The edge at each pixel of a tile, in row order. `tile` includes the filters' margin.
    ///
    /// A view is only a shape over a slice, so each operator sees the last one's output in the
    /// shape that it needs, with no copy.
    pub fn run(&mut self, tile: &[f32]) -> Result<impl Iterator<Item = Edge> + Clone> {
        let (pixels, scratch) = (self.strengths.len(), &mut self.scratch);

        let tile = View::new(tile, self.tile_shape)?;
        let patches = ViewMut::new(&mut self.patches, self.im2col.output_shape())?;
        timed(&mut self.times[0], || self.im2col.run(tile, patches, scratch))?;

        let patches = View::new(&self.patches, [pixels, TAPS])?;
        let responses = ViewMut::new(&mut self.responses, self.gemm.output_shape())?;
        timed(&mut self.times[1], || self.gemm.run((patches, self.weights), responses, scratch))?;

        let responses = View::new(&self.responses, [1, pixels, DIRECTIONS, 1])?;
        let strengths = ViewMut::new(&mut self.strengths, self.argmaxpool.output_shape())?;
        let directions = ViewMut::new(&mut self.directions, self.argmaxpool.output_shape())?;
        timed(&mut self.times[2], || {
            self.argmaxpool.run(responses, strengths, directions, scratch)
        })?;

        let winners = self.directions.iter().zip(&self.strengths);
        Ok(winners.map(|(&direction, &strength)| Edge { direction, strength }))
    }

    /// The kernel that each plan chose, and its time so far.
    pub fn times(&self) -> [(&'static KernelInfo, Duration); 3] {
        let kernels = [self.im2col.kernel(), self.gemm.kernel(), self.argmaxpool.kernel()];
        [0, 1, 2].map(|stage| (kernels[stage], self.times[stage]))
    }

    pub fn working_bytes(&self) -> usize {
        let floats = self.patches.len() + self.responses.len() + self.strengths.len();
        floats * size_of::<f32>() + size_of_val(&self.directions[..]) + self.scratch.bytes()
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
