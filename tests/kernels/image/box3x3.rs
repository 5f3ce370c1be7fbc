use super::{expected, pixels};
use crate::{
    Box3x3Tester, each_iteration, sizes,
    support::{Buffer, Sample, assert_same, neighbour},
};
use rand::RngExt;
use ukern::{
    Border,
    micro::box3x3::{Args, Kernel},
};

impl Box3x3Tester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for columns in sizes(&[6, 18, 34, 4 * lanes + 2, 20 * lanes + 2]).into_iter().chain([0]) {
            let tester = Self::default().columns(columns).seed(crate::seed() + columns as u64);
            tester.rows(columns % 10).iterations(2).test(kernel);
            tester.rows(5).input_gap(3).output_gap(columns % 3).test(kernel);
        }
    }

    pub fn test(&self, kernel: &Kernel) {
        let Self { rows, columns, .. } = *self;
        let (input_stride, output_stride) = (columns + self.input_gap, columns + self.output_gap);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let input = pixels([rows, input_stride, columns], guard, rng);
            let [above, below] = [(); 2].map(|()| pixels([1, 0, columns], guard, rng));
            let borders = [Border::Constant(rng.random()), Border::Replicate, Border::Reflect101];
            let (border, nearest) = (borders[rng.random_range(0..3)], rng.random());
            let row = |after: usize| match after {
                0 => &above[..],
                _ if after > rows => &below[..],
                _ => &input[(after - 1) * input_stride..],
            };
            let want = expected([rows, output_stride, columns], |y, x| {
                let pixel =
                    |tap: usize| neighbour(border, x + tap % 3, columns, |x| row(y + tap / 3)[x]);
                let mean = (0..9).map(pixel).map(f64::from).sum::<f64>() / 9.0;
                (if nearest { mean.round() } else { mean }) as u8
            });
            let mut output = Buffer::filled(want.len(), guard, u8::UNWRITTEN);
            let args = Args {
                rows,
                columns,
                input: input.as_ptr(),
                input_stride,
                above: above.as_ptr(),
                below: below.as_ptr(),
                border,
                nearest,
                output: output.as_mut_ptr(),
                output_stride,
            };
            // SAFETY: the CPU runs the kernel, and each buffer ends on its last row.
            unsafe { kernel.call(&args) };
            assert_same("output", &output, &want, &(kernel, self, guard, border, nearest));
        });
    }
}
