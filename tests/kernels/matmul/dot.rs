use crate::{
    DotTester, Terms, each_iteration, lanes_of,
    number::{Total, sum_of_products},
    sizes, span,
};
use ukern::micro::{
    Family,
    dot::{Args, Kernel, Tile},
};

impl DotTester {
    pub fn sweep<T: Total>(kernel: &Kernel<T>, lanes: usize)
    where
        Args<T>: Family<Tile = Tile>,
    {
        let lanes = lanes_of::<T>(lanes);
        let tile = kernel.tile();
        for rows in 0..=2 * tile.rows + 1 {
            for columns in 0..=2 * tile.columns + 1 {
                let tester = Self::default().rows(rows).columns(columns);
                tester.depth(2 * lanes + 1).test(kernel);
                tester.depth(2).row_gap(3).terms(Terms::ALL).test(kernel);
            }
        }
        let tester = Self::default().rows(tile.rows + 1).columns(2 * tile.columns + 1);
        // The deepest takes its columns in blocks.
        for depth in sizes(&[lanes, 2 * lanes]).into_iter().chain([0, 1100]) {
            tester.depth(depth).test(kernel);
        }
        for terms in Terms::each() {
            tester.depth(lanes + 1).row_gap(1).terms(terms).iterations(2).test(kernel);
        }
    }

    pub fn test<T: Total>(&self, kernel: &Kernel<T>)
    where
        Args<T>: Family,
    {
        let Self { rows, columns, depth, row_gap, terms, .. } = *self;
        let (a_row_stride, b_column_stride) = (depth + row_gap, depth + 2 * row_gap);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let a = terms.operand::<T>(span(rows, a_row_stride, depth), rng, guard);
            let b = terms.operand::<T>(span(columns, b_column_stride, depth), rng, guard);
            let sum = |[_, i, j]: [usize; 3]| {
                sum_of_products(depth, |k| (a[i * a_row_stride + k], b[j * b_column_stride + k]))
            };
            let (a, b) = (a.as_ptr(), b.as_ptr());
            // SAFETY: the CPU runs the kernel, and the buffers fit the arguments.
            let run = |output| unsafe {
                kernel.call(&Args {
                    rows,
                    columns,
                    depth,
                    a,
                    a_row_stride,
                    b,
                    b_column_stride,
                    output,
                })
            };
            terms.check(
                ([1, rows, columns], row_gap),
                (rng, guard),
                sum,
                run,
                &(kernel, self, guard),
            );
        });
    }
}
