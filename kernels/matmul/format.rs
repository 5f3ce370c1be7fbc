//! The forms in which GEMM kernels take their operands.

use crate::kernels::simd::Sum;

/// The types of a GEMM kernel's operands.
///
/// A kernel multiplies a *word* of `a` by a word of `b`, each of which holds [`GROUP`](Self::GROUP)
/// consecutive steps of the depth, the first in its lowest bits. `f32` and `f64` are formats of
/// their own.
pub trait Format: Copy + Default + core::fmt::Debug + 'static {
    /// A word of `a`.
    type A: Copy + core::fmt::Debug;
    /// A word of `b`.
    type B: Copy + core::fmt::Debug;
    /// The type of the result. `u32` stands for a wrapping `i32`.
    type Sum: Sum;
    /// The steps of the depth in a word.
    #[doc(alias = "kr")]
    const GROUP: usize;
    /// Whether the kernel reads the whole of `b`'s last panel, even past its last column.
    const PADDED: bool;
}

// The format table is in `specs/kernels/matmul/gemm.yaml`.
include!(concat!(env!("OUT_DIR"), "/formats.rs"));
