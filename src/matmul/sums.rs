//! Sums of bytes along k, which zero points multiply.

use crate::{runtime::Isa, tensor::strided::Strided};
use core::slice;

/// Writes the wrapping sum of each column of `bytes`.
///
/// # Safety
/// `bytes` is readable, and `sums` is writable for its columns.
pub unsafe fn sum_columns(isa: Isa, bytes: Strided<u8, 2>, is_signed: bool, sums: *mut i32) {
    let ([k, columns], [row_stride, column_stride]) = (bytes.shape, bytes.strides);
    // A signed byte is its value with the top bit flipped, less 128.
    let flip = if is_signed { 0x80 } else { 0 };
    let initial = (k as i32).wrapping_mul(-i32::from(flip));
    let add = move |sum: i32, byte: u8| sum.wrapping_add(i32::from(byte ^ flip));
    // SAFETY: every slice and element is of `bytes`, and `sums` is written before it is read.
    unsafe {
        (0..columns).for_each(|column| sums.add(column).write(initial));
        if bytes.is_empty() {
            return;
        }
        let sums = slice::from_raw_parts_mut(sums, columns);
        isa.vectorise(
            #[cfg_attr(not(unoptimized), inline(always))]
            move || {
                if row_stride == 1 && k > 1 {
                    for (column, sum) in sums.iter_mut().enumerate() {
                        let column = slice::from_raw_parts(bytes.at([0, column]), k);
                        *sum = column.iter().fold(*sum, |sum, &byte| add(sum, byte));
                    }
                    return;
                }
                for row in 0..k {
                    let row = bytes.at([row, 0]);
                    for (column, sum) in sums.iter_mut().enumerate() {
                        // The compiler adds a vector loop for a `column_stride` of 1.
                        *sum = add(*sum, *row.add(column * column_stride));
                    }
                }
            },
        );
    }
}
