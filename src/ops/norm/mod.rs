//! Softmax and the normalizations.

#[cfg(feature = "layers")]
mod axes;
mod batch_norm;
mod checks;
#[cfg(feature = "layers")]
pub mod local_response;
#[cfg(feature = "layers")]
mod normalize;

pub use batch_norm::{BatchNorm, BatchNormPlan};
#[cfg(feature = "layers")]
pub use local_response::{LocalResponseKind, LocalResponseNorm, LocalResponseNormPlan};
#[cfg(feature = "layers")]
pub use normalize::{LayerNorm, LayerNormPlan, RmsNorm, RmsNormPlan, Softmax, SoftmaxPlan};
