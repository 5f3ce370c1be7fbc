//! The checks that every kind of pooling makes.

use crate::{
    runtime::{Result, error::refuse},
    tensor::{Layout, Window, strided::checked_len, window::Axis},
};

/// A window that fits an input, and never holds only padding.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub layout: Layout,
    pub axes: [Axis; 2],
    pub shape: [usize; 4],
    pub output_shape: [usize; 4],
}

impl Geometry {
    pub fn new(layout: Layout, window: Window, ceil: bool, shape: [usize; 4]) -> Result<Self> {
        checked_len("x", &shape)?;
        let [batch, height, width, channels] = layout.to_nhwc(shape);
        let axes @ [rows, columns] = window.axes([height, width], ceil)?;
        let output_shape = layout.arrange([batch, rows.outputs, columns.outputs, channels]);
        checked_len("y", &output_shape)?;
        for (axis, name) in axes.iter().zip(["row", "column"]) {
            if let Some(output) = axis.empty_window() {
                refuse!(Invalid, "padding", "the window of output {name} {output} is all padding");
            }
        }
        Ok(Self { layout, axes, shape, output_shape })
    }
}
