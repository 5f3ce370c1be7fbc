//! A network's layers as the engines are told them, and worked out by the definitions.

use anyhow::Result;
use classify::{IMAGE_SHAPE, Op, Square};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::convolution::{Convolution, ConvolutionCase};
use crate::layer::{Layer, LayerCase};

/// The layers of the `classify` example, each also as a case of the `conv` or `layers` suite.
pub struct Network {
    pub layers: Vec<classify::Layer>,
    definitions: Vec<Definition>,
}

enum Definition {
    Convolution(Convolution),
    Pooling(Layer),
}

impl Network {
    pub fn new(layers: Vec<classify::Layer>) -> Result<Self> {
        let (mut shapes, mut definitions) = (vec![IMAGE_SHAPE], Vec::new());
        for layer in &layers {
            let x = shapes[layer.input];
            let with = |mut case: Value, key: &str, value: Value| {
                (case["x"], case[key]) = (json!(x), value);
                case
            };
            let convolution = |case, out: usize| {
                let case: ConvolutionCase = serde_json::from_value(with(case, "out", json!(out)))?;
                case.resolve().map(Definition::Convolution)
            };
            let pooling = |case, op: &str| {
                let case: LayerCase = serde_json::from_value(with(case, "op", json!(op)))?;
                case.resolve().map(Definition::Pooling)
            };
            let definition = match &layer.op {
                Op::Conv { parameters, window, groups, .. } => convolution(
                    with(describe(*window), "groups", json!(groups)),
                    parameters.shape[0],
                ),
                Op::FullyConnected(parameters) => {
                    convolution(json!({"kernel": 1}), parameters.shape[0])
                }
                Op::Maxpool(window) => pooling(describe(*window), "maxpool"),
                Op::Mean => pooling(json!({"kernel": x[1..3]}), "avgpool"),
            }?;
            shapes.push(match definition {
                Definition::Convolution(conv) => conv.output_geometry().output_shape(),
                Definition::Pooling(pool) => pool.geometry.output_shape(),
            });
            definitions.push(definition);
        }
        Ok(Self { layers, definitions })
    }

    /// The weights and then the bias of each layer that has them.
    pub fn parameters(&self) -> impl Iterator<Item = &[f32]> {
        self.layers.iter().filter_map(|layer| parameters(&layer.op)).flatten()
    }

    pub fn multiply_adds(&self) -> usize {
        let count = |definition: &Definition| match definition {
            Definition::Convolution(conv) => conv.multiply_adds(),
            Definition::Pooling(_) => 0,
        };
        self.definitions.iter().map(count).sum()
    }

    /// The logits of an image.
    pub fn reference(&self, image: &[f32]) -> Vec<f32> {
        let mut tensors = vec![image.to_vec()];
        for (layer, definition) in self.layers.iter().zip(&self.definitions) {
            let x = &tensors[layer.input];
            let mut y = match definition {
                Definition::Pooling(pool) => pool.reference(x, [&[]; 4]),
                Definition::Convolution(conv) => {
                    let [w, bias] = parameters(&layer.op).expect("a product has weights");
                    conv.reference(x, &to_ohwi(w, conv), bias, &vec![1.0; conv.outputs])
                }
            };
            if let Op::Conv { residual, clamp: [low, high], .. } = layer.op {
                for (at, y) in y.iter_mut().enumerate() {
                    *y = (*y + residual.map_or(0.0, |tensor| tensors[tensor][at])).clamp(low, high);
                }
            }
            tensors.push(y);
        }
        tensors.pop().expect("there is the image at least")
    }
}

/// What `python/network.py` reads. An infinite bound of a clamp becomes null.
impl Serialize for Network {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let layer = |&classify::Layer { input, ref op, .. }| match op {
            Op::Conv { parameters, window, groups, residual, clamp } => json!({
                "op": "conv", "input": input, "weights": parameters.shape,
                "window": describe(*window), "groups": groups, "residual": residual, "clamp": clamp,
            }),
            Op::Maxpool(window) => {
                json!({"op": "maxpool", "input": input, "window": describe(*window)})
            }
            Op::Mean => json!({"op": "mean", "input": input}),
            Op::FullyConnected(parameters) => {
                json!({"op": "fully_connected", "input": input, "weights": parameters.shape})
            }
        };
        let layers: Vec<_> = self.layers.iter().map(layer).collect();
        json!({"image": IMAGE_SHAPE, "layers": layers}).serialize(serializer)
    }
}

fn describe(window: Square) -> Value {
    json!({"kernel": window.size, "stride": window.stride, "pad": window.padding()})
}

fn parameters(op: &Op) -> Option<[&[f32]; 2]> {
    match op {
        Op::Conv { parameters, .. } => Some([&parameters.weights, &parameters.bias]),
        Op::FullyConnected(parameters) => Some([&parameters.weights, &parameters.bias]),
        Op::Maxpool(_) | Op::Mean => None,
    }
}

fn to_ohwi(oihw: &[f32], conv: &Convolution) -> Vec<f32> {
    let (depth, taps) = (conv.depth(), conv.geometry.taps());
    let inputs = depth / taps;
    let reordered = |filter: &[f32], at: usize| filter[at % inputs * taps + at / inputs];
    oihw.chunks(depth).flat_map(|filter| (0..depth).map(move |at| reordered(filter, at))).collect()
}
