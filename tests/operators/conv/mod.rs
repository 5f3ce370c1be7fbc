//! Convolution against its definition.

mod layer;
mod reference;

mod accuracy;
mod errors;
mod float;
#[cfg(feature = "int8")]
mod quantized;
mod sharing;
mod sizes;
