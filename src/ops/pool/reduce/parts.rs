//! Pools parts of a plan's input, which another operator has put in scratch memory.

use super::{method::Method, pass::Pass, settings::Settings};
use crate::tensor::{Layout, strided::Strided, window::Axis};

/// One method for all the parts, so that a result does not depend on which part holds it.
#[derive(Clone, Copy, Debug)]
pub struct PoolParts {
    method: Method,
    adjacent_channels: bool,
}

impl PoolParts {
    /// For parts in the plan's layout, with at most the inputs and outputs of `axes`, and `channels`.
    pub fn new(plan: &Settings, axes: &[Axis; 2], channels: usize) -> Self {
        let adjacent_channels = plan.geometry.layout == Layout::Nhwc || channels == 1;
        Self { method: Method::new(plan.isa, axes, channels, adjacent_channels), adjacent_channels }
    }

    pub fn scratch_bytes(&self) -> usize {
        self.method.scratch_bytes
    }

    /// Pools `x` into `y` by `axes`.
    ///
    /// # Safety
    /// The two fit `axes`, and are corners of dense tensors of the largest part's shapes. `x` is
    /// readable, and `y` is writable, not empty and apart from it. `memory` is aligned scratch.
    pub unsafe fn run(
        &self,
        plan: &Settings,
        axes: [Axis; 2],
        x: Strided<f32, 4>,
        y: Strided<f32, 4>,
        memory: *mut u8,
    ) {
        let [x, y] = [x, y].map(|each| each.permute(plan.geometry.layout.nhwc_axes()));
        let pass =
            Pass { axes, adjacent_channels: self.adjacent_channels, ..Pass::new(plan, x, y) };
        // SAFETY: the caller's contract. A method serves any smaller tensors too.
        unsafe { self.method.run(&pass, &(0..axes[0].outputs), memory) };
    }
}
