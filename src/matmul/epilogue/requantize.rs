//! The epilogue of integer accumulators.
//!
//! The microkernel sees no zero point. With `a′` for A as it is packed, and `z′` for its zero point,
//!
//! ```text
//! Σ (a − z)·(b − b_zero)  =  Σ a′·b  −  z′·Σ b  −  b_zero·Σ (a − z)
//! ```
//!
//! So the correction is made of terms for each column and for each row, which this module prepares for
//! the requantization kernel. Everything wraps, and the total is exact because it was checked to fit.

use super::{
    destination::{ChunkSteps, Destination, RegisterSteps},
    quantization::{FloatBias, Quantization},
    steps::{Buffers, Epilogue, MAX_TERMS, Producer, get_dense},
};
use crate::{
    micro::requantize::{Args, ROUNDING_BIAS, RowTerms},
    runtime::Isa,
    tensor::{
        blocks::{block_grid, origin_of, region_of},
        strided::Strided,
        untyped::Untyped,
    },
};
use core::{array, mem::MaybeUninit, ptr, slice};

/// Writes `values` to `to`, and returns it.
///
/// # Safety
/// `to` is aligned and writable for as many elements as `values` has.
#[inline]
unsafe fn fill<T>(to: *mut u32, values: impl ExactSizeIterator<Item = T>) -> *const T {
    // SAFETY: `to` is writable for this length.
    let slots = unsafe { slice::from_raw_parts_mut(to.cast::<MaybeUninit<T>>(), values.len()) };
    slots.iter_mut().zip(values).for_each(|(slot, value)| _ = slot.write(value));
    to.cast()
}

impl Quantization<'_> {
    /// # Safety
    /// As for [`Epilogue::write`]. `block` has these steps, and contiguous rows in `y` and the addend.
    pub(super) unsafe fn write<const R: usize>(
        &self,
        isa: Isa,
        block: &Epilogue<R>,
        buffers: &Buffers,
        memory: *mut u8,
        producer: &dyn Producer<R>,
    ) {
        let (shape, first_column) = (block.y.shape, block.first_column);
        let (n, columns) = (shape[R - 1], first_column..first_column + shape[R - 1]);
        let terms = buffers.column_terms.get::<u32>(memory, MAX_TERMS[1] * n);
        let [offsets, sums, zeros, float_bias, rounding_bias] =
            array::from_fn(|i| terms.wrapping_add(i * n));
        let (mut args, mut registers) = (self.get_args(first_column), RegisterSteps::NONE);
        // SAFETY: each of the five arrays has `n` elements, and `producer` initialises `sums`.
        unsafe {
            let mut surplus = 0;
            if self.accumulates_floats {
                // With this bias, the bits of a float are the integer sum plus the bias's own bits.
                registers.bias = fill(rounding_bias, (0..n).map(|_| ROUNDING_BIAS)).cast();
                surplus = ROUNDING_BIAS.to_bits() as i32;
            }
            args.column_offsets = match self.bias {
                Some(bias) => fill(
                    offsets,
                    bias[columns.clone()].iter().map(|bias| bias.wrapping_sub(surplus)),
                ),
                None => fill(offsets, (0..n).map(|_| -surplus)),
            };
            let packed_zero = self.a_zero + self.a_offset;
            if packed_zero != 0 || block.row_zeros.is_some() {
                producer.sum_b_columns(sums.cast());
                let (offsets, sums) = (
                    slice::from_raw_parts_mut(offsets.cast::<i32>(), n),
                    slice::from_raw_parts(sums.cast::<i32>(), n),
                );
                isa.vectorise(
                    #[cfg_attr(not(unoptimized), inline(always))]
                    || {
                        offsets.iter_mut().zip(sums).for_each(|(offset, sum)| {
                            *offset = offset.wrapping_sub(sum.wrapping_mul(packed_zero))
                        })
                    },
                );
                args.column_sums = block.row_zeros.map_or(ptr::null(), |_| sums.as_ptr());
            }
            args.column_zeros = match self.b_zeros {
                Some(&[zero]) => fill(zeros, (0..n).map(|_| zero.into())),
                Some(all) => fill(zeros, all[columns.clone()].iter().map(|&zero| zero.into())),
                None => ptr::null(),
            };
            args.bias = match self.float_bias {
                Some(FloatBias::F32(bias)) => bias[columns].as_ptr(),
                Some(FloatBias::I8(bias)) => {
                    fill(float_bias, bias[columns].iter().map(|&raw| raw.into()))
                }
                None => ptr::null(),
            };
        }
        let has_row_terms =
            self.b_zeros.is_some() || block.row_zeros.is_some() || block.row_scales.is_some();
        // SAFETY: `buffers` hold the block's rows.
        let row_terms = has_row_terms
            .then(|| unsafe { self.write_row_terms(block, buffers, memory, producer) });
        let accumulators = get_dense(buffers.accumulators, memory, shape, size_of::<u32>());
        let steps = ChunkSteps::Requantize(self.kernel, args);
        let destination = Destination::new(isa, accumulators, None, registers).with_chunk_steps(
            &steps,
            block.y,
            block.addend,
            row_terms,
        );
        // SAFETY: the destination has the block's shape, and contiguous rows.
        unsafe { producer.compute(&destination) };
    }

    fn get_args(&self, first_column: usize) -> Args {
        let scale_stride = usize::from(self.scales.len() > 1);
        Args {
            scales: self.scales[first_column * scale_stride..].as_ptr(),
            scale_stride,
            residual_scale: self.residual_scale,
            residual_zero: self.residual_zero,
            conversion: self.conversion,
            ..Args::default()
        }
    }

    /// Returns the [`RowTerms`] in the block's shape, repeated along the columns.
    ///
    /// # Safety
    /// As for [`write`](Self::write).
    unsafe fn write_row_terms<const R: usize>(
        &self,
        block: &Epilogue<R>,
        buffers: &Buffers,
        memory: *mut u8,
        producer: &dyn Producer<R>,
    ) -> Untyped<R> {
        const { assert!(size_of::<RowTerms>() == MAX_TERMS[0] * size_of::<u32>()) };
        let (mut shape, mut line_shape) = (block.y.shape, [1; R]);
        (shape[R - 1], line_shape[R - 2]) = (1, shape[R - 2]);
        let terms =
            get_dense(buffers.row_terms, memory, shape, size_of::<RowTerms>()).typed::<RowTerms>();
        let sums =
            terms.start.wrapping_byte_add(core::mem::offset_of!(RowTerms, sum)).cast::<i32>();
        let sums = Strided::new(sums, shape, terms.strides.map(|stride| stride * MAX_TERMS[0]));
        // SAFETY: `sums` are the `sum` fields of `terms`.
        let k = self.b_zeros.map(|_| unsafe { producer.sum_a_rows(sums) } as i32);
        for line in block_grid(&region_of(shape), line_shape) {
            let mut index = origin_of(&line);
            for row in 0..shape[R - 2] {
                index[R - 2] = row;
                // SAFETY: `index` is a row of each tensor, and its sum is initialised if `k` is set.
                unsafe {
                    let zero =
                        block.row_zeros.map_or(self.a_zero, |zeros| match self.a_is_signed {
                            true => zeros.at(index).cast::<i8>().read().into(),
                            false => zeros.at(index).read().into(),
                        });
                    let sum = k.map_or(0, |k| {
                        sums.at(index).read().wrapping_sub(k.wrapping_mul(zero + self.a_offset))
                    });
                    let scale = block
                        .row_scales
                        .map_or(1.0, |scales| scales.at(index).cast::<f32>().read());
                    terms.at(index).write(RowTerms { zero: zero - self.a_zero, sum, scale });
                }
            }
        }
        let mut repeated = Untyped { shape: block.y.shape, ..terms.into() };
        repeated.strides[R - 1] = 0;
        repeated
    }
}
