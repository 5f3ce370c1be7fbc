//! Matrix products as dot products, for a thin result whose operands are contiguous in depth.
//!
//! ```
//! use ukern::{Isa, micro::dot::{Args, Kernel, Output}};
//!
//! let (x, weights, mut y) = ([1.0, 2.0, 3.0], [1.0, 1.0, 1.0, 0.0, 0.0, 5.0], [0.0; 2]);
//! let args = Args {
//!     rows: 1,
//!     columns: 2,
//!     depth: 3,
//!     a: x.as_ptr(),
//!     b: weights.as_ptr(),
//!     b_column_stride: 3,
//!     output: Output { y: y.as_mut_ptr(), ..Default::default() },
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the arrays are 1×3, two columns of 3, and 1×2.
//! unsafe { Kernel::<f32>::best(Isa::best()?).call(&args) };
//! assert_eq!(y, [6.0, 15.0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::matmul::{
    dot::{Args, Tile},
    output::Output,
};

/// A kernel of this family, for `f32` or `f64`.
pub type Kernel<T = f32> = super::kernel::Kernel<Args<T>>;

include!(concat!(env!("OUT_DIR"), "/dot.rs"));
