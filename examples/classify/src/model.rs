//! The two architectures, with timm's names for their weights.

use std::fs;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

use crate::weights::Weights;
use crate::{Layer, Op, Square, hub};

pub const SIDE: usize = 224;
/// What a network takes: one normalised RGB image, in NHWC.
pub const IMAGE_SHAPE: [usize; 4] = [1, SIDE, SIDE, 3];
pub const CLASSES: usize = 1000;

const WEIGHTS_FILE: &str = "model.safetensors";
const LINEAR: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];
const RELU: [f32; 2] = [0.0, f32::INFINITY];
const RELU6: [f32; 2] = [0.0, 6.0];

#[derive(Clone, Copy, Debug)]
pub enum Model {
    Resnet18,
    Mobilenetv2,
}

impl FromStr for Model {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "resnet18" => Ok(Self::Resnet18),
            "mobilenetv2" => Ok(Self::Mobilenetv2),
            _ => bail!("unknown model `{name}`; expected resnet18 or mobilenetv2"),
        }
    }
}

impl Model {
    /// Its name on Hugging Face.
    pub fn repository(self) -> &'static str {
        match self {
            Self::Resnet18 => "timm/resnet18.a1_in1k",
            Self::Mobilenetv2 => "timm/mobilenetv2_100.ra_in1k",
        }
    }

    /// The share of a photo's shorter side that it looks at.
    pub fn crop(self) -> f64 {
        match self {
            Self::Resnet18 => 0.95,
            Self::Mobilenetv2 => 0.875,
        }
    }

    /// Its layers, with the weights in `folder`, or else those on Hugging Face.
    pub fn load(self, folder: Option<&Path>) -> Result<Vec<Layer>> {
        let path = match folder {
            Some(folder) => folder.join(WEIGHTS_FILE),
            None => hub::fetch(self.repository(), WEIGHTS_FILE)?,
        };
        let read = || {
            let file = fs::read(&path)?;
            let mut net = Builder { weights: Weights::parse(&file)?, layers: Vec::new() };
            match self {
                Self::Resnet18 => resnet18(&mut net)?,
                Self::Mobilenetv2 => mobilenetv2(&mut net)?,
            }
            anyhow::Ok(net.layers)
        };
        let repository = self.repository();
        read().with_context(|| format!("cannot read {} as {repository}", path.display()))
    }
}

fn resnet18(net: &mut Builder) -> Result<()> {
    let mut x = net.conv("", ["conv1", "bn1"], IMAGE, conv(64, 7, RELU).stride(2))?;
    x = net.push("maxpool", x, x.channels, Op::Maxpool(Square { size: 3, stride: 2 }));
    for (stage, channels) in (1..).zip([64, 128, 256, 512]) {
        for block in 0..2 {
            let block = &format!("layer{stage}.{block}.");
            let stride = if channels == x.channels { 1 } else { 2 };
            let three = conv(channels, 3, RELU);
            let y = net.conv(block, ["conv1", "bn1"], x, three.stride(stride))?;
            if stride > 1 {
                let one = conv(channels, 1, LINEAR).stride(stride);
                x = net.conv(block, ["downsample.0", "downsample.1"], x, one)?;
            }
            x = net.conv(block, ["conv2", "bn2"], y, three.residual(Some(x)))?;
        }
    }
    net.classifier("fc", x)
}

fn mobilenetv2(net: &mut Builder) -> Result<()> {
    /// Each stage's channels, its blocks and its first block's stride.
    const STAGES: [[usize; 3]; 6] =
        [[24, 2, 2], [32, 3, 2], [64, 4, 2], [96, 3, 1], [160, 3, 2], [320, 1, 1]];
    const EXPANSION: usize = 6;
    let depthwise = |x: Tensor| Conv { groups: x.channels, ..conv(x.channels, 3, RELU6) };

    let mut x = net.conv("", ["conv_stem", "bn1"], IMAGE, conv(32, 3, RELU6).stride(2))?;
    x = net.conv("blocks.0.0.", ["conv_dw", "bn1"], x, depthwise(x))?;
    x = net.conv("blocks.0.0.", ["conv_pw", "bn2"], x, conv(16, 1, LINEAR))?;
    for (stage, [channels, blocks, stride]) in (1..).zip(STAGES) {
        for block in 0..blocks {
            let (stride, residual) = if block == 0 { (stride, None) } else { (1, Some(x)) };
            let block = &format!("blocks.{stage}.{block}.");
            x = net.conv(block, ["conv_pw", "bn1"], x, conv(EXPANSION * x.channels, 1, RELU6))?;
            x = net.conv(block, ["conv_dw", "bn2"], x, depthwise(x).stride(stride))?;
            x = net.conv(
                block,
                ["conv_pwl", "bn3"],
                x,
                conv(channels, 1, LINEAR).residual(residual),
            )?;
        }
    }
    x = net.conv("", ["conv_head", "bn2"], x, conv(1280, 1, RELU6))?;
    net.classifier("classifier", x)
}

#[derive(Clone, Copy)]
struct Tensor {
    number: usize,
    channels: usize,
}

const IMAGE: Tensor = Tensor { number: 0, channels: IMAGE_SHAPE[3] };

/// A convolution without its weights.
#[derive(Clone, Copy)]
struct Conv {
    channels: usize,
    window: Square,
    groups: usize,
    residual: Option<usize>,
    clamp: [f32; 2],
}

fn conv(channels: usize, size: usize, clamp: [f32; 2]) -> Conv {
    Conv { channels, window: Square { size, stride: 1 }, groups: 1, residual: None, clamp }
}

impl Conv {
    fn stride(self, stride: usize) -> Self {
        Self { window: Square { stride, ..self.window }, ..self }
    }

    fn residual(self, tensor: Option<Tensor>) -> Self {
        Self { residual: tensor.map(|tensor| tensor.number), ..self }
    }
}

struct Builder<'a> {
    weights: Weights<'a>,
    layers: Vec<Layer>,
}

impl Builder<'_> {
    fn push(&mut self, name: &str, x: Tensor, channels: usize, op: Op) -> Tensor {
        self.layers.push(Layer { name: name.into(), input: x.number, op });
        Tensor { number: self.layers.len(), channels }
    }

    /// `modules` are the convolution and the batch norm after it, both within `block`.
    fn conv(&mut self, block: &str, modules: [&str; 2], x: Tensor, conv: Conv) -> Result<Tensor> {
        let Conv { channels, window, groups, residual, clamp } = conv;
        let [name, norm] = modules.map(|module| format!("{block}{module}"));
        let shape = [channels, x.channels / groups, window.size, window.size];
        let parameters = self.weights.folded(&name, &norm, shape)?;
        Ok(self.push(&name, x, channels, Op::Conv { parameters, window, groups, residual, clamp }))
    }

    fn classifier(&mut self, name: &str, x: Tensor) -> Result<()> {
        let x = self.push("global_pool", x, x.channels, Op::Mean);
        let parameters = self.weights.dense(name, [CLASSES, x.channels])?;
        self.push(name, x, CLASSES, Op::FullyConnected(parameters));
        Ok(())
    }
}
