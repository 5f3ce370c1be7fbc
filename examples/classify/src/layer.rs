//! A network as plain data, with everything that can be fused already fused.

use ukern::{Padding, Window};

/// One step of a network. Tensor 0 is the image, and tensor `i + 1` the output of layer `i`.
pub struct Layer {
    pub name: String,
    /// The tensor that it reads.
    pub input: usize,
    pub op: Op,
}

pub enum Op {
    /// clamp(bias + x ∗ filters + residual). The filters are OIHW, with batch norm folded in.
    Conv {
        parameters: Parameters<4>,
        window: Square,
        groups: usize,
        /// A tensor to add.
        residual: Option<usize>,
        clamp: [f32; 2],
    },
    Maxpool(Square),
    /// The mean of each channel.
    Mean,
    /// The weights are [outputs, inputs].
    FullyConnected(Parameters<2>),
}

impl Layer {
    /// Every tensor that it reads.
    pub(crate) fn operands(&self) -> impl Iterator<Item = usize> {
        let residual = if let Op::Conv { residual, .. } = self.op { residual } else { None };
        [self.input].into_iter().chain(residual)
    }
}

/// Weights of some shape, and a bias for each index of its first axis.
pub struct Parameters<const N: usize> {
    pub shape: [usize; N],
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
}

/// A square window, padded on every side by half its size.
#[derive(Clone, Copy)]
pub struct Square {
    pub size: usize,
    pub stride: usize,
}

impl Square {
    pub fn padding(self) -> usize {
        self.size / 2
    }
}

impl From<Square> for Window {
    fn from(square: Square) -> Self {
        Window::new([square.size; 2])
            .stride([square.stride; 2])
            .padding(Padding::Explicit([square.padding(); 4]))
    }
}
