use crate::{
    UnpoolTester, each_iteration, sizes, span,
    support::{Buffer, Sample, assert_same},
};
use rand::RngExt;
use ukern::micro::unpool::{Args, Kernel};

const PLANES: usize = 2;
const FIRST_INDEX: usize = 5;

impl UnpoolTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for window in [[2, 2], [1, 1], [3, 2], [2, 3]] {
            for (pixel_gap, has_stray_index) in [(0, false), (1, false), (0, true)] {
                let tester = Self::default()
                    .window(window)
                    .pixel_gap(pixel_gap)
                    .has_stray_index(has_stray_index);
                for size in sizes(&[lanes / 2, lanes, 2 * lanes]) {
                    tester.pixels(size).test(kernel);
                    tester.pixels(3).channels(size).test(kernel);
                }
            }
        }
    }

    pub fn test(&self, kernel: &Kernel) {
        let Self { lines, pixels, channels, window: [rows, columns], .. } = *self;
        let (stride, width, pixel_count) =
            (channels + self.pixel_gap, pixels * columns, PLANES * lines * pixels);
        let input_strides = [lines * pixels * stride, pixels * stride, stride];
        let output_strides = [lines * rows * width * stride, width * stride, stride];
        let [input_len, output_len] =
            [1, rows * columns].map(|taps| span(pixel_count * taps, stride, channels));
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let x = Buffer::from_fn(input_len, guard, |_| f32::any(rng));
            let mut expected = Vec::from_iter(
                (0..output_len)
                    .map(|offset| if offset % stride < channels { 0.0 } else { f32::UNWRITTEN }),
            );
            let stray_offset =
                self.has_stray_index.then(|| rng.random_range(0..pixel_count) * stride);
            let index = Buffer::from_fn(input_len, guard, |offset| {
                let (pixel, channel) = (offset / stride, offset % stride);
                if channel >= channels || Some(offset) == stray_offset {
                    return u32::MAX;
                }
                let row = pixel / pixels % lines * rows + rng.random_range(0..rows);
                let index = row * width + pixel % pixels * columns + rng.random_range(0..columns);
                expected[pixel / (lines * pixels) * output_strides[0] + index * stride + channel] =
                    x[offset];
                (FIRST_INDEX + index) as u32
            });
            let (mut y, mut all_found) =
                (Buffer::filled(output_len, guard, f32::UNWRITTEN), self.has_stray_index);
            let args = Args {
                shape: [PLANES, lines, pixels],
                channels,
                window: self.window,
                input: x.as_ptr(),
                input_strides,
                index: index.as_ptr(),
                index_strides: input_strides,
                output: y.as_mut_ptr(),
                output_strides,
                first_index: FIRST_INDEX as u32,
                index_row_step: width as u32,
                all_found: &raw mut all_found,
            };
            // SAFETY: the CPU runs the kernel, and the buffers hold the pixels and their windows.
            unsafe { kernel.call(&args) };
            let context = (kernel, self, guard);
            assert_same("y", &y, &expected, &context);
            assert_eq!(all_found, !self.has_stray_index, "in {context:?}");
        });
    }
}
