//! The largest of some `u32` indices, which unpool checks against the size of its plane.
//!
//! ```
//! use ukern::{Isa, micro::max_index::{Args, Kernel}};
//!
//! let (indices, mut max) = ([7, 3_000_000_000, 2], 0);
//! let args = Args { rows: 1, columns: 3, input: indices.as_ptr(), max: &raw mut max, ..Default::default() };
//! // SAFETY: the kernel came from an `Isa`, and `indices` is one row of three.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(max, 3_000_000_000);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::pool::max_index::Args;

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/max_index.rs"));
