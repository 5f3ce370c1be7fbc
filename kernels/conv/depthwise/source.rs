//! The ways in which the inputs of a pixel reach the lanes of the outputs.

use super::args::{Args, Bytes};
use crate::kernels::simd::{
    F32Ops, MAX_LANES, Simd, U32Ops, Vector,
    width::{First, Width},
};

/// Narrower vectors gain too little from holding several groups.
pub(super) const MIN_LANES_FOR_GROUPS: usize = 8;

/// How many whole groups one vector computes, if they are not depthwise.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn groups_together(lanes: usize, inputs: usize, outputs: usize) -> usize {
    if lanes < MIN_LANES_FOR_GROUPS { 1 } else { (lanes / inputs.max(outputs).max(1)).max(1) }
}

/// How the inputs of a pixel reach the lanes of the outputs.
pub trait Source<V: F32Ops>: Copy {
    type Input;

    /// The source for the next input of each group, and where it reads.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn next(self, row: *const Self::Input) -> (Self, *const Self::Input) {
        (self, row.wrapping_add(1))
    }

    unsafe fn load(self, pixel: *const Self::Input) -> V;
}

/// Each lane has its own.
#[derive(Clone, Copy)]
pub(super) struct Own;

/// Each lane has its own byte. Under the exponent of 2²³, that is a float with no conversion.
#[derive(Clone, Copy)]
pub(super) struct OwnByte<V: Vector> {
    exponent_and_flip: <V::Isa as Simd>::U32,
    zero: V,
}

/// All lanes are of one group.
#[derive(Clone, Copy)]
pub(super) struct Shared;

/// The inputs of several groups fit in a vector, from which each lane picks.
#[derive(Clone, Copy)]
pub(super) struct Picked<V: Vector> {
    inputs: First,
    order: <V::Isa as Simd>::U32,
}

impl<V: F32Ops> Source<V> for Own {
    type Input = f32;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load(self, pixel: *const f32) -> V {
        V::load(pixel)
    }
}

impl<V: F32Ops> OwnByte<V> {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(super) unsafe fn new(Bytes { flip, zero }: Bytes) -> Self {
        const BASE: f32 = (1 << 23) as f32;
        let exponent_and_flip = U32Ops::splat(BASE.to_bits() | u32::from(flip));
        Self { exponent_and_flip, zero: V::splat(BASE + f32::from(zero)) }
    }
}

impl<V: F32Ops> Source<V> for OwnByte<V> {
    type Input = u8;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load(self, pixel: *const u8) -> V {
        let mut bytes = <V::Isa as Simd>::U32::splat(0);
        pixel.copy_to_nonoverlapping((&raw mut bytes).cast(), V::LANES);
        bytes.widen_u8(0).widen_u16(0).xor(self.exponent_and_flip).cast::<V>().sub(self.zero)
    }
}

impl<V: F32Ops> Source<V> for Shared {
    type Input = f32;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load(self, pixel: *const f32) -> V {
        V::splat(*pixel)
    }
}

impl<V: F32Ops> Source<V> for Picked<V> {
    type Input = f32;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn next(self, row: *const f32) -> (Self, *const f32) {
        (Self { order: self.order.add(U32Ops::splat(1)), ..self }, row)
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load(self, pixel: *const f32) -> V {
        self.inputs.load::<V>(pixel).permute(self.order)
    }
}

/// The source of `count` outputs, after the `skipped` ones of the first group.
#[cfg_attr(not(unoptimized), inline(always))]
pub(super) unsafe fn picked<V: F32Ops>(args: &Args, skipped: usize, count: usize) -> Picked<V> {
    let mut order = [0; MAX_LANES];
    let (mut first, mut output) = (0, skipped);
    for lane in &mut order[..count] {
        if output == args.group_outputs {
            (first, output) = (first + args.group_inputs, 0);
        }
        (*lane, output) = (first as u32, output + 1);
    }
    Picked { inputs: First(first + args.group_inputs), order: Vector::from_slice(&order) }
}
