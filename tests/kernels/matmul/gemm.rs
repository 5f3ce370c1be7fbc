use super::format::Words;
use crate::{
    GemmTester, Terms, each_iteration, lanes_of,
    number::sum_of_products,
    product::Batch,
    sizes, span,
    support::{Buffer, is_short},
};
use rand::seq::SliceRandom;
use std::ptr;
use ukern::micro::{
    Family,
    gemm::{Args, Indirection, Kernel, Tile},
};

impl GemmTester {
    pub fn sweep<F: Words>(kernel: &Kernel<F>, lanes: usize)
    where
        Args<F>: Family<Tile = Tile>,
    {
        let (tile, lanes) = (kernel.tile(), lanes_of::<F::Sum>(lanes));
        let cases = [
            Self::each_tile(tile, lanes),
            Self::several_panels(tile),
            Self::depths_and_terms(tile, lanes),
            Self::batches(tile),
            Self::indirections(tile, lanes),
        ];
        cases.iter().flatten().for_each(|case| case.test(kernel));
    }

    /// Each height and each count of vectors is a function of its own.
    fn each_tile(tile: Tile, lanes: usize) -> Vec<Self> {
        let vectors: Vec<_> =
            (lanes..=tile.columns).step_by(lanes).chain([2 * tile.columns]).collect();
        let depth = if is_short() { 5 } else { 2 * lanes.max(4) + 1 };
        let mut cases = Vec::new();
        for rows in (0..=tile.rows.max(8) + 1).chain([2 * tile.rows, 2 * tile.rows + 1]) {
            for columns in sizes(&vectors).into_iter().chain([0]) {
                let tester = Self::default().rows(rows).columns(columns);
                cases.push(tester.depth(depth).packed_b(true));
                cases.push(tester.depth(2).row_gap(3).terms(Terms::ALL));
            }
        }
        cases
    }

    /// A low strip takes up to eight panels at once, and then the rest one by one.
    fn several_panels(tile: Tile) -> Vec<Self> {
        let mut cases = Vec::new();
        for rows in 1..=tile.rows.div_ceil(2) {
            for panels in 2..=9 {
                let tester = Self::default().rows(rows).depth(3).columns(panels * tile.columns);
                cases.push(tester.packed_b(true));
                cases.push(tester.columns(tester.columns + 1).a_column_stride(2).terms(Terms::ALL));
            }
        }
        cases
    }

    fn depths_and_terms(tile: Tile, lanes: usize) -> Vec<Self> {
        let tester = Self::default().rows(tile.rows + 1).columns(tile.columns + lanes + 1);
        let depths = sizes(&[4, lanes, 16]).into_iter().chain([0]).flat_map(|depth| {
            [tester.rows(tile.rows).depth(depth), tester.depth(depth).a_column_stride(3)]
        });
        let terms =
            Terms::each().map(|terms| tester.depth(5).row_gap(1).terms(terms).iterations(2));
        // Deep tiles prefetch. Each height meets another remainder of the unrolled loop.
        let deep = (1..=tile.rows).map(|rows| tester.rows(rows).depth(64 + rows).packed_b(true));
        depths.chain(deep).chain(terms).collect()
    }

    fn batches(Tile { rows, columns, .. }: Tile) -> Vec<Self> {
        let mut cases = Vec::new();
        let shapes = [
            [1, 1],
            [rows, columns - 1],
            [rows, columns],
            [rows + 1, columns + 1],
            [1, 4 * columns],
        ];
        for [rows, columns] in shapes {
            let tester = Self::default().rows(rows).columns(columns).depth(5);
            cases.push(tester.batch(0));
            cases.push(tester.batch(2).packed_b(true).shared_b(true));
            cases.push(tester.batch(3).row_gap(1).terms(Terms::ALL));
        }
        // Operands that overflow the L1 cache's share are taken a few items at a time.
        let tester = Self::default().rows(2).columns(columns + 1).depth(32);
        cases.push(tester.batch(300 / (columns + 3) + 2));
        cases
    }

    fn indirections(tile: Tile, lanes: usize) -> Vec<Self> {
        let mut cases = Vec::new();
        for rows in (1..=tile.rows.max(8) + 1).chain([2 * tile.rows + 1]) {
            for columns in [lanes, tile.columns - 1, 3 * tile.columns + 1] {
                let tester = Self::default().rows(rows).columns(columns).depth(3);
                cases.push(tester.scattered_rows(true).runs(3).packed_b(true));
            }
        }
        let tester = Self::default().rows(2 * tile.rows).columns(tile.columns + 1);
        // In a deep tile, each run has its own remainder of the unrolled loop.
        for (depth, runs) in [(0, 2), (1, 9), (5, 0), (5, 1), (32, 2), (35, 3)] {
            let tester = tester.depth(depth).runs(runs);
            cases.push(tester.packed_b(true));
            cases.push(tester.scattered_rows(true).batch(2).row_gap(1).terms(Terms::ALL));
        }
        cases.push(tester.depth(3).runs(2).a_column_stride(2));
        cases
    }

    pub fn test<F: Words>(&self, kernel: &Kernel<F>)
    where
        Args<F>: Family<Tile = Tile>,
    {
        let Self { batch, rows, columns, depth, row_gap, a_column_stride, terms, .. } = *self;
        let (run_count, run_len) = (self.runs.max(1), span(depth, a_column_stride, 1));
        // A lone run is set off from the row's start, so that its offset matters.
        let first_run = usize::from(self.runs == 1);
        let a_row_len = first_run + span(run_count, run_len + row_gap, run_len);
        let (a_layout, b_rows) = (Batch::new([batch, rows, a_row_len], row_gap), run_count * depth);

        let width = kernel.tile().columns;
        let readable = if F::PADDED { columns.next_multiple_of(width) } else { columns };
        let (b_row_stride, b_panel_stride) =
            if self.packed_b { (width, width * b_rows) } else { (readable + row_gap, width) };
        let b_column = |j: usize| j / width * b_panel_stride + j % width;
        let b_row_len = readable.checked_sub(1).map_or(0, |last| b_column(last) + 1);
        let b_item_len = span(b_rows, b_row_stride, b_row_len);
        let b_item_stride = if self.shared_b { 0 } else { b_item_len + row_gap };
        let b_len = span(batch, b_item_stride, b_item_len);

        each_iteration(self.seed, self.iterations, |rng, guard| {
            let a = terms.operand::<F::Left>(a_layout.len * F::GROUP, rng, guard);
            let b = terms.operand::<F::Right>(b_len * F::GROUP, rng, guard);
            let mut row_starts = Buffer::from_fn(rows, guard, |i| i * a_layout.row_stride);
            if self.scattered_rows {
                row_starts.shuffle(rng);
            }
            let mut runs =
                Buffer::from_fn(run_count, guard, |i| first_run + i * (run_len + row_gap));
            runs.shuffle(rng);
            let sum = |[item, i, j]: [usize; 3]| {
                let (row, column) = (
                    item * a_layout.item_stride + row_starts[i],
                    item * b_item_stride + b_column(j),
                );
                sum_of_products(b_rows * F::GROUP, |step| {
                    let (k, part) = (step / F::GROUP, step % F::GROUP);
                    let left = row + runs[k / depth] + k % depth * a_column_stride;
                    let right = column + k * b_row_stride;
                    (a[left * F::GROUP + part], b[right * F::GROUP + part])
                })
            };
            let args = Args::<F> {
                batch,
                rows,
                columns,
                depth,
                a: a.as_ptr().cast(),
                a_item_stride: a_layout.item_stride,
                a_row_stride: a_layout.row_stride,
                a_column_stride,
                indirection: Indirection {
                    rows: if self.scattered_rows { row_starts.as_ptr() } else { ptr::null() },
                    runs: runs.as_ptr(),
                    run_count: self.runs,
                },
                b: b.as_ptr().cast(),
                b_item_stride,
                b_row_stride,
                b_panel_stride,
                ..Default::default()
            };
            // SAFETY: the CPU runs the kernel, and the buffers are whole words that fit `args`.
            let run = |output| unsafe { kernel.call(&Args { output, ..args }) };
            terms.check(
                ([batch, rows, columns], row_gap),
                (rng, guard),
                sum,
                run,
                &(kernel, self, guard),
            );
        });
    }
}
