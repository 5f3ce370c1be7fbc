//! The cost model that chooses an algorithm. Costs count vector multiply-adds.

use super::{
    algorithm::ConvAlgorithm,
    depthwise_weights::DepthwiseWeights,
    filters::PackedFilters,
    tiling::{Tiling, Transforms},
};
use crate::{
    micro::winograd,
    runtime::{Isa, Result, error::refuse},
    tensor::window::Axis,
};

/// A tap of fewer words ends before the microkernel's loop reaches its speed.
const MIN_TAP_WORDS: usize = 64;
/// The set-up and the store of a GEMM tile, in steps along k.
const TILE_COST: f32 = 5.0;
/// The staging and the set-up of a group.
const GROUP_COST: f32 = 1000.0;
/// A Winograd transform of one vector of one plane.
const TRANSFORM_COST: f32 = 9.0;

/// The most words in a row of a filter for which the integer transforms are exact: a transformed
/// input is within 2·255 and a weight within 3·128, and twice their sum must fit `i32`.
const MAX_EXACT_WORDS: usize = 2688;

#[derive(Clone, Copy)]
pub struct Choice {
    pub algorithm: ConvAlgorithm,
    /// Set for Winograd.
    pub tiling: Option<Tiling>,
    pub cost: f32,
}

/// What the choice depends on.
pub struct Problem<'a> {
    pub isa: Isa,
    pub filters: &'a PackedFilters,
    pub batch: usize,
    pub axes: [Axis; 2],
}

impl Problem<'_> {
    /// `requested`, or else the cheapest algorithm.
    pub fn select_algorithm(&self, requested: Option<ConvAlgorithm>) -> Result<Choice> {
        if let Some(algorithm) = requested {
            let Some(choice) = self.price(algorithm) else {
                refuse!(Unsupported, "algorithm", "{algorithm} does not apply to this convolution");
            };
            return Ok(choice);
        }
        let mut best = self.price_direct(self.select_direct_algorithm());
        for algorithm in [ConvAlgorithm::Depthwise, ConvAlgorithm::Winograd] {
            if let Some(choice) = self.price(algorithm).filter(|choice| choice.cost < best.cost)
                && choice.tiling.map_or(Ok(true), |tiling| self.filters.suits_winograd(&tiling))?
            {
                best = choice;
            }
        }
        Ok(best)
    }

    /// The best of the algorithms that multiply windows by the weights as they are.
    pub fn select_direct_algorithm(&self) -> ConvAlgorithm {
        if self.filters.window == [1, 1] {
            ConvAlgorithm::Gemm
        } else if self.filters.words < MIN_TAP_WORDS && self.has_dense_window_rows() {
            ConvAlgorithm::FewChannels
        } else {
            ConvAlgorithm::IndirectGemm
        }
    }

    /// `None` if `algorithm` does not apply.
    fn price(&self, algorithm: ConvAlgorithm) -> Option<Choice> {
        match algorithm {
            ConvAlgorithm::Winograd => self.price_winograd(),
            ConvAlgorithm::Depthwise => {
                self.filters.depthwise.as_ref().map(|weights| self.price_depthwise(weights))
            }
            ConvAlgorithm::Gemm if self.filters.window != [1, 1] => None,
            ConvAlgorithm::FewChannels if !self.has_dense_window_rows() => None,
            _ => Some(self.price_direct(algorithm)),
        }
    }

    fn has_dense_window_rows(&self) -> bool {
        self.axes[1].dilation == 1 && self.axes[1].stride <= self.axes[1].kernel
    }

    fn count_pixels(&self) -> f32 {
        self.axes.iter().fold(self.batch as f32, |count, axis| count * axis.outputs as f32)
    }

    fn count_taps(&self) -> f32 {
        self.axes.iter().map(|axis| axis.kernel as f32).product()
    }

    fn count_vectors(&self, channels: usize) -> f32 {
        channels.div_ceil(self.isa.lanes()) as f32
    }

    /// `m` rows times a group's weights of `k` words. Reading the weights may take longer.
    fn get_gemm_cost(&self, m: f32, k: f32) -> f32 {
        let (n, profile) = (self.filters.outputs, self.isa.spec_profile());
        let word_cost = (size_of::<f32>() * profile.memory_byte_picoseconds) as f32
            / profile.multiply_add_picoseconds as f32;
        // A tile of one vector waits for its loads.
        let arithmetic = m * self.count_vectors(n).max(1.5) * (k + TILE_COST);
        arithmetic.max(word_cost * n as f32 * k)
    }

    fn price_direct(&self, algorithm: ConvAlgorithm) -> Choice {
        let PackedFilters { groups, words, .. } = *self.filters;
        let gemm = self.get_gemm_cost(self.count_pixels(), self.count_taps() * words as f32);
        Choice { algorithm, tiling: None, cost: groups as f32 * (GROUP_COST + gemm) }
    }

    fn price_depthwise(&self, weights: &DepthwiseWeights) -> Choice {
        let PackedFilters { groups, inputs, outputs, .. } = *self.filters;
        let tiles = weights.count_tiles(groups * outputs, &self.axes[1]);
        let cost = self.count_pixels() * tiles * (1.1 * self.count_taps() * inputs as f32 + 3.0);
        Choice { algorithm: ConvAlgorithm::Depthwise, tiling: None, cost }
    }

    /// The cheapest transform that applies.
    fn price_winograd(&self) -> Option<Choice> {
        let (PackedFilters { groups, words, outputs, .. }, isa) = (self.filters, self.isa);
        if self.filters.get_plane_kernel().is_none() || *words == 0 || *outputs == 0 {
            return None;
        }
        let price = |tiling: Tiling| {
            let tiles = self.axes.iter().fold(self.batch as f32, |count, axis| {
                count * tiling.count_tiles(axis.outputs) as f32
            });
            // The guard and the set-up of a tile count for two more vectors.
            let vectors = tiling.fold as f32 * self.count_vectors(tiling.fold * words)
                + self.count_vectors(*outputs)
                + 2.0;
            let plane = self.get_gemm_cost(tiles, tiling.get_k(*words) as f32)
                + TRANSFORM_COST * tiles * vectors;
            let cost = *groups as f32 * (3.0 * GROUP_COST + tiling.plane_count() as f32 * plane);
            Choice { algorithm: ConvAlgorithm::Winograd, tiling: Some(tiling), cost }
        };
        let floats = winograd::Kernel::of(isa).iter().map(Transforms::Floats);
        let integers = winograd::Kernel::of(isa).iter().map(Transforms::Integers);
        let tilings = floats.chain(integers).filter_map(|kernel| Tiling::new(kernel, &self.axes));
        let tilings = tilings.filter(|tiling| match tiling.kernel {
            Transforms::Floats(_) => !self.filters.is_quantized(),
            Transforms::Integers(_) => {
                self.filters.is_quantized()
                    && tiling.get_k(*words) * tiling.tile.taps <= MAX_EXACT_WORDS
            }
        });
        tilings.map(price).min_by(|a, b| a.cost.total_cmp(&b.cost))
    }
}
