//! Random sliding windows, and their definition in arithmetic too wide to overflow.

use crate::{harness::pick, support::Rng};
use rand::RngExt;
use std::array;
use ukern::{Layout, Padding, Window};

pub const LAYOUTS: [Layout; 2] = [Layout::Nhwc, Layout::Nchw];

/// A shape or position in `layout`, from its NHWC order.
pub fn arrange(layout: Layout, [n, h, w, c]: [usize; 4]) -> [usize; 4] {
    if layout == Layout::Nhwc { [n, h, w, c] } else { [n, c, h, w] }
}

/// The inverse of [`arrange`].
pub fn to_nhwc(layout: Layout, [n, i, j, k]: [usize; 4]) -> [usize; 4] {
    if layout == Layout::Nhwc { [n, i, j, k] } else { [n, j, k, i] }
}

/// An NHWC shape around the vector widths, sometimes empty.
pub fn any_image(rng: &mut Rng) -> [usize; 4] {
    let channels = pick(rng, &[1, 1, 1, 2, 3, 3, 4, 5, 8, 9, 16, 17, 33, 70]);
    let widest = if channels < 8 { pick(rng, &[3, 12, 80]) } else { 9 };
    let mut shape =
        [pick(rng, &[1, 1, 2]), rng.random_range(1..10), rng.random_range(1..=widest), channels];
    if rng.random_bool(0.05) {
        shape[rng.random_range(0..4)] = 0;
    }
    shape
}

/// A length around a limit of `u32`, `isize` or `usize`.
pub fn huge(rng: &mut Rng) -> usize {
    let bits = pick(rng, &[usize::BITS / 2, usize::BITS - 4, usize::BITS]) - rng.random_range(0..3);
    usize::MAX >> (usize::BITS - bits)
}

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding: Padding,
}

impl Geometry {
    pub fn new(kernel: [usize; 2], stride: [usize; 2], padding: Padding) -> Self {
        Self { kernel, stride, dilation: [1, 1], padding }
    }

    /// A small window. Its padding may be wider than itself, and than the input.
    pub fn any(rng: &mut Rng) -> Self {
        let kernel = match rng.random_bool(0.3) {
            true => [pick(rng, &[2, 3]); 2],
            false => array::from_fn(|_| pick(rng, &[1, 1, 2, 3, 4, 5, 7])),
        };
        let within = array::from_fn(|side| rng.random_range(0..kernel[side % 2]));
        let wide = array::from_fn(|_| rng.random_range(0..12));
        let [within, wide] = [within, wide].map(Padding::Explicit);
        Self {
            kernel,
            stride: array::from_fn(|_| pick(rng, &[1, 1, 1, 2, 2, 3, 5])),
            dilation: array::from_fn(|_| pick(rng, &[1, 1, 1, 1, 2, 3, 6])),
            padding: pick(rng, &[Padding::Valid, Padding::Same, within, within, wide]),
        }
    }

    /// A window that mixes small lengths with ones close to `huge`. Those often cancel, which
    /// leaves a few outputs whose positions are at the edge of overflow.
    pub fn extreme(rng: &mut Rng, huge: usize) -> Self {
        let mut length = |_| match rng.random_bool(0.4) {
            true => huge.saturating_add_signed(rng.random_range(-1_i8..3).into()),
            false => rng.random_range(1..4),
        };
        let [kernel, stride, dilation] = [(); 3].map(|()| array::from_fn(&mut length));
        let explicit = Padding::Explicit(array::from_fn(|side| length(side) - 1));
        let mut geometry = Self { kernel, stride, dilation, padding: explicit };
        if rng.random_bool(0.3) {
            geometry.padding = Padding::Same;
        }
        geometry
    }

    pub fn window(&self) -> Window {
        Window::new(self.kernel).stride(self.stride).dilation(self.dilation).padding(self.padding)
    }

    /// No window has more real rows and columns than these, on an NHWC `shape`.
    pub fn most_real_taps(&self, shape: [usize; 4]) -> [usize; 2] {
        [0, 1].map(|axis| self.kernel[axis].min(shape[axis + 1]))
    }

    /// The rows and columns on an input of `size`, if both have an output.
    pub fn axes(&self, size: [usize; 2], ceil: bool) -> Option<[Axis; 2]> {
        Some([self.axis(0, size[0], ceil)?, self.axis(1, size[1], ceil)?])
    }

    fn axis(&self, i: usize, size: usize, ceil: bool) -> Option<Axis> {
        let [size, kernel, stride, dilation] =
            [size, self.kernel[i], self.stride[i], self.dilation[i]].map(|x| x as i128);
        let divide_up = |x: i128| (x + stride - 1).div_euclid(stride);
        let span = (kernel - 1) * dilation + 1;
        let [before, after] = match self.padding {
            Padding::Valid => [0, 0],
            Padding::Explicit(pad) => [pad[i] as i128, pad[i + 2] as i128],
            Padding::Same => {
                let total = ((divide_up(size) - 1) * stride + span - size).max(0);
                [total / 2, total - total / 2]
            }
        };
        let slack = size + before + after - span;
        let mut last = if ceil { divide_up(slack) } else { slack.div_euclid(stride) };
        if ceil && last * stride >= size + before {
            last -= 1;
        }
        let outputs = usize::try_from(last).ok()? + 1;
        Some(Axis { outputs, size, kernel, stride, dilation, before, after })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub outputs: usize,
    size: i128,
    kernel: i128,
    stride: i128,
    dilation: i128,
    before: i128,
    after: i128,
}

impl Axis {
    /// The input position of a tap, unless it is padding.
    pub fn position(&self, output: usize, tap: usize) -> Option<usize> {
        let position = output as i128 * self.stride + tap as i128 * self.dilation - self.before;
        (0..self.size).contains(&position).then_some(position as usize)
    }

    /// How many taps of `output` are real or padding.
    #[cfg_attr(not(feature = "layers"), allow(dead_code))]
    pub fn padded_taps(&self, output: usize) -> i128 {
        let last = self.before + self.size + self.after - 1 - output as i128 * self.stride;
        self.kernel.min(last / self.dilation + 1)
    }

    /// The `[tap, position]`s of `output` that are not padding. It searches the input, since the
    /// kernel may be huge.
    pub fn real_taps(&self, output: usize) -> Vec<[usize; 2]> {
        let tap_at = |position: i128| {
            let distance = position + self.before - output as i128 * self.stride;
            let tap = distance / self.dilation;
            (distance % self.dilation == 0 && (0..self.kernel).contains(&tap))
                .then_some([tap as usize, position as usize])
        };
        (0..self.size).filter_map(tap_at).collect()
    }
}

/// Whether a test can afford a tensor of `shape`, and to walk its axes even if it is empty.
pub fn is_modest(shape: &[usize]) -> bool {
    shape.iter().fold(1_usize, |len, &size| len.saturating_mul(size.max(1))) <= 20_000
}
