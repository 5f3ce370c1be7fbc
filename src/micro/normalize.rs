//! Softmax, layer normalization and RMS normalization, of the rows or the columns of a matrix.
//!
//! ```
//! use ukern::{Isa, micro::normalize::{Args, Function, Kernel}};
//!
//! let (logits, mut shares) = ([3.0, f32::NEG_INFINITY, 3.0], [0.0; 3]);
//! let (input, output) = (logits.as_ptr(), shares.as_mut_ptr());
//! let args = Args { function: Function::Softmax, lines: 1, length: 3, input, output, ..Default::default() };
//! // SAFETY: the kernel came from an `Isa`, and the arrays hold a line each.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(shares, [0.5, 0.0, 0.5]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::norm::normalize::{Args, Function};

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/normalize.rs"));
