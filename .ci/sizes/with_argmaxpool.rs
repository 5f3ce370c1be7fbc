//! Calls argmaxpool alone, with settings that the compiler cannot see.

use std::hint::black_box;
use ukern::{Argmaxpool, Layout, View, ViewMut, Window};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (x, mut y, mut index) = ([1.0, 7.0, 3.0, 2.0], [0.0_f32], [0_u32]);
    black_box(Argmaxpool::new(Layout::Nhwc, Window::new([2, 2]))).run(
        black_box(View::new(&x, [1, 2, 2, 1])?),
        ViewMut::new(&mut y, [1; 4])?,
        ViewMut::new(&mut index, [1; 4])?,
    )?;
    println!("{:?}", (y, index));
    Ok(())
}
