//! Softmax and the normalizations.

mod lines;
pub mod local_response;
pub mod normalize;
