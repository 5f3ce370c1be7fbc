//! Layers, planned and ready to run.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ukern::{Isa, Scratch, ViewMut};

use crate::activations::Activations;
use crate::step::{LayerPlan, Operands, Step};
use crate::{IMAGE_SHAPE, Layer};

#[derive(Clone, Copy)]
pub enum Threads {
    /// The caller's.
    One,
    /// Those of the `rayon` pool in which the network is made, and then runs.
    CurrentPool,
}

/// It holds its packed weights and all the memory that a run needs.
pub struct Network {
    steps: Vec<Step>,
    activations: Activations,
    workers: Workers,
}

impl Network {
    pub fn new(layers: &[Layer], isa: Isa, threads: Threads) -> Result<Self> {
        let (mut steps, mut shapes) = (Vec::new(), vec![IMAGE_SHAPE]);
        for layer in layers {
            let step = Step::new(layer, shapes[layer.input], isa)
                .with_context(|| format!("cannot plan {}", layer.name))?;
            shapes.push(step.get_output_shape());
            steps.push(step);
        }
        let scratch_bytes = steps.iter().map(|step| step.plan.scratch_bytes()).max().unwrap_or(0);
        let workers = Workers::new(threads, scratch_bytes)?;
        Ok(Self { steps, activations: Activations::new(layers, shapes), workers })
    }

    /// The logits of an image of [`IMAGE_SHAPE`]. This does not allocate.
    pub fn run(&mut self, image: &[f32]) -> Result<&[f32]> {
        (0..self.steps.len()).try_for_each(|layer| self.run_layer(layer, image))?;
        Ok(self.activations.output(self.steps.len() - 1))
    }

    /// Runs an image, and returns each layer's time.
    pub fn time_layers(&mut self, image: &[f32]) -> Result<Vec<Duration>> {
        let layers = 0..self.steps.len();
        let time = |layer| {
            let start = Instant::now();
            self.run_layer(layer, image).map(|()| start.elapsed())
        };
        layers.map(time).collect()
    }

    /// Each layer's output shape, algorithm and kernel.
    pub fn methods(&self) -> impl Iterator<Item = String> {
        self.steps.iter().map(|step| {
            let shape = format!("{:?}", &step.get_output_shape()[1..]);
            format!("{shape:<18}{}, {}", step.method, step.plan.kernel().name())
        })
    }

    fn run_layer(&mut self, layer: usize, image: &[f32]) -> Result<()> {
        let (step, workers) = (&self.steps[layer], &mut self.workers);
        self.activations.write(layer, image, |inputs, y| Ok(step.run(inputs, y, workers)?))
    }
}

pub(crate) struct Workers {
    threads: Threads,
    scratch: Scratch,
}

impl Workers {
    fn new(threads: Threads, bytes_each: usize) -> Result<Self> {
        let count = match threads {
            Threads::One => 1,
            Threads::CurrentPool => rayon::current_num_threads(),
        };
        // Each thread's share starts on a boundary, which is never more than a page.
        Ok(Self {
            threads,
            scratch: Scratch::with_bytes(count * bytes_each.next_multiple_of(4096))?,
        })
    }

    pub fn run(
        &mut self,
        plan: &LayerPlan,
        operands: Operands,
        y: ViewMut<f32, 4>,
    ) -> ukern::Result<()> {
        match self.threads {
            Threads::One => plan.run(operands, y, &mut self.scratch),
            Threads::CurrentPool => plan.run_parallel(operands, y, &mut self.scratch),
        }
    }
}
