//! Computes each element of a matrix from the same element of the inputs, by an expression from a
//! spec. A kernel's tile is its [`Operator`].
//!
//! ```
//! use ukern::{Isa, micro::elementwise::{Args, Kernel}};
//!
//! let relu = Kernel::of(Isa::best()?).iter().find(|kernel| kernel.name().starts_with("f32_relu"));
//! let (x, mut y) = ([-1.0_f32, 2.0], [0.0_f32; 2]);
//! let mut args = Args { columns: 2, output: y.as_mut_ptr().cast(), ..Default::default() };
//! args.inputs[0].start = x.as_ptr().cast();
//! // SAFETY: the kernel came from an `Isa`, and both arrays hold two floats.
//! unsafe { relu.unwrap().call(&args) };
//! assert_eq!(y, [0.0, 2.0]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::elementwise::{
    Args, Input, MAX_INPUTS, MAX_PARAMETERS, Operator, Parameter, Type,
};

/// A kernel of this family. Every ISA has the same operators in the same order, a user's first.
pub type Kernel = super::kernel::Kernel<Args>;

/// What a kernel computes.
pub type Tile = &'static Operator;

include!(concat!(env!("OUT_DIR"), "/elementwise.rs"));
