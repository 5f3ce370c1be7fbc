//! Pictures in and colours out.

use crate::{
    Result,
    bank::{DIRECTIONS, Edge},
};
use image::{ImageBuffer, Luma, Rgb};
use std::{f32::consts::TAU, path::Path};

/// Brightness, from 0 to 1.
pub type Plane = ImageBuffer<Luma<f32>, Vec<f32>>;

/// Reads a photo with transparency over grey, against which both dark and light shapes have an
/// outline.
pub fn read(path: &Path) -> Result<Plane> {
    let photo = crate::photo::read(path)?.into_luma_alpha16();
    Ok(Plane::from_fn(photo.width(), photo.height(), |x, y| {
        let [grey, alpha] = photo[(x, y)].0.map(|value| f32::from(value) / f32::from(u16::MAX));
        Luma([0.5 + alpha * (grey - 0.5)])
    }))
}

/// Rings and a star, which have edges in every direction. They fade towards the bottom.
pub fn test_image() -> Plane {
    const SIDE: u32 = 400;
    Plane::from_fn(2 * SIDE, SIDE, |column, row| {
        let [x, y] = [column % SIDE, row].map(|i| i as f32 - SIDE as f32 / 2.0);
        let (radius, angle) = (x.hypot(y), y.atan2(x));
        // About the distance to the nearest outline, in pixels, and positive inside.
        let inside = match column < SIDE {
            true => (8.0 * (radius / 8.0).sin()).min(176.0 - radius),
            false => 130.0 + 45.0 * (7.0 * angle).cos() - radius,
        };
        let contrast = 0.5 - 0.45 * row as f32 / SIDE as f32;
        Luma([0.3 + contrast * (0.5 + 0.5 * inside.tanh())])
    })
}

/// A tile and `margin` pixels around it. Past the border the nearest pixel repeats, since a
/// constant there would draw a frame.
pub fn crop_with_margin(image: &Plane, corner: [u32; 2], size: [u32; 2], margin: u32) -> Plane {
    Plane::from_fn(size[0] + 2 * margin, size[1] + 2 * margin, |x, y| {
        let x = (corner[0] + x).saturating_sub(margin).min(image.width() - 1);
        let y = (corner[1] + y).saturating_sub(margin).min(image.height() - 1);
        image[(x, y)]
    })
}

/// Hue from the direction, and brightness from the strength.
pub fn colour(Edge { direction, strength }: Edge) -> Rgb<u8> {
    /// The strength that is drawn half bright. Grain stays dark, and strong edges do not clip.
    const KNEE: f32 = 0.1;
    let brightness = strength.powi(2) / (strength.powi(2) + KNEE.powi(2));
    let hue = direction as f32 / DIRECTIONS as f32;
    Rgb([0.0, 1.0, 2.0].map(|primary| {
        let share = 0.6 + 0.6 * (TAU * (hue - primary / 3.0)).cos();
        (255.0 * brightness * share.min(1.0)).round() as u8
    }))
}
