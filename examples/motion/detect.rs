//! Difference, blur, threshold, and counts of boxes from the integral image.

use image::{GrayImage, ImageBuffer, Luma, math::Rect};
use ukern::{
    Arithmetic, Border, Box3x3, InPlace, Integral, Operation, Result, Threshold, View, ViewMut,
};

/// The side of the boxes in which changed pixels are counted.
pub const CELL: u32 = 16;
/// A blurred difference up to this is taken for noise.
const NOISE: u8 = 20;
/// A cell has moved if one of this many pixels has changed.
const ONE_IN: u32 = 8;

pub struct Motion {
    /// 1 where a pixel has changed, and else 0.
    pub mask: GrayImage,
    /// The integral of the mask.
    sums: ImageBuffer<Luma<u32>, Vec<u32>>,
}

impl Motion {
    pub fn between(before: &GrayImage, after: &GrayImage) -> Result<Self> {
        let (width, height) = before.dimensions();
        let (mut mask, mut sums) = (GrayImage::new(width, height), ImageBuffer::new(width, height));
        // With the feature `image`, `View::try_from(before)` does this, and takes sub-images too.
        let shape = [height as usize, width as usize];
        let frames = (View::new(before, shape)?, View::new(after, shape)?);
        let mut y = ViewMut::new(&mut mask, shape)?;

        Arithmetic::new(Operation::AbsDiff).run(frames, y.reborrow())?;
        Box3x3::new(Border::Replicate).run(InPlace, y.reborrow())?;
        Threshold::binary(NOISE).values(1, 0).run(InPlace, y.reborrow())?;
        Integral::new().run(y.as_view(), ViewMut::new(&mut sums, shape)?)?;
        Ok(Self { mask, sums })
    }

    pub fn changed(&self) -> u32 {
        self.count(Rect { x: 0, y: 0, width: self.mask.width(), height: self.mask.height() })
    }

    pub fn moving_cells(&self) -> Vec<Rect> {
        let (width, height) = self.mask.dimensions();
        let starts = |len| (0..len).step_by(CELL as usize);
        let cell = |x, y| Rect { x, y, width: CELL.min(width - x), height: CELL.min(height - y) };
        let cells = starts(height).flat_map(|y| starts(width).map(move |x| cell(x, y)));
        cells.filter(|&cell| ONE_IN * self.count(cell) >= cell.width * cell.height).collect()
    }

    /// The changed pixels in a box of any size, from its four corners.
    fn count(&self, Rect { x, y, width, height }: Rect) -> u32 {
        let before = |x, y| if x == 0 || y == 0 { 0 } else { self.sums[(x - 1, y - 1)].0[0] };
        let above = |y| before(x + width, y).wrapping_sub(before(x, y));
        above(y + height).wrapping_sub(above(y))
    }
}
