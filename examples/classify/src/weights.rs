//! Tensors from a safetensors file, each checked against the shape that the network expects.

use anyhow::{Context, Result, ensure};
use safetensors::{Dtype, SafeTensors};
use ukern::{BatchNorm, Layout, ViewMut};

use crate::Parameters;

/// PyTorch's default, which both models keep.
const EPSILON: f32 = 1e-5;

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        SafeTensors::deserialize(file).map(Self).context("not a whole safetensors file")
    }

    /// The filters of `conv`, with the batch norm `norm` folded in.
    pub fn folded(&self, conv: &str, norm: &str, shape: [usize; 4]) -> Result<Parameters<4>> {
        let mut weights = self.tensor(conv, "weight", &shape)?;
        let mut bias = vec![0.0; shape[0]];
        let vector = |field| self.tensor(norm, field, &shape[..1]);
        let (gamma, beta) = (vector("weight")?, vector("bias")?);
        let (mean, variance) = (vector("running_mean")?, vector("running_var")?);
        let statistics = BatchNorm::new(Layout::Nhwc, &mean, &variance).gamma(&gamma).beta(&beta);
        (statistics.epsilon(EPSILON).fold(ViewMut::new(&mut weights, shape)?, &mut bias))
            .with_context(|| format!("cannot fold `{norm}`"))?;
        Ok(Parameters { shape, weights, bias })
    }

    pub fn dense(&self, module: &str, shape: [usize; 2]) -> Result<Parameters<2>> {
        let weights = self.tensor(module, "weight", &shape)?;
        Ok(Parameters { shape, weights, bias: self.tensor(module, "bias", &shape[..1])? })
    }

    fn tensor(&self, module: &str, field: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let name = format!("{module}.{field}");
        let tensor = self.0.tensor(&name)?;
        let found = (tensor.dtype(), tensor.shape());
        ensure!(
            found == (Dtype::F32, shape),
            "tensor `{name}` is {} {:?}, not F32 {shape:?}",
            found.0,
            found.1
        );
        let values = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        ensure!(values.clone().all(f32::is_finite), "tensor `{name}` holds a NaN or an infinity");
        Ok(values.collect())
    }
}
