//! The testers of the families that move or convert elements.

#[cfg(feature = "half")]
mod convert;
mod im2col;
mod spread;
mod stream;
mod transpose;
