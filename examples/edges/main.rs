//! Draws the edges of an image: hue shows their direction, and brightness their strength.
//!
//! ```sh
//! cargo run --release --example edges                    # draws a test image; writes edges.png
//! cargo run --release --example edges -- PHOTO OUT.png   # takes a PNG or JPEG of any size
//! ```
//!
//! Start with `pipeline.rs`, which holds every call to the library.

mod bank;
#[path = "../shared/photo.rs"]
mod photo;
mod picture;
mod pipeline;
mod plain;

use bank::Bank;
use image::{ImageFormat, RgbImage};
use picture::Plane;
use pipeline::Pipeline;
use std::{
    env,
    error::Error,
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The most columns and rows that are filtered at once. Working memory depends on this alone, and
/// a tile's patches stay in the L2 cache between im2col and GEMM.
const TILE: [u32; 2] = [64, 16];

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("edges: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let (image, output) = match &arguments[..] {
        [] => (picture::test_image(), "edges.png".into()),
        [photo, output] => (picture::read(photo)?, output.clone()),
        _ => return Err("usage: edges [PHOTO OUT.png], where PHOTO is a PNG or a JPEG".into()),
    };
    draw_edges(&image)?
        .save_with_format(&output, ImageFormat::Png)
        .map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}

/// Filters `image` tile by tile, checks every pixel, and reports the times.
fn draw_edges(image: &Plane) -> Result<RgbImage> {
    let (width, height) = image.dimensions();
    let tile = [TILE[0].min(width), TILE[1].min(height)];
    let bank = Bank::new();
    let mut pipeline = Pipeline::new(&bank, tile.map(|side| side as usize))?;
    let mut drawing = RgbImage::new(width, height);
    let mut plain_time = Duration::ZERO;

    for top in tile_starts(height, tile[1]) {
        for left in tile_starts(width, tile[0]) {
            let surroundings = picture::crop_with_margin(image, [left, top], tile, bank::RADIUS);
            let edges = pipeline.run(&surroundings)?;
            let pixels = (0..tile[1]).flat_map(|y| (0..tile[0]).map(move |x| [x, y]));

            let start = Instant::now();
            for ([x, y], edge) in pixels.clone().zip(edges.clone()) {
                if !plain::agrees(&bank, &surroundings, [x, y], edge) {
                    return Err(format!("{edge:?} is wrong at ({}, {})", left + x, top + y).into());
                }
            }
            plain_time += start.elapsed();
            for ([x, y], edge) in pixels.zip(edges) {
                drawing.put_pixel(left + x, top + y, picture::colour(edge));
            }
        }
    }

    let (side, memory) = (bank::SIDE, pipeline.working_bytes().div_ceil(1024));
    println!("{width}×{height} pixels, {} filters of {side}×{side}", bank::DIRECTIONS);
    println!("tiles of {}×{}, in {memory} KiB of working memory", tile[0], tile[1]);
    let times = pipeline.times().map(|(kernel, time)| (kernel.name(), time));
    for (name, time) in times.into_iter().chain([("a plain loop, which agrees", plain_time)]) {
        println!("  {name:<36}{:>10.2} ms", time.as_secs_f64() * 1e3);
    }
    Ok(drawing)
}

/// Where tiles start along an axis. The last steps back to fit, so that one plan serves them all.
fn tile_starts(len: u32, tile: u32) -> impl Iterator<Item = u32> {
    (0..len).step_by(tile as usize).map(move |start| start.min(len - tile))
}
