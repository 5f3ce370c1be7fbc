//! Direct convolution: a GEMM whose rows of A are the windows.

use super::{
    algorithm::ConvAlgorithm,
    context::Context,
    input::{Region, Selection},
    windows::Windows,
};
use crate::{
    matmul::driver::panel_blocks,
    tensor::{blocks::shape_of, strided::Strided, window::Axis},
};

/// Computes the outputs of `region`.
///
/// # Safety
/// The contract of [`Context`] holds, and the pixels of `region` are at most a block.
pub unsafe fn compute_block(context: &Context, region: &Region) {
    let (schedule, [images, rows, columns, channels]) = (context.schedule, region);
    let (filters, matrix) = (&schedule.filters, &schedule.filters.matrix);
    let has_runs = |x: &Strided<f32, 4>| {
        schedule.algorithm != ConvAlgorithm::FewChannels || x.strides[2] == filters.inputs
    };
    let in_place = context.input.as_words().filter(|x| !schedule.is_padded() && has_runs(x));
    let with_channels = |channels| [images.clone(), rows.clone(), columns.clone(), channels];
    for (group, outputs) in context.iterate_groups(channels) {
        let inputs = context.get_group_channels(group);
        let windows = match in_place {
            Some(x) => locate_windows(x, &schedule.axes, &with_channels(inputs.range)),
            None => {
                let patch =
                    context.allocate_patch([images.len(), rows.len(), columns.len()], inputs);
                // SAFETY: `images` are within the input, and are all of the patch.
                unsafe { patch.fill(0, images.clone(), [rows.start, columns.start]) };
                patch.get_windows()
            }
        };
        for outputs in panel_blocks(outputs, matrix.nr, schedule.block.channels) {
            let first_channel = group * filters.outputs + outputs.start;
            let selection =
                Selection::dense(&with_channels(first_channel..first_channel + outputs.len()));
            // SAFETY: `windows` and `destination` have the pixels of `region`, and `outputs` are of `group`.
            unsafe {
                context.write(&selection, Some(&windows), &|destination| {
                    context.multiply(&windows, matrix, [group, outputs.start], destination);
                });
            }
        }
    }
}

/// The windows of `region` in `x`. They have no padding.
fn locate_windows(x: Strided<f32, 4>, axes: &[Axis; 2], region: &Region) -> Windows {
    let position = |i: usize| axes[i].position(region[i + 1].start, 0) as usize;
    let selection = Selection {
        origin: [region[0].start, position(0), position(1), region[3].start],
        shape: shape_of(region),
        steps: axes.map(|axis| axis.stride),
    };
    Windows {
        first_taps: selection.apply(x),
        tap_strides: [0, 1].map(|i| axes[i].dilation.wrapping_mul(x.strides[i + 1])),
    }
}
