//! The arguments of an elementwise kernel.

use super::bundle::Words;
use core::ptr;

/// The most inputs that an operator has.
pub const MAX_INPUTS: usize = 6;
/// The most parameters that an operator has.
pub const MAX_PARAMETERS: usize = 8;

/// Computes a matrix, each element from those in the same place of the inputs.
///
/// The kernel's [`Operator`](super::Operator) gives the types of the elements, and how many of
/// `inputs` and `parameters` are used. Strides count elements.
///
/// # Contract
/// Each row of each input is readable and each row of the output is writable, and all are aligned
/// to their types. An input is apart from the output, or is the very same elements. `table` is
/// readable, and apart from the output.
#[derive(Clone, Copy, Debug)]
pub struct Args {
    /// The rows.
    pub rows: usize,
    /// The elements of a row.
    pub columns: usize,
    /// The inputs, in the operator's order.
    pub inputs: [Input; MAX_INPUTS],
    /// The first element of the output.
    pub output: *mut u8,
    /// From one row of the output to the next.
    pub output_stride: usize,
    /// The parameters, in the operator's order. Each is converted to its type.
    pub parameters: [f64; MAX_PARAMETERS],
    /// What `look_up(x)` gives, at `x as u8`. By default that is `x`.
    pub table: *const [i8; 256],
}

impl Args {
    /// # Safety
    /// The CPU runs the ISA, and the table is readable.
    #[cfg_attr(not(unoptimized), inline(always))]
    #[allow(dead_code, reason = "only some expressions need it")]
    pub(crate) unsafe fn look_up<W: Words>(&self, bytes: W) -> W {
        bytes.look_up(self.table.cast())
    }
}

static IDENTITY: [i8; 256] = {
    let (mut table, mut i) = ([0; 256], 0);
    while i < table.len() {
        table[i] = i as i8;
        i += 1;
    }
    table
};

/// One input of an elementwise kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Input {
    /// The first element.
    pub start: *const u8,
    /// From one row to the next. With 0, one row serves all.
    pub stride: usize,
    /// Whether a row is one element, which serves every column.
    pub repeats: bool,
}

impl Default for Args {
    #[inline]
    fn default() -> Self {
        Self {
            rows: 1,
            columns: 0,
            inputs: Default::default(),
            output: ptr::null_mut(),
            output_stride: 0,
            parameters: Default::default(),
            table: &IDENTITY,
        }
    }
}
