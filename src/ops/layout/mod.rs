//! The operators that move or convert elements, and compute nothing.

#[cfg(feature = "half")]
mod convert;
mod im2col;
mod insert_zeros;
#[cfg(feature = "layers")]
mod transpose;

#[cfg(feature = "half")]
pub use convert::{Convert, ConvertPlan};
pub use im2col::{Im2col, Im2colPlan};
pub use insert_zeros::{InsertZeros, InsertZerosPlan};
#[cfg(feature = "layers")]
pub use transpose::{Transpose, TransposePlan};
