//! The opt-in sweep of all 2³² inputs, for each operator from one float to one.
//!
//! The reference is too slow to call for each. Over a short run of adjacent floats it is a parabola
//! to a thousandth of an ULP, so that screens the run, and only one that may hold a new worst error
//! is compared input by input.

use super::oracle::Oracle;
use crate::support::isas;
use std::{array, iter::zip, thread};
use ukern::micro::elementwise::{Args, Kernel, Type};

const RUN: usize = 256;
/// The share of the tolerance by which a run must seem worse, to be looked at closely.
const RESOLUTION: f64 = 0.001;

#[cfg_attr(target_family = "wasm", allow(dead_code))]
pub fn every_float() {
    let isas = isas();
    let sweep = |position: usize| {
        let kernels: Vec<_> = isas.iter().map(|&isa| &Kernel::of(isa)[position]).collect();
        let (operator, oracle) = (kernels[0].tile(), Oracle::of(kernels[0]));
        if !matches!((operator.inputs, operator.output), ([(_, Type::F32)], Type::F32)) {
            return true;
        }
        zip(&kernels, worst_errors(&kernels, oracle)).fold(true, |passes, (kernel, (error, x))| {
            let ulp = if oracle.ulp > 0.0 {
                format!(", {:.2} ULP", error * oracle.ulp)
            } else {
                String::new()
            };
            println!("{kernel:?}: {error:.3} of the tolerance{ulp}, at {x:e}");
            passes && error <= 1.0
        })
    };
    let passes = thread::scope(|scope| {
        let threads =
            (0..Kernel::of(isas[0]).len()).map(|position| scope.spawn(move || sweep(position)));
        threads.collect::<Vec<_>>().into_iter().all(|thread| thread.join().unwrap())
    });
    assert!(passes, "an error is over its tolerance");
}

/// For each kernel, the greatest share of the tolerance, and the input that gives it.
fn worst_errors(kernels: &[&Kernel], oracle: &Oracle) -> Vec<(f64, f32)> {
    let defaults = kernels[0].tile().parameters.iter().map(|each| f64::from(each.default as f32));
    let mut values: Vec<_> = [0.0].into_iter().chain(defaults).collect();
    let (mut x, mut y, mut want) = ([0.0_f32; RUN], [0.0_f32; RUN], [0.0; RUN]);
    let mut args = Args { columns: RUN, table: &*super::exact::TABLE, ..Default::default() };
    args.parameters[..values.len() - 1].copy_from_slice(&values[1..]);
    let places: [f64; RUN] = array::from_fn(|i| i as f64 / (RUN / 2) as f64);
    let is_in_domain =
        |x: f32| oracle.domain.as_ref().is_none_or(|domain| domain.contains(&x.into()));

    let mut worst = vec![(0.0, 0.0); kernels.len()];
    for first in (0..=u32::MAX).step_by(RUN) {
        zip(&mut x, 0..RUN as u32).for_each(|(x, i)| *x = f32::from_bits(first + i));
        if !is_in_domain(x[0]) && !is_in_domain(x[RUN - 1]) {
            continue;
        }
        let mut tolerance = f64::INFINITY;
        let [a, b, c] = [0, RUN / 2, RUN - 1].map(|i| {
            values[0] = x[i].into();
            let want = (oracle.reference)(&values);
            tolerance = tolerance.min(oracle.tolerance(Type::F32, want, &values));
            want
        });
        let curve = ((c - b) / (places[RUN - 1] - 1.0) - (b - a)) / places[RUN - 1];
        zip(&mut want, places).for_each(|(want, t)| *want = a + t * (b - a + (t - 1.0) * curve));

        for (kernel, worst) in zip(kernels, &mut worst) {
            (args.inputs[0].start, args.output) = (x.as_ptr().cast(), y.as_mut_ptr().cast());
            // SAFETY: the kernel came from an `Isa`, and both arrays hold a run.
            unsafe { kernel.call(&args) };
            let bound = (worst.0 + RESOLUTION) * tolerance;
            if all(zip(&y, &want).map(|(&got, want)| (f64::from(got) - want).abs() <= bound)) {
                continue;
            }
            // Where the results are one infinity, 0 or NaN, the worst is at an end.
            let is_flat =
                all(y.iter().map(|&got| got == y[0])) || all(y.iter().map(|got| got.is_nan()));
            for i in
                (0..RUN).step_by(if is_flat { RUN - 1 } else { 1 }).filter(|&i| is_in_domain(x[i]))
            {
                values[0] = x[i].into();
                let error = oracle.error(Type::F32, y[i].into(), &values);
                if error > worst.0 {
                    *worst = (error, x[i]);
                }
            }
        }
    }
    worst
}

/// With no early exit, so that it vectorises.
fn all(conditions: impl Iterator<Item = bool>) -> bool {
    conditions.fold(true, |all, condition| all & condition)
}
