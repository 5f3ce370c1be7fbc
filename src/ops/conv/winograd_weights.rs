//! Transforms packed filters for Winograd's planes.

use super::{
    tiling::Tiling,
    winograd_limits::{FilterStatistics, InputLimits, iterate_panels},
};
use crate::{
    matmul::{format::Microkernel, packed::PackedMatrix},
    micro::winograd::Tile,
    runtime::{Result, scratch::room_for},
    tensor::blocks::blocks,
};
use alloc::{vec, vec::Vec};
use core::{mem::MaybeUninit, slice};

/// The weights that are transformed together.
const BATCH: usize = 64;

pub struct TransformedWeights {
    /// The name of the transforms, and the fold.
    key: (&'static str, usize),
    pub kernel: Microkernel,
    /// An item for each plane of each group. A word is an `f32`, or two `i16`s.
    pub matrix: PackedMatrix,
    /// Unless the transforms are exact: the limits, and the `[groups, fold, inputs]` log weights.
    pub guard: Option<(InputLimits, Vec<i32>)>,
}

impl TransformedWeights {
    /// # Safety
    /// `filters` has `groups` items that are not empty and suit `tiling`, and has the panels of `kernel`.
    /// With `statistics` they are `f32`s, and so is the kernel's B. Otherwise they are `i8`s, and the
    /// kernel's B has as many `i16`s in a word.
    pub unsafe fn new(
        filters: &PackedMatrix,
        groups: usize,
        tiling: &Tiling,
        kernel: Microkernel,
        statistics: Option<&FilterStatistics>,
    ) -> Result<Self> {
        let words = filters.k_words / tiling.taps.pow(2);
        let shape = [groups * tiling.plane_count(), tiling.get_k(words), filters.n];
        let mut matrix = PackedMatrix::allocate("w", &kernel, shape)?;
        // SAFETY: these are the types of the two matrices.
        let guard = unsafe {
            if let Some(statistics) = statistics {
                fill::<f32, f32>(filters, groups, tiling, &mut matrix, |weight| weight as f32)?;
                let limits = statistics.get_limits(&tiling.tile).unwrap_or_default();
                Some((limits, statistics.repeat_log_weights(words, tiling.fold)?))
            } else {
                fill::<i8, i16>(filters, groups, tiling, &mut matrix, |weight| weight as i16)?;
                None
            }
        };
        Ok(Self { key: get_key(tiling), kernel, matrix, guard })
    }

    pub fn is_for(&self, tiling: &Tiling) -> bool {
        self.key == get_key(tiling)
    }
}

fn get_key(tiling: &Tiling) -> (&'static str, usize) {
    (tiling.kernel.describe().0.name(), tiling.fold)
}

/// # Safety
/// The elements of `filters` are `W`s, and `planes` has the shape of their planes in `T`s.
unsafe fn fill<W: Copy + Default + Into<f64>, T>(
    filters: &PackedMatrix,
    groups: usize,
    tiling: &Tiling,
    planes: &mut PackedMatrix,
    round: impl Fn(f64) -> T,
) -> Result<()> {
    // SAFETY: the elements of `filters` are `W`s.
    for (group, column, weights) in unsafe { iterate_panels::<W>(filters, groups) } {
        let store = |plane: usize, first: usize, values: &[f64]| {
            let to = planes
                .at([group * tiling.plane_count() + plane, 0, column])
                .cast::<MaybeUninit<T>>();
            // SAFETY: a plane's panel has as many weights as a folded tap of the filters' panel.
            let to = unsafe { slice::from_raw_parts_mut(to.add(first), values.len()) };
            to.iter_mut().zip(values).for_each(|(to, &value)| _ = to.write(round(value)));
        };
        let folded = (tiling.fold > 1).then(|| folded(tiling, weights)).transpose()?;
        transform(&tiling.tile, folded.as_deref().unwrap_or(weights), store);
    }
    Ok(())
}

/// The weights of folded pixels. Zeros fill up the last ones.
fn folded<W: Copy + Default>(
    &Tiling { tile, taps, fold, .. }: &Tiling,
    weights: &[W],
) -> Result<Vec<W>> {
    let per_tap = weights.len() / taps.pow(2);
    let len = (tile.taps * fold).pow(2) * per_tap;
    let mut folded = room_for("w", len)?;
    folded.resize(len, W::default());
    for (tap, weights) in weights.chunks_exact(per_tap).enumerate() {
        let (u, v) = (tap / taps, tap % taps);
        let (pixel, within) = (u / fold * tile.taps + v / fold, u % fold * fold + v % fold);
        folded[(pixel * fold * fold + within) * per_tap..][..per_tap].copy_from_slice(weights);
    }
    Ok(folded)
}

/// `G·g·Gᵀ` of `weights`, which are tap after tap, in `f64` so that each is rounded once.
fn transform<W: Copy + Into<f64>>(
    tile: &Tile,
    weights: &[W],
    store: impl Fn(usize, usize, &[f64]),
) {
    let (taps, per_tap) = (tile.taps, weights.len() / tile.taps.pow(2));
    let mut halfway = vec![[0.0; BATCH]; taps];
    for batch in blocks(per_tap, BATCH) {
        for (i, down) in tile.filter.chunks_exact(taps).enumerate() {
            for (v, sums) in halfway.iter_mut().enumerate() {
                *sums = [0.0; BATCH];
                for (u, factor) in down.iter().enumerate().filter(|(_, factor)| **factor != 0.0) {
                    let tap = &weights[(u * taps + v) * per_tap..][batch.clone()];
                    sums.iter_mut().zip(tap).for_each(|(sum, &w)| *sum += factor * w.into());
                }
            }
            for (j, across) in tile.filter.chunks_exact(taps).enumerate() {
                let mut sums = [0.0; BATCH];
                for (factor, terms) in
                    across.iter().zip(&halfway).filter(|(factor, _)| **factor != 0.0)
                {
                    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
                }
                store(i * tile.products + j, batch.start, &sums[..batch.len()]);
            }
        }
    }
}
