//! Orders the axes of a run, and cuts it into blocks that fit the stage.

use super::{
    fallback::normalize_f64,
    settings::Settings,
    squares::{PaddedSquares, get_scratch_bytes},
};
use crate::{
    ops::norm::axes::coalesce_free_axes,
    runtime::job::{Grain, Job, Span},
    tensor::{blocks::block_grid, strided::Strided},
};
use core::{array, ops::Range};

#[derive(Clone, Copy)]
pub struct Response {
    pub plan: Settings,
    /// `x` and `y`, with their axes in NHWC order.
    pub tensors: [Strided<f32, 4>; 2],
}

impl Job for Response {
    fn extent(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.tensors[1].shape[axis])
    }

    fn scratch_bytes(&self) -> usize {
        get_scratch_bytes(&self.plan)
    }

    fn duration(&self) -> f32 {
        let taps: usize = self.plan.reach.iter().map(|reach| 2 * reach + 1).product();
        self.plan.isa.profile().time_bytes(self.tensors[1].bytes() * (taps + 20) as f32 / 4.0)
    }

    fn grain(&self) -> [Grain; 2] {
        Grain::rows_and_channels(true)
    }

    unsafe fn run(&self, [images, rows, columns]: Span, memory: *mut u8) {
        if let channels @ 1.. = self.tensors[1].shape[3] {
            // SAFETY: the caller's contract.
            unsafe { self.run_box([images, rows, columns, 0..channels], memory) };
        }
    }
}

impl Response {
    /// # Safety
    /// As for [`Job::run`], with a span of the channels too.
    pub unsafe fn run_box(&self, span: [Range<usize>; 4], memory: *mut u8) {
        let (reach, shape) = (self.plan.reach, self.tensors[1].shape);
        let window_axes = [1, if reach[3] > 0 { 3 } else { 2 }];
        if self.plan.is_f64_only {
            // SAFETY: the job's tensors are valid and apart, and `span` is within them.
            return unsafe {
                normalize_f64(&self.plan, self.tensors, window_axes, &span, |_| true)
            };
        }
        // Only the window's axes look past the span, so the others are cut to it, and may be joined.
        let free = reach.map(|reach| reach == 0);
        let kept = array::from_fn(|i| if free[i] { span[i].clone() } else { 0..shape[i] });
        let mut tensors = self.tensors.map(|each| each.part(&kept));
        let mut order = coalesce_free_axes(&mut tensors, free);
        let shape = tensors[1].shape;
        // Along a short axis, most of the stage would be zeros.
        if shape[order[3]] < 4 * reach[order[3]] && shape[order[2]] > shape[order[3]] {
            order.swap(2, 3);
        }
        let span = order.map(|i| if free[i] { 0..shape[i] } else { span[i].clone() });
        let window =
            window_axes.map(|axis| order.iter().position(|&i| i == axis).unwrap_or_default());
        let plan = Settings { reach: order.map(|i| reach[i]), ..self.plan };
        let tensors = tensors.map(|each| each.permute(order));
        let mut squares = PaddedSquares::new(
            plan,
            tensors,
            window,
            span.each_ref().map(|each| each.len()),
            memory,
        );
        for block in block_grid(&span, squares.block) {
            // SAFETY: `block` is within `span`, and `squares` is in the job's scratch.
            unsafe { squares.normalize(&block) };
        }
    }
}
