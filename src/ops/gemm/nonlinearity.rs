//! The activation and the clamp that an operator fuses.

use super::checks::check_clamp;
#[cfg(feature = "elementwise")]
use crate::{matmul::epilogue::FusedActivation, ops::elementwise::Function};
use crate::{
    matmul::epilogue::Nonlinearity,
    runtime::{Isa, Result},
};

/// Only the setter names this function, so a program that fuses no activation links no kernel of one.
#[cfg(feature = "elementwise")]
type FindKernel = fn(Function, Isa) -> Result<FusedActivation>;

#[derive(Clone, Copy, Debug)]
pub struct NonlinearitySettings {
    pub clamp: Option<[f64; 2]>,
    #[cfg(feature = "elementwise")]
    activation: Option<(Function, FindKernel)>,
}

impl NonlinearitySettings {
    pub const NONE: Self = Self {
        clamp: None,
        #[cfg(feature = "elementwise")]
        activation: None,
    };

    #[inline]
    pub const fn with_clamp(mut self, low: f64, high: f64) -> Self {
        self.clamp = Some([low, high]);
        self
    }

    #[cfg(feature = "elementwise")]
    pub const fn with_activation(self, function: Function) -> Self {
        Self { activation: Some((function, Function::find_fused_kernel)), ..self }
    }

    /// Checks the settings, and finds the activation's kernel.
    #[cfg_attr(not(unoptimized), inline(always))]
    #[cfg_attr(not(feature = "elementwise"), allow(unused_variables))]
    pub fn resolve(&self, isa: Isa) -> Result<Nonlinearity> {
        self.clamp.map(check_clamp).transpose()?;
        #[cfg(feature = "elementwise")]
        if let Some((function, find_kernel)) = self.activation {
            return Ok(simplify(function, find_kernel(function, isa)?, self.clamp));
        }
        Ok(Nonlinearity { activation: None, clamp: self.clamp })
    }
}

/// An activation that is a clamp joins the other one, in the kernel's registers.
#[cfg(feature = "elementwise")]
fn simplify(
    function: Function,
    activation: FusedActivation,
    clamp: Option<[f64; 2]>,
) -> Nonlinearity {
    let limits = match function {
        Function::Relu => [0.0, f64::INFINITY],
        Function::BoundedRelu { a } => [a.min(0.0).into(), a.into()],
        _ => return Nonlinearity { activation: Some(activation), clamp },
    };
    let clamp = clamp.map_or(limits, |[low, high]| limits.map(|limit| limit.clamp(low, high)));
    Nonlinearity { activation: None, clamp: Some(clamp) }
}
