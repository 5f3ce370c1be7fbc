//! When pooling goes through scratch memory, and how.

use super::pass::Pass;
use crate::{
    copy::strided::copy,
    ops::pool::{region::most_taps, transposed::Transposed},
    runtime::{
        Isa,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{blocks::block_grid, strided::Strided, window::Axis},
};
use core::ops::Range;

/// The rows of the tallest window that takes two passes.
const TALLEST: usize = 4 << 10;

/// All of it follows from the whole job, so a cut changes no rounding.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    transposed: Option<(Transposed, (Buffer, [Buffer; 1]))>,
    separated: Option<(Separated, Buffer)>,
    pub scratch_bytes: usize,
}

impl Method {
    pub fn new(isa: Isa, axes: &[Axis; 2], channels: usize, adjacent_channels: bool) -> Self {
        let ([down, across], [rows, columns]) = (most_taps(axes), axes);
        let taps_fill_lanes = across == columns.size
            && down * across >= 2 * isa.lanes()
            && rows.outputs * columns.outputs == 1;
        let transposed =
            Transposed::new(isa, axes, channels).filter(|_| !adjacent_channels && !taps_fill_lanes);
        let pixel = match transposed {
            Some(transposed) => transposed.channels,
            None if adjacent_channels => channels.max(1),
            None => 1,
        };
        Self::with_steps(transposed, Separated::new(isa, axes, pixel))
    }

    /// For one channel with gaps between its pixels. Unless they are closed, it fills the lanes no
    /// better than a pixel of two would.
    pub fn for_gaps(isa: Isa, axes: &[Axis; 2]) -> Self {
        let transposed = Transposed::of(axes, 1).filter(|_| isa.lanes() > 1);
        Self::with_steps(
            transposed,
            Separated::new(isa, axes, 1 + usize::from(transposed.is_none())),
        )
    }

    fn with_steps(transposed: Option<Transposed>, separated: Option<Separated>) -> Self {
        let mut layout = ScratchLayout::default();
        let transposed = transposed.map(|step| (step, step.add_buffers(&mut layout)));
        let separated = separated.map(|step| (step, layout.add::<f32>(step.len())));
        Self { transposed, separated, scratch_bytes: layout.bytes() }
    }

    /// Writes `rows` of `y`.
    ///
    /// # Safety
    /// `x` is readable, and `y` is writable, not empty and apart from it. `memory` is aligned, and
    /// has [`scratch_bytes`](Self::scratch_bytes).
    pub unsafe fn run(&self, pass: &Pass, rows: &Range<usize>, memory: *mut u8) {
        // SAFETY: the tensors of `pass` are valid, and each step has its own buffers in `memory`.
        unsafe {
            let pool = |pass: &Pass| match self.separated {
                Some((step, buffer)) => step.run(pass, rows, buffer.get(memory, step.len())),
                None => pass.run([rows, &(0..pass.axes[1].outputs)]),
            };
            let Some((step, buffers)) = self.transposed else { return pool(pass) };
            let copy = |from, to| copy(pass.isa, from, to);
            step.run(copy, &pass.axes[0], rows, (pass.x, [pass.y]), (buffers, memory), |x, [y]| {
                pool(&Pass { x, y, adjacent_channels: true, ..*pass })
            })
        }
    }
}

/// Pools across each row, and then down. That order keeps the first of equal maxima.
#[derive(Clone, Copy, Debug)]
struct Separated {
    /// The rows of outputs in a block.
    rows: usize,
    /// The rows, columns and channels that the first pass writes for a block.
    between: [usize; 3],
}

impl Separated {
    /// For pixels of `channels` adjacent values.
    fn new(isa: Isa, axes @ [rows, columns]: &[Axis; 2], channels: usize) -> Option<Self> {
        let ([down, across], span) = (most_taps(axes), rows.span());
        // In taps for each column of outputs. A result costs about as much as three.
        let direct = rows.outputs as f32 * (down as f32 * across as f32 + 3.0);
        let inputs = rows.reach(&(0..rows.outputs)).len() as f32;
        let separated = inputs * (across as f32 + 3.0) + rows.outputs as f32 * (down as f32 + 3.0);
        // One long chain of narrow pixels would wait on itself, where those of the rows do not.
        let is_one_chain =
            rows.outputs * columns.outputs == 1 && (2..=2 * isa.lanes()).contains(&channels);
        let pays = 1.3 * separated < direct
            || (is_one_chain
                && down >= 4
                && across >= 4
                && down * across >= 256
                && rows.dilation == 1);
        (pays && span.min(rows.size) <= TALLEST).then(|| {
            let block_len = isa.spec_profile().l2_block_bytes() / size_of::<f32>();
            let height = span.saturating_mul(4).max(32).min(rows.size);
            let rows =
                if height == rows.size { rows.outputs } else { (height - span) / rows.stride + 1 };
            let channels = channels.min((block_len / (4 * height)).max(1).next_multiple_of(16));
            let width = (block_len / (height * channels)).clamp(1, columns.outputs);
            Self { rows, between: [height, width, channels] }
        })
    }

    fn len(&self) -> usize {
        self.between.iter().product()
    }

    /// # Safety
    /// As for [`Method::run`], with memory for `len`.
    unsafe fn run(&self, pass: &Pass, rows: &Range<usize>, memory: *mut f32) {
        let ([down, across], [_, width, pixel]) = (pass.axes, self.between);
        let block = |part: Pass, rows: Range<usize>, columns: Range<usize>| {
            let (taps, strides) = (down.reach(&rows), [0, width * pixel, pixel, 1]);
            // The stage has the whole image's coordinates, and only this block of it exists.
            let start = memory.wrapping_sub(taps.start * strides[1] + columns.start * pixel);
            let shape = [1, down.size, across.outputs, part.x.shape[3]];
            let stage = Strided { start, shape, strides };
            // L2 takes the root in both passes, since a mean of squares may not fit an `f32`.
            let first = Pass { axes: [Axis::unmoved(down.size), across], y: stage, ..part };
            let axes = [down, Axis::unmoved(across.outputs)];
            // SAFETY: the memory holds the block, which the first pass writes and the second reads.
            unsafe {
                first.run([&taps, &columns]);
                Pass { axes, x: stage, ..part }.run([&rows, &columns]);
            }
        };
        let region = [0..pass.x.shape[0], 0..pass.x.shape[3], rows.clone(), 0..across.outputs];
        for [images, channels, rows, columns] in block_grid(&region, [1, pixel, self.rows, width]) {
            block(pass.part(images, channels), rows, columns);
        }
    }
}
