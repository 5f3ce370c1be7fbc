//! The addresses of an elementwise kernel's operands, and the call on one matrix of them.

use super::program::Program;
use crate::{
    micro::elementwise::{Args, Input, MAX_INPUTS},
    tensor::loops::Loop,
};
use core::array;

/// The output, and then the inputs.
pub const MAX_OPERANDS: usize = 1 + MAX_INPUTS;

/// An address in each operand.
pub type Pointers = [*mut u8; MAX_OPERANDS];
/// Its strides count elements, and are 0 for an operand that the kernel lacks.
pub type OperandLoop = Loop<MAX_OPERANDS>;

pub struct OperandTypes<'a> {
    pub program: &'a Program,
    pub operand_count: usize,
    pub element_bytes: [usize; MAX_OPERANDS],
}

impl<'a> OperandTypes<'a> {
    #[inline]
    pub fn new(program: &'a Program) -> Self {
        let operator = program.operator();
        let element_bytes = array::from_fn(|i| {
            operator.inputs.get(i.wrapping_sub(1)).map_or(operator.output, |input| input.1).size()
        });
        Self { program, operand_count: 1 + operator.inputs.len(), element_bytes }
    }

    /// `pointers`, each moved by its offset in elements.
    #[inline]
    pub fn offset(&self, mut pointers: Pointers, offsets: [usize; MAX_OPERANDS]) -> Pointers {
        for (i, pointer) in pointers[..self.operand_count].iter_mut().enumerate() {
            *pointer = pointer.wrapping_add(offsets[i] * self.element_bytes[i]);
        }
        pointers
    }

    /// `pointers` after `step_count` iterations of `along`.
    #[inline]
    pub fn advance(&self, pointers: Pointers, along: &OperandLoop, step_count: usize) -> Pointers {
        self.offset(pointers, along.advance([0; MAX_OPERANDS], step_count))
    }

    /// Runs the kernel on a matrix.
    ///
    /// # Safety
    /// From `pointers`, `columns` and `rows` span valid elements of the kernel's types. The output's are
    /// distinct, and each input is apart from it or is it. No stride of `columns` is over 1.
    pub unsafe fn run_matrix(
        &self,
        columns: &OperandLoop,
        rows: &OperandLoop,
        pointers: &Pointers,
    ) {
        let (output, output_stride) = (pointers[0], rows.strides[0]);
        let mut args = Args {
            rows: rows.len,
            columns: columns.len,
            output,
            output_stride,
            ..self.program.args()
        };
        for (i, input) in (1..self.operand_count).zip(&mut args.inputs) {
            *input = Input {
                start: pointers[i],
                stride: rows.strides[i],
                repeats: columns.strides[i] == 0,
            };
        }
        // SAFETY: `args` spans the elements that `columns` and `rows` do.
        unsafe { self.program.call(&mut args) }
    }
}
