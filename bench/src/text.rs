//! Numbers, tables and errors for the terminal.

use std::process::ExitCode;

use comfy_table::{CellAlignment, Table, TableComponent, presets};

/// Three significant digits under an SI prefix, such as `12.3 µs`.
pub fn quantity(value: f64, unit: &str) -> String {
    const PREFIXES: [&str; 8] = ["n", "µ", "m", "", "k", "M", "G", "T"];
    let thousands = (value.log10() / 3.0).floor().clamp(-3.0, 4.0);
    let scaled = value / 1000f64.powf(thousands);
    let decimals = usize::from(scaled < 99.95) + usize::from(scaled < 9.995);
    format!("{scaled:.decimals$} {}{unit}", PREFIXES[(thousands + 3.0) as usize])
}

/// A share, such as `93.4%`.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A ratio, such as `1.25×`.
pub fn times(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

/// The mean that suits ratios.
pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

/// A table whose first column names the rows.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_style(TableComponent::HeaderLines, '─');
    table.set_header(header).add_rows(rows);
    for column in table.column_iter_mut().skip(1) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

/// Prints any error on one line, without the backtrace that returning it from `main` may add.
pub fn conclude(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_keep_three_digits() {
        assert_eq!(quantity(1.234e-5, "s"), "12.3 µs");
        assert_eq!(quantity(9.999e-3, "s"), "10.0 ms");
        assert_eq!(quantity(7e-10, "s"), "0.70 ns");
        assert_eq!(quantity(2.734e11, "FLOP/s"), "273 GFLOP/s");
    }
}
