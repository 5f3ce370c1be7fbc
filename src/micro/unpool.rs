//! Unpooling with no scatter, for indices that each lie in their own window of a grid.
//!
//! ```
//! use ukern::{Isa, micro::unpool::{Args, Kernel}};
//!
//! let (x, index, mut y, mut all_found) = ([5.0], [2], [9.0; 4], false);
//! let args = Args {
//!     shape: [1; 3],
//!     channels: 1,
//!     window: [2, 2],
//!     input: x.as_ptr(),
//!     index: index.as_ptr(),
//!     output: y.as_mut_ptr(),
//!     output_strides: [0, 2, 1],
//!     index_row_step: 2,
//!     all_found: &raw mut all_found,
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and `y` is the one input's window.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!((y, all_found), ([0.0, 0.0, 5.0, 0.0], true));
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::pool::unpool::Args;

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/unpool.rs"));
