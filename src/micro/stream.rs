//! Copies to memory past the caches, for outputs too large to stay in them.
//!
//! ```
//! use ukern::{Isa, micro::stream::{Args, BLOCK, Kernel}};
//!
//! #[repr(align(256))]
//! struct Block([u8; BLOCK]);
//!
//! let (from, mut to) = (Block([7; BLOCK]), Block([0; BLOCK]));
//! let (input, output) = (from.0.as_ptr(), to.0.as_mut_ptr());
//! let args = Args { blocks: 1, input, output, fence: true, ..Default::default() };
//! // SAFETY: the kernel came from an `Isa`, both are one aligned block, and the call fences.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(to.0, from.0);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::layout::stream::{Args, BLOCK};

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/stream.rs"));
