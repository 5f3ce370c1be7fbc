//! Shapes, strides and views, and the loops over them.

#[cfg(feature = "ndarray")]
mod arrays;
pub mod blocks;
pub mod element;
#[cfg(feature = "image")]
mod images;
pub mod loops;
pub mod rank;
pub mod strided;
pub mod untyped;
pub mod view;
pub mod window;

pub use element::{Element, Slot};
pub use rank::{AddendRank, MatrixRank, NormRank, Rank};
pub use view::{View, ViewMut};
pub use window::{Layout, Padding, Window};
