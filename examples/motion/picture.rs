//! The test frames, and the drawing of the result.

use image::{GrayImage, Luma, Rgb, RgbImage, math::Rect};

/// Two balls that move and one that stays, over stripes, with noise that differs in each frame.
pub fn test_frame(time: u32) -> GrayImage {
    let balls =
        [(140 + 36 * time, 150 + 10 * time, 60), (470, 330 - 28 * time, 44), (400, 110, 50)];
    GrayImage::from_fn(640, 480, |x, y| {
        let is_inside = |&(left, top, radius): &(u32, u32, u32)| {
            x.abs_diff(left).pow(2) + y.abs_diff(top).pow(2) < radius * radius
        };
        let scene = if balls.iter().any(is_inside) { 215 } else { 60 + (x + y) / 40 % 2 * 40 };
        let hash = ((time * 480 + y) * 640 + x).wrapping_mul(0x9E37_79B9);
        let noise = (hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B) % 25;
        Luma([(scene + noise) as u8])
    })
}

/// The frame, with changed pixels in red and a green outline on each moving cell.
pub fn draw(frame: &GrayImage, mask: &GrayImage, cells: &[Rect]) -> RgbImage {
    let mut drawing = RgbImage::from_fn(frame.width(), frame.height(), |x, y| {
        let grey = frame[(x, y)].0[0];
        Rgb(if mask[(x, y)].0 == [0] { [grey; 3] } else { [255, grey / 2, grey / 2] })
    });
    for &Rect { x, y, width, height } in cells {
        let across = (x..x + width).flat_map(|x| [(x, y), (x, y + height - 1)]);
        let down = (y..y + height).flat_map(|y| [(x, y), (x + width - 1, y)]);
        across.chain(down).for_each(|at| drawing[at] = Rgb([0, 220, 0]));
    }
    drawing
}
