//! What a pooling computes.

use crate::{ops::pool::geometry::Geometry, runtime::Isa};

/// What a [`Pool`](crate::Pool) makes of each window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PoolKind {
    /// The maximum, as [`Argmaxpool`](crate::ops::pool::argmaxpool::Argmaxpool) gives it: NaN if a tap is, and the same on
    /// every ISA.
    Max,
    /// `Σx / D`
    Average,
    /// `√(Σx² / D)`
    L2,
}

/// The checked settings of a plan.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub kind: PoolKind,
    pub count_pad: bool,
    pub isa: Isa,
    pub geometry: Geometry,
}
