//! Scales each element by a power of the sum of the squares around it.
//!
//! ```
//! use ukern::{Isa, micro::local_response::{Args, Kernel}};
//!
//! let (x, squares, mut scaled) = ([3.0, 4.0], [0.0, 9.0, 16.0, 0.0], [0.0; 2]);
//! let args = Args {
//!     lines: 1,
//!     length: 2,
//!     input: x.as_ptr(),
//!     window: [1, 3],
//!     squares: squares.as_ptr(),
//!     tap_strides: [0, 1],
//!     output: scaled.as_mut_ptr(),
//!     alpha: 1.0,
//!     beta: 0.5,
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the arrays hold two windows and their results.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(scaled, [0.6, 0.8]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::norm::local_response::Args;

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/local_response.rs"));
