//! Marks what moved between two frames.
//!
//! ```sh
//! cargo run --release --example motion                          # makes two frames; writes motion.png
//! cargo run --release --example motion -- A.png B.png OUT.png   # takes PNGs or JPEGs of one size
//! ```
//!
//! Start with `detect.rs`, which holds every call to the library.

mod detect;
#[path = "../shared/photo.rs"]
mod photo;
mod picture;

use image::{GrayImage, ImageFormat};
use std::{env, error::Error, path::PathBuf, process::ExitCode, time::Instant};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("motion: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let read = |path: &PathBuf| photo::read(path).map(|photo| photo.into_luma8());
    let ([before, after], output): ([GrayImage; 2], _) = match &arguments[..] {
        [] => ([0, 1].map(picture::test_frame), "motion.png".into()),
        [before, after, output] => ([read(before)?, read(after)?], output.clone()),
        _ => return Err("usage: motion [A B OUT.png], where A and B are PNGs or JPEGs".into()),
    };
    let [(width, height), other] = [before.dimensions(), after.dimensions()];
    if other != (width, height) {
        return Err(format!(
            "expected frames of one size, found {width}×{height} and {}×{}",
            other.0, other.1
        )
        .into());
    }

    let start = Instant::now();
    let motion = detect::Motion::between(&before, &after)?;
    let (cells, milliseconds) = (motion.moving_cells(), start.elapsed().as_secs_f64() * 1e3);
    println!("{width}×{height} pixels in {milliseconds:.2} ms");
    println!(
        "{} pixels changed, and {} cells of {side}×{side} moved",
        motion.changed(),
        cells.len(),
        side = detect::CELL
    );

    picture::draw(&after, &motion.mask, &cells)
        .save_with_format(&output, ImageFormat::Png)
        .map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}
