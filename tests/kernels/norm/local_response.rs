use crate::{
    LocalResponseTester, each_iteration,
    near::assert_near,
    sizes, span,
    support::{Buffer, Sample},
};
use rand::RngExt;
use ukern::micro::local_response::{Args, Kernel};

impl LocalResponseTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for length in sizes(&[lanes, 4 * lanes, 6 * lanes]) {
            for beta in [0.0, 0.5, 0.75, 1.0, 1.3] {
                let tester = Self::default().length(length).beta(beta);
                tester.test(kernel);
                tester.window([3, 3]).test(kernel);
            }
        }
        Self::default().lines(0).window([1, 1]).iterations(2).test(kernel);
    }

    pub fn test(&self, kernel: &Kernel) {
        let Self { lines, length, window: [rows, columns], beta, .. } = *self;
        let (input_stride, output_stride) = (length + columns - 1, length + 1);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let x = Buffer::from_fn((lines + rows - 1) * input_stride, guard, |_| {
                rng.random_range(-4.0..4.0)
            });
            let squares = Buffer::from_fn(x.len(), guard, |i| x[i] * x[i]);
            let mut want = vec![f32::UNWRITTEN; span(lines, output_stride, length)];
            let mut y = Buffer::from_slice(&want, guard);
            for (line, i) in (0..lines * length).map(|at| (at / length, at % length)) {
                let tap =
                    |tap| f64::from(x[(line + tap / columns) * input_stride + i + tap % columns]);
                let sum: f64 = (0..rows * columns).map(|at| tap(at).powi(2)).sum();
                let scale = (1.5 + sum / 4.0).powf(-f64::from(beta));
                want[line * output_stride + i] = (tap(rows * columns / 2) * scale) as f32;
            }

            let args = Args {
                lines,
                length,
                window: self.window,
                squares: squares.as_ptr(),
                squares_stride: input_stride,
                input: x[rows / 2 * input_stride + columns / 2..].as_ptr(),
                input_stride,
                tap_strides: [input_stride, 1],
                output: y.as_mut_ptr(),
                output_stride,
                alpha: 0.25,
                beta,
                kappa: 1.5,
            };
            // SAFETY: the CPU runs the kernel, and the buffers fit the arguments.
            unsafe { kernel.call(&args) };
            assert_near(&y, &want, 0.0, &(kernel, self, guard));
        });
    }
}
