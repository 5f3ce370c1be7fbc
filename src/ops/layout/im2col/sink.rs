//! Where the kernel's output goes: straight to `y`, or through non-temporal stores.

use crate::{
    copy::non_temporal::NonTemporalWriter,
    micro::{
        Family,
        im2col::{Args, Kernel},
        stream::BLOCK,
    },
    runtime::Isa,
    tensor::blocks::blocks,
};

/// The bytes of one batch of non-temporal stores: few enough that they drain while more are made.
const BATCH_BYTES: usize = 8 << 10;
const MAX_RUN_BYTES: usize = 32 << 10;
pub const BUFFER_BYTES: usize = MAX_RUN_BYTES + BLOCK;

pub struct Sink<T>
where
    Args<T>: Family,
{
    kernel: &'static Kernel<T>,
    writer: Option<NonTemporalWriter>,
}

impl<T: Copy> Sink<T>
where
    Args<T>: Family,
{
    pub fn direct(isa: Isa) -> Self {
        Self { kernel: Kernel::best(isa), writer: None }
    }

    /// A sink for calls that fill the memory from `start` in order, in runs of `run` elements. It
    /// uses `memory`, which is aligned scratch of [`BUFFER_BYTES`], until it finishes.
    pub fn non_temporal(isa: Isa, start: *mut T, run: usize, memory: *mut u8) -> Self {
        let fits = run * size_of::<T>() <= MAX_RUN_BYTES;
        Self {
            writer: fits.then(|| NonTemporalWriter::new(isa, start.cast(), memory)),
            ..Self::direct(isa)
        }
    }

    /// # Safety
    /// `args` meets its contract. If the sink streams, its output is dense and comes next.
    #[inline]
    pub unsafe fn put(&mut self, args: &Args<T>) {
        let Some(writer) = &mut self.writer else {
            // SAFETY: the caller's contract.
            return unsafe { self.kernel.call(args) };
        };
        let runs = (BATCH_BYTES / size_of::<T>() / args.run).max(1);
        for windows in blocks(args.windows, (runs / args.rows).max(1)) {
            for rows in blocks(args.rows, runs) {
                let clip = |row: usize| row.clamp(rows.start, rows.end) - rows.start;
                let rows_above = rows.start.saturating_sub(args.real_rows.start);
                let part = Args {
                    windows: windows.len(),
                    rows: rows.len(),
                    real_rows: clip(args.real_rows.start)..clip(args.real_rows.end),
                    input: args.input.wrapping_add(rows_above.wrapping_mul(args.input_row_stride)),
                    first_column: args.first_column + (windows.start * args.window_step) as isize,
                    output: writer.get_cursor().cast(),
                    output_window_stride: rows.len() * args.run,
                    ..*args
                };
                // SAFETY: `part` reads a part of `args`. It writes at most `MAX_RUN_BYTES`, after
                // less than a block, and those bytes are the next of the output.
                unsafe {
                    self.kernel.call(&part);
                    writer.commit(windows.len() * rows.len() * args.run * size_of::<T>());
                }
            }
        }
    }

    /// # Safety
    /// The output is still writable.
    pub unsafe fn finish(self) {
        if let Some(writer) = self.writer {
            // SAFETY: the output is still writable.
            unsafe { writer.finish() };
        }
    }
}
