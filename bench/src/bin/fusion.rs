//! Times what an activation adds to a convolution: fused, and as a separate pass in place.

use std::process::ExitCode;

use clap::Parser;
use ukern::{
    Activation, Conv, FilterLayout, Function, InPlace, Layout, Padding, Scratch, View, ViewMut,
    Window,
};
use ukern_bench::timing::{Pace, measure, medians};
use ukern_bench::{Buffer, text};

/// Times what an activation adds to a convolution: fused, and as a separate pass.
#[derive(Parser)]
#[command(name = "bench/fusion")]
struct Arguments {}

/// `[side, input channels, output channels, kernel, stride, groups]`
const LAYERS: [(&str, [usize; 6]); 7] = [
    ("stem", [224, 3, 32, 3, 2, 1]),
    ("1×1", [112, 16, 96, 1, 1, 1]),
    ("1×1", [28, 40, 240, 1, 1, 1]),
    ("1×1", [7, 192, 1152, 1, 1, 1]),
    ("depthwise", [112, 32, 32, 3, 1, 32]),
    ("depthwise", [28, 240, 240, 5, 1, 240]),
    ("3×3", [56, 64, 64, 3, 1, 1]),
];
const FUNCTIONS: [(&str, Function); 5] = [
    ("relu", Function::Relu),
    ("leaky_relu", Function::LeakyRelu { a: 0.1 }),
    ("hard_swish", Function::HardSwish),
    ("silu", Function::Silu),
    ("gelu", Function::Gelu),
];

/// The seconds of the plain convolution, of the fused one, and of the plain one with a pass after it.
fn time_layer(
    [side, inputs, outputs, kernel, stride, groups]: [usize; 6],
    function: Function,
) -> ukern::Result<Vec<f64>> {
    let window = Window::new([kernel; 2]).stride([stride; 2]).padding(Padding::Same);
    let conv = Conv::new(Layout::Nhwc, window).groups(groups);
    let (x_shape, w_shape) = ([1, side, side, inputs], [outputs, kernel, kernel, inputs / groups]);
    let [x, w] = [x_shape, w_shape].map(|shape| Buffer::<f32>::random(shape.iter().product()));
    let (x, filters) =
        (View::new(&x, x_shape)?, conv.pack(FilterLayout::Ohwi, View::new(&w, w_shape)?)?);
    let (plain, fused) =
        (conv.plan(x_shape, &filters)?, conv.activation(function).plan(x_shape, &filters)?);
    let shape = plain.output_shape();
    let pass = Activation::new(function).plan(shape)?;
    let (mut y, scratch) = (Buffer::<f32>::zeroed(shape.iter().product()), &mut Scratch::new());
    let mut y = ViewMut::new(&mut y, shape)?;
    medians(Pace::STEADY, 3, |contestant, call_count| {
        let run = |_| {
            [&plain, &fused, &plain][contestant].run(x, y.reborrow(), scratch)?;
            if contestant == 2 { pass.run(InPlace, y.reborrow(), scratch) } else { Ok(()) }
        };
        let (outcome, duration) = measure(|| (0..call_count).try_for_each(run));
        outcome.map(|()| duration)
    })
}

fn print_table() -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for (name, function) in FUNCTIONS {
        for (kind, layer @ [side, inputs, outputs, ..]) in LAYERS {
            let seconds = time_layer(layer, function)?;
            let [fused, separate] = [1, 2].map(|contestant| seconds[contestant] / seconds[0] - 1.0);
            let case = format!("{name}, {kind} {side}²×{inputs} to {outputs}");
            let shares = [fused, separate, fused / separate].map(text::percent);
            rows.push([case, text::quantity(seconds[0], "s")].into_iter().chain(shares).collect());
        }
    }
    println!("{}", text::table(&["case", "plain", "fused adds", "a pass adds", "ratio"], rows));
    Ok(())
}

fn main() -> ExitCode {
    Arguments::parse();
    text::conclude(print_table())
}
