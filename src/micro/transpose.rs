//! Swaps the axes of a matrix.
//!
//! ```
//! use ukern::{Isa, micro::transpose::{Args, Kernel}};
//!
//! let (matrix, mut swapped) = ([1_u32, 2, 3, 4, 5, 6], [0; 6]);
//! let args = Args {
//!     rows: 2,
//!     columns: 3,
//!     input: matrix.as_ptr(),
//!     input_stride: 3,
//!     output: swapped.as_mut_ptr(),
//!     output_stride: 2,
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the arrays are 2×3 and 3×2.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(swapped, [1, 4, 2, 5, 3, 6]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::layout::transpose::Args;

/// A kernel of this family, for `u8`, `u16`, `u32` or `u64`.
pub type Kernel<T> = super::kernel::Kernel<Args<T>>;

include!(concat!(env!("OUT_DIR"), "/transpose.rs"));
