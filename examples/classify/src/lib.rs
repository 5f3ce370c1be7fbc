//! ResNet-18 and MobileNetV2, on ukern's public API.
//!
//! A [`Model`] turns a file of timm's weights into [`Layer`]s, which are plain data. A [`Network`]
//! plans them once, and then runs any number of images without allocating.

mod activations;
pub mod hub;
mod layer;
mod model;
mod network;
mod step;
mod weights;

pub use layer::{Layer, Op, Parameters, Square};
pub use model::{CLASSES, IMAGE_SHAPE, Model, SIDE};
pub use network::{Network, Threads};
