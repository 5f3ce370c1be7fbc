//! Copying out every window of an image, planned beforehand.

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use ukern::{Isa, Scratch, View, ViewMut};
use ukern_bench::{Buffer, limits};

use crate::contest::{Entry, Operands, Problem, entry, run_plan};
use crate::geometry::{Geometry, Pair, WindowCase};
use crate::peers::Peer;

pub struct Im2col {
    geometry: Geometry,
    x: Buffer<f32>,
    y: Buffer<f32>,
}

impl Problem for Im2col {
    const SUITE: &str = "im2col";
    const PEERS: &[Peer<Self>] = &[Peer::Native("eigen"), Peer::Python("pytorch")];

    type Case = WindowCase;
    type Params = Geometry;

    fn params(case: WindowCase) -> Result<Geometry> {
        case.resolve(Pair::Both(1))
    }

    fn new(geometry: Geometry) -> Self {
        let planes = geometry.batch * geometry.channels;
        Self {
            geometry,
            x: Buffer::random(planes * geometry.input_pixels()),
            y: Buffer::zeroed(planes * geometry.output_pixels() * geometry.taps()),
        }
    }

    fn operands(&mut self) -> Operands<'_, Geometry> {
        Operands {
            params: &self.geometry,
            inputs: vec![cast_slice(&self.x)],
            outputs: vec![cast_slice_mut(&mut self.y)],
        }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        let g = self.geometry;
        let plan =
            ukern::Im2col::<f32>::new(g.layout(), g.window()).isa(isa).plan(g.input_shape())?;
        let (x_shape, y_shape) = (g.input_shape(), plan.output_shape());
        let mut scratch = Scratch::new();
        Ok(entry(move |Self { x, y, .. }| {
            let (x, y) = (View::new(x, x_shape)?, ViewMut::new(y, y_shape)?);
            run_plan!(PARALLEL, plan(x, y), &mut scratch)
        }))
    }

    fn limit(&self, _: Isa) -> Result<Entry<Self>> {
        Ok(entry(|Self { y, .. }| {
            limits::memset(cast_slice_mut(y));
            Ok(())
        }))
    }

    fn check(&self) -> Result<()> {
        let g = self.geometry;
        let pixels = g.output_pixels();
        for (image, pixel, taps) in g.windows() {
            for (tap, source) in taps.iter().enumerate() {
                // Taps lie outside the pixels in NCHW and inside them in NHWC.
                let place = if g.nchw { tap * pixels + pixel } else { pixel * taps.len() + tap };
                for channel in 0..g.channels {
                    let x = |source| self.x[g.offset(g.input_pixels(), image, source, channel)];
                    let at = g.offset(pixels * taps.len(), image, place, channel);
                    let (y, expected) = (self.y[at], source.map_or(0.0, x));
                    ensure!(y == expected, "y[{at}] is {y}, not {expected}");
                }
            }
        }
        Ok(())
    }
}
