//! Memory for the tensors between layers. They take turns in a few buffers, which so stay in cache.

use std::mem;
use std::ops::Range;

use anyhow::Result;
use ukern::{View, ViewMut};

use crate::Layer;

const CACHE_LINE: usize = 64;

pub struct Activations {
    shapes: Vec<[usize; 4]>,
    /// The buffer of each layer's output.
    homes: Vec<usize>,
    buffers: Vec<Vec<f32>>,
}

/// The tensors that a layer may read.
pub struct Inputs<'a> {
    image: &'a [f32],
    activations: &'a Activations,
}

impl Activations {
    /// `shapes` are those of the image and then of each layer's output.
    pub fn new(layers: &[Layer], shapes: Vec<[usize; 4]>) -> Self {
        let homes = assign_buffers(layers);
        let mut buffers = vec![Vec::new(); homes.iter().max().map_or(0, |last| last + 1)];
        for (&home, shape) in homes.iter().zip(&shapes[1..]) {
            let len = shape.iter().product::<usize>() + CACHE_LINE / size_of::<f32>();
            let buffer = &mut buffers[home];
            buffer.resize(len.max(buffer.len()), 0.0);
        }
        Self { shapes, homes, buffers }
    }

    /// Lets `compute` write the output of a layer.
    pub fn write(
        &mut self,
        layer: usize,
        image: &[f32],
        compute: impl FnOnce(Inputs, ViewMut<f32, 4>) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = mem::take(&mut self.buffers[self.homes[layer]]);
        let place = self.place(layer, &buffer);
        let outcome = ViewMut::new(&mut buffer[place], self.shapes[layer + 1])
            .map(|y| compute(Inputs { image, activations: self }, y));
        self.buffers[self.homes[layer]] = buffer;
        outcome?
    }

    /// The output of a layer, until a later one takes its buffer.
    pub fn output(&self, layer: usize) -> &[f32] {
        let buffer = &self.buffers[self.homes[layer]];
        &buffer[self.place(layer, buffer)]
    }

    /// It starts on a cache line, so that no vector straddles two.
    fn place(&self, layer: usize, buffer: &[f32]) -> Range<usize> {
        let start = buffer.as_ptr().align_offset(CACHE_LINE);
        start..start + self.shapes[layer + 1].iter().product::<usize>()
    }
}

impl<'a> Inputs<'a> {
    pub fn get(&self, tensor: usize) -> ukern::Result<View<'a, f32, 4>> {
        let data = tensor.checked_sub(1).map_or(self.image, |layer| self.activations.output(layer));
        View::new(data, self.activations.shapes[tensor])
    }
}

/// Gives each layer the buffer that fell free last, which is the likeliest to be in cache.
fn assign_buffers(layers: &[Layer]) -> Vec<usize> {
    let (mut homes, mut free, mut unused) = (Vec::new(), Vec::new(), 0..);
    let last_reader =
        |tensor| layers.iter().rposition(|layer| layer.operands().any(|t| t == tensor));
    for number in 0..layers.len() {
        homes.extend(free.pop().or_else(|| unused.next()));
        let finished = (0..number).filter(|earlier| last_reader(earlier + 1) == Some(number));
        free.extend(finished.map(|earlier| homes[earlier]));
    }
    homes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Op, Parameters, Square};

    #[test]
    fn a_buffer_is_reused_once_its_last_reader_has_run() {
        let layer = |(input, residual)| {
            let parameters = Parameters { shape: [0; 4], weights: vec![], bias: vec![] };
            let window = Square { size: 1, stride: 1 };
            let op = Op::Conv { parameters, window, groups: 1, residual, clamp: [0.0; 2] };
            Layer { name: String::new(), input, op }
        };
        // A stem, a block whose shortcut is its input, and one whose shortcut is a layer.
        let reads = [(0, None), (1, None), (2, Some(1)), (3, None), (3, None), (4, Some(5))];
        assert_eq!(assign_buffers(&reads.map(layer)), [0, 1, 2, 1, 0, 2]);
    }
}
