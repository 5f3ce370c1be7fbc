//! Sums all the pixels above and to the left of each.
//!
//! ```
//! use ukern::{Isa, micro::integral::{Args, Kernel}};
//!
//! let (row, mut sums) = ([1_u8, 2, 3], [0_u32; 3]);
//! let (input, output) = (row.as_ptr(), sums.as_mut_ptr());
//! let args = Args { rows: 1, columns: 3, input, output, ..Default::default() };
//! // SAFETY: the kernel came from an `Isa`, and both arrays hold three elements.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(sums, [1, 3, 6]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::image::integral::Args;

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/integral.rs"));
