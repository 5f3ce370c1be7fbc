//! Copies, fills and converts strided tensors, by whichever kernel their strides suit.

#[cfg(feature = "half")]
pub mod convert;
pub mod fill;
#[cfg(any(feature = "half", feature = "int8"))]
pub mod map;
pub mod nest;
pub mod non_temporal;
mod runs;
pub mod staging;
pub mod strided;
pub mod transpose;
