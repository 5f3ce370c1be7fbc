use crate::{
    ArgmaxpoolStridedTester, each_iteration, sizes, span,
    support::{
        Buffer, Guard, Rng, Sample, assert_same,
        pooling::{Taps, winner},
    },
};
use rand::RngExt;
use ukern::micro::argmaxpool_strided::{Args, Kernel};

const PLANES: usize = 2;

impl ArgmaxpoolStridedTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for window in [[1, 1], [2, 2], [3, 3], [2, 5]] {
            for pixels in sizes(&[lanes, 2 * lanes]) {
                let tester = Self::default().window(window).lines(1).pixels(pixels);
                for (channels, pixel_stride) in [(1, 1), (1, 2), (1, 3), (2, 4), (3, 3), (3, 6)] {
                    tester.channels(channels).pixel_stride(pixel_stride).test(kernel);
                }
            }
        }
        for channels in [1, 2, lanes, lanes + 1] {
            let tester = Self::default().pixels(lanes + 1).channels(channels);
            for pixel_stride in [0, channels, 2 * channels, lanes + channels] {
                let tester = tester.pixel_stride(pixel_stride);
                tester.test(kernel);
                tester.dense_lines(false).test(kernel);
                tester.output_gap(2).test(kernel);
            }
        }
        Self::default().pixels(lanes).iterations(3).test(kernel);
        Self::default().pixels(0).test(kernel);
    }

    pub fn test(&self, kernel: &Kernel) {
        each_iteration(self.seed, self.iterations, |rng, guard| {
            Taps::ALL.into_iter().for_each(|data| self.case(kernel, rng, guard, data));
        });
    }

    fn case(&self, kernel: &Kernel, rng: &mut Rng, guard: Guard, data: Taps) {
        let Self { lines, pixels, channels, window: [rows, columns], .. } = *self;
        let shape = [PLANES, lines, pixels];
        let dot = |a: &[usize], b: &[usize]| a.iter().zip(b).map(|(a, b)| a * b).sum::<usize>();
        let strides = |pixel: usize, line: usize, lines: usize| [line * lines + 1, line, pixel];
        let len = |[plane, line, pixel]: [usize; 3], lines, last| {
            span(PLANES, plane, span(lines, line, span(pixels, pixel, last)))
        };

        let row_len = span(pixels, self.pixel_stride, columns * channels);
        let (input_strides, tap_strides) =
            (strides(self.pixel_stride, row_len, lines + rows), [row_len, channels]);
        let input_len = len(input_strides, lines + rows - 1, columns * channels);
        let input = Buffer::from_fn(input_len, guard, |_| data.draw(rng));
        let pixel_stride = channels + self.output_gap;
        let output_strides = strides(pixel_stride, pixels * pixel_stride + 1, lines);
        let index_strides = strides(pixel_stride, pixels * pixel_stride + 2, lines);
        let (label, label_steps, tap_label_steps): (u32, [u32; 3], [u32; 2]) = rng.random();

        let mut want_output = vec![f32::UNWRITTEN; len(output_strides, lines, channels)];
        let mut want_index = vec![u32::UNWRITTEN; len(index_strides, lines, channels)];
        let mut output = Buffer::from_slice(&want_output, guard);
        let mut index = Buffer::from_slice(&want_index, guard);
        let taps: Vec<_> = (0..rows * columns).map(|tap| [tap / columns, tap % columns]).collect();
        for number in 0..PLANES * lines * pixels {
            let at = [number / pixels / lines, number / pixels % lines, number % pixels];
            for channel in 0..channels {
                let first = dot(&at, &input_strides) + channel;
                let window: Vec<_> =
                    taps.iter().map(|tap| input[first + dot(tap, &tap_strides)]).collect();
                let tap = winner(&window);
                let steps = at.iter().zip(label_steps).chain(taps[tap].iter().zip(tap_label_steps));
                want_output[dot(&at, &output_strides) + channel] = window[tap];
                want_index[dot(&at, &index_strides) + channel] = steps
                    .fold(label, |sum, (&count, step)| {
                        sum.wrapping_add(step.wrapping_mul(count as u32))
                    });
            }
        }

        let args = Args {
            shape,
            channels,
            window: self.window,
            input: input.as_ptr(),
            input_strides,
            tap_strides,
            dense_lines: self.dense_lines,
            output: output.as_mut_ptr(),
            output_strides,
            index: index.as_mut_ptr(),
            index_strides,
            label,
            label_steps,
            tap_label_steps,
        };
        // SAFETY: the CPU runs the kernel, and the buffers fit `args`.
        unsafe { kernel.call(&args) };
        assert_same("output", &output, &want_output, &(kernel, self, guard, data));
        assert_same("index", &index, &want_index, &(kernel, self, guard, data));
    }
}
