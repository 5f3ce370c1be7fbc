//! What a plan knows, whatever its types: the checked geometry, the algorithm and the blocks.

use super::{
    algorithm::ConvAlgorithm,
    blocks::Block,
    cost::{Choice, Problem},
    depthwise_weights::DepthwiseWeights,
    filters::PackedFilters,
    tiling::Tiling,
    windows::WindowRuns,
    winograd_weights::TransformedWeights,
};
use crate::{
    micro::{KernelInfo, depthwise},
    runtime::{Isa, Result, error::refuse},
    tensor::{
        Layout, Window,
        strided::{Strided, checked_len},
        window::Axis,
    },
};
use alloc::sync::Arc;
use core::fmt;

/// The settings that do not depend on the types.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub layout: Layout,
    pub window: Window,
    pub groups: usize,
    pub algorithm: Option<ConvAlgorithm>,
    pub isa: Option<Isa>,
}

impl Settings {
    pub const fn new(layout: Layout, window: Window) -> Self {
        Self { layout, window, groups: 1, algorithm: None, isa: None }
    }

    /// Returns the ISA, whose profile may differ from that of `filters`.
    fn check(&self, filters: &PackedFilters, channels: usize) -> Result<Isa> {
        let (isa, kernel, groups) = (Isa::or_best(self.isa)?, self.window.kernel(), self.groups);
        if filters.isa().position() != isa.position() {
            refuse!(Invalid, "filters", "packed for {}, but the plan runs on {isa}", filters.isa());
        }
        if (filters.window, filters.groups) != (kernel, groups) {
            let PackedFilters { window: taps, groups: count, .. } = filters;
            refuse!(
                Invalid,
                "filters",
                "packed for {taps:?} taps in {count} groups, not {kernel:?} in {groups}"
            );
        }
        if Some(channels) != groups.checked_mul(filters.inputs) {
            let inputs = filters.inputs;
            refuse!(
                Invalid,
                "x",
                "expected {inputs} channels for each of {groups} groups, found {channels}"
            );
        }
        Ok(isa)
    }
}

#[derive(Clone)]
pub struct Schedule {
    pub isa: Isa,
    layout: Layout,
    shape: [usize; 4],
    pub output_shape: [usize; 4],
    pub axes: [Axis; 2],
    pub filters: Arc<PackedFilters>,
    pub algorithm: ConvAlgorithm,
    pub winograd: Option<(Tiling, Arc<TransformedWeights>)>,
    /// The work, in vector multiply-adds.
    pub cost: f32,
    pub runs: WindowRuns,
    pub block: Block,
}

impl Schedule {
    pub fn new(
        settings: &Settings,
        shape: [usize; 4],
        filters: &Arc<PackedFilters>,
    ) -> Result<Self> {
        checked_len("x", &shape)?;
        let (layout, [batch, height, width, channels]) =
            (settings.layout, settings.layout.to_nhwc(shape));
        let isa = settings.check(filters, channels)?;
        let is_empty = filters.inputs == 0 || filters.outputs == 0;
        let (axes, strides) =
            (settings.window.axes([height, width], false)?, settings.window.strides());
        let axes = [0, 1].map(|i| trimmed(with_stride(axes[i], strides[i]), is_empty));
        let output_shape = layout.arrange([
            batch,
            axes[0].outputs,
            axes[1].outputs,
            filters.groups * filters.outputs,
        ]);
        checked_len("y", &output_shape)?;

        let problem = Problem { isa, filters, batch, axes };
        let choice @ Choice { algorithm, tiling, cost } =
            problem.select_algorithm(settings.algorithm)?;
        let direct = if tiling.is_some() { problem.select_direct_algorithm() } else { algorithm };
        let runs = WindowRuns::new(axes.map(|axis| axis.kernel), filters.words, direct);
        let block = Block::select(&problem, layout, &choice, &runs)?;
        let winograd = tiling.zip(tiling.map(|tiling| filters.transform(&tiling)).transpose()?);
        let filters = filters.clone();
        Ok(Self {
            isa,
            layout,
            shape,
            output_shape,
            axes,
            filters,
            algorithm,
            winograd,
            cost,
            runs,
            block,
        })
    }

    pub fn kernel(&self) -> &'static KernelInfo {
        match (&self.winograd, self.algorithm) {
            (Some((tiling, _)), _) => tiling.kernel.describe().0,
            (None, ConvAlgorithm::Depthwise) => depthwise::Kernel::best(self.isa),
            (None, _) => self.filters.kernel.info,
        }
    }

    /// The weights of the depthwise kernel, if it runs.
    pub fn get_depthwise_weights(&self) -> Option<&DepthwiseWeights> {
        self.filters.depthwise.as_ref().filter(|_| self.algorithm == ConvAlgorithm::Depthwise)
    }

    /// The outputs along an axis that one unit of a block spans.
    pub fn get_unit_span(&self) -> usize {
        self.winograd.as_ref().map_or(1, |(tiling, _)| tiling.span())
    }

    /// Has the filters keep this schedule's transformed weights, for the next one-shot run.
    pub fn retain_transformed_weights(&self) {
        if let Some((_, weights)) = &self.winograd {
            self.filters.retain(weights);
        }
    }

    /// Whether some tap of some window is padding.
    pub fn is_padded(&self) -> bool {
        self.axes
            .iter()
            .any(|axis| axis.before > 0 || axis.real_taps(axis.outputs - 1).len() < axis.kernel)
    }

    /// `x` in NHWC order, if it has the plan's shape.
    pub fn input<T>(&self, x: Strided<T, 4>) -> Result<Strided<T, 4>> {
        x.check_shape("x", self.shape)?;
        Ok(x.permute(self.layout.nhwc_axes()))
    }

    /// `tensor` in NHWC order, if it has the output's shape.
    pub fn like_output<T>(
        &self,
        argument: &'static str,
        tensor: Strided<T, 4>,
    ) -> Result<Strided<T, 4>> {
        tensor.check_shape(argument, self.output_shape)?;
        Ok(tensor.permute(self.layout.nhwc_axes()))
    }
}

/// An axis of one output forgets its stride, but Winograd's tiles have several and need it.
fn with_stride(axis: Axis, stride: usize) -> Axis {
    if stride < axis.kernel { Axis { stride, ..axis } } else { axis }
}

/// Drops the inputs after the last window, which Winograd's tiles would take in. With no weights
/// the taps mean nothing, and there may be too many to visit.
fn trimmed(axis: Axis, has_no_weights: bool) -> Axis {
    if has_no_weights {
        return Axis { size: 0, kernel: 1, stride: 1, dilation: 1, before: 0, ..axis };
    }
    let end = axis.position(axis.outputs - 1, axis.kernel - 1) + 1;
    Axis { size: axis.size.min(end.max(0) as usize), ..axis }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{:?} to {:?} by {} ({})",
            self.shape,
            self.output_shape,
            self.algorithm,
            self.kernel().name()
        )
    }
}
