//! Each operator's cases and plain loop. The loops are what one would write without the library:
//! in the output's memory order, and free to be vectorised for the default target.

mod convolution;
mod copies;
mod elementwise;
mod fixed;
mod images;
mod normalization;
mod pooling;
mod products;

use anyhow::Result;

use super::{draw::Draw, trial::Times};

pub type Operator = (&'static str, fn(&mut Draw) -> Result<Times>);

pub const ALL: &[&[Operator]] = &[
    products::OPERATORS,
    convolution::OPERATORS,
    pooling::OPERATORS,
    copies::OPERATORS,
    elementwise::OPERATORS,
    normalization::OPERATORS,
    images::OPERATORS,
    fixed::OPERATORS,
];

/// `[H, W, C]` of a layer's input.
const USUAL_IMAGE: [usize; 3] = [40, 40, 64];
