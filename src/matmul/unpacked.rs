//! GEMM without the driver, for the formats whose A, B and accumulators have one type.

use super::{
    driver::Panels,
    epilogue::{Destination, Pass},
    format::{KernelOutput, Microkernel, UnpackedKernels},
    operands::Operands,
};
use crate::{
    copy::{strided::copy_untyped, transpose::transpose_small},
    micro::{batch_last, dot},
    runtime::{Isa, job::Span, scratch::Stack, scratch_layout::Buffer},
    tensor::{
        blocks::{blocks, region_of},
        strided::Strided,
        untyped::Untyped,
    },
};

/// The most elements of a column-major B that are transposed on the stack.
pub const MAX_TRANSPOSED_ELEMENTS: usize = 2 << 10;
/// The bytes of an innermost batch that are packed at a time: an odd number of cache lines.
pub const BATCH_BLOCK_BYTES: usize = 5 * 64;

/// Transposes a small column-major B on the stack, and multiplies by that.
///
/// # Safety
/// The operands are readable and not empty, B is column-major with at most
/// [`MAX_TRANSPOSED_ELEMENTS`] in a matrix, and `output` meets its contract for them.
#[inline(never)]
pub unsafe fn multiply_transposed_b(
    kernel: &Microkernel,
    operands: &Operands,
    output: KernelOutput,
) {
    let (Operands { a, b, .. }, [batch, k, n]) = (operands, operands.b.shape);
    let mut buffer = const { Stack::<{ MAX_TRANSPOSED_ELEMENTS * size_of::<f64>() }>::new() };
    let start = buffer.start::<u8>();
    let (max_items, item_stride) =
        if operands.shares_b() { (batch, 0) } else { (MAX_TRANSPOSED_ELEMENTS / (k * n), k * n) };
    let panels = Panels { start, item_stride, row_stride: n, panel_stride: kernel.nr() };
    for items in blocks(batch, max_items) {
        let shape = [items.len(), a.shape[1], k];
        let a = Untyped { start: a.at([items.start, 0, 0]), shape, ..*a };
        let offset = |stride: usize| items.start * stride * b.element_bytes;
        let output = KernelOutput {
            y: output.y.wrapping_byte_add(offset(output.y_item_stride)),
            c: if output.c.is_null() {
                output.c
            } else {
                output.c.wrapping_byte_add(offset(output.c_item_stride))
            },
            ..output
        };
        // SAFETY: `buffer` holds `items` of B, and `a` and `output` are the same items.
        unsafe {
            for index in 0..if item_stride == 0 { 1 } else { items.len() } {
                let matrix = b.map(|b| b.matrix(items.start + index).transpose());
                transpose_small(
                    kernel.isa,
                    matrix,
                    start.add(index * item_stride * b.element_bytes),
                );
            }
            kernel.call(&panels.to_args(a, n, output));
        }
    }
}

/// The arguments for the first matrices of `a` and `b`, which are contiguous along k.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn get_dot_args(a: &Untyped<3>, b: &Untyped<3>, output: KernelOutput) -> dot::Args<f64> {
    dot::Args {
        rows: a.shape[1],
        columns: b.shape[2],
        depth: a.shape[2],
        a: a.start.cast(),
        a_row_stride: a.strides[1],
        b: b.start.cast(),
        b_column_stride: b.strides[2],
        output,
    }
}

/// The kernels that read A and B in place, on one batched GEMM.
pub struct Unpacked<'a> {
    pub isa: Isa,
    pub kernels: &'static UnpackedKernels,
    pub kc: usize,
    pub operands: &'a Operands<'a>,
    pub destination: &'a Destination<'a, 3>,
    /// The scratch memory that holds the buffers.
    pub memory: *mut u8,
}

impl Unpacked<'_> {
    /// Computes dot products. With a `b_buffer`, each block of B is first made column-major there.
    ///
    /// # Safety
    /// The operands are readable and not empty, and `destination` has their output shape and meets
    /// its contract. A is contiguous along k, and so is B unless `b_buffer` holds `kc` of its rows.
    pub unsafe fn multiply_as_dots(&self, b_buffer: Option<Buffer>) {
        let ([batch, m, n], k) = (self.operands.output_shape(), self.operands.k());
        for item in 0..batch {
            for k_range in blocks(k, self.kc) {
                let (span, pass) = ([item..item + 1, 0..m, 0..n], Pass::of(&k_range, k));
                let Operands { a, mut b, .. } = self.operands.block(&span, k_range.clone());
                if let Some(buffer) = b_buffer {
                    // SAFETY: `b` is readable, and `buffer` holds it.
                    b = unsafe { self.pack(b, buffer, [1, 1, k_range.len()]) };
                }
                let compute = |[_, rows, _]: &Span, output| {
                    let a = a.map(|a| a.narrow(1, rows.clone()));
                    // SAFETY: `a` and `b` are contiguous along k, and `output` is their destination.
                    unsafe { (self.kernels.call_dot)(self.isa, &get_dot_args(&a, &b, output)) };
                };
                // SAFETY: `span` is within the destination, and `compute` writes each chunk.
                unsafe { self.destination.during(pass).write(&span, [1, 12], compute) };
            }
        }
    }

    /// Computes one item of the batch in each lane. With `buffers`, blocks of A and B are packed.
    ///
    /// # Safety
    /// The operands are readable, not empty, and contiguous along the batch. `destination` is
    /// `[m, n, batch]`, and meets its contract. `buffers` hold [`BATCH_BLOCK_BYTES`] for each element
    /// of a matrix of A and of B.
    pub unsafe fn multiply_batch_last(&self, buffers: Option<[Buffer; 2]>) {
        let ([batch, m, n], k) = (self.operands.output_shape(), self.operands.k());
        let max_items =
            buffers.map_or(batch, |_| BATCH_BLOCK_BYTES / self.operands.a.element_bytes);
        for items in blocks(batch, max_items) {
            for k_range in blocks(k, self.kc) {
                let pass = Pass::of(&k_range, k);
                let Operands { mut a, mut b, .. } =
                    self.operands.block(&[items.clone(), 0..m, 0..n], k_range);
                if let Some([a_buffer, b_buffer]) = buffers {
                    // SAFETY: `a` and `b` are readable, and the buffers hold `max_items` of each.
                    [a, b] = [(a, a_buffer), (b, b_buffer)].map(|(operand, buffer)| unsafe {
                        self.pack(operand, buffer, [1, operand.shape[2] * max_items, max_items])
                    });
                }
                let compute = |[rows, columns, items]: &Span, output| {
                    let args = batch_last::Args {
                        batch: items.len(),
                        rows: rows.len(),
                        columns: columns.len(),
                        depth: a.shape[2],
                        a: a.at([0, rows.start, 0]).cast(),
                        a_strides: [a.strides[1], a.strides[2]],
                        b: b.at([0, 0, columns.start]).cast(),
                        b_strides: [b.strides[1], b.strides[2]],
                        output,
                    };
                    // SAFETY: the batch is contiguous in `a`, `b` and `output`.
                    unsafe { (self.kernels.call_batch_last)(self.isa, &args) };
                };
                let mut span = region_of([m, n, 0]);
                span[2] = items.clone();
                // SAFETY: `span` is within the destination, and `compute` writes each chunk.
                unsafe { self.destination.during(pass).write(&span, [3, 4], compute) };
            }
        }
    }

    /// # Safety
    /// `operand` is readable and not empty, and `buffer` holds it at `strides`.
    unsafe fn pack(&self, operand: Untyped<3>, buffer: Buffer, strides: [usize; 3]) -> Untyped<3> {
        let len = 1 + (0..3).map(|axis| (operand.shape[axis] - 1) * strides[axis]).sum::<usize>();
        let start = buffer.get::<u8>(self.memory, len * operand.element_bytes);
        let packed = Strided::new(start, operand.shape, strides).into();
        let packed = Untyped { element_bytes: operand.element_bytes, ..packed };
        // SAFETY: `operand` is readable, and `packed` is scratch memory of its shape.
        unsafe { copy_untyped(self.isa, operand, packed) };
        packed
    }
}
