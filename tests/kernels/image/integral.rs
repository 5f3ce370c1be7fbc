use super::{expected, pixels};
use crate::{
    IntegralTester, each_iteration, sizes,
    support::{Buffer, Sample, assert_same},
};
use rand::RngExt;
use std::ptr;
use ukern::micro::integral::{Args, Kernel};

impl IntegralTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for columns in sizes(&[lanes, 2 * lanes, 19 * lanes]).into_iter().chain([0]) {
            let tester = Self::default().columns(columns).seed(crate::seed() + columns as u64);
            tester.rows(columns % 4).iterations(2).test(kernel);
            tester.rows(3).input_gap(3).output_gap(columns % 3).test(kernel);
        }
    }

    pub fn test(&self, kernel: &Kernel) {
        let Self { rows, columns, .. } = *self;
        let (input_stride, output_stride) = (columns + self.input_gap, columns + self.output_gap);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let input = pixels([rows, input_stride, columns], guard, rng);
            let nearly_full = |rng: &mut crate::Rng| u32::MAX - rng.random_range(0..9000);
            let above =
                rng.random::<bool>().then(|| Buffer::from_fn(columns, guard, |_| nearly_full(rng)));
            let want = expected([rows, output_stride, columns], |y, x| {
                let pixels = (0..=y).flat_map(|y| &input[y * input_stride..][..=x]);
                let start = above.as_ref().map_or(0, |above| above[x]);
                pixels.fold(start, |sum, &pixel| sum.wrapping_add(pixel.into()))
            });
            let mut output = Buffer::filled(want.len(), guard, u32::UNWRITTEN);
            let args = Args {
                rows,
                columns,
                input: input.as_ptr(),
                input_stride,
                above: above.as_ref().map_or(ptr::null(), |above| above.as_ptr()),
                output: output.as_mut_ptr(),
                output_stride,
            };
            // SAFETY: the CPU runs the kernel, and each buffer ends on its last row.
            unsafe { kernel.call(&args) };
            assert_same("output", &output, &want, &(kernel, self, guard));
        });
    }
}
