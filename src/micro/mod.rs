//! The microkernels: public, `unsafe` and listable.
//!
//! Each family is a module with an `Args`, which holds the family's one contract, and a `Kernel`.
//! A kernel never allocates or spawns, and touches no byte outside its operands. Its name gives
//! its type, family, tile and ISA, as in `f32_gemm_6x16_avx2`, and is also the name of its test and
//! its benchmark.
//!
//! Tiles change as they are tuned, so ask for a kernel by ISA and read its tile. `Args` may gain
//! fields, so end its literal with `..Default::default()`.
//!
//! ```
//! for kernel in ukern::micro::kernels().filter(|kernel| kernel.is_supported()) {
//!     println!("{} ({} on {})", kernel.name(), kernel.family(), kernel.isa_name());
//! }
//! ```

pub mod argmaxpool;
pub mod argmaxpool_strided;
pub mod batch_last;
#[cfg(feature = "vision")]
pub mod box3x3;
#[cfg(feature = "half")]
pub mod convert;
#[cfg(feature = "conv")]
pub mod depthwise;
pub mod dot;
#[cfg(feature = "elementwise")]
pub mod elementwise;
pub mod gemm;
pub mod im2col;
#[cfg(feature = "vision")]
pub mod integral;
mod kernel;
#[cfg(feature = "layers")]
pub mod local_response;
#[cfg(feature = "conv")]
pub mod max_abs;
pub mod max_index;
#[cfg(feature = "layers")]
pub mod normalize;
#[cfg(feature = "layers")]
pub mod pool;
#[cfg(feature = "int8")]
pub mod requantize;
pub mod spread;
pub mod stream;
pub mod transpose;
pub mod unpool;
#[cfg(feature = "conv")]
pub mod winograd;

pub use crate::{kernels::simd::Sum, runtime::KernelInfo};
pub use kernel::{Family, Kernel};

include!(concat!(env!("OUT_DIR"), "/registry.rs"));

/// Every kernel in this build, whether or not this CPU runs it. Calling this links them all.
pub fn kernels() -> impl Iterator<Item = &'static KernelInfo> {
    every_kernel().into_iter()
}
