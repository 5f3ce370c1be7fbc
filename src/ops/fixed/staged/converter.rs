//! Converts a block of fixed-point numbers to floats in scratch memory, and back.

use crate::{
    ops::fixed::{
        convert::{FromFixed, ToFixed},
        format::Format,
    },
    runtime::{
        Isa,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{View, ViewMut, strided::Strided},
};

/// A dense tensor of floats in scratch memory.
#[derive(Clone, Copy, Debug)]
pub struct FloatBuffer {
    buffer: Buffer,
    pub shape: [usize; 4],
}

impl FloatBuffer {
    pub fn new(layout: &mut ScratchLayout, shape: [usize; 4]) -> Self {
        Self { buffer: layout.add::<f32>(shape.into_iter().fold(1, usize::saturating_mul)), shape }
    }

    /// The elements within `shape` of its start. The strides are those of the whole buffer, even on an
    /// axis of length 1, so that a kernel treats every block alike.
    pub fn get_prefix(&self, memory: *mut u8, shape: [usize; 4]) -> Strided<f32, 4> {
        debug_assert!((0..4).all(|axis| shape[axis] <= self.shape[axis]));
        let start = self.buffer.get(memory, self.shape.iter().product());
        Strided { shape, ..Strided::dense(start, self.shape) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Converter {
    pub isa: Isa,
    pub format: Format,
}

impl Converter {
    /// Converts `x` into a prefix of `buffer`, and returns that.
    ///
    /// # Safety
    /// `x` is readable. `buffer` is at least as large, and `memory` holds it.
    pub unsafe fn load(
        &self,
        x: Strided<i8, 4>,
        buffer: &FloatBuffer,
        memory: *mut u8,
    ) -> Strided<f32, 4> {
        let floats = buffer.get_prefix(memory, x.shape);
        let convert = FromFixed::<i8>::new(self.format.bits).isa(self.isa);
        convert.run(View::of(x), ViewMut::of(floats)).expect("the two have one shape");
        floats
    }

    /// Converts `floats` into `y`.
    ///
    /// # Safety
    /// The two have one shape. `floats` is readable, and `y` is writable.
    pub unsafe fn store(&self, floats: Strided<f32, 4>, y: Strided<i8, 4>) {
        let convert = ToFixed::<i8>::new(self.format.bits).isa(self.isa);
        convert.run(View::of(floats), ViewMut::of(y)).expect("the two have one shape");
    }
}
