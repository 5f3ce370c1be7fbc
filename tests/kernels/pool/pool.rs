use crate::{
    PoolTester, each_iteration, sizes, span,
    support::{
        Buffer, Sample, assert_same,
        pooling::{Taps, winner},
    },
};
use rand::seq::IndexedRandom;
use ukern::micro::pool::{Args, Kernel, Reduction};

impl PoolTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        let tester = Self::default();
        for size in sizes(&[lanes, 2 * lanes, 5 * lanes]) {
            let wide = tester.pixels(3).channels(size);
            wide.pixel_stride(2 * size).output_gap(size % 2).test(kernel);
            tester.lines(5).window([size % 3 + 1, size]).test(kernel);
            for [channels, pixel_stride] in [[1, 1], [1, 2], [1, 3], [2, 4], [3, 6]] {
                tester.pixels(size).channels(channels).pixel_stride(pixel_stride).test(kernel);
            }
        }
        for step in [1, 2] {
            for channels in [1, 3, lanes + 1] {
                let stacked = tester.window([3, 3]).lines(6).line_step(step).channels(channels);
                stacked.pixels(2 * lanes + 1).pixel_stride(step * channels).test(kernel);
            }
        }
        for window in [[9, 9], [2, 70], [70, 2 * lanes + 1]] {
            tester.window(window).test(kernel);
            tester.window(window).channels(lanes + 1).pixel_stride(lanes + 1).test(kernel);
        }
        tester.pixels(0).iterations(2).test(kernel);
    }

    pub fn test(&self, kernel: &Kernel) {
        for reduction in [Reduction::Max, Reduction::Sum, Reduction::Squares] {
            self.test_reduction(kernel, reduction);
        }
    }

    fn test_reduction(&self, kernel: &Kernel, reduction: Reduction) {
        let Self { lines, pixels, channels, window: [rows, columns], pixel_stride, .. } = *self;
        let row = span(pixels, pixel_stride, columns * channels);
        let (output_step, root) = (channels + self.output_gap, reduction == Reduction::Squares);
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let data = Taps::ALL.choose(rng).unwrap();
            let x =
                Buffer::from_fn(
                    span(lines, self.line_step, rows) * row,
                    guard,
                    |_| match reduction {
                        Reduction::Max => data.draw(rng),
                        _ => f32::small(rng),
                    },
                );
            let mut want = vec![f32::UNWRITTEN; span(lines * pixels, output_step, channels)];
            let mut y = Buffer::from_slice(&want, guard);
            for pixel in 0..lines * pixels {
                for channel in 0..channels {
                    let first = pixel / pixels * self.line_step * row
                        + pixel % pixels * pixel_stride
                        + channel;
                    let tap = |tap| x[first + tap / columns * row + tap % columns * channels];
                    let taps: Vec<_> = (0..rows * columns).map(tap).collect();
                    want[pixel * output_step + channel] = match reduction {
                        Reduction::Max => taps[winner(&taps)],
                        Reduction::Sum => taps.iter().fold(0.0, |sum, x| sum + x) / 4.0,
                        Reduction::Squares => {
                            (taps.iter().map(|x| x * x).sum::<f32>() / 4.0).sqrt()
                        }
                    };
                }
            }

            let args = Args {
                reduction,
                shape: [1, lines, pixels],
                channels,
                window: self.window,
                input: x.as_ptr(),
                input_strides: [0, self.line_step * row, pixel_stride],
                tap_strides: [row, channels],
                dense_lines: true,
                output: y.as_mut_ptr(),
                output_strides: [0, pixels * output_step, output_step],
                scale: 0.25,
                root,
            };
            // SAFETY: the CPU runs the kernel, and the buffers fit the arguments.
            unsafe { kernel.call(&args) };
            assert_same("output", &y, &want, &(kernel, reduction, self, guard));
        });
    }
}
