//! Cuts a layer's output into blocks whose inputs, as floats, stay in the cache.

use crate::{
    runtime::Isa,
    tensor::{blocks::even_block_size, window::Axis},
};
use core::{array, ops::Range};

/// The most floats that a block grows to for the sake of large windows.
pub const MAX_BLOCK_LEN: usize = 256 << 10;
/// The bytes of a cache line, and of the widest vector. Shorter runs are slow to convert.
pub const RUN: usize = 64;

/// The floats in a block, unless its windows need more. The block can change the order of a sum.
pub fn get_block_len(isa: Isa) -> usize {
    isa.spec_profile().l2_block_bytes() / size_of::<f32>()
}

/// A range of each axis.
pub type Block = [Range<usize>; 4];

/// Its arrays have the axes from the outermost in.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub axes: [Axis; 4],
    /// The most outputs in a block.
    pub outputs: [usize; 4],
}

impl Grid {
    /// Blocks of at least `outputs`, none of which is 0.
    pub fn new(isa: Isa, axes: [Axis; 4], outputs: [usize; 4]) -> Self {
        // Neighbours both convert the inputs that their windows share.
        let shared = axes.map(|axis| axis.span().saturating_sub(axis.stride).div_ceil(axis.stride));
        let mut grid = Self { axes, outputs };
        grid.grow(shared.map(|outputs| outputs / 2), MAX_BLOCK_LEN);
        grid.grow(runs(axes.map(|axis| axis.outputs)), MAX_BLOCK_LEN);
        grid.grow(shared.map(|outputs| outputs.saturating_mul(6)), 2 * get_block_len(isa));
        grid.grow([usize::MAX; 4], get_block_len(isa));
        grid
    }

    /// The most inputs that a block reaches.
    pub fn inputs(&self) -> [usize; 4] {
        array::from_fn(|i| {
            let axis = &self.axes[i];
            axis.size.min((self.outputs[i] - 1) * axis.stride + axis.span())
        })
    }

    /// The inputs that `block` reaches.
    pub fn reach(&self, block: &Block) -> Block {
        array::from_fn(|i| self.axes[i].reach(&block[i]))
    }

    /// Lengthens each axis towards `wanted`, from the innermost out, as far as `room` allows.
    fn grow(&mut self, wanted: [usize; 4], room: usize) {
        for i in (0..4).rev() {
            let (axis, inputs) = (self.axes[i], self.inputs());
            let held = |other: usize| inputs[other].max(self.outputs[other]);
            let room = (0..4).filter(|&other| other != i).fold(room, |room, i| room / held(i));
            let most = match axis.size <= room {
                true => room,
                false => room.saturating_sub(axis.span()) / axis.stride + 1,
            };
            let mut outputs = wanted[i].min(most).min(axis.outputs).max(1);
            if wanted[i] == usize::MAX {
                // No last block is left with a sliver.
                let even = even_block_size(axis.outputs, outputs);
                outputs = if i == 3 && outputs < axis.outputs && outputs > RUN {
                    even.next_multiple_of(RUN).min(outputs - outputs % RUN)
                } else {
                    even
                };
            }
            self.outputs[i] = self.outputs[i].max(outputs);
        }
    }
}

/// The least block of `shape` that has runs of [`RUN`] elements, and leaves no shorter one beside it.
fn runs(shape: [usize; 4]) -> [usize; 4] {
    let (mut block, mut inner) = ([1; 4], 1);
    for i in (0..4).rev() {
        let wanted = RUN.div_ceil(inner);
        if shape[i] >= 2 * wanted || wanted == 1 {
            block[i] = wanted;
            break;
        }
        (block[i], inner) = (shape[i], inner * shape[i].max(1));
    }
    block
}
