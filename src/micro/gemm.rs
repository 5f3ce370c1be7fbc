//! Matrix products in register tiles. A kernel takes any sizes, but does no cache blocking.
//!
//! ```
//! use ukern::{Isa, micro::gemm::{Args, Kernel, Output}};
//!
//! let (a, b, mut y) = ([1.0, 2.0], [1.0, 0.0, 3.0, 0.0, 1.0, 4.0], [0.0; 3]);
//! let kernel = Kernel::<f32>::best(Isa::best()?);
//! let args = Args {
//!     rows: 1,
//!     columns: 3,
//!     depth: 2,
//!     a: a.as_ptr(),
//!     b: b.as_ptr(),
//!     b_row_stride: 3,
//!     b_panel_stride: kernel.tile().columns,
//!     output: Output { y: y.as_mut_ptr(), ..Default::default() },
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the arrays are 1×2, 2×3 and 1×3.
//! unsafe { kernel.call(&args) };
//! assert_eq!(y, [1.0, 2.0, 11.0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::matmul::{
    format::*,
    gemm::{Ahead, Args, Indirection, Tile},
    output::Output,
};

/// A kernel of this family, for a [`Format`].
pub type Kernel<F = f32> = super::kernel::Kernel<Args<F>>;

include!(concat!(env!("OUT_DIR"), "/gemm.rs"));
