//! Spaces a row's elements apart, with zeros between.
//!
//! ```
//! use ukern::{Isa, micro::spread::{Args, Kernel}};
//!
//! let (row, mut spread) = ([7_u16, 8], [1; 6]);
//! let (input, output) = (row.as_ptr(), spread.as_mut_ptr());
//! let args = Args { count: 2, factor: 3, input, output, ..Default::default() };
//! // SAFETY: the kernel came from an `Isa`, and the arrays hold 2 and 2·3 elements.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(spread, [7, 0, 0, 8, 0, 0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::layout::spread::Args;

/// A kernel of this family, for `u8`, `u16` or `u32`.
pub type Kernel<T> = super::kernel::Kernel<Args<T>>;

include!(concat!(env!("OUT_DIR"), "/spread.rs"));
