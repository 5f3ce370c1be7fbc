use crate::{
    NormalizeTester, each_iteration,
    near::assert_near,
    sizes, span,
    support::{
        Buffer, Sample,
        normalize::{EPSILON, FUNCTIONS, normalized},
    },
};
use rand::RngExt;
use ukern::micro::normalize::{Args, Function, Kernel};

impl NormalizeTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for interleaved in [false, true] {
            let tester = Self::default().interleaved(interleaved);
            for size in sizes(&[lanes, 4 * lanes, 9 * lanes]) {
                tester.length(size).gap(size % 2).test(kernel);
                tester.lines(size).length(3).gap(size % 3).test(kernel);
            }
            tester.lines(300).length(5).test(kernel);
            tester.lines(2).length(300 * lanes + 1).test(kernel);
            tester.length(0).iterations(2).test(kernel);
        }
    }

    pub fn test(&self, kernel: &Kernel) {
        let Self { lines, length, interleaved, .. } = *self;
        let [rows, columns] = if interleaved { [length, lines] } else { [lines, length] };
        let (stride, len) = (columns + self.gap, span(rows, columns + self.gap, columns));
        let offset = |line, i| if interleaved { i * stride + line } else { line * stride + i };
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let mut draw = |len| Buffer::from_fn(len, guard, |_| rng.random_range(-2.0..2.0));
            let [x, gamma, beta] = [len, length, length].map(&mut draw);
            for function in FUNCTIONS {
                let mut want = vec![f32::UNWRITTEN; len];
                let mut y = Buffer::from_slice(&want, guard);
                for line in 0..lines {
                    let values: Vec<_> = (0..length).map(|i| x[offset(line, i)]).collect();
                    for (i, y) in
                        normalized(function, &values, &gamma, &beta).into_iter().enumerate()
                    {
                        want[offset(line, i)] = y as f32;
                    }
                }

                let args = Args {
                    function,
                    lines,
                    length,
                    interleaved,
                    input: x.as_ptr(),
                    input_stride: stride,
                    output: y.as_mut_ptr(),
                    output_stride: stride,
                    gamma: gamma.as_ptr(),
                    beta: beta.as_ptr(),
                    epsilon: EPSILON,
                };
                // SAFETY: the CPU runs the kernel, and the buffers fit the arguments.
                unsafe { kernel.call(&args) };
                let floor = if function == Function::Layer { 2.0 } else { 0.0 };
                assert_near(&y, &want, floor, &(kernel, function, self, guard));
            }
        });
    }
}
