//! Computes outputs in `f64` straight from `x`: those whose squares do not fit an `f32`, and those
//! whose windows are too large to stage.

use super::settings::Settings;
use crate::{
    kernels::norm::local_response::scale_by_power_f64,
    tensor::{
        blocks::{block_grid, origin_of},
        strided::Strided,
    },
};
use core::{array, ops::Range};

/// Writes each output in `block` whose window has a tap that `is_selected`. The arguments and
/// `plan.reach` have their axes in one order, and `window_axes` are the window's rows and columns.
///
/// # Safety
/// `x` is readable, and `y` has its shape and is apart from it. `block` is a writable part of `y`.
#[cold]
#[inline(never)]
pub unsafe fn normalize_f64(
    plan: &Settings,
    [x, y]: [Strided<f32, 4>; 2],
    window_axes: [usize; 2],
    block: &[Range<usize>; 4],
    is_selected: impl Fn(f32) -> bool,
) {
    for position in block_grid(block, [1; 4]).map(|element| origin_of(&element)) {
        let window = x.part(&array::from_fn(|axis| {
            let (center, halo) = (position[axis], plan.reach[axis]);
            center.saturating_sub(halo)..x.shape[axis].min(center + halo + 1)
        }));
        let [row_stride, column_stride] = window_axes.map(|axis| window.strides[axis]);
        let (mut sum, mut has_selected_tap) = (0.0, false);
        for row in 0..window.shape[window_axes[0]] {
            for column in 0..window.shape[window_axes[1]] {
                // SAFETY: `window` is clipped to `x`, and `row` and `column` are within it.
                let tap = unsafe { *window.start.add(row * row_stride + column * column_stride) };
                sum += f64::from(tap) * f64::from(tap);
                has_selected_tap |= is_selected(tap);
            }
        }
        if has_selected_tap {
            let base = f64::from(plan.kappa) + plan.alpha * sum;
            // SAFETY: `position` is in `block`, where `x` is readable and `y` is writable.
            unsafe { y.at(position).write(scale_by_power_f64(*x.at(position), base, plan.beta)) };
        }
    }
}
