//! The operators that move or convert elements.

#[cfg(feature = "half")]
mod convert;
mod im2col;
mod insert_zeros;
#[cfg(feature = "layers")]
mod transpose;
