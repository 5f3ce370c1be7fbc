//! Local response normalization, whose blocks bring the inputs around them.

use super::{
    converter::{Converter, FloatBuffer},
    grid::{Block, Grid},
    plan::{FixedPlan, Layer, Method},
};
use crate::{
    ops::{
        fixed::layer::Fixed,
        norm::{LocalResponseNorm, LocalResponseNormPlan},
    },
    runtime::{
        KernelInfo, Result, Scratch,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{Slot, View, ViewMut, strided::Strided, window::Axis},
};
use core::array;

/// `alpha`, `beta` and `kappa` apply to the real numbers.
///
/// ```
/// use ukern::{Fixed, Layout, LocalResponseKind, LocalResponseNorm, View, ViewMut};
///
/// let norm = LocalResponseNorm::new(LocalResponseKind::CrossMap, Layout::Nhwc, 3);
/// let to_unit_length = Fixed::new(norm.alpha(1.0).scaled(false).beta(0.5).kappa(0.0), 4);
/// let (shape, mut y) = ([1, 1, 1, 2], [0; 2]);
/// to_unit_length.run(View::new(&[48, 64], shape)?, ViewMut::new(&mut y, shape)?)?;
/// assert_eq!(y, [10, 13]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl Fixed<LocalResponseNorm> {
    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// Those of [`LocalResponseNorm::plan`], or if the fraction bits are out of range.
    pub fn plan(&self, shape: [usize; 4]) -> Result<FixedPlan<LocalResponseNorm>> {
        let (format, plan) = (self.format()?, self.layer.plan(shape)?);
        let reach = plan.0.layout.arrange(plan.0.reach);
        let axes = array::from_fn(|i| {
            let (before, after) = (reach[i], reach[i]);
            Axis { kernel: before + 1 + after, before, after, ..Axis::unmoved(shape[i]) }
        });
        let [batch, rows, columns, _] = plan.0.layout.nhwc_axes();
        let (grid, mut layout) = (Grid::new(plan.isa(), axes, [1; 4]), ScratchLayout::default());
        let floats = [grid.inputs(); 2].map(|shape| FloatBuffer::new(&mut layout, shape));
        let layer_scratch = layout.add::<u8>(plan.scratch_bytes());
        Ok(FixedPlan {
            method: Response { plan, grid, floats, layer_scratch, scratch_bytes: layout.bytes() },
            converter: Converter { isa: plan.isa(), format },
            task_axes: [batch, rows, columns],
            shapes: [shape; 2],
        })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of `plan` and [`FixedPlan::run`].
    pub fn run(&self, x: View<i8, 4>, y: ViewMut<impl Slot<i8>, 4>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

impl Layer for LocalResponseNorm {
    type Method = Response;
}

#[derive(Clone, Debug)]
pub struct Response {
    plan: LocalResponseNormPlan,
    grid: Grid,
    /// The inputs and the results, each of a block with its halo.
    floats: [FloatBuffer; 2],
    layer_scratch: Buffer,
    scratch_bytes: usize,
}

impl Method for Response {
    fn kernel(&self) -> &'static KernelInfo {
        self.plan.kernel()
    }

    fn block(&self) -> [usize; 4] {
        self.grid.outputs
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    fn taps(&self) -> f32 {
        self.grid.axes.iter().map(|axis| axis.kernel as f32).product::<f32>() + 16.0
    }

    unsafe fn compute(
        &self,
        x: Strided<i8, 4>,
        y: Strided<i8, 4>,
        block: &Block,
        converter: Converter,
        memory: *mut u8,
    ) {
        let reach = self.grid.reach(block);
        let middle =
            array::from_fn(|i| block[i].start - reach[i].start..block[i].end - reach[i].start);
        let layer_scratch = self.layer_scratch.get(memory, self.plan.scratch_bytes());
        // SAFETY: `block` is within the tensors, and each buffer holds it with its halo.
        unsafe {
            let floats = converter.load(x.part(&reach), &self.floats[0], memory);
            let results = self.floats[1].get_prefix(memory, floats.shape);
            self.plan.run_part([floats, results], &middle, layer_scratch);
            converter.store(results.part(&middle), y.part(block));
        }
    }
}
