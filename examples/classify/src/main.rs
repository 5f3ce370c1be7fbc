//! Says what a photo shows. The networks are in this package's library.

mod input;
mod names;
#[path = "../../shared/photo.rs"]
mod photo;

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Error, Result, ensure};
use clap::Parser;
use classify::{CLASSES, Layer, Model, Network, Threads};
use ukern::{Isa, Softmax, View, ViewMut};

/// Prints a photo's five likeliest ImageNet classes, as CLASS_NUMBER PROBABILITY NAME.
///
/// Weights and names come from Hugging Face, and stay in its cache. HF_HOME, HF_HUB_CACHE,
/// HF_HUB_OFFLINE, HF_ENDPOINT and HF_TOKEN have their usual meanings.
#[derive(Parser)]
struct Args {
    /// resnet18 or mobilenetv2
    model: Model,

    /// A JPEG or PNG of any size
    photo: PathBuf,

    /// Take timm's model.safetensors from this folder, and any id2label in its config.json
    #[arg(long, value_name = "FOLDER")]
    weights: Option<PathBuf>,

    /// Run on this many threads, or on every core if there are fewer
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZero<usize>,

    /// Also print each layer's time and algorithm, on standard error
    #[arg(long)]
    profile: bool,
}

fn main() -> ExitCode {
    let Err(error) = run(&Args::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(args: &Args) -> Result<()> {
    let photo = photo::read(&args.photo).map_err(Error::msg)?.into_rgb8();
    let image = input::normalise(&input::frame(photo, args.model.crop()));
    let layers = args.model.load(args.weights.as_deref())?;
    let names = names::load(args.weights.as_deref()).unwrap_or_else(|error| {
        eprintln!("warning: the classes have no names: {error:#}");
        vec!["unnamed".into(); CLASSES]
    });

    // All inside the pool: from outside, each layer would be handed to a thread and waited for.
    let threads = args.threads.min(std::thread::available_parallelism()?).get();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let probabilities = pool.install(|| {
        let mut network = Network::new(&layers, Isa::best()?, Threads::CurrentPool)?;
        if args.profile {
            profile(&mut network, &layers, &image)?;
        }
        softmax(network.run(&image)?)
    })?;

    let mut ranking: Vec<_> = probabilities.into_iter().enumerate().collect();
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    for &(class, probability) in &ranking[..5] {
        writeln!(io::stdout(), "{class} {probability:.6} {}", names[class])?;
    }
    Ok(())
}

fn softmax(logits: &[f32]) -> Result<Vec<f32>> {
    ensure!(logits.iter().all(|logit| logit.is_finite()), "the weights overflow on this photo");
    let mut probabilities = vec![0.0; CLASSES];
    Softmax::new(0)
        .run(View::new(logits, [CLASSES])?, ViewMut::new(&mut probabilities, [CLASSES])?)?;
    Ok(probabilities)
}

/// Prints each layer's median time over some runs of the whole network.
fn profile(network: &mut Network, layers: &[Layer], image: &[f32]) -> Result<()> {
    const RUNS: usize = 15;
    let runs = (0..RUNS).map(|_| network.time_layers(image)).collect::<Result<Vec<_>>>()?;
    let line = |name: &str, time: Duration, method: &str| {
        eprintln!("{name:<22}{:>8.3} ms  {method}", 1e3 * time.as_secs_f64());
    };
    let mut total = Duration::ZERO;
    for (number, (layer, method)) in layers.iter().zip(network.methods()).enumerate() {
        let mut times: Vec<_> = runs.iter().map(|run| run[number]).collect();
        times.sort();
        line(&layer.name, times[RUNS / 2], &method);
        total += times[RUNS / 2];
    }
    line("total", total, &format!("on {} thread(s)", rayon::current_num_threads()));
    Ok(())
}
