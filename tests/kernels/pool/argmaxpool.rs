use crate::{
    ArgmaxpoolTester, each_iteration, sizes, span,
    support::{
        Buffer, Guard, Rng, Sample, assert_same,
        pooling::{Taps, winner},
    },
};
use rand::{RngExt, seq::SliceRandom};
use ukern::micro::argmaxpool::{Args, Kernel, Tile};

impl ArgmaxpoolTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        let Tile { primary, incremental, channels: tile, .. } = kernel.tile();
        let tester = Self::default().pooling_tile((primary, incremental));
        let passes = [0, 1, 2].map(|passes| primary + passes * incremental.unwrap_or(0));
        let tap_counts = sizes(&passes).into_iter().filter(|&taps| kernel.tile().takes(taps));
        for taps in tap_counts.chain(incremental.map(|_| 70)) {
            let tester = tester.pooling_elements(taps);
            for channels in sizes(&[lanes, 2 * lanes, 3 * lanes, tile, tile + lanes]) {
                if taps == primary || channels % lanes <= 1 || channels < lanes {
                    tester.channels(channels).test(kernel);
                }
            }
            for channels in [lanes.max(2) - 1, 2 * tile + 1] {
                let tester = tester.channels(channels).output_pixels(3);
                tester.step(taps).input_offset(7).output_stride(Some(channels + 5)).test(kernel);
                tester.step(0).input_stride(channels + 1).index_gap(3).labels(true).test(kernel);
            }
        }
        tester.pooling_elements(primary).channels(tile).output_pixels(4).iterations(3).test(kernel);
        tester.output_pixels(0).test(kernel);
        tester.channels(0).test(kernel);
    }

    pub fn test(&self, kernel: &Kernel) {
        let (primary, incremental) = self.pooling_tile;
        assert!(
            incremental.is_some() || self.pooling_elements <= primary,
            "too many taps: {self:?}"
        );
        each_iteration(self.seed, self.iterations, |rng, guard| {
            Taps::ALL.into_iter().for_each(|data| self.case(kernel, rng, guard, data));
        });
    }

    fn case(&self, kernel: &Kernel, rng: &mut Rng, guard: Guard, data: Taps) {
        let Self { output_pixels: pixels, pooling_elements: taps, channels, .. } = *self;
        let (rows, row_len) =
            (span(pixels, self.step, taps), span(pixels, self.input_stride, channels));
        let input = Buffer::from_fn(rows * row_len, guard, |_| data.draw(rng));
        let mut starts: Vec<_> = (0..rows).map(|row| row * row_len).collect();
        starts.shuffle(rng);
        let pointer = |row: usize| input[starts[row]..].as_ptr().wrapping_sub(self.input_offset);
        let pointers = Buffer::from_fn(rows, guard, pointer);
        let labels =
            Buffer::from_fn(taps, guard, |tap| if self.labels { rng.random() } else { tap as u32 });
        let [label_offset, label_step]: [u32; 2] = if self.labels { rng.random() } else { [0, 0] };

        let (output_stride, index_stride) =
            (self.output_stride.unwrap_or(channels), channels + self.index_gap);
        let mut want_output = vec![f32::UNWRITTEN; span(pixels, output_stride, channels)];
        let mut want_index = vec![u32::UNWRITTEN; span(pixels, index_stride, channels)];
        let mut output = Buffer::from_slice(&want_output, guard);
        let mut index = Buffer::from_slice(&want_index, guard);
        for pixel in 0..pixels {
            let offset = label_offset.wrapping_add(label_step.wrapping_mul(pixel as u32));
            for channel in 0..channels {
                let at = pixel * self.input_stride + channel;
                let window: Vec<_> =
                    starts[pixel * self.step..][..taps].iter().map(|row| input[row + at]).collect();
                let tap = winner(&window);
                want_output[pixel * output_stride + channel] = window[tap];
                want_index[pixel * index_stride + channel] = labels[tap].wrapping_add(offset);
            }
        }

        let args = Args {
            output_pixels: pixels,
            pooling_elements: taps,
            channels,
            input: pointers.as_ptr(),
            step: self.step,
            input_offset: self.input_offset,
            input_stride: self.input_stride,
            output: output.as_mut_ptr(),
            output_stride,
            index: index.as_mut_ptr(),
            index_gap: self.index_gap,
            labels: if self.labels { labels.as_ptr() } else { std::ptr::null() },
            label_offset,
            label_step,
        };
        // SAFETY: the CPU runs the kernel, which takes these taps, and the buffers fit `args`.
        unsafe { kernel.call(&args) };
        assert_same("output", &output, &want_output, &(kernel, self, guard, data));
        assert_same("index", &index, &want_index, &(kernel, self, guard, data));
    }
}
