//! Draws the sizes, settings and operands of a case, and writes them down.

use std::fmt::Debug;

use fastrand::Rng;
use serde_json::{Map, Value, json};
use ukern::{Isa, Layout, Padding, Window};

use super::tensor::{Number, Placement, Tensor};

pub struct Draw {
    pub isa: Isa,
    rng: Rng,
    is_twin: bool,
    placement: Placement,
    case: Map<String, Value>,
}

/// A square window with `same` padding.
#[derive(Clone, Copy)]
pub struct Taps {
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
}

impl Draw {
    pub fn new(operator: &str, isa: Isa, seed: u64, is_twin: bool) -> Self {
        use Placement::{Aligned, Cropped, PowerOfTwo, Unaligned};
        let case = Map::from_iter([("op".into(), operator.into())]);
        let mut draw = Self { isa, rng: Rng::with_seed(seed), is_twin, placement: Aligned, case };
        draw.placement = draw.pick("memory", &[Aligned, Aligned, Unaligned, Cropped, PowerOfTwo]);
        draw
    }

    pub fn into_case(self) -> Value {
        self.case.into()
    }

    pub fn note(&mut self, key: &str, value: impl Debug) {
        let text = format!("{value:?}").to_lowercase().replace('"', "");
        self.case.insert(key.into(), serde_json::from_str(&text).unwrap_or(text.into()));
    }

    pub fn pick<T: Copy + Debug>(&mut self, key: &str, choices: &[T]) -> T {
        let choice = choices[self.rng.usize(..choices.len())];
        self.note(key, choice);
        choice
    }

    /// Sizes whose product is from a thousandth of that of `usual` to ten times it.
    pub fn sizes<const N: usize>(&mut self, key: &str, usual: [usize; N]) -> [usize; N] {
        let volume = |sizes: [usize; N]| sizes.iter().product::<usize>() as f64;
        let most = (volume(usual) * 10_f64.powf(1.0 - 3.5 * self.rng.f64().powi(2))).max(3.0);
        let mut sizes = loop {
            let sizes = usual.map(|usual| {
                let size = (10.0 * usual as f64).powf(self.rng.f64()) as usize;
                if self.rng.u8(..3) == 0 { size.next_power_of_two() } else { size }
            });
            if (most / 3.0..=most).contains(&volume(sizes)) {
                break sizes;
            }
        };
        sizes[self.rng.usize(..N)] += usize::from(self.is_twin);
        self.case.insert(key.into(), json!(sizes[..]));
        sizes
    }

    /// A layout, and `[N, H, W, C]`.
    pub fn images(&mut self, usual: [usize; 3]) -> (Layout, [usize; 4]) {
        let ([height, width, channels], batch) =
            (self.sizes("hwc", usual), self.pick("batch", &[1, 1, 1, 3]));
        (self.pick("layout", &[Layout::Nhwc, Layout::Nchw]), [batch, height, width, channels])
    }

    /// One of some `[kernel, stride, dilation]`s.
    pub fn taps(&mut self, choices: &[[usize; 3]]) -> Taps {
        let [kernel, stride, dilation] = self.pick("window", choices);
        Taps { kernel, stride, dilation }
    }

    pub fn tensor<T: Number, const R: usize>(&self, shape: [usize; R]) -> Tensor<T, R> {
        Tensor::random(shape, self.placement)
    }

    /// Images of `[N, H, W, C]`, stored in `layout`.
    pub fn image<T: Number>(&self, layout: Layout, shape: [usize; 4]) -> Tensor<T, 4> {
        self.tensor(arranged(layout, shape))
    }
}

/// `[N, H, W, C]` in the order of `layout`.
#[inline]
pub fn arranged(layout: Layout, [n, h, w, c]: [usize; 4]) -> [usize; 4] {
    if layout == Layout::Nhwc { [n, h, w, c] } else { [n, c, h, w] }
}

/// The inverse of [`arranged`].
#[inline]
pub fn as_nhwc(layout: Layout, at @ [n, c, h, w]: [usize; 4]) -> [usize; 4] {
    if layout == Layout::Nhwc { at } else { [n, h, w, c] }
}

impl Taps {
    pub fn window(self) -> Window {
        let window = Window::new([self.kernel; 2]).stride([self.stride; 2]);
        window.dilation([self.dilation; 2]).padding(Padding::Same)
    }

    /// The taps on planes of `size`.
    pub fn on(self, size: [usize; 2]) -> Plane {
        let span = (self.kernel - 1) * self.dilation + 1;
        let reach = |size: usize| (size.div_ceil(self.stride) - 1) * self.stride + span;
        Plane { taps: self, size, before: size.map(|size| reach(size).saturating_sub(size) / 2) }
    }
}

#[derive(Clone, Copy)]
pub struct Plane {
    taps: Taps,
    size: [usize; 2],
    before: [usize; 2],
}

impl Plane {
    /// Where an output's tap lies on `axis`, unless it is padding.
    #[inline]
    pub fn position(&self, axis: usize, output: usize, tap: usize) -> Option<usize> {
        let padded = output * self.taps.stride + tap * self.taps.dilation;
        Some(padded.wrapping_sub(self.before[axis])).filter(|&at| at < self.size[axis])
    }

    /// Gives `visit` each real tap of an output, and its position.
    #[inline]
    pub fn visit(&self, [row, column]: [usize; 2], mut visit: impl FnMut([usize; 2], [usize; 2])) {
        for u in 0..self.taps.kernel {
            let Some(h) = self.position(0, row, u) else { continue };
            for v in 0..self.taps.kernel {
                if let Some(w) = self.position(1, column, v) {
                    visit([u, v], [h, w]);
                }
            }
        }
    }
}
