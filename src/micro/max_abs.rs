//! The largest magnitude in each pixel, which the guard of Winograd convolution compares.
//!
//! ```
//! use ukern::{Isa, micro::max_abs::{Args, Kernel}};
//!
//! // The second channel has a weight of 1/4.
//! let (x, log_weights, mut maxima) = ([1.0, -8.0], [0, -2 << 23], [0]);
//! let (x, log_weights) = (x.as_ptr(), log_weights.as_ptr());
//! let args = Args { pixels: 1, channels: 2, x, log_weights, maxima: maxima.as_mut_ptr() };
//! // SAFETY: the kernel came from an `Isa`, and the arrays hold one pixel of two channels.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!([maxima[0] & 0xFFFF_0000, maxima[0] << 16].map(f32::from_bits), [8.0, 2.0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::conv::max_abs::Args;

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/max_abs.rs"));
