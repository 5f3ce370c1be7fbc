//! The epilogue: everything between the accumulators and the output.
//!
//! | step | runs |
//! |---|---|
//! | `alpha`, addend, bias and clamp of floats | in the kernel's registers |
//! | conversion to 16 bits, requantization | on chunks of accumulators in the L1 cache |
//! | activation | on those chunks, or in place on chunks of the output in the L2 cache |
//! | the copy to an output whose rows are not contiguous | on a block in the L2 cache |
//!
//! An [`Epilogue`] describes the steps. For one block, [`Epilogue::write`] lends a [`Destination`] to
//! whatever computes the accumulators: the GEMM driver, the depthwise kernel or a Winograd transform.

mod activation;
mod destination;
#[cfg(feature = "int8")]
mod quantization;
#[cfg(feature = "int8")]
mod requantize;
mod steps;

#[cfg(feature = "elementwise")]
pub use activation::FusedActivation;
pub use activation::Nonlinearity;
pub use destination::{Conversion, Destination, Pass};
#[cfg(feature = "int8")]
pub use quantization::{FloatBias, Quantization};
pub use steps::{Buffers, Epilogue, FloatSteps, OutputType, Producer, Steps};

use crate::{
    copy::staging::{stage_input, stage_output},
    runtime::Isa,
    tensor::{strided::Strided, untyped::Untyped},
};
use destination::ChunkSteps;
use steps::get_dense;

impl<const R: usize> Epilogue<'_, R> {
    /// Writes all of `y`, from the accumulators of `producer`.
    ///
    /// # Safety
    /// The type's contract holds, and `y` is not empty. If it [`needs_buffers`](Self::needs_buffers),
    /// `buffers` are in the scratch `memory`, and were sized for a block at least as large as `y`.
    pub unsafe fn write(
        &self,
        isa: Isa,
        buffers: &Buffers,
        memory: *mut u8,
        producer: &dyn Producer<R>,
    ) {
        let Untyped { shape, element_bytes, .. } = self.y;
        let get_staged_y = || get_dense(buffers.staged_y, memory, shape, element_bytes);
        let write_rows = |y: Untyped<R>| {
            // SAFETY: an addend that is not contiguous is apart from this `y`, which may then hold it. The
            // destinations have contiguous rows, in `y` or in `buffers`.
            unsafe {
                let addend = self.addend.map(|addend| stage_input(isa, addend, || y));
                let block = Self { y, addend, ..*self };
                match &self.steps {
                    Steps::Float(steps) => {
                        block.write_floats(isa, steps, buffers, memory, producer)
                    }
                    #[cfg(feature = "int8")]
                    Steps::Quantized(steps) => steps.write(isa, &block, buffers, memory, producer),
                }
            }
        };
        // SAFETY: `y` is writable, the buffer is apart from it, and `producer` writes every element.
        unsafe { stage_output(isa, self.y, get_staged_y, write_rows) };
    }

    /// # Safety
    /// As for [`write`](Self::write), and `y` and the addend have contiguous rows.
    unsafe fn write_floats(
        &self,
        isa: Isa,
        steps: &FloatSteps,
        buffers: &Buffers,
        memory: *mut u8,
        producer: &dyn Producer<R>,
    ) {
        let (y, mut addend, mut accumulators) = (self.y, self.addend, self.y);
        let mut registers = steps.to_register_steps(self.first_column * y.element_bytes);
        if let Some(Conversion { widen, .. }) = steps.conversion {
            accumulators = get_dense(buffers.accumulators, memory, y.shape, size_of::<f32>());
            let row = [1, 1, 1, y.shape[R - 1]];
            // SAFETY: the sources are readable, and the buffers hold the block and one row.
            unsafe {
                if let Some(addend) = &mut addend {
                    widen(
                        isa,
                        addend.map(Strided::pad_to_rank),
                        accumulators.map(Strided::pad_to_rank),
                    );
                    *addend = accumulators;
                }
                if !registers.bias.is_null() {
                    let bias = get_dense(buffers.column_terms, memory, row, size_of::<f32>());
                    widen(
                        isa,
                        Untyped::dense(registers.bias.cast_mut(), row, y.element_bytes),
                        bias,
                    );
                    registers.bias = bias.start;
                }
            }
        }
        let chunk_steps = ChunkSteps::Float(steps.nonlinearity, steps.conversion);
        let mut destination = Destination::new(isa, accumulators, addend, registers);
        if steps.nonlinearity.activation.is_some() || steps.conversion.is_some() {
            destination = destination.with_chunk_steps(&chunk_steps, y, None, None);
        }
        // SAFETY: the destination has the block's shape, and contiguous rows.
        unsafe { producer.compute(&destination) };
    }
}
