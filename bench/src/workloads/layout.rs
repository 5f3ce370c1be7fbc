//! Workloads of the kernels that only move or convert data.

use bytemuck::Pod;
use ukern::micro::{Family, convert, im2col, spread, stream, transpose};
use ukern::{bf16, f16};

use super::{Builder, Workload, build};
use crate::limits::Work;
use crate::{Buffer, Random};

pub const FAMILIES: &[Builder] = &[
    |name| build(name, convert::<f16, f32>),
    |name| build(name, convert::<f32, f16>),
    |name| build(name, convert::<bf16, f32>),
    |name| build(name, convert::<f32, bf16>),
    |name| build(name, im2col::<u8>),
    |name| build(name, im2col::<u16>),
    |name| build(name, im2col::<u32>),
    |name| build(name, spread::<u8>),
    |name| build(name, spread::<u16>),
    |name| build(name, spread::<u32>),
    |name| build(name, stream),
    |name| build(name, transpose::<u8>),
    |name| build(name, transpose::<u16>),
    |name| build(name, transpose::<u32>),
    |name| build(name, transpose::<u64>),
];

/// One long row.
fn convert<From: Random, To: Pod>(kernel: &'static convert::Kernel<From, To>) -> Workload
where
    convert::Args<From, To>: Family,
{
    const COUNT: usize = 16 << 10;
    let (x, mut y) = (Buffer::random(COUNT), Buffer::zeroed(COUNT));
    let args = convert::Args { count: COUNT, input: x.as_ptr(), output: y.as_mut_ptr() };
    let work = Work::Pass { read: size_of_val(&*x), written: size_of_val(&*y) };
    // SAFETY: both buffers hold `COUNT` elements.
    unsafe { Workload::new(kernel, vec![args], (x, y), work, format!("{COUNT} elements")) }
}

/// One output row of a padded 3×3 window in NHWC.
fn im2col<T: Pod>(kernel: &'static im2col::Kernel<T>) -> Workload
where
    im2col::Args<T>: Family,
{
    const PIXELS: usize = 56;
    const CHANNELS: usize = 32;
    const SIDE: usize = 3;
    let (width, run) = (PIXELS * CHANNELS, SIDE * CHANNELS);
    let (x, mut y) = (Buffer::arbitrary(SIDE * width), Buffer::zeroed(PIXELS * SIDE * run));
    let args = im2col::Args {
        windows: PIXELS,
        rows: SIDE,
        run,
        real_rows: 0..SIDE,
        input: x.as_ptr(),
        input_row_stride: width,
        width,
        first_column: -CHANNELS.cast_signed(),
        window_step: CHANNELS,
        column_step: 1,
        pad: T::zeroed(),
        output: y.as_mut_ptr(),
        output_window_stride: SIDE * run,
        output_row_stride: run,
    };
    let work = Work::Fill(size_of_val(&*y));
    let description = format!("{PIXELS} × {SIDE}×{SIDE} taps × {CHANNELS} channels");
    // SAFETY: `x` holds the real rows, and `y` every run, densely.
    unsafe { Workload::new(kernel, vec![args], (x, y), work, description) }
}

/// A row with a zero after each element.
fn spread<T: Pod>(kernel: &'static spread::Kernel<T>) -> Workload
where
    spread::Args<T>: Family,
{
    const BYTES: usize = 32 << 10;
    let (count, factor) = (BYTES / size_of::<T>(), 2);
    let (x, mut y) = (Buffer::arbitrary(count), Buffer::zeroed(count * factor));
    let args = spread::Args { count, factor, input: x.as_ptr(), output: y.as_mut_ptr() };
    let work = Work::Pass { read: BYTES, written: BYTES * factor };
    // SAFETY: the buffers hold `count` and `count·factor` elements.
    unsafe { Workload::new(kernel, vec![args], (x, y), work, format!("{count} by {factor}")) }
}

/// A stage in the L1 cache, copied again and again to fill an output that no cache holds.
fn stream(kernel: &'static stream::Kernel) -> Workload {
    const STAGE: usize = 16 << 10;
    const OUTPUT: usize = 256 << 20;
    let x = Buffer::<u8>::arbitrary(STAGE + stream::BLOCK);
    let mut y = Buffer::<u8>::zeroed(OUTPUT + stream::BLOCK);
    let input = x.as_ptr().wrapping_add(x.as_ptr().align_offset(stream::BLOCK));
    let skip = y.as_ptr().align_offset(stream::BLOCK);
    let output = y.as_mut_ptr().wrapping_add(skip);
    let call = |done| stream::Args {
        blocks: STAGE / stream::BLOCK,
        input,
        output: output.wrapping_add(done),
        fence: done + STAGE == OUTPUT,
    };
    let calls = (0..OUTPUT).step_by(STAGE).map(call).collect();
    let description = format!("{} MiB from a stage of {} KiB", OUTPUT >> 20, STAGE >> 10);
    // SAFETY: each buffer has a spare block to align in, and the last call of a run fences.
    unsafe { Workload::new(kernel, calls, (x, y), Work::Fill(OUTPUT), description) }
}

/// A square whose side is not a power of two, which would crowd a column into a few cache sets.
fn transpose<T: Pod>(kernel: &'static transpose::Kernel<T>) -> Workload
where
    transpose::Args<T>: Family,
{
    const SIDE: usize = 112;
    let (x, mut y) = (Buffer::arbitrary(SIDE * SIDE), Buffer::zeroed(SIDE * SIDE));
    let args = transpose::Args {
        rows: SIDE,
        columns: SIDE,
        input: x.as_ptr(),
        input_stride: SIDE,
        output: y.as_mut_ptr(),
        output_stride: SIDE,
    };
    let work = Work::Pass { read: size_of_val(&*x), written: size_of_val(&*y) };
    // SAFETY: both buffers are dense squares of this side.
    unsafe { Workload::new(kernel, vec![args], (x, y), work, format!("{SIDE}×{SIDE}")) }
}
