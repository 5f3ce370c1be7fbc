use crate::{MaxIndexTester, each_iteration, sizes, span, support::Buffer};
use rand::RngExt;
use ukern::micro::max_index::{Args, Kernel};

impl MaxIndexTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for columns in sizes(&[lanes, 3 * lanes]) {
            for (rows, row_gap) in [(0, 0), (1, 0), (3, 2)] {
                Self::default()
                    .rows(rows)
                    .columns(columns)
                    .row_gap(row_gap)
                    .iterations(4)
                    .test(kernel);
            }
        }
    }

    pub fn test(&self, kernel: &Kernel) {
        let (Self { rows, columns, .. }, stride) = (*self, self.columns + self.row_gap);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            // Half of the cases have indices on both sides of the sign bit.
            let limit = u32::MAX >> rng.random_range(0..2);
            let indices = Buffer::from_fn(span(rows, stride, columns), guard, |offset| {
                if offset % stride < columns { rng.random_range(0..limit) } else { u32::MAX }
            });
            let mut actual = rng.random_range(0..limit);
            let expected =
                indices.iter().copied().filter(|&index| index < u32::MAX).fold(actual, u32::max);
            let args = Args {
                rows,
                columns,
                input: indices.as_ptr(),
                input_stride: stride,
                max: &raw mut actual,
            };
            // SAFETY: the CPU runs the kernel, and `indices` has `rows` of `columns`.
            unsafe { kernel.call(&args) };
            assert_eq!(actual, expected, "in {:?}", (kernel, self, guard));
        });
    }
}
