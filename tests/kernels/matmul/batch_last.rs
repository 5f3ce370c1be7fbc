use crate::{
    BatchLastTester, Terms, each_iteration, lanes_of,
    number::{Total, sum_of_products},
    product::Batch,
    sizes,
};
use ukern::micro::{
    Family,
    batch_last::{Args, Kernel},
};

impl BatchLastTester {
    pub fn sweep<T: Total>(kernel: &Kernel<T>, lanes: usize)
    where
        Args<T>: Family,
    {
        let lanes = lanes_of::<T>(lanes);
        // Tiles have up to three rows, and four columns or one.
        for rows in 0..=7 {
            for columns in sizes(&[4, 8]).into_iter().chain([0]) {
                let tester = Self::default().rows(rows).columns(columns).batch(lanes + 1);
                tester.depth(3).test(kernel);
                tester.depth(2).gap(3).terms(Terms::ALL).test(kernel);
            }
        }
        let tester = Self::default().rows(4).columns(5).depth(2);
        // The longest are taken in blocks.
        for batch in sizes(&[lanes, 2 * lanes]).into_iter().chain([0, 256, 257, 513 + lanes]) {
            tester.batch(batch).gap(batch % 2).terms(Terms::ALL).test(kernel);
        }
        let tester = tester.batch(2 * lanes + 1);
        for depth in [0, 1, 17] {
            tester.depth(depth).test(kernel);
        }
        for terms in Terms::each() {
            tester.gap(1).terms(terms).iterations(2).test(kernel);
        }
    }

    pub fn test<T: Total>(&self, kernel: &Kernel<T>)
    where
        Args<T>: Family,
    {
        let Self { rows, columns, depth, batch, gap, terms, .. } = *self;
        let a_layout = Batch::new([rows, depth, batch], gap);
        let b_layout = Batch::new([depth, columns, batch], 2 * gap);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let a = terms.operand::<T>(a_layout.len, rng, guard);
            let b = terms.operand::<T>(b_layout.len, rng, guard);
            let sum = |[i, j, lane]: [usize; 3]| {
                sum_of_products(depth, |k| {
                    (a[a_layout.offset([i, k, lane])], b[b_layout.offset([k, j, lane])])
                })
            };
            let args = Args {
                batch,
                rows,
                columns,
                depth,
                a: a.as_ptr(),
                a_strides: [a_layout.item_stride, a_layout.row_stride],
                b: b.as_ptr(),
                b_strides: [b_layout.item_stride, b_layout.row_stride],
                ..Default::default()
            };
            // SAFETY: the CPU runs the kernel, and the buffers fit `args`.
            let run = |output| unsafe { kernel.call(&Args { output, ..args }) };
            terms.check(
                ([rows, columns, batch], gap),
                (rng, guard),
                sum,
                run,
                &(kernel, self, guard),
            );
        });
    }
}
