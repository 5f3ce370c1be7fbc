//! Winograd's transforms of inputs and outputs. They have no guard; [`Conv`](crate::Conv) does.
//!
//! ```
//! use ukern::{Isa, micro::winograd::{Args, Kernel, Side}};
//!
//! let isa = Isa::best()?;
//! let (kernel, channels) = (Kernel::<Args>::best(isa), isa.lanes());
//! let (inputs, products) = (kernel.tile().inputs, kernel.tile().products);
//! let x = vec![0.0; inputs * inputs * channels];
//! let mut planes = vec![1.0; products * products * channels];
//! let args = Args {
//!     tiles: 1,
//!     channels,
//!     planes: planes.as_mut_ptr(),
//!     plane_stride: channels,
//!     side: Side::Input { x: x.as_ptr(), strides: [inputs * channels, channels] },
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, and the vectors hold one tile of whole vectors.
//! unsafe { kernel.call(&args) };
//! assert!(planes.iter().all(|&product| product == 0.0));
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::conv::winograd::{Args, Integers, Side, Tile};

/// A kernel of this family, for [`Args`] or [`Integers`].
pub type Kernel<A = Args> = super::kernel::Kernel<A>;

include!(concat!(env!("OUT_DIR"), "/winograd.rs"));
