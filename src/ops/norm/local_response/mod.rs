//! Local response normalization: its settings and its checks.

mod fallback;
mod job;
pub mod settings;
mod squares;

use super::checks::check_not_negative;
use crate::{
    micro::local_response::Kernel,
    runtime::{Isa, Result, Scratch, Task, error::refuse, partition::Part, plan::impl_plan},
    tensor::{Layout, Slot, View, ViewMut, strided::checked_len},
};
use job::Response;
use settings::Settings;

/// The axes along which a [`LocalResponseNorm`]'s window lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocalResponseKind {
    /// The channels, as in AlexNet.
    CrossMap,
    /// The width.
    InMap1d,
    /// The height and the width.
    InMap2d,
}

/// `x·(kappa + q·Σx²)^−beta`, over a centred window that is clipped at the edges.
///
/// `q` is `alpha`, divided by the unclipped number of taps if [`scaled`](Self::scaled). The defaults are
/// PyTorch's: `alpha` 10⁻⁴, `beta` 0.75, `kappa` 1, and scaled. A `beta` of 0.5, 0.75 or 1 is the
/// fastest. The squares are summed in `f32`, afresh for each window, so a NaN reaches only the outputs
/// whose windows hold it. Where a square, the sum or the power is outside the range of `f32`, the
/// output is recomputed in `f64`. Windows of over 16,384 taps always take that slower path.
///
/// ```
/// use ukern::{Layout, LocalResponseKind, LocalResponseNorm, View, ViewMut};
///
/// let (x, mut y) = (View::new(&[3.0, 4.0, 0.0], [1, 1, 1, 3])?, [0.0; 3]);
/// let norm = LocalResponseNorm::new(LocalResponseKind::CrossMap, Layout::Nhwc, 3);
/// norm.alpha(1.0).scaled(false).beta(0.5).kappa(0.0).run(x, ViewMut::new(&mut y, x.shape())?)?;
/// assert_eq!(y, [0.6, 0.8, 0.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LocalResponseNorm {
    kind: LocalResponseKind,
    layout: Layout,
    size: usize,
    alpha: f32,
    beta: f32,
    kappa: f32,
    scaled: bool,
    isa: Option<Isa>,
}

impl LocalResponseNorm {
    /// Normalizes images in `layout`, by windows of an odd `size` along each axis of `kind`.
    pub const fn new(kind: LocalResponseKind, layout: Layout, size: usize) -> Self {
        Self { kind, layout, size, alpha: 1e-4, beta: 0.75, kappa: 1.0, scaled: true, isa: None }
    }

    /// Sets the factor of the sum.
    pub const fn alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the power.
    pub const fn beta(self, beta: f32) -> Self {
        Self { beta, ..self }
    }

    /// Sets the term beside the sum.
    pub const fn kappa(self, kappa: f32) -> Self {
        Self { kappa, ..self }
    }

    /// Sets whether `alpha` is divided by the number of taps.
    pub const fn scaled(self, scaled: bool) -> Self {
        Self { scaled, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If `size` is even, `alpha` or `kappa` is negative, a number is not finite, or a size overflows.
    pub fn plan(&self, shape: [usize; 4]) -> Result<LocalResponseNormPlan> {
        let Self { layout, size, beta, kappa, .. } = *self;
        checked_len("x", &shape)?;
        if size % 2 == 0 {
            refuse!(Invalid, "size", "expected an odd number, found {size}");
        }
        check_not_negative("alpha", self.alpha)?;
        check_not_negative("kappa", kappa)?;
        if !beta.is_finite() {
            refuse!(Invalid, "beta", "expected a finite number, found {beta}");
        }
        let axes: &[usize] = match self.kind {
            LocalResponseKind::CrossMap => &[3],
            LocalResponseKind::InMap1d => &[2],
            LocalResponseKind::InMap2d => &[1, 2],
        };
        let taps = if self.scaled { axes.iter().map(|_| size as f64).product() } else { 1.0 };
        let mut reach = [0; 4];
        for &axis in axes.iter().filter(|_| !shape.contains(&0)) {
            reach[axis] = (size / 2).min(layout.to_nhwc(shape)[axis] - 1);
        }
        let buffer_len = squares::get_buffer_len(reach)?;
        let (isa, alpha) = (Isa::or_best(self.isa)?, f64::from(self.alpha) / taps);
        let min_normal = f64::from(f32::MIN_POSITIVE);
        let tap_count: usize = reach.iter().map(|halo| 2 * halo + 1).product();
        Ok(LocalResponseNormPlan(Settings {
            layout,
            shape,
            isa,
            reach,
            alpha,
            beta,
            kappa,
            buffer_len,
            checks_underflow: f64::from(kappa) < alpha * tap_count as f64 * min_normal,
            is_f64_only: buffer_len == 0 || (alpha > 0.0 && alpha < min_normal),
        }))
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`LocalResponseNormPlan::run`].
    pub fn run(&self, x: View<f32, 4>, y: ViewMut<impl Slot<f32>, 4>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

/// A [`LocalResponseNorm`] for one shape.
#[derive(Clone, Copy, Debug)]
pub struct LocalResponseNormPlan(pub(crate) Settings);

impl_plan! {
    impl[] LocalResponseNormPlan, |plan| {
        output_shape: [usize; 4] = plan.0.shape;
        isa = plan.0.isa;
        kernel = Kernel::best(plan.0.isa);
        /// It is at most 3 MiB, for any window and image.
        scratch_bytes = squares::get_scratch_bytes(&plan.0);
        /// Writes the result to `y`.
        run[S: Slot<f32>](into x: View<'a, f32, 4>) -> (y: ViewMut<'a, S, 4>);
    }
}

impl LocalResponseNormPlan {
    /// A run that can be shared out, by `[batch, rows, columns]` in either layout.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(&self, x: View<f32, 4>, y: ViewMut<impl Slot<f32>, 4>) -> Result<impl Task> {
        x.raw.check_shape("x", self.0.shape)?;
        y.raw.check_shape("y", self.0.shape)?;
        let tensors = [x.raw, y.slots()].map(|each| each.permute(self.0.layout.nhwc_axes()));
        // SAFETY: the two are views of the plan's shape, whose borrows the task keeps.
        Ok(unsafe { Part::whole(Response { plan: self.0, tensors }) })
    }

    /// Writes `part` of `y`, for an `x` and `y` of any one shape.
    ///
    /// # Safety
    /// `x` is readable, and `y` is writable and apart from it. `part` is within them, and not empty.
    /// `memory` is aligned scratch of the plan's size.
    #[cfg(feature = "fixed")]
    pub(crate) unsafe fn run_part(
        &self,
        tensors: [crate::tensor::strided::Strided<f32, 4>; 2],
        part: &[core::ops::Range<usize>; 4],
        memory: *mut u8,
    ) {
        let nhwc = self.0.layout.nhwc_axes();
        let job = Response { plan: self.0, tensors: tensors.map(|each| each.permute(nhwc)) };
        // SAFETY: the caller's contract.
        unsafe { job.run_box(nhwc.map(|axis| part[axis].clone()), memory) };
    }
}
