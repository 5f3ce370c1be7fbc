//! The driver: the loops over cache blocks around the microkernel, for every format.
//!
//! A `kc` × `nc` block of B stays in the L2 cache while every micro-panel of A multiplies it. So B is
//! packed once, A needs no packing if the microkernel can read it, and the output is written along
//! its rows. Each block prefetches the next.

use super::{
    blocking::{Blocking, MC, Packing, packed_row_stride},
    epilogue::{Destination, Pass},
    format::{KernelArgs, KernelOutput},
    operands::{Gather, Operands},
    packed::PackedMatrix,
};
use crate::{
    micro::gemm::{Ahead, Indirection},
    runtime::job::Span,
    tensor::{
        blocks::{aligned_blocks, blocks, even_blocks, range_blocks},
        strided::Strided,
        untyped::Untyped,
    },
};
use core::{iter::once, mem::MaybeUninit, ops::Range};

/// The most runs of a [`Gather`] in one block.
pub const MAX_RUNS: usize = 128;

/// One batched GEMM.
pub struct Driver<'a> {
    pub blocking: &'a Blocking,
    pub operands: &'a Operands<'a>,
    pub gather: Gather,
    /// What the caller reads next, to be prefetched during the last block.
    pub final_hint: Ahead,
    pub destination: &'a Destination<'a, 3>,
    /// The scratch memory that holds the buffers of `blocking`.
    pub memory: *mut u8,
}

/// A block of B. Either it has one run, or its runs are whole.
struct Block {
    items: Range<usize>,
    runs: Range<usize>,
    words: Range<usize>,
    columns: Range<usize>,
}

/// Panels of B as the microkernel reads them. Strides count words.
#[derive(Clone, Copy)]
pub struct Panels {
    pub start: *const u8,
    pub item_stride: usize,
    pub row_stride: usize,
    pub panel_stride: usize,
}

impl Panels {
    /// An operand's B where it lies, from `[item, row of words, column]`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn in_place(operands: &Operands, origin: [usize; 3], nr: usize) -> Self {
        let Some(packed) = operands.packed else {
            let [item_stride, row_stride, _] = operands.b.strides;
            return Self {
                start: operands.b.at(origin),
                item_stride,
                row_stride,
                panel_stride: nr,
            };
        };
        Self::of_packed(packed.matrix, packed.resolve(origin))
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn of_packed(matrix: &PackedMatrix, origin: [usize; 3]) -> Self {
        let (row_stride, panel_stride) = (matrix.nr, matrix.panel_stride());
        Self { start: matrix.at(origin), item_stride: 0, row_stride, panel_stride }
    }

    pub fn to_prefetch_hint(self, word_bytes: usize) -> Ahead {
        Ahead {
            start: self.start,
            row_stride: self.row_stride.wrapping_mul(word_bytes),
            panel_stride: self.panel_stride.wrapping_mul(word_bytes),
        }
    }

    /// The arguments that multiply `a`, which is in words, by `n` columns of these panels.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn to_args(self, a: Untyped<3>, n: usize, output: KernelOutput) -> KernelArgs {
        let ([batch, m, k], [a_item_stride, a_row_stride, a_column_stride]) = (a.shape, a.strides);
        KernelArgs {
            batch,
            rows: m,
            columns: n,
            depth: k,
            a: a.start.cast(),
            a_item_stride,
            a_row_stride,
            a_column_stride,
            b: self.start.cast(),
            b_item_stride: self.item_stride,
            b_row_stride: self.row_stride,
            b_panel_stride: self.panel_stride,
            output,
            ..KernelArgs::default()
        }
    }
}

/// `columns` of a matrix with panels of `nr`, in blocks of at most `nc`. Each block starts on a panel,
/// or else lies within one, as a microkernel call needs.
pub fn panel_blocks(
    Range { start, end }: Range<usize>,
    nr: usize,
    nc: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let aligned = start.next_multiple_of(nr).min(end);
    let head = (start < aligned).then_some(start..aligned);
    head.into_iter().chain(aligned_blocks(aligned..end, nr, (nc / nr).max(1)))
}

impl Driver<'_> {
    /// # Safety
    /// - The operands, as gathered, are readable. They are not empty, except along k.
    /// - `destination` has their output shape, and meets its contract.
    /// - `blocking` was selected for these operands, or for ones that they are a part of.
    /// - Unless `blocking` packs A, A is in the format's words. With a gather, B is packed.
    pub unsafe fn run(&self) {
        let (Blocking { kernel, kc, nc, b_packing, .. }, operands) = (self.blocking, self.operands);
        let ([batch, _, n], run_words) = (operands.output_shape(), self.get_run_words());
        let run_count = self.gather.run_counts[0] * self.gather.run_counts[1];
        let max_runs = if run_count > 1 { (kc / run_words.max(1)).clamp(1, MAX_RUNS) } else { 1 };
        let (nr, first_column) =
            operands.packed.map_or((kernel.nr(), 0), |packed| (packed.matrix.nr, packed.origin[2]));
        let has_item_stride = *b_packing == Packing::None && operands.packed.is_none();
        let max_items = if has_item_stride || operands.shares_b() { batch } else { 1 };
        // Small GEMMs and Winograd's planes are one block, and have no time for the loops below.
        let is_one_block = run_count == 1 && run_words <= *kc && n <= *nc && first_column == 0;
        if is_one_block && *b_packing == Packing::None {
            for items in blocks(batch, max_items) {
                let b = Panels::in_place(operands, [items.start, 0, 0], nr);
                let block = Block { items, runs: 0..1, words: 0..run_words, columns: 0..n };
                let hint = self.get_next_block_hint(&block, true);
                // SAFETY: `block` is all of B for its items, and is at most `kc` × `nc`.
                unsafe { self.multiply_block(&block, b, hint, self.destination) };
            }
            return;
        }

        let remainder_start = if *b_packing == Packing::Remainder { n - n % nr } else { n };
        let column_blocks = panel_blocks(first_column..first_column + remainder_start, nr, *nc)
            .map(|columns| columns.start - first_column..columns.end - first_column)
            .chain(once(remainder_start..n).filter(|columns| !columns.is_empty()));
        for items in blocks(batch, max_items) {
            for columns in column_blocks.clone() {
                let packs_b = *b_packing == Packing::All || columns.start == remainder_start;
                for runs in even_blocks(0..run_count, max_runs) {
                    // With no words, one pass still applies the epilogue.
                    for words in even_blocks(0..run_words.max(1), *kc) {
                        let block = Block {
                            items: items.clone(),
                            runs: runs.clone(),
                            words: words.start..words.end.min(run_words),
                            columns: columns.clone(),
                        };
                        let rows = self.get_b_rows(&block);
                        let pass = Pass {
                            is_first: rows.start == 0,
                            is_last: rows.end == run_count * run_words,
                        };
                        let hint = self.get_next_block_hint(&block, pass.is_last);
                        // SAFETY: `block` is a part of B of at most `kc` × `nc`, or is the remainder.
                        unsafe {
                            let b = match packs_b {
                                true => self.pack_b(&block),
                                false => Panels::in_place(
                                    operands,
                                    [items.start, rows.start, columns.start],
                                    nr,
                                ),
                            };
                            self.multiply_block(&block, b, hint, &self.destination.during(pass));
                        }
                    }
                }
            }
        }
    }

    /// The words in one run of A.
    #[inline]
    fn get_run_words(&self) -> usize {
        match self.blocking.a_buffer {
            Some(_) => self.operands.k().div_ceil(self.blocking.kernel.format.kr),
            None => self.operands.k(),
        }
    }

    /// The rows of words of B in `block`.
    #[inline]
    fn get_b_rows(&self, Block { runs, words, .. }: &Block) -> Range<usize> {
        let start =
            if runs.start > 0 { runs.start * self.get_run_words() } else { 0 } + words.start;
        start..start + runs.len() * words.len()
    }

    /// The elements along k in `block`, which has one run.
    fn get_k_range(&self, Block { words, .. }: &Block) -> Range<usize> {
        let kr = self.blocking.kernel.format.kr;
        words.start * kr..self.operands.k().min(words.end * kr)
    }

    /// Where the block after `block` is read from, to be packed or as it is.
    fn get_next_block_hint(&self, block: &Block, is_last_pass: bool) -> Ahead {
        let (operands, kernel) = (self.operands, &self.blocking.kernel);
        let (Block { items, columns, .. }, [batch, _, n]) = (block, operands.output_shape());
        let origin = match () {
            () if !is_last_pass => [items.start, self.get_b_rows(block).end, columns.start],
            () if columns.end < n => [items.start, 0, columns.end],
            () if items.end < batch && operands.packed.is_some() => [items.end, 0, 0],
            () => return self.final_hint,
        };
        let panels = Panels::in_place(operands, origin, kernel.nr());
        let row_stride = match operands.b.strides {
            // Each item would prefetch it again.
            _ if items.len() > 1 => return Ahead::default(),
            _ if operands.packed.is_some() => panels.row_stride,
            // A column-major block is prefetched as its transpose.
            [_, stride, 1] | [_, 1, stride] if kernel.format.kr == 1 => stride,
            _ => return Ahead::default(),
        };
        Panels { row_stride, ..panels }.to_prefetch_hint(kernel.format.b_word_bytes)
    }

    /// # Safety
    /// As for [`run`](Self::run), and `block` is a part of an unpacked B that fits the buffer.
    unsafe fn pack_b(&self, block @ Block { items, words, columns, .. }: &Block) -> Panels {
        let Blocking { kernel, b_buffer, .. } = self.blocking;
        let (nr, region) = (kernel.nr(), [self.get_k_range(block), columns.clone()]);
        let word_count = words.len() * columns.len().next_multiple_of(nr);
        let start = b_buffer.get(self.memory, word_count * kernel.format.b_word_bytes);
        let b = self.operands.b.map(|b| b.matrix(items.start).part(&region));
        // SAFETY: `b` is readable, and `start` has the capacity for its whole panels.
        unsafe { (kernel.format.pack_b)(kernel.isa, b, start, nr) };
        Panels { start, item_stride: 0, row_stride: nr, panel_stride: words.len() * nr }
    }

    /// Multiplies every row of A by `block`, whose panels are `b`.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and `block` is a part of B of at most `kc` × `nc`.
    unsafe fn multiply_block(
        &self,
        block: &Block,
        b: Panels,
        hint: Ahead,
        destination: &Destination<3>,
    ) {
        let (Block { items, runs, words, columns }, a) = (block, self.operands.a);
        if self.blocking.a_buffer.is_some() {
            // SAFETY: the caller vouches for `block` and `b`.
            return unsafe { self.pack_a_and_multiply(block, b, hint, destination) };
        }
        let Gather { row_offsets, run_counts, run_strides } = self.gather;
        let mut offsets = [MaybeUninit::<usize>::uninit(); MAX_RUNS];
        let mut indirection = Indirection { rows: row_offsets, ..Indirection::default() };
        if run_counts != [1, 1] {
            for (offset, run) in offsets.iter_mut().zip(runs.clone()) {
                offset.write(
                    run / run_counts[1] * run_strides[0] + run % run_counts[1] * run_strides[1],
                );
            }
            (indirection.runs, indirection.run_count) = (offsets.as_ptr().cast(), runs.len());
        }
        let a = Untyped {
            start: a.at([items.start, 0, words.start]),
            shape: [items.len(), a.shape[1], words.len()],
            ..a
        };
        let span = [items.clone(), 0..a.shape[1], columns.clone()];
        // SAFETY: `a` and `b` are the operands of `span`, and `offsets` has each of `runs`.
        unsafe { self.call_kernel(a, indirection, b, hint, destination, &span) };
    }

    /// # Safety
    /// As for [`multiply_block`](Self::multiply_block), and the blocking packs A.
    unsafe fn pack_a_and_multiply(
        &self,
        block: &Block,
        b: Panels,
        hint: Ahead,
        destination: &Destination<3>,
    ) {
        let Blocking { kernel, inner_nc, a_buffer, .. } = self.blocking;
        let (Block { items, words, columns, .. }, format) = (block, kernel.format);
        let (m, k_range) = (self.operands.a.shape[1], self.get_k_range(block));
        let row_stride = packed_row_stride(words.len());
        let bytes = m.min(MC) * row_stride * format.a_word_bytes;
        let start = a_buffer.unwrap_or_default().get(self.memory, bytes);
        for item in items.clone() {
            let get_panels = |column: usize| {
                let offset = (item - items.start) * b.item_stride
                    + (column - columns.start) / kernel.nr() * b.panel_stride;
                Panels { start: b.start.wrapping_add(offset * format.b_word_bytes), ..b }
            };
            for rows in blocks(m, MC) {
                let packed = Strided::new(start, [1, rows.len(), words.len()], [0, row_stride, 1]);
                let packed = Untyped { element_bytes: format.a_word_bytes, ..packed.into() };
                let a = self.operands.a.map(|a| {
                    a.part(&[item..item + 1, rows.clone(), k_range.clone()]).pad_to_rank()
                });
                // SAFETY: `a` is readable, and the buffer has the capacity for `rows`.
                unsafe {
                    for row in (0..rows.len()).take_while(|_| k_range.len() % format.kr > 0) {
                        packed.at([0, row, words.len() - 1]).write_bytes(0, format.a_word_bytes);
                    }
                    (format.pack_a)(kernel.isa, a, start, [0, 0, row_stride]);
                }
                let is_last = item + 1 == items.end && m - rows.end < MC / 2;
                for inner in range_blocks(columns.clone(), *inner_nc) {
                    let hint = match inner.end < columns.end {
                        true => get_panels(inner.end).to_prefetch_hint(format.b_word_bytes),
                        false if is_last => hint,
                        false => Ahead::default(),
                    };
                    let (b, span) =
                        (get_panels(inner.start), [item..item + 1, rows.clone(), inner]);
                    // SAFETY: `packed` and `b` are the operands of `span`, which starts on a panel.
                    unsafe {
                        self.call_kernel(
                            packed,
                            Indirection::default(),
                            b,
                            hint,
                            destination,
                            &span,
                        )
                    };
                }
            }
        }
    }

    /// Computes `span` of `destination`, in the chunks that its epilogue asks for.
    ///
    /// # Safety
    /// `a`, gathered by `indirection`, and `b` are the readable operands of `span`, in words.
    #[inline]
    unsafe fn call_kernel(
        &self,
        a: Untyped<3>,
        indirection: Indirection,
        b: Panels,
        hint: Ahead,
        destination: &Destination<3>,
        span: &Span,
    ) {
        let kernel = &self.blocking.kernel;
        let compute = |[items, rows, columns]: &Span, output| {
            let (item, row) = (items.start - span[0].start, rows.start - span[1].start);
            let (table, shape) = (indirection.rows, [items.len(), rows.len(), a.shape[2]]);
            let (row, table) =
                if table.is_null() { (row, table) } else { (0, table.wrapping_add(row)) };
            let a = Untyped { start: a.at([item, row, 0]), shape, ..a };
            let b_offset = item * b.item_stride * kernel.format.b_word_bytes;
            let b = Panels { start: b.start.wrapping_add(b_offset), ..b };
            let is_last = rows.end == span[1].end && items.end == span[0].end;
            let args = KernelArgs {
                indirection: Indirection { rows: table, ..indirection },
                ahead: if is_last { hint } else { Ahead::default() },
                ..b.to_args(a, columns.len(), output)
            };
            // SAFETY: `a` and `b` are the operands of the chunk, and `output` is its destination.
            unsafe { kernel.call(&args) };
        };
        // SAFETY: `span` is within `destination`, and `compute` writes each chunk.
        unsafe { destination.write(span, [1, kernel.mr()], compute) };
    }
}
