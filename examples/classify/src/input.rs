//! From a photo to a network's input, as timm prepares it.

use classify::SIDE;
use image::RgbImage;
use image::imageops::{self, FilterType};

/// ImageNet's statistics of red, green and blue.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// The central square that spans `crop` of the shorter side, at the network's size. A photo that
/// has that size already is left alone.
pub fn frame(photo: RgbImage, crop: f64) -> RgbImage {
    /// The ends of a longer strip are cut off first, or enlarging it could take any memory.
    const MAX_ASPECT: u32 = 8;
    let side = SIDE as u32;
    if photo.dimensions() == (side, side) {
        return photo;
    }
    let shorter = photo.width().min(photo.height());
    let photo = centre(&photo, shorter.saturating_mul(MAX_ASPECT));
    let target = (f64::from(side) / crop) as u64;
    let scaled = |length| (target * u64::from(length) / u64::from(shorter)) as u32;
    let (width, height) = (scaled(photo.width()), scaled(photo.height()));
    centre(&imageops::resize(&photo, width, height, FilterType::CatmullRom), side)
}

/// The middle of a photo, at most `length` each way.
fn centre(photo: &RgbImage, length: u32) -> RgbImage {
    let margin = |whole: u32| (f64::from(whole.saturating_sub(length)) / 2.0).round_ties_even();
    let [left, top] = [photo.width(), photo.height()].map(|whole| margin(whole) as u32);
    imageops::crop_imm(photo, left, top, length, length).to_image()
}

pub fn normalise(photo: &RgbImage) -> Vec<f32> {
    let channel = |value: u8, c: usize| (f32::from(value) / 255.0 - MEAN[c]) / DEVIATION[c];
    photo.iter().enumerate().map(|(index, &value)| channel(value, index % 3)).collect()
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn any_size_is_framed_about_its_centre() {
        for (width, height) in [(1, 1), (1, 30_000), (640, 480), (223, 225), (90, 400)] {
            // White over the central square, and black beyond it.
            let (left, top) = (width.max(height) - height, height.max(width) - width);
            let inside = |at: u32, margin: u32| (margin / 2..).contains(&(at + 2));
            let photo = RgbImage::from_fn(width, height, |x, y| {
                let far = [(x, left), (width - 1 - x, left), (y, top), (height - 1 - y, top)];
                Rgb([255 * u8::from(far.into_iter().all(|(at, margin)| inside(at, margin))); 3])
            });
            let framed = frame(photo, 0.875);
            assert_eq!(framed.dimensions(), (224, 224));
            assert!(framed.iter().all(|&value| value > 230), "{width}×{height}");
        }
    }

    #[test]
    fn the_networks_own_size_is_left_alone() {
        let photo = RgbImage::from_fn(224, 224, |x, y| Rgb([x as u8, y as u8, (x * y) as u8]));
        assert!(frame(photo.clone(), 0.875) == photo);
    }
}
