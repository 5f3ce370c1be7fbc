//! Sliding windows, worked out independently of ukern so that they can check it.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ukern::{Layout, Padding, Window};

/// A windowed case as the workloads file gives it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowCase {
    /// [N, H, W, C], whatever the layout.
    x: [usize; 4],
    pub kernel: Pair,
    stride: Option<Pair>,
    dilation: Option<Pair>,
    pad: Option<Pad>,
    layout: Option<LayoutName>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected a number or [height, width]")]
pub enum Pair {
    Both(usize),
    Each([usize; 2]),
}

impl Pair {
    fn along(self, axis: usize) -> usize {
        match self {
            Self::Both(value) => value,
            Self::Each(values) => values[axis],
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
#[serde(expecting = "expected valid, same, a number or [top, left, bottom, right]")]
enum Pad {
    Valid,
    Same,
    #[serde(untagged)]
    Even(Pair),
    #[serde(untagged)]
    Sides([usize; 4]),
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LayoutName {
    Nhwc,
    Nchw,
}

impl WindowCase {
    /// Reads the fields that a larger case has left over.
    pub fn from_fields(fields: Map<String, Value>) -> Result<Self> {
        Ok(serde_json::from_value(fields.into())?)
    }

    pub fn resolve(&self, default_stride: Pair) -> Result<Geometry> {
        ensure!(!self.x.contains(&0), "x is empty");
        let stride = self.stride.unwrap_or(default_stride);
        Ok(Geometry {
            batch: self.x[0],
            channels: self.x[3],
            height: self.axis(0, stride)?,
            width: self.axis(1, stride)?,
            nchw: self.layout == Some(LayoutName::Nchw),
        })
    }

    fn axis(&self, axis: usize, stride: Pair) -> Result<Axis> {
        let (input, kernel, stride) =
            (self.x[1 + axis], self.kernel.along(axis), stride.along(axis));
        let dilation = self.dilation.map_or(1, |pair| pair.along(axis));
        ensure!(kernel.min(stride).min(dilation) > 0, "kernel, stride and dilation start at 1");
        let span = (kernel - 1) * dilation + 1;
        let (before, after) = match self.pad.unwrap_or(Pad::Valid) {
            Pad::Valid => (0, 0),
            Pad::Same => {
                let total = ((input.div_ceil(stride) - 1) * stride + span).saturating_sub(input);
                (total / 2, total.div_ceil(2))
            }
            Pad::Even(pair) => (pair.along(axis), pair.along(axis)),
            Pad::Sides(sides) => (sides[axis], sides[2 + axis]),
        };
        let padded = before + input + after;
        ensure!(span <= padded, "the window is larger than the padded input");
        let output = (padded - span) / stride + 1;
        Ok(Axis { input, output, kernel, stride, dilation, before, after })
    }
}

#[derive(Clone, Copy, Serialize)]
#[repr(C)]
pub struct Axis {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    stride: usize,
    dilation: usize,
    before: usize,
    after: usize,
}

impl Axis {
    /// The input position of each tap of an output, or `None` in the padding.
    fn taps(self, output: usize) -> impl Iterator<Item = Option<usize>> {
        (0..self.kernel).map(move |tap| {
            let padded = output * self.stride + tap * self.dilation;
            padded.checked_sub(self.before).filter(|&position| position < self.input)
        })
    }
}

#[derive(Clone, Copy, Serialize)]
#[repr(C)]
pub struct Geometry {
    pub batch: usize,
    pub channels: usize,
    pub height: Axis,
    pub width: Axis,
    pub nchw: bool,
}

impl Geometry {
    pub fn layout(&self) -> Layout {
        if self.nchw { Layout::Nchw } else { Layout::Nhwc }
    }

    pub fn window(&self) -> Window {
        let (h, w) = (self.height, self.width);
        Window::new([h.kernel, w.kernel])
            .stride([h.stride, w.stride])
            .dilation([h.dilation, w.dilation])
            .padding(Padding::Explicit([h.before, w.before, h.after, w.after]))
    }

    /// The input's shape, in the layout's own order.
    pub fn input_shape(&self) -> [usize; 4] {
        let (n, h, w, c) = (self.batch, self.height.input, self.width.input, self.channels);
        if self.nchw { [n, c, h, w] } else { [n, h, w, c] }
    }

    /// The shape of an output with as many channels as the input.
    pub fn output_shape(&self) -> [usize; 4] {
        let (n, h, w, c) = (self.batch, self.height.output, self.width.output, self.channels);
        if self.nchw { [n, c, h, w] } else { [n, h, w, c] }
    }

    pub fn taps(&self) -> usize {
        self.height.kernel * self.width.kernel
    }

    pub fn input_pixels(&self) -> usize {
        self.height.input * self.width.input
    }

    pub fn output_pixels(&self) -> usize {
        self.height.output * self.width.output
    }

    /// Where an element lies in a tensor whose planes have `pixels` pixels.
    pub fn offset(&self, pixels: usize, image: usize, pixel: usize, channel: usize) -> usize {
        if self.nchw {
            (image * self.channels + channel) * pixels + pixel
        } else {
            (image * pixels + pixel) * self.channels + channel
        }
    }

    /// Every window, as its image, its output pixel and the input pixel (if any) of each tap.
    pub fn windows(self) -> impl Iterator<Item = (usize, usize, Vec<Option<usize>>)> {
        let (h, w) = (self.height, self.width);
        (0..self.batch * self.output_pixels()).map(move |window| {
            let (image, pixel) = (window / self.output_pixels(), window % self.output_pixels());
            let taps = h.taps(pixel / w.output).flat_map(|row| {
                w.taps(pixel % w.output).map(move |column| Some(row? * w.input + column?))
            });
            (image, pixel, taps.collect())
        })
    }
}
