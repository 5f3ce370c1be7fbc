//! Reads the examples' photos.

use image::{DynamicImage, ImageDecoder, ImageReader};
use std::{error::Error, path::Path};

/// Reads a photo as a viewer shows it: by its content and not its name, and upright.
pub fn read(path: &Path) -> Result<DynamicImage, String> {
    decode(path).map_err(|error| format!("cannot read the photo {}: {error}", path.display()))
}

fn decode(path: &Path) -> Result<DynamicImage, Box<dyn Error>> {
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    reader.no_limits();
    let mut decoder = reader.into_decoder()?;
    // A damaged header can claim any size, and decoding would abort if the memory is not there.
    Vec::<u8>::new().try_reserve_exact(decoder.total_bytes().try_into()?)?;
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    Ok(photo)
}
