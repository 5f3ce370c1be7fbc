//! The testers of softmax and the normalizations.

mod local_response;
mod normalize;
