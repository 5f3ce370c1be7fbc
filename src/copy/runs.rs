//! Copies that are contiguous on both sides, by the im2col kernel.

use super::nest::{Nest, for_each_pair};
use crate::{
    micro::{Kernel, im2col},
    runtime::Isa,
};

/// The runs that repay a call of the kernel.
const MIN_RUNS_PER_CALL: usize = 64;

/// # Safety
/// From `from` and `to`, `nest` spans readable and writable elements of `element_bytes`, which do not
/// overlap. Its first loop is contiguous on both sides.
pub unsafe fn copy_runs(
    isa: Isa,
    element_bytes: usize,
    nest: &mut Nest,
    from: *mut u8,
    to: *mut u8,
) {
    if nest[3].len > 1 && nest[1].len * nest[2].len < MIN_RUNS_PER_CALL {
        for outer in [3, 4] {
            if nest[outer].len > nest[2].len {
                nest.swap(2, outer);
            }
        }
    }
    nest[0].len *= element_bytes;
    for outer in &mut nest[1..] {
        outer.strides.iter_mut().for_each(|stride| *stride = stride.wrapping_mul(element_bytes));
    }
    let (kernel, mut args) = (Kernel::best(isa), describe_runs::<u8>(nest));
    args.real_rows = 0..args.rows;
    args.width = (args.windows - 1) * args.window_step + args.run;
    for_each_pair(&nest[3..], from, to, |input, output| {
        (args.input, args.output) = (input, output);
        // SAFETY: the runs are elements of `nest`, and none is clipped.
        unsafe { kernel.call(&args) };
    });
}

/// The first three loops as windows of runs, all of which are padding.
pub fn describe_runs<T: Default>([run, rows, windows, ..]: &Nest) -> im2col::Args<T> {
    im2col::Args {
        windows: windows.len,
        rows: rows.len,
        run: run.len,
        input_row_stride: rows.source_stride(),
        window_step: windows.source_stride(),
        column_step: 1,
        output_window_stride: windows.target_stride(),
        output_row_stride: rows.target_stride(),
        ..Default::default()
    }
}
