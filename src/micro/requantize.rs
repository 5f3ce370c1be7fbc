//! Turns the integer accumulators of a quantized GEMM into `i32`, `f32`, `i8` or `u8`.
//!
//! ```
//! use ukern::{Isa, micro::requantize::{Args, Conversion, Kernel}};
//!
//! let (accumulators, offsets, mut y) = ([95_u32, 4000], [5, 0], [0_u8; 2]);
//! let args = Args {
//!     rows: 1,
//!     columns: 2,
//!     accumulators: accumulators.as_ptr(),
//!     column_offsets: offsets.as_ptr(),
//!     scales: &0.1,
//!     conversion: Conversion::Byte { is_signed: false, zero: 128, limits: [0, 255] },
//!     y: y.as_mut_ptr(),
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the arrays have one row of two columns.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(y, [138, 255]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub(crate) use crate::kernels::matmul::requantize::ROUNDING_BIAS;
pub use crate::kernels::matmul::requantize::{Args, Conversion, RowTerms};

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/requantize.rs"));
