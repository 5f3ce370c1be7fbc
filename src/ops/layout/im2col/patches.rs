//! The checked geometry of an im2col, and a part of one run.

use super::sink;
use crate::{
    runtime::{Isa, Result, error::refuse},
    tensor::{
        Layout, Window,
        element::Size,
        strided::{Strided, checked_len},
        window::{Axis, MAX_EXTENT},
    },
};
use core::ops::Range;

/// A plan, less the type of its elements.
#[derive(Clone, Debug)]
pub struct Patches {
    pub isa: Isa,
    pub size: Size,
    pub layout: Layout,
    /// Over the inflated input.
    pub axes: [Axis; 2],
    pub inflate: [usize; 2],
    pub shape: [usize; 4],
    pub output_shape: [usize; 3],
}

/// A part of a run: some images and channels, with `x`'s axes in NHWC order, and of their output
/// only `rows`.
///
/// Functions that take one need `x` readable, and `y` writable, not empty and apart from it.
pub struct Job<'a, T> {
    pub plan: &'a Patches,
    pub x: Strided<T, 4>,
    pub y: Strided<T, 3>,
    pub rows: Range<usize>,
    pub pad: T,
}

impl Patches {
    pub fn new(
        isa: Isa,
        size: Size,
        layout: Layout,
        window: Window,
        mut inflate: [usize; 2],
        shape: [usize; 4],
    ) -> Result<Self> {
        if inflate.contains(&0) {
            refuse!(Invalid, "inflate", "expected at least 1, found {inflate:?}");
        }
        checked_len("x", &shape)?;
        let [batch, height, width, channels] = layout.to_nhwc(shape);
        let mut inflated = [height, width];
        for (size, factor) in inflated.iter_mut().zip(&mut inflate) {
            if *size <= 1 {
                *factor = 1;
            } else if (*size - 1) as u128 * (*factor as u128) < MAX_EXTENT {
                *size = (*size - 1) * *factor + 1;
            } else {
                refuse!(TooLarge, "inflate", "{size} pixels spread by {factor} overflow");
            }
        }
        let axes @ [rows, columns] = window.axes(inflated, false)?;
        checked_len(
            "y",
            &[batch, rows.outputs, columns.outputs, rows.kernel, columns.kernel, channels],
        )?;
        let (windows, taps) =
            (rows.outputs * columns.outputs, rows.kernel * columns.kernel * channels);
        let output_shape = match layout {
            Layout::Nhwc => [batch, windows, taps],
            Layout::Nchw => [batch, taps, windows],
        };
        Ok(Self { isa, size, layout, axes, inflate, shape, output_shape })
    }

    /// A smaller output may stay in the last-level cache, beside its input, for its reader.
    pub fn outgrows_caches(&self) -> bool {
        let max_cached_bytes = self.isa.profile().l3_bytes / 4 * 3;
        self.output_shape.iter().product::<usize>() >= max_cached_bytes / self.size as usize
    }

    pub fn scratch_bytes(&self) -> usize {
        if self.outgrows_caches() { sink::BUFFER_BYTES } else { 0 }
    }
}
