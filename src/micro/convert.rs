//! Converts a row between `f32` and `f16` or `bf16`.
//!
//! ```
//! use ukern::{Isa, f16, micro::convert::{Args, Kernel}};
//!
//! let (singles, mut halves) = ([0.5_f32, 1e9], [f16::ZERO; 2]);
//! let (input, output) = (singles.as_ptr(), halves.as_mut_ptr());
//! let args = Args { count: 2, input, output, ..Default::default() };
//! // SAFETY: the kernel came from an `Isa`, and both arrays hold two elements.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(halves, [f16::from_f32(0.5), f16::INFINITY]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::layout::convert::Args;

/// A kernel of this family.
pub type Kernel<From, To> = super::kernel::Kernel<Args<From, To>>;

include!(concat!(env!("OUT_DIR"), "/convert.rs"));
