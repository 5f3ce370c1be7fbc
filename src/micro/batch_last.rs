//! Many small matrix products at once, with the batch innermost and in the lanes.
//!
//! ```
//! use ukern::{Isa, micro::batch_last::{Args, Kernel, Output}};
//!
//! // Three products of 1×2 by 2×1.
//! let (a, b, mut y) = ([1.0, 2.0, 3.0, 1.0, 1.0, 1.0], [2.0, 2.0, 2.0, 5.0, 6.0, 7.0], [0.0; 3]);
//! let args = Args {
//!     batch: 3,
//!     rows: 1,
//!     columns: 1,
//!     depth: 2,
//!     a: a.as_ptr(),
//!     a_strides: [6, 3],
//!     b: b.as_ptr(),
//!     b_strides: [3, 3],
//!     output: Output { y: y.as_mut_ptr(), ..Default::default() },
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and each position of the arrays has three elements.
//! unsafe { Kernel::<f32>::best(Isa::best()?).call(&args) };
//! assert_eq!(y, [7.0, 10.0, 13.0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::matmul::{batch_last::Args, output::Output};

/// A kernel of this family, for `f32` or `f64`.
pub type Kernel<T = f32> = super::kernel::Kernel<Args<T>>;

include!(concat!(env!("OUT_DIR"), "/batch_last.rs"));
