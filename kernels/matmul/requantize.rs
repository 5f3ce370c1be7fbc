//! Turns the integer accumulators of a quantized GEMM into its output.

use crate::kernels::simd::{
    FloatOps, Simd, U32Ops, Vector,
    width::{First, Whole, Width},
};
use core::ptr;

/// Adding this to an `f32` below 2²² rounds it half to even, and leaves the integer in the low bits.
pub const ROUNDING_BIAS: f32 = 12_582_912.0;

/// The arguments of a requantization kernel. Strides count elements. For row `i` and column `j`,
///
/// ```text
/// t = accumulator + column_offsets[j] − row.zero·column_sums[j] − row.sum·column_zeros[j]
/// v = t as f32 · scales[j] · row.scale + bias[j] + residual_scale·(residual − residual_zero)
/// ```
///
/// where a null pointer leaves its term out. `t` wraps. Each operation of `v` is rounded on its own,
/// from left to right, so every ISA gives the same result.
///
/// # Safety
///
/// - Each row of `accumulators` is readable, and each row of `y` is writable in the conversion's type.
/// - `column_offsets` has `columns` elements, and so has `scales` unless `scale_stride` is 0.
/// - Every other pointer is null, or is readable for each row or column. `column_sums` and
///   `column_zeros` need `row_terms`.
/// - `residual` has the type of `y`. It is `y` itself, or else `y` overlaps nothing that is read.
#[derive(Clone, Copy, Debug)]
pub struct Args {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// The wrapping `i32`s that a GEMM kernel has written.
    pub accumulators: *const u32,
    /// The distance between rows of `accumulators`.
    pub accumulator_stride: usize,
    /// What is added to each column.
    pub column_offsets: *const i32,
    /// The terms of each row.
    pub row_terms: *const RowTerms,
    /// The distance between rows of `row_terms`.
    pub row_terms_stride: usize,
    /// What [`RowTerms::zero`] multiplies.
    pub column_sums: *const i32,
    /// What [`RowTerms::sum`] multiplies.
    pub column_zeros: *const i32,
    /// The scale of each column.
    pub scales: *const f32,
    /// 1, or 0 if one scale serves all columns.
    pub scale_stride: usize,
    /// What is added to each column after the scales.
    pub bias: *const f32,
    /// A matrix to add.
    pub residual: *const u8,
    /// The distance between rows of `residual`.
    pub residual_stride: usize,
    /// The factor of `residual`.
    pub residual_scale: f32,
    /// The zero point of a `residual` of bytes.
    pub residual_zero: i32,
    /// The type of `y`.
    pub conversion: Conversion,
    /// The result, which need not be initialised.
    pub y: *mut u8,
    /// The distance between rows of `y`.
    pub y_stride: usize,
}

/// The terms of one row of [`Args`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RowTerms {
    /// The row's zero point, less the part that the column offsets account for.
    pub zero: i32,
    /// The sum along k of the row, less its zero point.
    pub sum: i32,
    /// The row's scale.
    pub scale: f32,
}

/// The type of the output. Each has the inclusive limits of a clamp.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Conversion {
    /// `t`
    I32([i32; 2]),
    /// `v`. The clamp keeps NaN.
    F32([f32; 2]),
    /// `v` rounded half to even, plus `zero`, as an `i8` or a `u8`.
    Byte {
        /// Whether the type is `i8`.
        is_signed: bool,
        /// The zero point, within the type's range.
        zero: i32,
        /// The limits, within the type's range.
        limits: [i32; 2],
    },
}

impl Default for Args {
    fn default() -> Self {
        Self {
            rows: 0,
            columns: 0,
            accumulators: ptr::null(),
            accumulator_stride: 0,
            column_offsets: ptr::null(),
            row_terms: ptr::null(),
            row_terms_stride: 0,
            column_sums: ptr::null(),
            column_zeros: ptr::null(),
            scales: &1.0,
            scale_stride: 0,
            bias: ptr::null(),
            residual: ptr::null(),
            residual_stride: 0,
            residual_scale: 1.0,
            residual_zero: 0,
            conversion: Conversion::I32([i32::MIN, i32::MAX]),
            y: ptr::null_mut(),
            y_stride: 0,
        }
    }
}

impl Args {
    /// With the per-column terms advanced by `count` columns.
    #[inline]
    pub(crate) fn skip_columns(&self, count: usize) -> Self {
        fn skip<T>(terms: *const T, count: usize) -> *const T {
            if terms.is_null() { terms } else { terms.wrapping_add(count) }
        }
        Self {
            column_offsets: skip(self.column_offsets, count),
            column_sums: skip(self.column_sums, count),
            column_zeros: skip(self.column_zeros, count),
            scales: skip(self.scales, count * self.scale_stride),
            bias: skip(self.bias, count),
            ..*self
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd>(_: S, args: &Args) {
    if args.columns == 0 {
        return;
    }
    // A vector of the one scale lets the loop load it like the others.
    let one_scale = S::F32::splat(*args.scales);
    let scales = if args.scale_stride == 0 { (&raw const one_scale).cast() } else { args.scales };
    let args = &Args { scales, ..*args };
    let has_optional_terms =
        !(args.row_terms.is_null() && args.bias.is_null() && args.residual.is_null());
    match (args.conversion, args.columns / S::LANES) {
        (Conversion::I32(_) | Conversion::F32(_), _) => write_words::<S>(args),
        (_, 0) => write_short_byte_rows::<S>(args),
        (_, 1) => write_bytes::<S, 1, true>(args),
        (_, 2 | 3 | 5) if !has_optional_terms => write_bytes::<S, 2, false>(args),
        _ if !has_optional_terms => write_bytes::<S, 4, false>(args),
        _ => write_bytes::<S, 2, true>(args),
    }
}

/// `VECTORS` adjacent vectors of one row. Without `OPTIONAL`, the terms that may be null are.
#[derive(Clone, Copy)]
struct Tile<'a, W, const VECTORS: usize, const OPTIONAL: bool> {
    args: &'a Args,
    row: usize,
    column: usize,
    width: W,
}

impl<W: Width, const VECTORS: usize, const OPTIONAL: bool> Tile<'_, W, VECTORS, OPTIONAL> {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<S: Simd, T>(self, row: *const T, vector: usize) -> S::F32 {
        self.width.load(row.add(self.column + vector * S::LANES).cast())
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn get_row_terms(&self) -> &RowTerms {
        &*self.args.row_terms.add(self.row * self.args.row_terms_stride)
    }

    /// `t`
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn compute_totals<S: Simd>(self) -> [S::U32; VECTORS] {
        let (args, mut totals) = (self.args, [S::U32::splat(0); VECTORS]);
        let accumulators = args.accumulators.add(self.row * args.accumulator_stride);
        for i in 0..VECTORS {
            let offsets = self.load::<S, _>(args.column_offsets, i).cast();
            totals[i] = self.load::<S, _>(accumulators, i).cast::<S::U32>().add(offsets);
        }
        if OPTIONAL && !args.column_sums.is_null() {
            self.subtract_products::<S>(&mut totals, args.column_sums, self.get_row_terms().zero);
        }
        if OPTIONAL && !args.column_zeros.is_null() {
            self.subtract_products::<S>(&mut totals, args.column_zeros, self.get_row_terms().sum);
        }
        totals
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn subtract_products<S: Simd>(
        self,
        totals: &mut [S::U32; VECTORS],
        column_factors: *const i32,
        row_factor: i32,
    ) {
        for i in 0..VECTORS {
            let factors = self.load::<S, _>(column_factors, i).cast::<S::U32>();
            totals[i] = totals[i].sub(factors.mul(S::U32::splat(row_factor as u32)));
        }
    }

    /// `v`, without the residual.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn compute_values<S: Simd>(self) -> [S::F32; VECTORS] {
        let (args, totals) = (self.args, self.compute_totals::<S>());
        let mut values = [S::F32::splat(0.0); VECTORS];
        for i in 0..VECTORS {
            let scales = args.scales.add((self.column + i * S::LANES) * args.scale_stride);
            values[i] = totals[i].to_f32().cast::<S::F32>().mul(self.width.load(scales));
        }
        if OPTIONAL && !args.row_terms.is_null() {
            for i in 0..VECTORS {
                values[i] = values[i].mul(S::F32::splat(self.get_row_terms().scale));
            }
        }
        if OPTIONAL && !args.bias.is_null() {
            for i in 0..VECTORS {
                values[i] = values[i].add(self.load::<S, _>(args.bias, i));
            }
        }
        values
    }

    /// The output bytes, at the start of a vector. `VECTORS` is 1, 2 or 4, and has `count` elements each.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn compute_bytes<S: Simd>(self, count: usize) -> S::U32 {
        let (args, mut values) = (self.args, self.compute_values::<S>());
        let Conversion::Byte { is_signed, zero, limits: [low, high] } = args.conversion else {
            core::hint::unreachable_unchecked()
        };
        // A `u8` is an `i8` plus 128, which flips its top bit.
        let unsigned_offset = if is_signed { 0 } else { 0x80 };
        if OPTIONAL && !args.residual.is_null() {
            let residual = args.residual.add(self.row * args.residual_stride + self.column);
            let flip = S::U32::splat(0x80 - unsigned_offset as u32);
            let flipped_zero = S::U32::splat((args.residual_zero + 0x80 - unsigned_offset) as u32);
            for i in 0..VECTORS {
                let mut bytes = S::U32::splat(0);
                residual.add(i * S::LANES).copy_to_nonoverlapping((&raw mut bytes).cast(), count);
                let centred = bytes.widen_u8(0).widen_u16(0).xor(flip).sub(flipped_zero);
                let term =
                    centred.to_f32().cast::<S::F32>().mul(S::F32::splat(args.residual_scale));
                values[i] = values[i].add(term);
            }
        }
        let (low, high) = (S::F32::splat((low - zero) as f32), S::F32::splat((high - zero) as f32));
        let offset =
            S::U32::splat(((zero - unsigned_offset) as u32).wrapping_sub(ROUNDING_BIAS.to_bits()));
        let mut words = [offset; 4];
        for i in 0..4 {
            let rounded = values[i % VECTORS].max(low).min(high).add(S::F32::splat(ROUNDING_BIAS));
            words[i] = rounded.cast::<S::U32>().add(offset);
        }
        let halves = [words[0].narrow_i32_i16(words[1]), words[2].narrow_i32_i16(words[3])];
        halves[0].narrow_i16_i8(halves[1]).xor(S::U32::splat(unsigned_offset as u32 * 0x0101_0101))
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn store_bytes<S: Simd>(self, bytes: S::U32, count: usize) {
        let y = self.args.y.add(self.row * self.args.y_stride + self.column);
        y.copy_from_nonoverlapping((&raw const bytes).cast(), count);
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn write_word<S: Simd>(self) {
        let args = self.args;
        let word = match args.conversion {
            Conversion::I32([low, high]) => {
                let (low, high) = (S::U32::splat(low as u32), S::U32::splat(high as u32));
                self.compute_totals::<S>()[0].max(low).min(high).cast()
            }
            Conversion::F32([low, high]) => {
                let mut value = self.compute_values::<S>()[0];
                if !args.residual.is_null() {
                    let residual = args.residual.cast::<f32>().add(self.row * args.residual_stride);
                    value = value.add(
                        self.load::<S, _>(residual, 0).mul(S::F32::splat(args.residual_scale)),
                    );
                }
                S::F32::splat(high).min(S::F32::splat(low).max(value))
            }
            Conversion::Byte { .. } => return,
        };
        self.width.store(word, args.y.cast::<f32>().add(self.row * args.y_stride + self.column));
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn write_words<S: Simd>(args: &Args) {
    for row in 0..args.rows {
        let mut column = 0;
        while column + S::LANES <= args.columns {
            Tile::<_, 1, true> { args, row, column, width: Whole }.write_word::<S>();
            column += S::LANES;
        }
        if column < args.columns {
            Tile::<_, 1, true> { args, row, column, width: First(args.columns - column) }
                .write_word::<S>();
        }
    }
}

/// Rows of less than a vector.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn write_short_byte_rows<S: Simd>(args: &Args) {
    for row in 0..args.rows {
        let tile = Tile::<_, 1, true> { args, row, column: 0, width: First(args.columns) };
        tile.store_bytes::<S>(tile.compute_bytes::<S>(args.columns), args.columns);
    }
}

/// Rows of at least `VECTORS` vectors.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn write_bytes<S: Simd, const VECTORS: usize, const OPTIONAL: bool>(args: &Args) {
    let len = VECTORS * S::LANES;
    for row in 0..args.rows {
        // The last tile may overlap the one before it. It is read first and written last, since the
        // residual may be `y`.
        let last =
            Tile::<_, VECTORS, OPTIONAL> { args, row, column: args.columns - len, width: Whole };
        let (last_bytes, mut tile) =
            (last.compute_bytes::<S>(S::LANES), Tile { column: 0, ..last });
        while tile.column < last.column {
            tile.store_bytes::<S>(tile.compute_bytes::<S>(S::LANES), len);
            tile.column += len;
        }
        last.store_bytes::<S>(last_bytes, len);
    }
}
