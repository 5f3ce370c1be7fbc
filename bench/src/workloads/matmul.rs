//! Workloads of the matrix products, in every format.

use bytemuck::Pod;
use ukern::micro::gemm::{Format, Output};
use ukern::micro::{Family, Kernel, Sum, batch_last, dot, gemm, requantize};

use super::{Builder, Workload, build};
use crate::limits::{Operation, Work};
use crate::{Buffer, Random};

pub const FAMILIES: &[Builder] = &[
    |name| build(name, batch_last::<f32>),
    |name| build(name, batch_last::<f64>),
    |name| build(name, dot::<f32>),
    |name| build(name, dot::<f64>),
    |name| build(name, gemm::<f32>),
    |name| build(name, gemm::<f64>),
    |name| build(name, gemm::<gemm::F32xF16>),
    |name| build(name, gemm::<gemm::F32xBf16>),
    |name| build(name, gemm::<gemm::Bf16Pairs>),
    |name| build(name, gemm::<gemm::I16xI8Pairs>),
    |name| build(name, gemm::<gemm::I16Pairs>),
    |name| build(name, gemm::<gemm::U8xI8Quads>),
    |name| build(name, gemm::<gemm::I8Quads>),
    |name| build(name, requantize),
];

/// One packed block of b, as the operator makes it, times about a hundred rows of a.
fn gemm<F: Format<A: Random, B: Random, Sum: Pod>>(kernel: &'static gemm::Kernel<F>) -> Workload
where
    gemm::Args<F>: Family<Tile = gemm::Tile>,
{
    let tile = kernel.tile();
    let words @ [rows, columns, depth] =
        [96_usize.next_multiple_of(tile.rows), tile.block_columns, tile.block_depth];
    let mut matrices = Matrices::new(1, words);
    let args = gemm::Args {
        rows,
        columns,
        depth,
        a: matrices.a.as_ptr(),
        a_row_stride: depth,
        b: matrices.b.as_ptr(),
        b_row_stride: tile.columns,
        b_panel_stride: tile.columns * depth,
        output: matrices.output(columns),
        ..Default::default()
    };
    // SAFETY: the matrices are dense and of this shape, and a block is a whole number of panels.
    unsafe { matrices.workload(kernel, args, F::GROUP) }
}

/// A thin product: one strip of rows times a column-major b.
fn dot<T: Sum + Random>(kernel: &'static dot::Kernel<T>) -> Workload
where
    dot::Args<T>: Family<Tile = dot::Tile>,
{
    const COLUMN_BYTES: usize = 2 << 10;
    let tile = kernel.tile();
    let shape @ [rows, columns, depth] =
        [tile.rows, 64_usize.next_multiple_of(tile.columns), COLUMN_BYTES / size_of::<T>()];
    let mut matrices = Matrices::new(1, shape);
    let args = dot::Args {
        rows,
        columns,
        depth,
        a: matrices.a.as_ptr(),
        a_row_stride: depth,
        b: matrices.b.as_ptr(),
        b_column_stride: depth,
        output: matrices.output(columns),
    };
    // SAFETY: the matrices are dense and of this shape.
    unsafe { matrices.workload(kernel, args, 1) }
}

/// Small products, in a batch of an odd number of cache lines so that they spread over its sets.
fn batch_last<T: Sum + Random>(kernel: &'static batch_last::Kernel<T>) -> Workload
where
    batch_last::Args<T>: Family,
{
    let batch = 15 * 64 / size_of::<T>();
    let shape @ [rows, columns, depth] = [6, 8, 8];
    let mut matrices = Matrices::new(batch, shape);
    let args = batch_last::Args {
        batch,
        rows,
        columns,
        depth,
        a: matrices.a.as_ptr(),
        a_strides: [depth * batch, batch],
        b: matrices.b.as_ptr(),
        b_strides: [columns * batch, batch],
        output: Output { y_item_stride: columns * batch, ..matrices.output(batch) },
    };
    // SAFETY: the matrices are dense and of this shape, with the batch innermost.
    unsafe { matrices.workload(kernel, args, 1) }
}

/// A chunk of accumulators in the L1 cache, to `i8` with a scale for each column.
fn requantize(kernel: &'static requantize::Kernel) -> Workload {
    let [rows, columns] = [32, 128];
    let [accumulators, offsets] = [rows * columns, columns].map(Buffer::<u32>::random);
    let (scales, mut y) = (Buffer::<f32>::random(columns), Buffer::<u8>::zeroed(rows * columns));
    let args = requantize::Args {
        rows,
        columns,
        accumulators: accumulators.as_ptr(),
        accumulator_stride: columns,
        column_offsets: offsets.as_ptr().cast(),
        scales: scales.as_ptr(),
        scale_stride: 1,
        conversion: requantize::Conversion::Byte { is_signed: true, zero: 0, limits: [-128, 127] },
        y: y.as_mut_ptr(),
        y_stride: columns,
        ..Default::default()
    };
    let work = Work::Pass { read: size_of_val(&*accumulators), written: y.len() };
    let (operands, description) =
        ((accumulators, offsets, scales, y), format!("{rows}×{columns} to i8"));
    // SAFETY: the matrices are dense, and each term has `columns` values.
    unsafe { Workload::new(kernel, vec![args], operands, work, description) }
}

struct Matrices<A, B, Y> {
    batch: usize,
    /// `[rows, columns, depth]`, with the depth in words.
    shape: [usize; 3],
    a: Buffer<A>,
    b: Buffer<B>,
    y: Buffer<Y>,
}

impl<A: Random, B: Random, Y: Sum + Pod> Matrices<A, B, Y> {
    fn new(batch: usize, shape @ [rows, columns, depth]: [usize; 3]) -> Self {
        Self {
            batch,
            shape,
            a: Buffer::random(batch * rows * depth),
            b: Buffer::random(batch * depth * columns),
            y: Buffer::zeroed(batch * rows * columns),
        }
    }

    fn output(&mut self, y_row_stride: usize) -> Output<Y> {
        Output { y: self.y.as_mut_ptr(), y_row_stride, ..Default::default() }
    }

    /// The workload of one call, in which a word holds `group` steps of the depth.
    ///
    /// # Safety
    /// `args` meets its family's contract on these matrices.
    unsafe fn workload<F: Family>(
        self,
        kernel: &'static Kernel<F>,
        args: F,
        group: usize,
    ) -> Workload {
        let (batch, [rows, columns, words]) = (self.batch, self.shape);
        let depth = words * group;
        let work = Work::MultiplyAdds(Operation::of(kernel), batch * rows * columns * depth);
        let count = if batch > 1 { format!("{batch} of ") } else { String::new() };
        let description = format!("{count}mnk {rows}×{columns}×{depth}");
        // SAFETY: the caller's contract.
        unsafe { Workload::new(kernel, vec![args], self, work, description) }
    }
}
