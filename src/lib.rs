//! CPU microkernels for inference and vision, generated from YAML for every ISA.
//!
//! The crate has two levels. The **operators** here are safe, and choose the best kernels that the
//! CPU runs. The **microkernels** under them, in [`micro`], are `unsafe` and can be listed and called
//! one by one.
//!
//! | Cargo feature | operators |
//! |---|---|
//! | none | [`Gemm`], [`Argmaxpool`], [`Unpool`], [`Im2col`], [`InsertZeros`] |
//! | `f64`, `half`, `int8` | those types of [`Gemm`]; [`Convert`]; [`QGemm`] |
//! | `conv` | [`Conv`], and with `int8`, [`QConv`] |
//! | `elementwise` | [`Activation`], [`Arithmetic`], [`BatchNorm`], [`Quantize`], [`Dequantize`], [`Elementwise`] |
//! | `layers` | [`Pool`], [`FullyConnected`], [`Softmax`], [`LayerNorm`], [`RmsNorm`], [`LocalResponseNorm`], [`Transpose`] |
//! | `vision` | [`Arithmetic`] on pixels, [`Bitwise`], [`BitwiseNot`], [`Accumulate`], [`Threshold`], [`DepthConvert`], [`Box3x3`], [`Integral`] |
//! | `fixed` | [`ToFixed`], [`FromFixed`], [`FixedMultiply`], [`FixedMath`], and the layers through [`Fixed`] |
//!
//! Every operator is used the same way. Describe it, wrap your slices in [`View`]s and
//! [`ViewMut`]s, and call `run`:
//!
//! ```
//! use ukern::{Gemm, View, ViewMut};
//!
//! let (a, b) = ([1.0, 2.0, 3.0, 4.0], [5.0, 6.0]);
//! let mut y = [0.0; 2];
//! let operands = (View::new(&a, [2, 2])?, View::new(&b, [2, 1])?);
//! Gemm::<f32>::new().run(operands, ViewMut::new(&mut y, [2, 1])?)?;
//! assert_eq!(y, [17.0, 39.0]);
//! # Ok::<(), ukern::Error>(())
//! ```
//!
//! To run one shape many times, call `plan` instead. A plan is checked once, says which kernels it
//! chose, can be shared between threads, and with a [`Scratch`] runs without allocating:
//!
//! ```
//! use ukern::{Argmaxpool, Layout, Scratch, View, ViewMut, Window};
//!
//! let window = Window::new([2, 2]).stride([2, 2]);
//! let plan = Argmaxpool::new(Layout::Nhwc, window).plan([1, 2, 2, 1])?;
//! let mut scratch = Scratch::with_bytes(plan.scratch_bytes())?;
//! let (mut y, mut index) = ([0.0], [0]);
//! for image in [[1.0, 7.0, 3.0, 2.0], [4.0, 0.0, 9.0, 9.0]] {
//!     plan.run(
//!         View::new(&image, [1, 2, 2, 1])?,
//!         ViewMut::new(&mut y, plan.output_shape())?,
//!         ViewMut::new(&mut index, plan.output_shape())?,
//!         &mut scratch,
//!     )?;
//! }
//! assert_eq!((y, index), ([9.0], [2]));
//! # Ok::<(), ukern::Error>(())
//! ```
//!
//! Elementwise and image operators run in place if an input is [`InPlace`]. The others that can do
//! so have a `run_in_place`.
//!
//! Bad input gives an [`Error`] that names the argument, and leaves the outputs untouched. Nothing
//! outside a view is read or written, any alignment works, and an empty batch succeeds. [`Isa`]
//! explains how to pick or cap the instruction set, and [`Task`] how to use threads. Every plan is a
//! [`Plan`] and an [`Execute`], so an engine can keep different ones as trait objects.

#![cfg_attr(target_os = "none", no_std)]
#![warn(missing_docs)]
// The table above links to every feature's operators.
#![cfg_attr(
    not(all(feature = "fixed", feature = "half", feature = "vision")),
    allow(rustdoc::broken_intra_doc_links)
)]

extern crate alloc;

#[path = "../kernels/mod.rs"]
mod kernels;

mod copy;
mod matmul;
pub mod micro;
mod ops;
mod runtime;
mod tensor;

#[cfg(feature = "half")]
#[doc(no_inline)]
pub use half::{bf16, f16};
pub use kernels::simd::profile::CpuProfile;
pub use ops::{
    gemm::{Gemm, GemmOperands, GemmPlan, Multiply, PackedWeights, Weights},
    layout::{Im2col, Im2colPlan, InsertZeros, InsertZerosPlan},
    pool::{Argmaxpool, ArgmaxpoolPlan, IndexKind, Unpool, UnpoolPlan},
};
pub use runtime::{DynTask, Error, ErrorKind, Execute, Isa, Plan, Result, Scratch, Task};
pub use tensor::{
    AddendRank, Element, Layout, MatrixRank, NormRank, Padding, Rank, Slot, View, ViewMut, Window,
};

#[cfg(feature = "conv")]
pub use ops::conv::{Conv, ConvAlgorithm, ConvOperands, ConvPlan, FilterLayout, Filters};
#[cfg(all(feature = "conv", feature = "int8"))]
pub use ops::conv::{QConv, QConvOperands, QConvPlan};
#[cfg(feature = "fixed")]
pub use ops::fixed::{
    Fixed, FixedConvPlan, FixedFullyConnectedPlan, FixedFunction, FixedGemmOperands, FixedGemmPlan,
    FixedMath, FixedMultiply, FixedPlan, FixedPoint, FromFixed, ToFixed,
};
#[cfg(feature = "int8")]
pub use ops::gemm::{QGemm, QGemmOperands, QGemmPlan, QuantizedInput, QuantizedOutput};
#[cfg(feature = "vision")]
pub use ops::image::{
    Accumulate, Bitwise, BitwiseNot, Border, Box3x3, Box3x3Plan, Depth, DepthConvert, Integral,
    IntegralPlan, Logic, Threshold,
};
#[cfg(feature = "half")]
pub use ops::layout::{Convert, ConvertPlan};
#[cfg(feature = "elementwise")]
pub use ops::{
    elementwise::{
        Activation, Arithmetic, Byte, Dequantize, Elementwise, ElementwisePlan, Function, InPlace,
        Input, InputTypes, Inputs, Number, Operands, Operation, Overflow, Quantize, Rounding,
        Scale,
    },
    norm::{BatchNorm, BatchNormPlan},
};
#[cfg(feature = "layers")]
pub use ops::{
    gemm::{FullyConnected, FullyConnectedPlan, FullyConnectedWeights},
    layout::{Transpose, TransposePlan},
    norm::{
        LayerNorm, LayerNormPlan, LocalResponseKind, LocalResponseNorm, LocalResponseNormPlan,
        RmsNorm, RmsNormPlan, Softmax, SoftmaxPlan,
    },
    pool::{Pool, PoolKind, PoolPlan},
};

/// The vector layer, for this project's tests and benchmarks. It may change in any release.
#[doc(hidden)]
pub mod simd {
    pub use crate::kernels::simd::{F32Ops, FloatOps, Routine, Simd, U32Ops, Vector};
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
