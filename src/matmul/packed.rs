//! The packed matrix: B in the layout of a microkernel, for GEMM, convolution and Winograd.

use super::format::{Format, Microkernel};
use crate::{
    runtime::{Isa, Result, Scratch, scratch_layout::ScratchLayout},
    tensor::{strided::checked_len, untyped::Untyped},
};
use core::fmt;

/// A batch of `[k, n]` matrices. Each is a sequence of panels of `nr` columns, and each panel is a
/// dense `[k_words, nr]` matrix of words. Padding is zero.
pub struct PackedMatrix {
    pub isa: Isa,
    pub format: &'static Format,
    pub k_words: usize,
    pub n: usize,
    /// The microkernel's `nr`, or `n` if that is smaller.
    pub nr: usize,
    panel_count: usize,
    panels: *mut u8,
    /// For an integer format, `[batch, n]` sums along k.
    column_sums: *mut i32,
    memory: Scratch,
}

// SAFETY: the pointers lead into `memory`, which is owned, and is written only through `&mut self`.
unsafe impl Send for PackedMatrix {}
// SAFETY: as above.
unsafe impl Sync for PackedMatrix {}

impl fmt::Debug for PackedMatrix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PackedMatrix({} words × {} columns, for {})", self.k_words, self.n, self.isa)
    }
}

impl PackedMatrix {
    /// Allocates matrices whose words are yet to be written. `argument` names them in errors.
    pub fn allocate(
        argument: &'static str,
        kernel: &Microkernel,
        [batch, k_words, n]: [usize; 3],
    ) -> Result<Self> {
        let (format, nr) = (kernel.format, n.clamp(1, kernel.nr()));
        let panel_count = n.div_ceil(nr);
        let bytes = checked_len(argument, &[batch, panel_count, k_words, nr, format.b_word_bytes])?;
        // A padded format reads `kernel.nr()` words from any column.
        let padding_bytes = kernel.nr() * format.b_word_bytes;
        let sum_count = match format.integers {
            Some(_) => checked_len(argument, &[batch, n, size_of::<i32>()])? / size_of::<i32>(),
            None => 0,
        };
        let (mut layout, mut memory) = (ScratchLayout::default(), Scratch::new());
        let (panels, sums) =
            (layout.add::<u8>(bytes + padding_bytes), layout.add::<i32>(sum_count));
        let start = memory.take(argument, layout.bytes())?;
        let (panels, column_sums) =
            (panels.get::<u8>(start, bytes + padding_bytes), sums.get::<i32>(start, sum_count));
        let matrix = Self {
            isa: kernel.isa,
            format,
            k_words,
            n,
            nr,
            panel_count,
            panels,
            column_sums,
            memory,
        };
        // SAFETY: the padding, the sums and each last panel are within the allocation.
        unsafe {
            panels.add(bytes).write_bytes(0, padding_bytes);
            column_sums.write_bytes(0, sum_count);
            for item in (0..batch).take_while(|_| n % nr > 0) {
                matrix.at([item, 0, n - n % nr]).write_bytes(0, matrix.panel_bytes());
            }
        }
        Ok(matrix)
    }

    /// Packs `b` as the columns of `item` from `first_column`.
    ///
    /// # Safety
    /// `b` is readable, has the format's elements, and fills `k_words`. Its columns start on a panel,
    /// and end on one or at `n`. `item` is within the batch.
    pub unsafe fn pack_columns(&mut self, item: usize, first_column: usize, b: Untyped<2>) {
        // SAFETY: `b` is readable, and its panels and sums are within the allocation.
        unsafe {
            (self.format.pack_b)(self.isa, b, self.at([item, 0, first_column]), self.nr);
            #[cfg(feature = "int8")]
            if self.format.integers.is_some() {
                let sums = self.column_sums(item, first_column).cast_mut();
                super::sums::sum_columns(self.isa, b.typed(), true, sums);
            }
        }
    }

    /// The distance between panels, in words.
    #[inline]
    pub fn panel_stride(&self) -> usize {
        self.k_words * self.nr
    }

    #[inline]
    pub fn panel_bytes(&self) -> usize {
        self.panel_stride() * self.format.b_word_bytes
    }

    /// The address of a word. `row` counts words.
    #[inline]
    pub fn at(&self, [item, row, column]: [usize; 3]) -> *mut u8 {
        // The test saves a tiny GEMM the division.
        let (panel, column) =
            if column < self.nr { (0, column) } else { (column / self.nr, column % self.nr) };
        let word = (item * self.panel_count + panel) * self.panel_stride() + row * self.nr + column;
        self.panels.wrapping_add(word * self.format.b_word_bytes)
    }

    /// The sums along k of an integer matrix, from `first_column`.
    #[cfg_attr(not(feature = "int8"), allow(dead_code))]
    pub fn column_sums(&self, item: usize, first_column: usize) -> *const i32 {
        self.column_sums.wrapping_add(item * self.n + first_column)
    }

    pub fn bytes(&self) -> usize {
        self.memory.bytes()
    }
}
