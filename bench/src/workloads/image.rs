//! Workloads for the image kernels that are not pointwise.

use ukern::micro::{box3x3, integral};

use super::{Builder, Workload, build};
use crate::Buffer;
use crate::limits::Work;

pub const FAMILIES: &[Builder] = &[|name| build(name, box3x3), |name| build(name, integral)];

const ROWS: usize = 64;
const COLUMNS: usize = 640;

fn images<Y: bytemuck::Pod>() -> (Buffer<u8>, Buffer<Y>, Work, String) {
    let (x, y) = (Buffer::random(ROWS * COLUMNS), Buffer::zeroed(ROWS * COLUMNS));
    let work = Work::Pass { read: x.len(), written: size_of_val(&*y) };
    (x, y, work, format!("{ROWS} rows of {COLUMNS}"))
}

fn box3x3(kernel: &'static box3x3::Kernel) -> Workload {
    let (x, mut y, work, description) = images();
    let args = box3x3::Args {
        rows: ROWS,
        columns: COLUMNS,
        input: x.as_ptr(),
        input_stride: COLUMNS,
        above: x.as_ptr(),
        below: x.as_ptr(),
        output: y.as_mut_ptr(),
        output_stride: COLUMNS,
        ..Default::default()
    };
    // SAFETY: both images have these rows.
    unsafe { Workload::new(kernel, vec![args], (x, y), work, description) }
}

fn integral(kernel: &'static integral::Kernel) -> Workload {
    let (x, mut y, work, description) = images();
    let args = integral::Args {
        rows: ROWS,
        columns: COLUMNS,
        input: x.as_ptr(),
        input_stride: COLUMNS,
        output: y.as_mut_ptr(),
        output_stride: COLUMNS,
        ..Default::default()
    };
    // SAFETY: both images have these rows.
    unsafe { Workload::new(kernel, vec![args], (x, y), work, description) }
}
