//! What a filter sees at and past the edges of an image.

use ukern::Border;

/// The pixel at `after − 1` of an axis of `len`, where `pixel` gives the real ones.
pub fn neighbour(border: Border, after: usize, len: usize, pixel: impl Fn(usize) -> u8) -> u8 {
    let (position, last) = (after as isize - 1, len as isize - 1);
    match border {
        Border::Constant(value) if !(0..=last).contains(&position) => value,
        Border::Reflect101 if len > 1 => pixel((last - (last - position.abs()).abs()) as usize),
        _ => pixel(position.clamp(0, last) as usize),
    }
}
