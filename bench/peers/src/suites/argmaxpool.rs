//! Max pooling with the index of each maximum, planned beforehand.

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use ukern::{Isa, Scratch, View, ViewMut};
use ukern_bench::{Buffer, limits};

use crate::contest::{Entry, Operands, Problem, entry, run_plan};
use crate::geometry::{Geometry, WindowCase};
use crate::peers::Peer;

pub struct Argmaxpool {
    geometry: Geometry,
    x: Buffer<f32>,
    y: Buffer<f32>,
    /// h·W + w in the input plane.
    index: Buffer<u32>,
}

impl Problem for Argmaxpool {
    const SUITE: &str = "argmaxpool";
    const PEERS: &[Peer<Self>] =
        &[Peer::Native("xnnpack"), Peer::Native("onednn"), Peer::Python("pytorch")];

    type Case = WindowCase;
    type Params = Geometry;

    fn params(case: WindowCase) -> Result<Geometry> {
        case.resolve(case.kernel)
    }

    fn new(geometry: Geometry) -> Self {
        let planes = geometry.batch * geometry.channels;
        Self {
            geometry,
            x: Buffer::random(planes * geometry.input_pixels()),
            y: Buffer::zeroed(planes * geometry.output_pixels()),
            index: Buffer::zeroed(planes * geometry.output_pixels()),
        }
    }

    fn operands(&mut self) -> Operands<'_, Geometry> {
        Operands {
            params: &self.geometry,
            inputs: vec![cast_slice(&self.x)],
            outputs: vec![cast_slice_mut(&mut self.y), cast_slice_mut(&mut self.index)],
        }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        let g = self.geometry;
        let plan = ukern::Argmaxpool::new(g.layout(), g.window()).isa(isa).plan(g.input_shape())?;
        let (x_shape, y_shape) = (g.input_shape(), plan.output_shape());
        let mut scratch = Scratch::new();
        Ok(entry(move |Self { x, y, index, .. }| {
            let (y, index) = (ViewMut::new(y, y_shape)?, ViewMut::new(index, y_shape)?);
            let x = View::new(x, x_shape)?;
            run_plan!(PARALLEL, plan(x, y, index), &mut scratch)
        }))
    }

    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        Ok(entry(move |Self { x, y, index, .. }| {
            limits::pass(isa, x, [y, cast_slice_mut(index)]);
            Ok(())
        }))
    }

    fn check(&self) -> Result<()> {
        let g = self.geometry;
        for (image, pixel, taps) in g.windows() {
            for channel in 0..g.channels {
                let x = |tap| self.x[g.offset(g.input_pixels(), image, tap, channel)];
                let max = taps.iter().flatten().map(|&tap| x(tap)).fold(f32::MIN, f32::max);
                let at = g.offset(g.output_pixels(), image, pixel, channel);
                let (y, index) = (self.y[at], self.index[at] as usize);
                ensure!(y == max, "y[{at}] is {y}, not {max}");
                // Libraries break ties differently, so any tap that holds the maximum will do.
                let wins = taps.contains(&Some(index)) && x(index) == max;
                ensure!(wins, "index[{at}] is {index}, which is not the window's maximum");
            }
        }
        Ok(())
    }
}
