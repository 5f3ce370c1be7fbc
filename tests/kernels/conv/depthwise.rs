use crate::{
    DepthwiseTester, Terms, each_iteration, number::sum_of_products, product::Batch, sizes, span,
    support::Buffer,
};
use rand::RngExt;
use std::iter::zip;
use ukern::micro::depthwise::{Args, Axis, Bytes, Kernel};

impl DepthwiseTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        let tile = kernel.tile();
        for pixels in sizes(&[tile.pixels, 2 * tile.pixels]).into_iter().chain([0]) {
            for channels in sizes(&[lanes, 2 * lanes]).into_iter().chain([0]) {
                let tester = Self::default().pixels(pixels).channels(channels).padding([1, 1]);
                tester.test(kernel);
                tester.lines(2).taps([1, 4]).stride(2).gap(3).terms(Terms::ALL).test(kernel);
            }
        }
        let tester = Self::default().lines(2).pixels(tile.pixels + 1).channels(lanes + 1);
        let groups =
            [[1, 1], [0, 2], [1, 2], [2, 1], [3, 2], [4, 4], [lanes + 1, 3], [2, lanes + 2]];
        for group in groups {
            for (stride, dilation) in [(0, 1), (1, 1), (2, 1), (3, 1), (1, 2), (2, 2)] {
                let tester = tester.group(group).stride(stride).dilation(dilation).gap(stride);
                tester.taps([2, 7]).padding([2, 5]).skipped(group[1] - 1).test(kernel);
            }
        }
        for taps in [[0, 0], [0, 3], [3, 0], [1, 1], [5, 1]] {
            tester.taps(taps).test(kernel);
        }
        for terms in Terms::each() {
            tester.gap(1).terms(terms).iterations(2).test(kernel);
        }
        for (stride, bytes) in [(1, [0, 3]), (2, [0x80, 255]), (3, [0x80, 0])] {
            tester.taps([3, 4]).stride(stride).padding([1, 2]).bytes(Some(bytes)).test(kernel);
        }
        tester.lines(0).test(kernel);
        tester.lines(19).padding([4, 4]).test(kernel);
    }

    pub fn test(&self, kernel: &Kernel) {
        let Self { lines, pixels, channels, skipped, taps, stride, dilation, gap, terms, .. } =
            *self;
        let ([inputs, outputs], [before, after]) = (self.group, self.padding);
        let size = [(lines, taps[0]), (pixels, taps[1])].map(|(count, taps)| {
            span(count, stride, span(taps, dilation, 1)).saturating_sub(before + after)
        });
        let groups = (skipped + channels).div_ceil(outputs);
        // A stride of 0 would not tell pixels from padding.
        let image = Batch::new([size[0], size[1].max(1), (groups * inputs).max(1)], gap);
        let filter = Batch::new([taps[0] * taps[1], inputs, channels], 2 * gap);
        let axis = |i: usize, step: usize| Axis {
            first: -((before * step) as isize),
            stride: stride * step,
            dilation: dilation * step,
            taps: taps[i],
            end: size[i] * step,
        };

        each_iteration(self.seed, self.iterations, |rng, guard| {
            let mut x = terms.operand::<f32>(image.len, rng, guard);
            let (raw, bytes) =
                (Buffer::<u8>::from_fn(image.len, guard, |_| rng.random()), self.bytes);
            if let Some([flip, zero]) = bytes {
                zip(&mut *x, &*raw)
                    .for_each(|(x, raw)| *x = f32::from(raw ^ flip) - f32::from(zero));
            }
            let w = terms.operand::<f32>(filter.len, rng, guard);
            let sum = |[line, pixel, channel]: [usize; 3]| {
                sum_of_products(taps[0] * taps[1] * inputs, |term| {
                    let (tap, input) = (term / inputs, term % inputs);
                    let [h, v] =
                        [(line, tap / taps[1]), (pixel, tap % taps[1])].map(|(output, tap)| {
                            (output * stride + tap * dilation).wrapping_sub(before)
                        });
                    if h >= size[0] || v >= size[1] {
                        return (0.0, 0.0);
                    }
                    let at = [h, v, (skipped + channel) / outputs * inputs + input];
                    (x[image.offset(at)], w[filter.offset([tap, input, channel])])
                })
            };
            let args = Args {
                lines,
                pixels,
                channels,
                group_inputs: inputs,
                group_outputs: outputs,
                skipped,
                input: if bytes.is_some() { raw.as_ptr().cast() } else { x.as_ptr() },
                bytes: bytes.map(|[flip, zero]| Bytes { flip, zero }),
                axes: [axis(0, image.item_stride), axis(1, image.row_stride)],
                weights: w.as_ptr(),
                weight_strides: [
                    taps[1] * filter.item_stride,
                    filter.item_stride,
                    filter.row_stride,
                ],
                ..Default::default()
            };
            // SAFETY: the CPU runs the kernel, and the buffers fit `args`.
            let run = |output| unsafe { kernel.call(&Args { output, ..args }) };
            let context = (kernel, self, guard);
            terms.check(([lines, pixels, channels], gap), (rng, guard), sum, run, &context);
        });
    }
}
