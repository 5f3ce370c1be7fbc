//! A batched GEMM with its method chosen, as a job that can be partitioned.

#[cfg(feature = "int8")]
use super::sums::sum_columns;
use super::{
    epilogue::{Buffers, Destination, Epilogue, OutputType, Pass, Producer},
    format::{Format, Microkernel},
    method::{Method, prefers_transpose},
    operands::{Operands, stack_rows, transpose_matrices},
};
use crate::{
    micro::KernelInfo,
    runtime::{
        Isa,
        job::{Grain, Job, Span},
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{
        blocks::{block_grid, blocks, even_block_size, region_of},
        untyped::Untyped,
    },
};

/// The columns of a block of the output that passes through scratch memory. Few rows get more, so that
/// an unpacked B is still read in long runs.
const BLOCK_COLUMNS: [usize; 2] = [256, 4096];
/// The most rows in such a block.
const MAX_BLOCK_ROWS: usize = 4096;
/// The most passes that add to one floating-point accumulator. Each adds a rounding error that is
/// relative to the whole sum, so more are summed in groups.
const MAX_PASSES: usize = 4096;

/// The elements of such a block: they stay in the L2 cache, and their rows repay packing B again.
fn get_max_block_len(isa: Isa) -> usize {
    (isa.profile().l2_bytes * 3 / 8 / size_of::<f32>())
        .clamp(4 * BLOCK_COLUMNS[1], 32 * BLOCK_COLUMNS[1])
}

#[derive(Clone, Copy)]
pub struct MatmulJob<'a> {
    kernel: Microkernel,
    operands: Operands<'a>,
    epilogue: Epilogue<'a, 3>,
    method: Method,
    /// Whether the GEMM is the transpose of the caller's.
    is_transposed: bool,
    /// The most `[rows, columns]` in a block of the output, if it passes through scratch memory.
    max_block: Option<[usize; 2]>,
    buffers: Buffers,
    /// For a long k: its elements in a group of passes, and a group's accumulators.
    groups: Option<(usize, Buffer)>,
    scratch_bytes: usize,
}

impl<'a> MatmulJob<'a> {
    /// `operands` have the types of `format`, and `epilogue` has their output shape.
    pub fn new(
        isa: Isa,
        format: &'static Format,
        mut operands: Operands<'a>,
        mut epilogue: Epilogue<'a, 3>,
    ) -> Self {
        let (kernel, mut layout) = (Microkernel::preferred(format, isa), ScratchLayout::default());
        let is_transposed = prefers_transpose(&kernel, &operands, &epilogue);
        if is_transposed {
            (operands, epilogue) = (operands.transposed(), epilogue.map(transpose_matrices));
        }
        let method = Method::select(kernel, &operands, &epilogue, &mut layout);
        let (k, pass_len) = (operands.k(), method.get_pass_len());
        let is_long = format.integers.is_none() && k > pass_len.saturating_mul(MAX_PASSES);
        let needs_buffers = epilogue.needs_buffers() && !matches!(method, Method::BatchLast { .. });
        let (mut max_block, mut buffers, mut groups) = (None, Buffers::default(), None);
        if (needs_buffers || is_long) && !epilogue.y.is_empty() {
            let ([batch, m, n], max_len) = (epilogue.y.shape, get_max_block_len(isa));
            let max_columns = (max_len / (batch * m)).clamp(BLOCK_COLUMNS[0], BLOCK_COLUMNS[1]);
            let columns = n.min((max_columns / kernel.nr()).max(1) * kernel.nr());
            let rows = (batch * m).min(max_len / columns).min(MAX_BLOCK_ROWS);
            max_block = Some([rows, columns]);
            if needs_buffers {
                buffers = Buffers::new(
                    &mut layout,
                    epilogue.output_type(),
                    rows * columns,
                    [rows, columns],
                );
            }
            if is_long {
                let group_len = (k / pass_len).isqrt().max(MAX_PASSES / 4) * pass_len;
                groups =
                    Some((group_len, layout.add::<u8>(rows * columns * format.accumulator_bytes)));
            }
        }
        let scratch_bytes = layout.bytes();
        Self {
            kernel,
            operands,
            epilogue,
            method,
            is_transposed,
            max_block,
            buffers,
            groups,
            scratch_bytes,
        }
    }

    /// No job for `[m, n, k]` takes more scratch memory than this, at any strides and batch size.
    pub fn get_max_scratch_bytes(
        isa: Isa,
        format: &'static Format,
        output: OutputType,
        [m, n, k]: [usize; 3],
    ) -> usize {
        let (mut layout, len) = (ScratchLayout::default(), get_max_block_len(isa));
        Method::add_max_buffers(&Microkernel::preferred(format, isa), [m.max(n), k], &mut layout);
        Buffers::new(&mut layout, output, len, [MAX_BLOCK_ROWS, BLOCK_COLUMNS[1]]);
        if format.integers.is_none() && k > MAX_PASSES {
            layout.add::<u8>(len * format.accumulator_bytes);
        }
        layout.bytes()
    }

    /// The kernel that does the arithmetic.
    pub fn get_kernel_info(&self) -> &'static KernelInfo {
        self.method.get_kernel_info(self.kernel.isa)
    }

    fn swap_if_transposed<T>(&self, [batch, rows, columns]: [T; 3]) -> [T; 3] {
        if self.is_transposed { [batch, columns, rows] } else { [batch, rows, columns] }
    }

    /// # Safety
    /// As for [`Job::run`], and the two are a part of the job that fits its buffers.
    unsafe fn run_block(&self, operands: &Operands, epilogue: &Epilogue<3>, memory: *mut u8) {
        let (isa, block) = (self.kernel.isa, Block { job: self, operands, memory });
        // SAFETY: the caller vouches for the part, and batch-last kernels take the batch as columns.
        unsafe {
            match self.method {
                Method::BatchLast { .. } => epilogue.map(|tensor| tensor.permute([1, 2, 0])).write(
                    isa,
                    &self.buffers,
                    memory,
                    &block,
                ),
                _ => epilogue.write(isa, &self.buffers, memory, &block),
            }
        }
    }
}

impl Job for MatmulJob<'_> {
    fn extent(&self) -> [usize; 3] {
        self.swap_if_transposed(self.epilogue.y.shape)
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    fn duration(&self) -> f32 {
        let (Operands { a, b, .. }, y) = (self.operands, self.epilogue.y);
        let (Microkernel { format, isa, .. }, profile) = (self.kernel, self.kernel.isa.profile());
        let lanes = isa.lanes() * size_of::<f32>() * format.kr;
        let multiply_adds = a.bytes() / a.element_bytes as f32
            * y.shape[2] as f32
            * format.accumulator_bytes as f32
            / lanes as f32;
        let b_items = if self.operands.shares_b() { 1 } else { b.shape[0] };
        let b_bytes = Untyped { shape: [b_items, b.shape[1], b.shape[2]], ..b }.bytes();
        profile
            .time_multiply_adds(multiply_adds)
            .max(profile.time_bytes(a.bytes() + b_bytes + y.bytes()))
    }

    /// A partition of the columns shares out the packing of B too.
    fn grain(&self) -> [Grain; 2] {
        let rows = Grain { step: self.kernel.mr(), weight: 1.0 };
        let columns = Grain { step: self.kernel.nr(), weight: 2.0 };
        if self.is_transposed { [columns, rows] } else { [rows, columns] }
    }

    unsafe fn run(&self, span: Span, memory: *mut u8) {
        let (span, [batch, m, n]) = (self.swap_if_transposed(span), self.epilogue.y.shape);
        let fits =
            self.max_block.is_none_or(|[max_rows, max_columns]| m <= max_rows && n <= max_columns);
        if batch == 1 && fits && span[1].len() == m && span[2].len() == n {
            // SAFETY: `span` is the whole job, which fits its buffers. Copying it would slow a small one.
            return unsafe { self.run_block(&self.operands, &self.epilogue, memory) };
        }
        let (mut operands, mut epilogue) = (self.operands.part(&span), self.epilogue.part(&span));
        if span[0].len() > 1
            && !matches!(self.method, Method::BatchLast { .. })
            && let Some(stacked) = operands.stacked().zip(epilogue.try_map(stack_rows))
        {
            (operands, epilogue) = stacked;
        }
        let Some([max_rows, columns]) = self.max_block else {
            // SAFETY: these are `span` of the job, which needs no buffers.
            return unsafe { self.run_block(&operands, &epilogue, memory) };
        };
        let [batch, m, n] = epilogue.y.shape;
        let rows = even_block_size(m, max_rows);
        // A block of a quantized GEMM has one set of column sums.
        let has_one_b = self.kernel.format.integers.is_some() && !operands.shares_b();
        let items = if has_one_b { 1 } else { max_rows / rows };
        // The rows are innermost, so that a block of B stays in the cache.
        for [items, columns, rows] in block_grid(&[0..batch, 0..n, 0..m], [items, columns, rows]) {
            let block = [items, rows, columns];
            // SAFETY: `block` is a part of `span`, of at most `max_block`.
            unsafe { self.run_block(&operands.part(&block), &epilogue.part(&block), memory) };
        }
    }
}

/// The operands of one block of a job's output.
struct Block<'a> {
    job: &'a MatmulJob<'a>,
    operands: &'a Operands<'a>,
    memory: *mut u8,
}

impl Producer<3> for Block<'_> {
    unsafe fn compute(&self, destination: &Destination<3>) {
        let (&Self { job, operands, memory }, k) = (self, self.operands.k());
        let run = |operands: &Operands, destination: &Destination<3>| {
            // SAFETY: these are a part of the job along k, and the block's destination or a copy.
            unsafe { job.method.run(job.kernel.isa, operands, destination, memory) };
        };
        let Some((group_len, buffer)) = job.groups else { return run(operands, destination) };
        let bytes =
            destination.shape().iter().product::<usize>() * job.kernel.format.accumulator_bytes;
        let partial = destination.redirect(buffer.get(memory, bytes));
        // The last pass is on its own, since it must add to the total and apply the epilogue.
        let last_start = (k - 1) / job.method.get_pass_len() * job.method.get_pass_len();
        for k_range in blocks(last_start, group_len).chain(core::iter::once(last_start..k)) {
            let pass = Pass::of(&k_range, k);
            let group = operands.block(&region_of(operands.output_shape()), k_range);
            if pass.is_first || pass.is_last {
                run(&group, &destination.during(pass));
            } else {
                run(&group, &partial);
                // SAFETY: the first group has written `destination`, and this one `partial`.
                unsafe { destination.add_partial(&partial) };
            }
        }
    }

    #[cfg(feature = "int8")]
    unsafe fn sum_b_columns(&self, sums: *mut i32) {
        let Operands { b, packed, .. } = self.operands;
        // SAFETY: B is readable, and `sums` is writable for its columns.
        unsafe {
            match packed {
                Some(packed) => {
                    let [item, _, column] = packed.origin;
                    sums.copy_from_nonoverlapping(
                        packed.matrix.column_sums(item, column),
                        b.shape[2],
                    )
                }
                None => sum_columns(self.job.kernel.isa, b.typed().matrix(0), true, sums),
            }
        }
    }

    #[cfg(feature = "int8")]
    unsafe fn sum_a_rows(&self, sums: crate::tensor::strided::Strided<i32, 3>) -> usize {
        let (Microkernel { format, isa, .. }, a) = (self.job.kernel, self.operands.a.typed());
        let integers = format.integers.as_ref().expect("only integer formats are quantized");
        let (offset, mut buffer) = ((a.shape[2] as i32).wrapping_mul(integers.a_offset), [0; 64]);
        for [items, rows] in block_grid(&[0..a.shape[0], 0..a.shape[1]], [1, buffer.len()]) {
            let columns = a.matrix(items.start).narrow(0, rows.clone()).transpose();
            // SAFETY: A is readable, `buffer` holds `rows`, and `sums` has each of them.
            unsafe {
                sum_columns(isa, columns, integers.a_is_signed, buffer.as_mut_ptr());
                for (row, sum) in rows.zip(buffer) {
                    sums.at([items.start, row, 0]).write(sum.wrapping_add(offset));
                }
            }
        }
        a.shape[2]
    }
}
