//! Reduces windows to their maximum, their sum or their sum of squares.
//!
//! ```
//! use ukern::{Isa, micro::pool::{Args, Kernel, Reduction}};
//!
//! let (row, mut means) = ([1.0, 3.0, 2.0, 8.0], [0.0; 2]);
//! let args = Args {
//!     reduction: Reduction::Sum,
//!     shape: [1, 1, 2],
//!     channels: 1,
//!     window: [1, 2],
//!     input: row.as_ptr(),
//!     input_strides: [0, 0, 2],
//!     tap_strides: [0, 1],
//!     output: means.as_mut_ptr(),
//!     output_strides: [0, 0, 1],
//!     scale: 0.5,
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the arrays hold two windows and their results.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(means, [2.0, 5.0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::pool::pool::{Args, Reduction};

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/pool.rs"));
