//! The tester of the elementwise family, which knows an operator only by its spec.

pub mod every_float;
mod exact;
mod oracle;
mod values;

use crate::{
    ElementwiseTester, each_iteration, span,
    support::{Buffer, Guard, Rng, is_short},
};
use oracle::Oracle;
use ukern::micro::elementwise::{Args, Input, Kernel, Operator};

const UNWRITTEN: u8 = 0xA5;

impl ElementwiseTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        let Operator { inputs, output, .. } = kernel.tile();
        let narrowest = inputs.iter().map(|input| input.1.size()).fold(output.size(), usize::min);
        let block = lanes * size_of::<f32>() / narrowest;
        let around = |blocks: usize| blocks * block - 1..=blocks * block + 1;
        let mut lengths: Vec<_> = [1, 4, 5, 11].into_iter().flat_map(around).collect();
        lengths.extend(if is_short() { 0..2 } else { 0..block });
        for columns in lengths {
            let tester =
                Self::default().rows(2).columns(columns).seed(crate::seed() + columns as u64);
            tester.row_gap(columns % 3).test(kernel);
            tester.in_place(inputs[0].1 == *output).repeating_inputs(0b101010).test(kernel);
            tester.repeating_inputs(0b010101).test(kernel);
        }
        Self::default().columns(500).iterations(if is_short() { 1 } else { 8 }).test(kernel);
    }

    pub fn test(&self, kernel: &Kernel) {
        each_iteration(self.seed, self.iterations, |rng, guard| self.case(kernel, rng, guard));
    }

    fn case(&self, kernel: &Kernel, rng: &mut Rng, guard: Guard) {
        let (operator, oracle) = (kernel.tile(), Oracle::of(kernel));
        let (Self { rows, columns, .. }, stride) = (*self, self.columns + self.row_gap);
        let mut args = Args {
            rows,
            columns,
            output_stride: stride,
            table: &*exact::TABLE,
            ..Default::default()
        };
        for (value, parameter) in args.parameters.iter_mut().zip(operator.parameters) {
            *value = values::parameter(parameter, rng);
        }
        let mut buffers = Vec::new();
        for (i, &(_, number)) in operator.inputs.iter().enumerate() {
            let repeats = self.repeating_inputs >> i & 1 == 1;
            let len = span(rows, stride, if repeats { columns.min(1) } else { columns });
            let mut buffer = Buffer::filled(len * number.size(), guard, 0);
            for at in 0..len {
                values::write(number, &mut buffer, at, values::input(number, &oracle.domain, rng));
            }
            args.inputs[i] = Input { start: buffer.as_ptr(), stride, repeats };
            buffers.push(buffer);
        }
        let (size, len) = (operator.output.size(), span(rows, stride, columns));
        let before = if self.in_place { buffers[0].to_vec() } else { vec![UNWRITTEN; len * size] };
        let mut output = Buffer::from_slice(&before, guard);
        args.output = output.as_mut_ptr();
        if self.in_place {
            args.inputs[0].start = args.output;
        }
        // SAFETY: the CPU runs the kernel, and each buffer ends on its last row.
        unsafe { kernel.call(&args) };

        let context = (kernel, self, guard);
        for (at, column) in (0..len).map(|at| (at, at % stride)) {
            if column >= columns {
                let bytes = at * size..(at + 1) * size;
                assert_eq!(output[bytes.clone()], before[bytes], "the gap at {at}, in {context:?}");
                continue;
            }
            let input = |i: usize| {
                let at = if args.inputs[i].repeats { at - column } else { at };
                values::read(operator.inputs[i].1, &buffers[i], at)
            };
            let parameters = args.parameters[..operator.parameters.len()].iter().copied();
            let values: Vec<_> = (0..buffers.len()).map(input).chain(parameters).collect();
            let got = values::read(operator.output, &output, at);
            let error = oracle.error(operator.output, got, &values);
            assert!(
                error <= 1.0,
                "output[{at}] is {got:?} for {values:?}, expected {:?}: {error:.2} times the tolerance, in {context:?}",
                (oracle.reference)(&values)
            );
        }
    }
}
