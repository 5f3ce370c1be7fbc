//! The hardware's limits: loops that do a kernel's amount of work and nothing else.
//!
//! They are written over ukern's vector operations, so a new ISA has its limits at once.

use std::hint::black_box;

use ukern::Isa;
use ukern::simd::{FloatOps, Routine, Simd};

use crate::Buffer;
pub use crate::arithmetic::Operation;
use crate::timing::{Batch, batch};

/// An amount of work, of a kind that has a limit.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    /// Scalar multiply-adds, held to a bare loop of the operation that does them.
    MultiplyAdds(Operation, usize),
    /// Bytes read and written, held to [`pass`].
    Pass { read: usize, written: usize },
    /// Bytes written, held to [`memset`].
    Fill(usize),
}

impl Work {
    /// The work in arithmetic operations or bytes, and the unit of its throughput.
    pub fn amount(self) -> (usize, &'static str) {
        match self {
            Self::MultiplyAdds(operation, count) => (2 * count, operation.unit()),
            Self::Pass { read, written } => (read + written, "B/s"),
            Self::Fill(written) => (written, "B/s"),
        }
    }

    /// The bare loop for this work, on buffers of its own.
    pub fn limit(self, isa: Isa) -> Batch {
        match self {
            // A whole batch is one loop, so that the limit of a tiny product has no overhead.
            Self::MultiplyAdds(operation, count) => {
                Box::new(move |calls| operation.time(isa, count as u64 * calls))
            }
            Self::Pass { read, written } => {
                let input = Buffer::random(read / size_of::<f32>());
                let mut output = Buffer::zeroed(written / size_of::<f32>());
                batch(move || pass(isa, &input, [&mut output]))
            }
            Self::Fill(written) => {
                let mut output = Buffer::zeroed(written);
                batch(move || memset(&mut output))
            }
        }
    }
}

/// Reads all of `input` and fills each output, advancing through them together as a kernel does.
///
/// The outputs have one length. A tail of under eight vectors is skipped, to err on the fast side.
pub fn pass<const N: usize>(isa: Isa, input: &[f32], outputs: [&mut [f32]; N]) {
    // SAFETY: the routine asks only for an ISA that the CPU runs, as every `Isa` is.
    unsafe { isa.run(Pass { input, outputs }) }
}

/// Fills `output` with the C library's `memset`.
pub fn memset(output: &mut [u8]) {
    // Not zero, which some CPUs and allocators write by a shortcut that data cannot take.
    black_box(output).fill(1);
}

struct Pass<'a, const N: usize> {
    input: &'a [f32],
    outputs: [&'a mut [f32]; N],
}

impl<const N: usize> Routine for Pass<'_, N> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<S: Simd>(mut self) {
        // Vectors in a block: enough to hide the latency of the sums and the cost of the loops.
        const WAYS: usize = 8;
        let block = WAYS * S::LANES;
        let mut unread = self.input.chunks_exact(block);
        let (reads, writes) = (unread.len(), (self.outputs[0].len() / block).max(1));

        // SAFETY: the caller promises that the CPU runs `S`.
        let mut sums = [unsafe { S::F32::splat(0.0) }; WAYS];
        let mut owed = 0; // Spreads the reads evenly among the writes, as in Bresenham's line.
        for step in 0..writes {
            owed += reads;
            while owed >= writes
                && let Some(source) = unread.next()
            {
                owed -= writes;
                for (sum, vector) in sums.iter_mut().zip(source.chunks_exact(S::LANES)) {
                    // SAFETY: the CPU runs `S`, and the chunk is one vector long.
                    *sum = unsafe { sum.add(S::F32::load(vector.as_ptr())) };
                }
            }
            for output in &mut self.outputs {
                let Some(target) = output.get_mut(step * block..(step + 1) * block) else { break };
                for (sum, vector) in sums.iter().zip(target.chunks_exact_mut(S::LANES)) {
                    // SAFETY: the CPU runs `S`, and the chunk is one vector long.
                    unsafe { sum.store(vector.as_mut_ptr()) };
                }
            }
        }
        black_box(sums);
    }
}
