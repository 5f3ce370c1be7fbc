//! Argmaxpool on an indirection buffer, with channels in the lanes.
//!
//! A unipass kernel (`4x`, `9x`) takes up to its primary tile of taps. A multipass kernel (`9p8x`)
//! takes any number, and needs no buffer of its own.
//!
//! ```
//! use ukern::{Isa, micro::argmaxpool::{self, Args}};
//!
//! let taps = [[1.0, 8.0], [5.0, 2.0], [5.0, 3.0]];
//! let pointers = taps.each_ref().map(|tap| tap.as_ptr());
//! let (mut maxima, mut winners) = ([0.0; 2], [0; 2]);
//! let args = Args {
//!     output_pixels: 1,
//!     pooling_elements: 3,
//!     channels: 2,
//!     input: pointers.as_ptr(),
//!     output: maxima.as_mut_ptr(),
//!     index: winners.as_mut_ptr(),
//!     ..Default::default()
//! };
//! let kernel = argmaxpool::for_taps(Isa::best()?, 3);
//! // SAFETY: the kernel came from an `Isa` and takes three taps, and each pointer has two channels.
//! unsafe { kernel.call(&args) };
//! assert_eq!((maxima, winners), ([5.0, 8.0], [1, 0]));
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::pool::argmaxpool::{Args, Tile};

/// A kernel of this family.
pub type Kernel = super::kernel::Kernel<Args>;

include!(concat!(env!("OUT_DIR"), "/argmaxpool.rs"));

/// The kernel of `isa` that takes `taps` and leaves the fewest outside a whole pass. Of several, it
/// is the preferred one.
pub fn for_taps(isa: crate::runtime::Isa, taps: usize) -> &'static Kernel {
    let leftover = |kernel: &&Kernel| {
        let Tile { primary, incremental, .. } = kernel.tile();
        taps.checked_sub(primary).map_or(taps, |rest| incremental.map_or(0, |pass| rest % pass))
    };
    let kernels = Kernel::of(isa).iter().filter(|kernel| kernel.tile().takes(taps));
    kernels.min_by_key(leftover).expect("the built-in specs give every ISA a multipass kernel")
}
