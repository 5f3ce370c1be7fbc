//! The SVG chart: a panel for each type of each family, and in it a bar for each kernel inside
//! one for its limit.

use std::collections::BTreeSet;

use ukern_bench::svg::{COLOURS, Chart, GREY, LINE, MARGIN, RIGHT};
use ukern_bench::text::{percent, quantity};

use crate::measure::Measurement;

const BAR_LEFT: f64 = 290.0;
const BAR_WIDTH: f64 = 480.0;
const THROUGHPUT_RIGHT: f64 = BAR_LEFT + BAR_WIDTH + 110.0;
const SHARE_RIGHT: f64 = THROUGHPUT_RIGHT + 60.0;
const WIDTH: f64 = SHARE_RIGHT + MARGIN;

/// The kernels of a panel must be adjacent.
pub fn draw(measurements: &[Measurement]) -> String {
    let isas: BTreeSet<_> = measurements.iter().map(|each| each.isa).collect();
    let colours: Vec<_> = isas.into_iter().zip(COLOURS.into_iter().cycle()).collect();

    let mut chart = Chart::default();
    chart.legend(colours.iter().copied().chain([("limit", GREY)]));
    for kernels in measurements.chunk_by(|a, b| title(a) == title(b)) {
        panel(&mut chart, kernels, &colours);
    }
    chart.finish(WIDTH)
}

/// The type and the family, which start a kernel's name. Types differ too much to share a scale.
fn title(&Measurement { kernel, family, .. }: &Measurement) -> &str {
    kernel.find(family).map_or(family, |at| &kernel[..at + family.len()])
}

fn panel(chart: &mut Chart, kernels: &[Measurement], colours: &[(&str, &str)]) {
    let longest = kernels.iter().map(|each| each.throughput.max(each.limit)).fold(0.0, f64::max);

    chart.y += 2.0 * LINE;
    chart.text(MARGIN, r#"font-weight="bold" font-size="14""#, title(&kernels[0]));
    chart.text(THROUGHPUT_RIGHT, RIGHT, "throughput");
    chart.text(SHARE_RIGHT, RIGHT, "of limit");
    for each in kernels {
        let (_, colour) = colours.iter().find(|(isa, _)| *isa == each.isa).expect("all are listed");
        chart.y += LINE;
        chart.text(MARGIN, "", each.kernel);
        chart.bar(BAR_LEFT, BAR_WIDTH * each.limit / longest, GREY);
        chart.bar(BAR_LEFT, BAR_WIDTH * each.throughput / longest, colour);
        chart.text(THROUGHPUT_RIGHT, RIGHT, &quantity(each.throughput, each.unit));
        chart.text(SHARE_RIGHT, RIGHT, &percent(each.share));
    }
}
