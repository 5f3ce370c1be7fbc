//! Whole networks with their real weights, from a normalised image to the logits.

use std::cell::OnceCell;
use std::iter;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use classify::{CLASSES, IMAGE_SHAPE, Model, Threads};
use serde::Deserialize;
use ukern::Isa;
use ukern_bench::Buffer;
use ukern_bench::limits::{Operation, Work};

use crate::check;
use crate::contest::{Entry, Operands, Problem, entry};
use crate::network::Network;
use crate::peers::Peer;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelCase {
    model: String,
}

pub struct Models {
    network: Network,
    image: Buffer<f32>,
    logits: Buffer<f32>,
    expected: OnceCell<Vec<f32>>,
}

impl Problem for Models {
    const SUITE: &str = "models";
    const PEERS: &[Peer<Self>] =
        &[Peer::Python("onnxruntime"), Peer::Python("openvino"), Peer::Python("ncnn")];

    type Case = ModelCase;
    type Params = Network;

    fn params(case: ModelCase) -> Result<Network> {
        Network::new(case.model.parse::<Model>()?.load(None)?)
    }

    fn new(network: Network) -> Self {
        let image = Buffer::random(IMAGE_SHAPE.iter().product());
        Self { network, image, logits: Buffer::zeroed(CLASSES), expected: OnceCell::new() }
    }

    fn operands(&mut self) -> Operands<'_, Network> {
        let inputs = iter::once(&*self.image).chain(self.network.parameters());
        Operands {
            params: &self.network,
            inputs: inputs.map(cast_slice).collect(),
            outputs: vec![cast_slice_mut(&mut self.logits)],
        }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        let threads = if PARALLEL { Threads::CurrentPool } else { Threads::One };
        let mut network = classify::Network::new(&self.network.layers, isa, threads)?;
        Ok(entry(move |Self { image, logits, .. }| {
            logits.copy_from_slice(network.run(image)?);
            Ok(())
        }))
    }

    /// All the multiply-adds of the definition, so Winograd can beat it.
    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        let work = Work::MultiplyAdds(Operation::MulAddF32, self.network.multiply_adds());
        Ok(Box::new(work.limit(isa)))
    }

    fn check(&self) -> Result<()> {
        let expected = self.expected.get_or_init(|| self.network.reference(&self.image));
        check::in_f32(&self.logits, expected.iter().copied())
    }
}
