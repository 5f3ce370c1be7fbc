//! A convolution's weights, packed for one ISA.

use super::{
    depthwise_weights::DepthwiseWeights, tiling::Tiling, winograd_limits::FilterStatistics,
    winograd_weights::TransformedWeights,
};
use crate::{
    copy::strided::copy_untyped,
    matmul::{
        format::{Format, Microkernel},
        packed::PackedMatrix,
    },
    runtime::{
        Isa, Result, Scratch,
        error::refuse,
        sync::{Mutex, lock},
    },
    tensor::{
        View, Window,
        blocks::blocks,
        strided::{Strided, checked_len},
        untyped::Untyped,
    },
};
use alloc::{
    sync::{Arc, Weak},
    vec::Vec,
};
use core::{fmt, marker::PhantomData, ops::DerefMut};

/// The order of the axes of a convolution's weights. `I` is the input channels of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilterLayout {
    /// `[O, I, KH, KW]`, as in PyTorch and ONNX.
    Oihw,
    /// `[O, KH, KW, I]`, as in TensorFlow Lite and XNNPACK.
    Ohwi,
}

/// A convolution's weights, packed by its `pack` for one ISA, kernel size and number of groups.
///
/// They serve plans of any batch, image size, layout, stride, dilation and padding, on any threads.
/// Plans and clones share them, and keep them alive. The layout may change in any release, so there
/// is no way to store it.
///
/// A Winograd plan also needs transformed weights, which are up to nine times as large. Plans with the
/// same transform share them, and they are freed with the last such plan. A one-shot `run` has no plan
/// to hold them, so the filters keep those of the latest one for the next.
#[derive(Clone)]
pub struct Filters<W = f32>(pub(super) Arc<PackedFilters>, PhantomData<W>);

impl<W> Filters<W> {
    pub(super) fn new(packed: PackedFilters) -> Self {
        Self(Arc::new(packed), PhantomData)
    }

    /// `[O, I, KH, KW]`
    pub fn shape(&self) -> [usize; 4] {
        let PackedFilters { groups, outputs, inputs, window: [height, width], .. } = *self.0;
        [groups * outputs, inputs, height, width]
    }

    /// The ISA whose plans take these weights.
    pub fn isa(&self) -> Isa {
        self.0.isa()
    }

    /// How much memory the weights hold now, including those that are transformed.
    pub fn bytes(&self) -> usize {
        let PackedFilters { matrix, depthwise, zero_points, .. } = &*self.0;
        let cache = lock(&self.0.winograd);
        let transformed =
            cache.in_use.iter().filter_map(Weak::upgrade).map(|weights| weights.matrix.bytes());
        matrix.bytes()
            + depthwise.as_ref().map_or(0, |weights| weights.memory.bytes())
            + zero_points.as_ref().map_or(0, |zeros| zeros.ones.bytes() + zeros.values.len())
            + transformed.sum::<usize>()
    }
}

impl<W> fmt::Debug for Filters<W> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Filters(shape {:?}, for {})", self.shape(), self.isa())
    }
}

/// Filters with their element type erased.
pub struct PackedFilters {
    pub kernel: Microkernel,
    pub groups: usize,
    /// The output channels of a group.
    pub outputs: usize,
    /// The input channels of a group.
    pub inputs: usize,
    /// The words that those take in the kernel's format.
    pub words: usize,
    pub window: [usize; 2],
    /// An item for each group, with a row for each word of each tap.
    pub matrix: PackedMatrix,
    /// Unlike `matrix`, they have their zero points subtracted.
    pub depthwise: Option<DepthwiseWeights>,
    pub zero_points: Option<ZeroPoints>,
    winograd: Mutex<WinogradCache>,
}

/// The zero points of quantized filters.
#[cfg_attr(not(feature = "int8"), allow(dead_code))]
pub struct ZeroPoints {
    /// For each output channel.
    pub values: Vec<i8>,
    /// One filter of ones, which sums a window.
    pub ones: PackedMatrix,
}

#[derive(Default)]
struct WinogradCache {
    /// For `f32` filters, once a plan has asked.
    statistics: Option<FilterStatistics>,
    in_use: Vec<Weak<TransformedWeights>>,
    /// Those of the latest one-shot run.
    retained: Option<Arc<TransformedWeights>>,
}

/// `w` in OHWI order, if it suits the window and the groups.
pub fn check_weights<W>(
    layout: FilterLayout,
    w: View<W, 4>,
    window: &Window,
    groups: usize,
) -> Result<Strided<W, 4>> {
    let w = w.raw.permute(if layout == FilterLayout::Oihw { [0, 2, 3, 1] } else { [0, 1, 2, 3] });
    let [outputs, height, width, _] = w.shape;
    window.check()?;
    if groups == 0 || !outputs.is_multiple_of(groups) {
        refuse!(Invalid, "groups", "expected a divisor of the {outputs} filters, found {groups}");
    }
    let (kernel, found) = (window.kernel(), [height, width]);
    if found != kernel {
        refuse!(
            Invalid,
            "w",
            "expected filters of {kernel:?} taps, found {found:?} in {layout:?} order"
        );
    }
    Ok(w)
}

/// Packs OHWI filters as an item for each of `groups`.
///
/// # Safety
/// `w` is readable, and has the elements of the kernel's B. `groups` divides its filters.
pub unsafe fn pack_matrix(
    kernel: &Microkernel,
    w: Untyped<4>,
    groups: usize,
) -> Result<PackedMatrix> {
    let ([filters, height, width, inputs], kr) = (w.shape, kernel.format.kr);
    let (outputs, words) = (filters / groups, inputs.div_ceil(kr));
    let mut matrix =
        PackedMatrix::allocate("w", kernel, [groups, height * width * words, outputs])?;
    if w.is_empty() {
        return Ok(matrix);
    }
    // One panel at a time is made dense, with each tap's channels padded to whole words.
    let (shape, mut memory) = ([matrix.nr, height, width, words * kr], Scratch::new());
    let bytes = checked_len("w", &shape)? * w.element_bytes;
    let dense = Untyped::dense(memory.take("w", bytes)?, shape, w.element_bytes);
    // SAFETY: `dense` has just been allocated, and holds each panel's filters, which are within `w`.
    unsafe {
        dense.start.write_bytes(0, bytes);
        for (group, columns) in (0..groups)
            .flat_map(|group| blocks(outputs, shape[0]).map(move |columns| (group, columns)))
        {
            let (first, count) = (group * outputs + columns.start, columns.len());
            let to = dense.map(|dense| dense.narrow(0, 0..count).narrow(3, 0..inputs));
            copy_untyped(kernel.isa, w.map(|w| w.narrow(0, first..first + count)), to);
            let panel = dense
                .map(|dense| Strided::dense(dense.start, [count, matrix.k_words * kr]).transpose());
            matrix.pack_columns(group, columns.start, panel);
        }
    }
    Ok(matrix)
}

impl PackedFilters {
    /// Packs for `format`. With `get_weight`, which takes an index of `w`, it packs for the depthwise
    /// kernel too if that suits the groups.
    ///
    /// # Safety
    /// `w` is readable, is from [`check_weights`], and has the elements of the format's B.
    pub unsafe fn new(
        isa: Isa,
        format: &'static Format,
        w: Untyped<4>,
        groups: usize,
        get_weight: Option<&dyn Fn([usize; 4]) -> f32>,
    ) -> Result<Self> {
        let ([filters, height, width, inputs], kernel) =
            (w.shape, Microkernel::preferred(format, isa));
        // SAFETY: `w` is readable and of the format's elements, and `groups` divides its filters.
        let (matrix, outputs) = (unsafe { pack_matrix(&kernel, w, groups) }?, filters / groups);
        let get_weight = get_weight.filter(|_| DepthwiseWeights::suits_group(isa, inputs, outputs));
        Ok(Self {
            kernel,
            groups,
            outputs,
            inputs,
            words: inputs.div_ceil(format.kr),
            window: [height, width],
            matrix,
            depthwise: get_weight
                .map(|get_weight| DepthwiseWeights::new(isa, w.shape, outputs, get_weight))
                .transpose()?,
            zero_points: None,
            winograd: Mutex::default(),
        })
    }

    pub fn isa(&self) -> Isa {
        self.kernel.isa
    }

    pub fn is_quantized(&self) -> bool {
        self.kernel.format.integers.is_some()
    }

    /// The kernel that multiplies Winograd's planes, which keep the filters' panels.
    pub fn get_plane_kernel(&self) -> Option<Microkernel> {
        let Some(integers) = &self.kernel.format.integers else { return Some(self.kernel) };
        let kernel = Microkernel::preferred(integers.with_i16_b?, self.isa());
        (kernel.nr() == self.kernel.nr()).then_some(kernel)
    }

    /// Whether the guard can accept ordinary inputs with these filters, which are not empty.
    pub fn suits_winograd(&self, tiling: &Tiling) -> Result<bool> {
        let cache = self.lock_analysed_cache()?;
        Ok(cache
            .statistics
            .as_ref()
            .is_none_or(|statistics| statistics.get_limits(&tiling.tile).is_some()))
    }

    /// The transform of these filters, which are not empty and have a plane kernel for `tiling`.
    pub fn transform(&self, tiling: &Tiling) -> Result<Arc<TransformedWeights>> {
        let mut cache = self.lock_analysed_cache()?;
        cache.in_use.retain(|weights| weights.strong_count() > 0);
        if let Some(weights) =
            cache.in_use.iter().filter_map(Weak::upgrade).find(|weights| weights.is_for(tiling))
        {
            return Ok(weights);
        }
        let kernel =
            self.get_plane_kernel().expect("a tiling is chosen only for filters with a kernel");
        // SAFETY: exactly the `f32` filters have statistics, and `kernel` is for their type.
        let weights = Arc::new(unsafe {
            TransformedWeights::new(
                &self.matrix,
                self.groups,
                tiling,
                kernel,
                cache.statistics.as_ref(),
            )
        }?);
        cache.in_use.push(Arc::downgrade(&weights));
        Ok(weights)
    }

    /// Keeps `weights` alive, in place of any that were kept before.
    pub fn retain(&self, weights: &Arc<TransformedWeights>) {
        lock(&self.winograd).retained = Some(weights.clone());
    }

    fn lock_analysed_cache(&self) -> Result<impl DerefMut<Target = WinogradCache>> {
        let mut cache = lock(&self.winograd);
        if cache.statistics.is_none() && !self.is_quantized() {
            // SAFETY: the filters are `f32`s, of this shape.
            cache.statistics =
                Some(unsafe { FilterStatistics::new(&self.matrix, self.groups, self.inputs) }?);
        }
        Ok(cache)
    }
}
