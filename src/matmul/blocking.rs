//! Chooses the microkernel, the cache blocks and what to pack, for the [`driver`](super::driver).

use super::{
    format::{Format, Microkernel},
    operands::Operands,
};
use crate::{
    micro::gemm::Tile,
    runtime::{
        Isa,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::blocks::even_block_size,
};

/// The rows of A that are packed at a time: a multiple of most `mr`, and of a cache line.
pub const MC: usize = 96;
/// Up to this `m`, or up to `nr`, packing B costs more than it saves.
pub const UNPACKED_B_MAX_M: usize = 12;
/// Up to this `m`, packing B is a few percent of the work.
const WIDE_BLOCK_MAX_M: usize = 192;
/// Up to this `m`, reading B is all the work.
const GEMV_MAX_M: usize = 4;
/// The rows of an unpacked B that a GEMV reads side by side, which hardware prefetchers can follow.
const GEMV_MIN_KC: usize = 8;
/// The columns of the output that stay in the cache while a GEMV reads those rows.
const GEMV_NC: usize = 4096;
/// `kc` when only a micro-panel of A has to stay in the cache.
pub const MAX_KC: usize = 1024;

/// B is taken in blocks of `kc` words by `nc` columns, and every row of A multiplies each block.
#[derive(Clone, Copy)]
pub struct Blocking {
    pub kernel: Microkernel,
    pub kc: usize,
    pub nc: usize,
    /// The columns of a block that stay in the L2 cache while packed rows of A multiply them.
    pub inner_nc: usize,
    /// Set if A is packed.
    pub a_buffer: Option<Buffer>,
    pub b_packing: Packing,
    pub b_buffer: Buffer,
}

/// How much of B the driver packs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    None,
    /// A padded format cannot read a partial panel in place.
    Remainder,
    All,
}

/// The `f32`s that stay in the L1 cache at any stride, so that packing them gains nothing.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn l1_resident_elements(isa: Isa) -> usize {
    isa.spec_profile().l1_bytes / size_of::<f32>() * 3 / 4
}

#[cfg_attr(not(unoptimized), inline(always))]
pub fn is_b_l1_resident(isa: Isa, Operands { b, .. }: &Operands) -> bool {
    b.shape[1].saturating_mul(b.shape[2].max(b.strides[1])) <= l1_resident_elements(isa)
}

/// Whether rows that are `stride_bytes` apart fall into at most two sets of the L1 cache.
pub fn has_set_conflicts(stride_bytes: usize) -> bool {
    stride_bytes.is_multiple_of(2 << 10)
}

/// The row stride of packed A: whole cache lines, and one more so that rows do not share a set.
pub fn packed_row_stride(kc: usize) -> usize {
    kc.next_multiple_of(16) + 16
}

impl Blocking {
    /// Blocks of operands that the microkernel reads as they are.
    pub fn in_place(kernel: Microkernel, kc: usize, nc: usize) -> Self {
        let (b_packing, b_buffer) = (Packing::None, Buffer::default());
        Self { kernel, kc: kc.max(1), nc, inner_nc: nc, a_buffer: None, b_packing, b_buffer }
    }

    /// Adds the packing buffers to `layout`. `operands` are not empty.
    pub fn select(preferred: Microkernel, operands: &Operands, layout: &mut ScratchLayout) -> Self {
        let (format, [_, _, n]) = (preferred.format, operands.output_shape());
        let access = Access::new(preferred, operands);
        let (kernel, [max_kc, max_nc]) = (access.kernel, access.get_block_shape(n));
        let kc = even_block_size(operands.k().div_ceil(format.kr), max_kc);
        let nc = even_block_size(n.div_ceil(kernel.nr()), max_nc / kernel.nr()) * kernel.nr();
        let (b_packing, packed_columns) = match access.b {
            BAccess::PackPerBlock => (Packing::All, nc),
            BAccess::InPlace | BAccess::InPlacePrefetched if format.is_padded => {
                (Packing::Remainder, kernel.nr())
            }
            _ => (Packing::None, 0),
        };
        let a_bytes = access.m.min(MC) * packed_row_stride(kc) * format.a_word_bytes;
        Self {
            kernel,
            kc,
            nc,
            inner_nc: if access.has_outer_blocks { kernel.tile.block_columns } else { nc },
            a_buffer: access.packs_a.then(|| layout.add::<u8>(a_bytes)),
            b_packing,
            b_buffer: layout.add::<u8>(kc * packed_columns * format.b_word_bytes),
        }
    }

    /// Adds the largest buffers that [`select`](Self::select) takes for up to `n` and `k`.
    pub fn add_max_buffers(kernel: &Microkernel, [n, k]: [usize; 2], layout: &mut ScratchLayout) {
        let (&Format { kr, a_word_bytes, b_word_bytes, .. }, tile) = (kernel.format, kernel.tile);
        let k_words = k.div_ceil(kr);
        let block_words =
            |[kc, nc]: [usize; 2]| k_words.min(kc) * n.min(nc).next_multiple_of(tile.columns);
        let shapes = [get_outer_block(&tile), get_wide_block(&tile), [MAX_KC, tile.columns]];
        layout.add::<u8>(MC * packed_row_stride(k_words.min(MAX_KC)) * a_word_bytes);
        layout.add::<u8>(shapes.map(block_words).into_iter().fold(0, usize::max) * b_word_bytes);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BAccess {
    Prepacked,
    PackPerBlock,
    /// Small, or read in memory order.
    InPlace,
    /// In blocks, each of which is prefetched during the one before.
    InPlacePrefetched,
}

/// How the microkernel reaches the operands.
struct Access {
    kernel: Microkernel,
    /// The rows of A that multiply each element of B.
    m: usize,
    packs_a: bool,
    b: BAccess,
    /// Whether several blocks of B share one packing of A.
    has_outer_blocks: bool,
}

impl Access {
    fn new(mut kernel: Microkernel, operands: &Operands) -> Self {
        let (Microkernel { format, isa, .. }, m) = (kernel, operands.rows_per_b());
        let b = Self::select_b_access(&kernel, operands);
        let is_in_place = matches!(b, BAccess::InPlace | BAccess::InPlacePrefetched);
        // One micro-panel reads B once. Only a B without panels can change its tile.
        if is_in_place && !format.is_padded && (kernel.mr() + 1..=UNPACKED_B_MAX_M).contains(&m) {
            kernel = Some(Microkernel::tallest(format, isa))
                .filter(|tallest| m <= tallest.mr())
                .unwrap_or(kernel);
        }
        let a_len = operands.a.shape[1] * operands.k();
        let is_a_slow_in_place = !operands.a.has_contiguous_rows()
            && a_len > l1_resident_elements(isa)
            && m > UNPACKED_B_MAX_M;
        let must_pack_a = !format.reads_a || is_a_slow_in_place;
        let is_a_large = a_len >= 6 * isa.spec_profile().l2_bytes / format.a_word_bytes;
        let has_outer_blocks = kernel.tile.outer_blocks > 1
            && (must_pack_a || is_a_large)
            && m > WIDE_BLOCK_MAX_M
            && operands.b.shape[2] > 2 * kernel.tile.block_columns
            && !is_in_place;
        Self { kernel, m, packs_a: must_pack_a || has_outer_blocks, b, has_outer_blocks }
    }

    fn select_b_access(kernel: &Microkernel, operands: &Operands) -> BAccess {
        let (Microkernel { format, isa, .. }, m) = (kernel, operands.rows_per_b());
        if operands.packed.is_some() {
            return BAccess::Prepacked;
        }
        // Every row of a panel that is one cache line wide would then fall into the same set.
        let has_conflicts = kernel.nr() * format.b_word_bytes <= isa.spec_profile().line_bytes
            && has_set_conflicts(operands.b.strides[1].wrapping_mul(format.b_word_bytes));
        if format.kr > 1 || !operands.b.has_contiguous_rows() {
            BAccess::PackPerBlock
        } else if is_b_l1_resident(*isa, operands) || (has_conflicts && m <= UNPACKED_B_MAX_M) {
            BAccess::InPlace
        } else if !has_conflicts && m <= UNPACKED_B_MAX_M.max(kernel.nr()) {
            BAccess::InPlacePrefetched
        } else {
            BAccess::PackPerBlock
        }
    }

    /// The largest `[kc, nc]`.
    fn get_block_shape(&self, n: usize) -> [usize; 2] {
        let (&Self { m, packs_a, .. }, tile) = (self, &self.kernel.tile);
        let (mr, kc, nc) = (tile.rows, tile.block_depth, tile.block_columns);
        match self.b {
            // The first micro-panel finds the block prefetched, and the others find it cached.
            BAccess::InPlacePrefetched if m > mr => [kc / 4, nc],
            // More rows need fewer passes over the output.
            BAccess::InPlacePrefetched if m > GEMV_MAX_M => [kc / 8, 4 * nc],
            BAccess::InPlace | BAccess::InPlacePrefetched => {
                [(l1_resident_elements(self.kernel.isa) / n).clamp(GEMV_MIN_KC, MAX_KC), GEMV_NC]
            }
            // One micro-panel reads each panel once, so no block has to stay in the cache.
            BAccess::Prepacked if m <= mr => [MAX_KC, usize::MAX],
            // So few micro-panels are soon done, and the next block must fit beside this one.
            BAccess::Prepacked if !packs_a && m <= 4 * mr => [kc, tile.columns.max(nc / 4)],
            _ if self.has_outer_blocks => get_outer_block(tile),
            // Packing is more of the work here. It is faster on a wide block, and a small one leaves
            // capacity to prefetch the next.
            BAccess::PackPerBlock if m <= WIDE_BLOCK_MAX_M => get_wide_block(tile),
            _ if packs_a => get_wide_block(tile),
            _ => [kc, nc],
        }
    }
}

fn get_outer_block(tile: &Tile) -> [usize; 2] {
    [tile.block_depth, tile.outer_blocks * tile.block_columns]
}

fn get_wide_block(tile: &Tile) -> [usize; 2] {
    [tile.block_depth / 2, tile.block_columns * 3 / 2 / tile.columns * tile.columns]
}
