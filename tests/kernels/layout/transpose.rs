use crate::{
    TransposeTester, each_iteration, sizes, span,
    support::{Buffer, Sample, assert_same},
};
use ukern::micro::{
    Family,
    transpose::{Args, Kernel},
};

impl TransposeTester {
    pub fn sweep<T: Sample>(kernel: &Kernel<T>, lanes: usize)
    where
        Args<T>: Family,
    {
        let (side, vector) = (16 / size_of::<T>(), 4 * lanes / size_of::<T>());
        for rows in sizes(&[side, vector, 2 * vector]) {
            for columns in sizes(&[side, vector, 2 * vector]) {
                let gap = (rows + columns) % 2;
                Self::default()
                    .rows(rows)
                    .columns(columns)
                    .input_gap(gap)
                    .output_gap(3 * gap)
                    .test(kernel);
            }
        }
        for short in (1..=side + 1).chain([vector, 2 * vector + 1]) {
            for long in [side + 5, vector + 5, 8 * vector + 13] {
                Self::default().rows(short).columns(long).input_gap(1).test(kernel);
                Self::default().rows(long).columns(short).output_gap(1).test(kernel);
            }
        }
        let far = Self::default().rows(70).columns(70);
        far.input_gap(2048 - 70).test(kernel);
        far.output_gap(2048 - 70).test(kernel);
        Self::default().rows(0).iterations(2).test(kernel);
    }

    pub fn test<T: Sample>(&self, kernel: &Kernel<T>)
    where
        Args<T>: Family,
    {
        let Self { rows, columns, .. } = *self;
        let (input_stride, output_stride) = (columns + self.input_gap, rows + self.output_gap);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let from = Buffer::from_fn(span(rows, input_stride, columns), guard, |_| T::any(rng));
            let mut want = vec![T::UNWRITTEN; span(columns, output_stride, rows)];
            let mut to = Buffer::from_slice(&want, guard);
            for row in 0..rows {
                for column in 0..columns {
                    want[column * output_stride + row] = from[row * input_stride + column];
                }
            }

            let (input, output) = (from.as_ptr(), to.as_mut_ptr());
            // SAFETY: the CPU runs the kernel, and the buffers fit the arguments.
            unsafe {
                kernel.call(&Args { rows, columns, input, input_stride, output, output_stride })
            };
            assert_same("output", &to, &want, &(kernel, self, guard));
        });
    }
}
