//! The suites, each a [`Problem`].

mod argmaxpool;
mod conv;
mod fixed;
pub mod gemm;
mod gemm_planned;
mod im2col;
mod image;
mod layers;
mod models;

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use crate::contest::{self, Problem, Row, Rules};
use crate::peers::Peer;

pub const SUITES: &[Suite] = &[
    Suite::of::<argmaxpool::Argmaxpool>(),
    Suite::of::<im2col::Im2col>(),
    Suite::of::<gemm::Gemm>(),
    Suite::of::<gemm_planned::GemmPacked>(),
    Suite::of::<gemm_planned::GemmBatch>(),
    Suite::of::<conv::Conv3x3>(),
    Suite::of::<conv::AnyConv>(),
    Suite::of::<layers::Layers>(),
    Suite::of::<image::Image>(),
    Suite::of::<fixed::FixedPoint>(),
    Suite::of::<models::Models>(),
];

pub struct Suite {
    pub name: &'static str,
    pub run: fn(&[Value], &Rules) -> Result<Vec<Row>>,
    peers: fn() -> Vec<&'static str>,
}

impl Suite {
    const fn of<P: Problem>() -> Self {
        Self {
            name: P::SUITE,
            run: contest::run::<P>,
            peers: || P::PEERS.iter().map(Peer::name).collect(),
        }
    }
}

pub fn peer_names() -> BTreeSet<&'static str> {
    SUITES.iter().flat_map(|suite| (suite.peers)()).collect()
}
