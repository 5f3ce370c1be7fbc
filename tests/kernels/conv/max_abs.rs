use crate::{
    MaxAbsTester, each_iteration, sizes,
    support::{Buffer, Sample, assert_same},
};
use rand::RngExt;
use ukern::micro::max_abs::{Args, Kernel};

impl MaxAbsTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for pixels in sizes(&[lanes, 2 * lanes]).into_iter().chain([0]) {
            for channels in sizes(&[lanes, 3 * lanes]) {
                Self::default().pixels(pixels).channels(channels).test(kernel);
            }
        }
    }

    pub fn test(&self, kernel: &Kernel) {
        let Self { pixels, channels, .. } = *self;
        each_iteration(self.seed, self.iterations, |rng, guard| {
            // Special values are rare, or they would be every pixel's maximum.
            let x = Buffer::from_fn(pixels * channels, guard, |_| {
                match rng.random_range(0..channels) {
                    0 => f32::any(rng),
                    _ => rng.random_range(-2.0..2.0),
                }
            });
            let log_weights = Buffer::from_fn(channels, guard, |_| match rng.random_range(0..5) {
                0 => i32::MIN,
                _ => rng.random_range(-4 << 23..=0),
            });
            let reduce_pixel = |pixel: &[f32]| {
                let bits = || pixel.iter().map(|x| x.abs().to_bits());
                let largest = bits().fold(0, u32::max).min(f32::INFINITY.to_bits());
                let weighted =
                    bits().zip(log_weights.iter()).map(|(bits, weight)| bits as i32 + weight);
                largest.next_multiple_of(1 << 16) | weighted.fold(0, i32::max) as u32 >> 16
            };
            let expected: Vec<_> = x.chunks(channels).map(reduce_pixel).collect();
            let mut maxima = Buffer::filled(pixels, guard, u32::UNWRITTEN);
            let (x, log_weights) = (x.as_ptr(), log_weights.as_ptr());
            // SAFETY: the CPU runs the kernel, and the buffers have `pixels` and `channels`.
            unsafe {
                kernel.call(&Args { pixels, channels, x, log_weights, maxima: maxima.as_mut_ptr() })
            };
            assert_same("maxima", &maxima, &expected, &(kernel, self, guard));
        });
    }
}
