//! Depthwise convolution: each channel, or each thin group of them, has filters of its own.
//!
//! ```
//! use ukern::{Isa, micro::{depthwise::{Args, Axis, Kernel}, gemm::Output}};
//!
//! // Two taps of two channels.
//! let (x, w, mut y) = ([1.0, 2.0, 3.0, 4.0], [1.0, 10.0, 1.0, 100.0], [0.0; 2]);
//! let axis = |taps| Axis { first: 0, stride: 2, dilation: 2, taps, end: 2 * taps };
//! let args = Args {
//!     lines: 1,
//!     pixels: 1,
//!     channels: 2,
//!     input: x.as_ptr(),
//!     axes: [axis(1), axis(2)],
//!     weights: w.as_ptr(),
//!     weight_strides: [0, 2, 0],
//!     output: Output { y: y.as_mut_ptr(), ..Default::default() },
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the arrays hold both taps and the one pixel.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(y, [4.0, 420.0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::conv::depthwise::{Args, Axis, Bytes, Tile};

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/depthwise.rs"));
