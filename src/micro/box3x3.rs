//! Takes the mean of each pixel and its eight neighbours.
//!
//! ```
//! use ukern::{Isa, micro::box3x3::{Args, Kernel}};
//!
//! let (zeros, row, mut means) = ([0_u8; 3], [9_u8, 18, 90], [0_u8; 3]);
//! let (above, below) = (zeros.as_ptr(), zeros.as_ptr());
//! let (input, output) = (row.as_ptr(), means.as_mut_ptr());
//! let args = Args { rows: 1, columns: 3, input, above, below, output, ..Default::default() };
//! // SAFETY: the kernel came from an `Isa`, and every row holds three pixels.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(means, [4, 13, 22]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::image::box3x3::Args;

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/box3x3.rs"));
