//! Argmaxpool with pixels in the lanes, for NCHW, for few channels, and for any strides.
//!
//! ```
//! use ukern::{Isa, micro::argmaxpool_strided::{Args, Kernel}};
//!
//! let row = [3.0, 1.0, 4.0, 6.0];
//! let (mut maxima, mut columns) = ([0.0; 2], [0; 2]);
//! let args = Args {
//!     shape: [1, 1, 2],
//!     channels: 1,
//!     window: [1, 2],
//!     input: row.as_ptr(),
//!     input_strides: [0, 0, 2],
//!     tap_strides: [0, 1],
//!     output: maxima.as_mut_ptr(),
//!     output_strides: [0, 0, 1],
//!     index: columns.as_mut_ptr(),
//!     index_strides: [0, 0, 1],
//!     label_steps: [0, 0, 2],
//!     tap_label_steps: [0, 1],
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, the four taps are `row`, and each output holds two.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!((maxima, columns), ([3.0, 6.0], [0, 3]));
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::pool::argmaxpool_strided::Args;

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/argmaxpool_strided.rs"));
