//! The race as a chart: for each suite, a bar to its mean and a mark for each case.

use ukern_bench::svg::{COLOURS, Chart, GREY, LINE, MARGIN, RIGHT};
use ukern_bench::text::{geometric_mean, times};

use crate::contest::Row;

const LEFT: f64 = 150.0;
/// The pixels for a factor of two.
const OCTAVE: f64 = 64.0;
/// The powers of two at the ends of the axis. A ratio beyond them is drawn there.
const AXIS: [i32; 2] = [-2, 6];

fn place(ratio: f64) -> f64 {
    let [least, most] = AXIS.map(f64::from);
    LEFT + OCTAVE * (ratio.log2().clamp(least, most) - least)
}

/// The rows of a suite must be adjacent.
pub fn draw(rows: &[Row]) -> String {
    let (mut chart, [mean_colour, win, loss]) = (Chart::default(), [GREY, COLOURS[0], COLOURS[5]]);
    chart.legend([("geometric mean", mean_colour), ("case won", win), ("case lost", loss)]);
    chart.y += LINE / 2.0;
    for suite in rows.chunk_by(|a, b| a.suite == b.suite) {
        let ratios: Vec<_> = suite.iter().filter_map(Row::speedup_over_best).collect();
        if ratios.is_empty() {
            continue;
        }
        let mean = geometric_mean(ratios.iter().copied());
        chart.y += LINE;
        chart.text(MARGIN, "", suite[0].suite);
        chart.text(LEFT - 6.0, RIGHT, &times(mean));
        chart.bar(place(mean.min(1.0)), (place(mean) - place(1.0)).abs(), mean_colour);
        for ratio in ratios {
            chart.bar(place(ratio) - 1.0, 2.0, if ratio < 1.0 { loss } else { win });
        }
    }
    chart.y += LINE;
    for ratio in (AXIS[0]..=AXIS[1]).map(|power| 2_f64.powi(power)) {
        chart.text(place(ratio), r#"text-anchor="middle""#, &format!("{ratio}×"));
    }
    chart.y += LINE;
    chart.text(place(1.0), "", "speed against the fastest peer of each case");
    chart.finish(place(f64::INFINITY) + 2.0 * MARGIN)
}
