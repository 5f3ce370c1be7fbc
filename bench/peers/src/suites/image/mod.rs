//! Every image operator, on whole images or on crops.

mod case;
mod library;

use anyhow::{Result, ensure};
use ukern::Isa;
use ukern_bench::Buffer;
use ukern_bench::limits::Work;

use crate::contest::{Entry, Operands, Problem};
use crate::peers::Peer;
use case::{Case, Op};

pub struct Image {
    case: Case,
    inputs: Vec<Buffer<u8>>,
    /// Also the accumulator, which is all ones when a result is checked.
    y: Buffer<u8>,
}

impl Problem for Image {
    const SUITE: &str = "image";
    const PEERS: &[Peer<Self>] = &[Peer::Python("opencv")];

    type Case = Case;
    type Params = Case;

    fn params(case: Case) -> Result<Case> {
        case.resolve()
    }

    fn new(case: Case) -> Self {
        let pixels = case.size[0] * case.pitch;
        let inputs = case.inputs().iter().map(|input| input.random(pixels)).collect();
        Self { inputs, y: case.output().random(pixels), case }
    }

    fn operands(&mut self) -> Operands<'_, Case> {
        let inputs = self.inputs.iter().map(|input| &input[..]).collect();
        Operands { params: &self.case, inputs, outputs: vec![&mut self.y] }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        library::enter::<PARALLEL>(&self.case, isa)
    }

    /// An accumulator counts once, since a line that is written is read anyway.
    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        let (case, pixels) = (&self.case, self.case.size[0] * self.case.size[1]);
        let read = case.inputs().iter().map(|input| pixels * input.size()).sum();
        Ok(Box::new(Work::Pass { read, written: pixels * case.output().size() }.limit(isa)))
    }

    fn check(&self) -> Result<()> {
        let (case, [rows, columns]) = (&self.case, self.case.size);
        let at = |row: usize, column: usize| row * case.pitch + case.left() + column;
        let input =
            |i: usize, at| case.inputs().get(i).map_or(0.0, |each| each.read(&self.inputs[i], at));
        let near =
            |middle: usize, tap: usize, len: usize| (middle + tap).saturating_sub(1).min(len - 1);
        let mut column_sums = vec![0.0; columns];
        for row in 0..rows {
            let mut integral = 0.0;
            for (column, column_sum) in column_sums.iter_mut().enumerate() {
                let [a, b] = [0, 1].map(|i| input(i, at(row, column)));
                *column_sum += a;
                integral += *column_sum;
                let tap = |tap: usize| {
                    input(0, at(near(row, tap / 3, rows), near(column, tap % 3, columns)))
                };
                let expected = case.narrow(match case.op {
                    Op::Box3x3 => (0..9).map(tap).sum::<f64>() / 9.0,
                    Op::Integral => integral % 2_f64.powi(32),
                    _ => case.pointwise(a, b),
                });
                let y = case.output().read(&self.y, at(row, column));
                ensure!(
                    (y - expected).abs() <= case.tolerance(),
                    "y[{row}, {column}] is {y}, not {expected}"
                );
            }
        }
        Ok(())
    }
}
