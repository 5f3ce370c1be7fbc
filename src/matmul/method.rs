//! Chooses how a strided GEMM is computed, from its shape and strides.
//!
//! The choice is made for the whole GEMM, so every part of a task sums in the same order.

use super::{
    blocking::{
        Blocking, MAX_KC, UNPACKED_B_MAX_M, has_set_conflicts, is_b_l1_resident,
        l1_resident_elements,
    },
    driver::{Driver, Panels},
    epilogue::{Destination, Epilogue},
    format::{Format, Microkernel, UnpackedKernels},
    operands::{Gather, Operands},
    unpacked::{
        BATCH_BLOCK_BYTES, MAX_TRANSPOSED_ELEMENTS, Unpacked, get_dot_args, multiply_transposed_b,
    },
};
use crate::{
    micro::{
        Family, KernelInfo, Sum, dot,
        gemm::{self, Ahead},
    },
    runtime::{
        Isa,
        job::Span,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::blocks::{even_block_size, region_of},
};

/// So few outputs are done before any packing would be.
const DOT_MAX_OUTPUTS: usize = 16;
/// Up to this `n`, the lanes of a register tile would be mostly idle.
const DOT_MAX_N: usize = 4;
/// The `k` that repays a dot product's horizontal sum.
const DOT_MIN_K: usize = 32;
/// The most bytes that the batch-last method packs.
const BATCH_LAST_MAX_PACKED_BYTES: usize = 192 << 10;

#[derive(Clone, Copy)]
pub enum Method {
    Tiles(Blocking),
    /// Register tiles, on a small column-major B that is transposed whole.
    TransposedB(Microkernel),
    Dots {
        kernels: &'static UnpackedKernels,
        kc: usize,
        b_buffer: Option<Buffer>,
    },
    BatchLast {
        kernels: &'static UnpackedKernels,
        buffers: Option<[Buffer; 2]>,
    },
}

/// The methods that need no blocks and no scratch memory.
#[derive(Clone, Copy)]
enum Unblocked {
    Tiles,
    TransposedB,
    Dots,
}

/// Cheap enough to run before each tiny GEMM.
#[cfg_attr(not(unoptimized), inline(always))]
fn select_unblocked(isa: Isa, operands: &Operands) -> Option<Unblocked> {
    let Operands { a, b, packed } = operands;
    let ([_, m, k], n, rows) = (a.shape, b.shape[2], operands.rows_per_b());
    let is_a_small = m * k <= l1_resident_elements(isa);
    if b.has_contiguous_rows()
        && (a.has_contiguous_rows() || is_a_small)
        && is_b_l1_resident(isa, operands)
        && !is_thin(operands)
    {
        Some(Unblocked::Tiles)
    } else if b.strides[1] != 1 || k == 0 || packed.is_some() {
        None
    } else if a.has_contiguous_rows()
        && (rows * n <= DOT_MAX_OUTPUTS || (n > 1 && (rows <= 2 || is_thin(operands))))
    {
        Some(Unblocked::Dots)
    } else {
        (n > 1 && k * n <= MAX_TRANSPOSED_ELEMENTS && is_a_small).then_some(Unblocked::TransposedB)
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
fn is_thin(operands: &Operands) -> bool {
    operands.b.shape[2] <= DOT_MAX_N && operands.k() >= DOT_MIN_K && operands.packed.is_none()
}

/// Each lane of a dot product sums at most [`MAX_KC`] terms, like an accumulator of a tile.
#[cfg_attr(not(unoptimized), inline(always))]
fn get_max_dot_kc(isa: Isa) -> usize {
    MAX_KC * isa.lanes()
}

/// Computes a single GEMM of `T` with one kernel call, if it needs no blocks, and says whether it did.
///
/// # Safety
/// `operands` are readable, `epilogue` meets its contract for them, and `format` is the one of `T`.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run_if_unblocked<T: gemm::Format<A = T, B = T, Sum = T> + Sum>(
    isa: Isa,
    format: &'static Format,
    operands: &Operands,
    epilogue: &Epilogue<3>,
) -> bool
where
    gemm::Args<T>: Family<Tile = gemm::Tile>,
    dot::Args<T>: Family,
{
    // An empty output may have any number of rows, which a kernel would iterate over.
    let is_single = epilogue.y.shape[0] == 1 && !epilogue.y.is_empty();
    let Some(output) = epilogue.to_kernel_output().filter(|_| is_single) else { return false };
    let Operands { a, b, .. } = operands;
    // SAFETY: each kernel comes from `isa`, and `select_unblocked` has checked the strides for it.
    unsafe {
        match select_unblocked(isa, operands) {
            Some(Unblocked::Tiles) => {
                let kernel = gemm::Kernel::<T>::best(isa);
                let panels = Panels::in_place(operands, [0; 3], kernel.tile().columns);
                kernel.call(&panels.to_args(*a, b.shape[2], output).cast());
            }
            // The copy lets the other arms keep the operands in registers.
            Some(Unblocked::TransposedB) => {
                multiply_transposed_b(&Microkernel::preferred(format, isa), &{ *operands }, output)
            }
            Some(Unblocked::Dots) if operands.k() <= get_max_dot_kc(isa) => {
                dot::Kernel::<T>::best(isa).call(&get_dot_args(a, b, output).cast())
            }
            _ => return false,
        }
    }
    true
}

/// Kernels write rows. One column, or a column-major output, is the rows of the transpose.
pub fn prefers_transpose(
    kernel: &Microkernel,
    operands: &Operands,
    epilogue: &Epilogue<3>,
) -> bool {
    let ([batch, _, n], has_rows) = (epilogue.y.shape, epilogue.is_contiguous_along(2));
    kernel.format.unpacked.is_some()
        && operands.packed.is_none()
        && !epilogue.has_column_terms()
        && (n == 1 || !has_rows)
        && epilogue.is_contiguous_along(1)
        && !(batch == 1 && has_rows && select_unblocked(kernel.isa, operands).is_some())
}

impl Method {
    /// Adds the packing buffers to `layout`.
    pub fn select(
        kernel: Microkernel,
        operands: &Operands,
        epilogue: &Epilogue<3>,
        layout: &mut ScratchLayout,
    ) -> Self {
        let single_block = || Self::Tiles(Blocking::in_place(kernel, operands.k(), usize::MAX));
        if operands.k() == 0 || epilogue.y.is_empty() {
            return single_block();
        }
        if let Some(kernels) = &kernel.format.unpacked {
            if epilogue.is_contiguous_along(0)
                && !epilogue.has_column_terms()
                && let Some(method) = Self::select_batch_last(kernels, operands, layout)
            {
                return method;
            }
            let kc = even_block_size(operands.k(), get_max_dot_kc(kernel.isa));
            let dots = Self::Dots { kernels, kc, b_buffer: None };
            match select_unblocked(kernel.isa, operands) {
                Some(Unblocked::Tiles) => return single_block(),
                Some(Unblocked::TransposedB) => return Self::TransposedB(kernel),
                Some(Unblocked::Dots) => return dots,
                None if !operands.a.has_contiguous_rows() || operands.packed.is_some() => {}
                None => {
                    let ([_, k, n], rows) = (operands.b.shape, operands.rows_per_b());
                    if operands.b.strides[1] == 1 {
                        // Horizontal sums cost more than packing B, once many rows share that.
                        if rows <= (k / 16).clamp(2, UNPACKED_B_MAX_M) || is_thin(operands) {
                            return dots;
                        }
                    } else if is_thin(operands) && rows > DOT_MAX_N && n < kernel.nr() / 2 {
                        let kc = even_block_size(k, MAX_KC);
                        let b_buffer = Some(layout.add::<u8>(kc * n * operands.b.element_bytes));
                        return Self::Dots { kernels, kc, b_buffer };
                    }
                }
            }
        }
        Self::Tiles(Blocking::select(kernel, operands, layout))
    }

    fn select_batch_last(
        kernels: &'static UnpackedKernels,
        Operands { a, b, .. }: &Operands,
        layout: &mut ScratchLayout,
    ) -> Option<Self> {
        let ([batch, m, k], n) = (a.shape, b.shape[2]);
        if batch == 1 || a.strides[0] != 1 || b.strides[0] != 1 {
            return None;
        }
        let bytes = [m, n].map(|len| (len * k).saturating_mul(BATCH_BLOCK_BYTES));
        let packs = m.min(n) > 4
            && has_set_conflicts(a.strides[1].wrapping_mul(a.element_bytes))
            && bytes[0].saturating_add(bytes[1]) <= BATCH_LAST_MAX_PACKED_BYTES;
        Some(Self::BatchLast {
            kernels,
            buffers: packs.then(|| bytes.map(|len| layout.add::<u8>(len))),
        })
    }

    /// Adds the largest buffers that [`select`](Self::select) takes for up to `n` and `k`.
    pub fn add_max_buffers(kernel: &Microkernel, shape: [usize; 2], layout: &mut ScratchLayout) {
        let mut tiles = ScratchLayout::default();
        Blocking::add_max_buffers(kernel, shape, &mut tiles);
        // Each of the two batch-last buffers is padded. Those of the dot products are smaller.
        layout.add::<u8>(tiles.bytes().max(BATCH_LAST_MAX_PACKED_BYTES));
        layout.add::<u8>(1);
    }

    /// The kernel that does the arithmetic.
    pub fn get_kernel_info(&self, isa: Isa) -> &'static KernelInfo {
        match self {
            Self::Tiles(Blocking { kernel, .. }) | Self::TransposedB(kernel) => kernel.info,
            Self::Dots { kernels, .. } => (kernels.get_dot)(isa),
            Self::BatchLast { kernels, .. } => (kernels.get_batch_last)(isa),
        }
    }

    /// The elements along k that one pass over the output sums.
    pub fn get_pass_len(&self) -> usize {
        match self {
            Self::Tiles(Blocking { kernel, kc, .. }) => kc * kernel.format.kr,
            Self::TransposedB(_) => MAX_TRANSPOSED_ELEMENTS,
            Self::Dots { kc, .. } => *kc,
            Self::BatchLast { .. } => MAX_KC,
        }
    }

    /// # Safety
    /// - `operands` are readable, and not empty except along k. `self` was selected for them, or for
    ///   ones that they are a part of.
    /// - `destination` meets its contract. It is `[batch, m, n]`, or for batch-last `[m, n, batch]`.
    /// - `memory` is scratch memory of the layout that `select` added to.
    pub unsafe fn run(
        &self,
        isa: Isa,
        operands: &Operands,
        destination: &Destination<3>,
        memory: *mut u8,
    ) {
        let kc = self.get_pass_len();
        let unpacked = |kernels| Unpacked { isa, kernels, kc, operands, destination, memory };
        // SAFETY: `select` has checked the strides for each method, and sized its buffers.
        unsafe {
            match *self {
                Self::Tiles(ref blocking) => {
                    let (gather, final_hint) = (Gather::NONE, Ahead::default());
                    Driver { blocking, operands, gather, final_hint, destination, memory }.run()
                }
                Self::TransposedB(ref kernel) => {
                    let compute = |chunk: &Span, output| {
                        multiply_transposed_b(kernel, &operands.part(chunk), output)
                    };
                    destination.write(
                        &region_of(operands.output_shape()),
                        [1, 8 * kernel.mr()],
                        compute,
                    )
                }
                Self::Dots { kernels, b_buffer, .. } => {
                    unpacked(kernels).multiply_as_dots(b_buffer)
                }
                Self::BatchLast { kernels, buffers } => {
                    unpacked(kernels).multiply_batch_last(buffers)
                }
            }
        }
    }
}
