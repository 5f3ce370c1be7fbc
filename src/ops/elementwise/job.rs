//! One run of an elementwise operator.

use super::{program::Program, walk};
use crate::{
    micro::elementwise::Input,
    runtime::job::{Job, Span},
    tensor::{loops::Loop, strided::Strided},
};
use core::array;

/// One run. The elements have the kernel's types, and an input has a stride of 0 where it repeats.
#[derive(Clone, Copy)]
pub struct ElementwiseJob<'a, const N: usize, const R: usize> {
    pub program: &'a Program,
    pub inputs: [Strided<u8, R>; N],
    pub output: Strided<u8, R>,
}

impl<const N: usize, const R: usize> ElementwiseJob<'_, N, R> {
    /// Whether `strides` put the elements in row-major order, `step` apart.
    #[inline]
    fn is_one_row(&self, strides: [usize; R], step: usize) -> bool {
        let (shape, mut expected) = (self.output.shape, step);
        (0..R).rev().all(|axis| {
            let follows = shape[axis] == 1 || strides[axis] == expected;
            expected *= shape[axis];
            follows
        })
    }
}

impl<const N: usize, const R: usize> Job for ElementwiseJob<'_, N, R> {
    #[inline]
    fn extent(&self) -> [usize; 3] {
        [1, 1, self.output.shape.iter().product()]
    }

    fn scratch_bytes(&self) -> usize {
        0
    }

    fn duration(&self) -> f32 {
        self.program.isa.profile().time_bytes(
            self.output.bytes() * ((N + 1) * self.program.operator().output.size()) as f32,
        )
    }

    #[inline]
    unsafe fn run(&self, [_, _, range]: Span, _: *mut u8) {
        let Self { program, inputs, output } = self;
        // Most small calls are one row, and have no time for more thought.
        let repeats = inputs.each_ref().map(|input| self.is_one_row(input.strides, 0));
        if range.start == 0
            && self.is_one_row(output.strides, 1)
            && (0..N).all(|i| repeats[i] || self.is_one_row(inputs[i].strides, 1))
        {
            let mut args = program.args();
            (args.columns, args.output) = (range.end, output.start);
            for i in 0..N {
                args.inputs[i] = Input { start: inputs[i].start, stride: 0, repeats: repeats[i] };
            }
            // SAFETY: the row is the start of the job's operands.
            return unsafe { program.call(&mut args) };
        }
        let operand = |i: usize| if i == 0 { Some(output) } else { inputs.get(i - 1) };
        let starts = array::from_fn(|i| operand(i).unwrap_or(output).start);
        let strides = array::from_fn(|i| &operand(i).map_or(&[0; R], |each| &each.strides)[..]);
        // SAFETY: these are the job's operands, and `range` is within them.
        unsafe { walk::run(program, starts, &output.shape, strides, &mut [Loop::UNIT; R], range) }
    }
}
