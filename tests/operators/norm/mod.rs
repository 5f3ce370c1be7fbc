//! Softmax and the normalizations.

mod local_response;
mod long_sums;
mod normalize;
mod range;
