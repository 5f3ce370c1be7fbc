//! The last step of every matrix product: scale, add, clamp and store.

use crate::kernels::simd::{
    F32Ops, FloatOps, Simd, Sum, U32Ops, Vector,
    width::{Whole, Width},
};
use core::ptr;

/// Where a product's sums go: `y = clamp(alpha·sum + beta·c + bias)`. Strides count elements.
///
/// Integer sums take only `c`, and add it wrapping. The default has `alpha` 1, and no `c`, `bias`
/// or `clamp`.
///
/// # Safety
///
/// - For a product of `rows` × `columns`, each row of each item of `y` is writable and overlaps no
///   other.
/// - Each row of `c`, and `columns` elements of `bias`, are readable unless null.
/// - `c` is `y` itself, with the same strides, or else `y` overlaps nothing that is read.
#[derive(Clone, Copy, Debug)]
pub struct Output<T = f32> {
    /// The result, which need not be initialised.
    pub y: *mut T,
    /// The distance between rows of `y`.
    pub y_row_stride: usize,
    /// The distance between the items of a batch in `y`.
    pub y_item_stride: usize,
    /// The factor of the product.
    pub alpha: T,
    /// The factor of `c`.
    pub beta: T,
    /// A matrix to add, or null.
    pub c: *const T,
    /// The distance between rows of `c`.
    pub c_row_stride: usize,
    /// The distance between the items of a batch in `c`.
    pub c_item_stride: usize,
    /// A value to add to each column, or null.
    pub bias: *const T,
    /// The least and greatest result. NaN passes through.
    pub clamp: Option<[T; 2]>,
}

impl<T: Sum> Default for Output<T> {
    #[inline]
    fn default() -> Self {
        Self {
            y: ptr::null_mut(),
            y_row_stride: 0,
            y_item_stride: 0,
            alpha: T::ONE,
            beta: T::default(),
            c: ptr::null(),
            c_row_stride: 0,
            c_item_stride: 0,
            bias: ptr::null(),
            clamp: None,
        }
    }
}

impl Output<f64> {
    /// The same addresses and scalars, for accumulators of `T`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn cast<T: Sum>(&self) -> Output<T> {
        Output {
            y: self.y.cast(),
            y_row_stride: self.y_row_stride,
            y_item_stride: self.y_item_stride,
            alpha: T::from_f64(self.alpha),
            beta: T::from_f64(self.beta),
            c: self.c.cast(),
            c_row_stride: self.c_row_stride,
            c_item_stride: self.c_item_stride,
            bias: self.bias.cast(),
            clamp: self.clamp.map(|[low, high]| [T::from_f64(low), T::from_f64(high)]),
        }
    }
}

/// A tile's place, as `[item, row, column]`.
type Corner = [usize; 3];

impl<T: Sum> Output<T> {
    #[cfg_attr(not(unoptimized), inline(always))]
    fn y_rows<const ROWS: usize>(&self, corner: Corner) -> [*mut T; ROWS] {
        rows(self.y, [self.y_item_stride, self.y_row_stride], corner)
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn c_rows<const ROWS: usize>(&self, corner: Corner) -> [*mut T; ROWS] {
        rows(self.c.cast_mut(), [self.c_item_stride, self.c_row_stride], corner)
    }

    /// Asks for a tile of `y`, to arrive while its sums are computed.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) unsafe fn prefetch<V: F32Ops, const ROWS: usize, const COLUMNS: usize>(
        &self,
        corner: Corner,
    ) {
        let y = self.y_rows::<ROWS>(corner);
        for i in 0..ROWS {
            let last = y[i].add(COLUMNS - 1);
            for line in 0..(COLUMNS * size_of::<T>()).div_ceil(V::Isa::PROFILE.line_bytes) {
                V::prefetch(last.wrapping_byte_sub(line * V::Isa::PROFILE.line_bytes).cast());
            }
        }
    }

    /// Asks for the first line of each row of a tile, in `y` and in `c`. They may be out of bounds.
    #[cfg_attr(not(unoptimized), inline(always))]
    #[cfg(feature = "conv")]
    pub(crate) unsafe fn prefetch_column<V: F32Ops, const ROWS: usize>(&self, corner: Corner) {
        for y in self.y_rows::<ROWS>(corner) {
            V::prefetch(y.cast());
        }
        if !self.c.is_null() {
            for c in self.c_rows::<ROWS>(corner) {
                V::prefetch(c.cast());
            }
        }
    }

    /// Finishes a tile of floats. `last` is the width of each row's last vector.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) unsafe fn finish<
        V: FloatOps<Element = T>,
        const ROWS: usize,
        const VECTORS: usize,
    >(
        &self,
        sums: [[V; VECTORS]; ROWS],
        corner: Corner,
        last: impl Width,
    ) {
        self.finish_rows(sums, ROWS, corner, last);
    }

    /// [`finish`](Self::finish) for only the first `count` rows.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) unsafe fn finish_rows<
        V: FloatOps<Element = T>,
        const ROWS: usize,
        const VECTORS: usize,
    >(
        &self,
        mut sums: [[V; VECTORS]; ROWS],
        count: usize,
        corner: Corner,
        last: impl Width,
    ) {
        if self.alpha != T::ONE {
            let alpha = V::splat(self.alpha);
            for i in 0..ROWS {
                for j in 0..VECTORS {
                    sums[i][j] = sums[i][j].mul(alpha);
                }
            }
        }
        if !self.c.is_null() {
            let c = self.c_rows::<ROWS>(corner);
            let beta = V::splat(self.beta);
            for i in 0..ROWS {
                if i < count {
                    for j in 0..VECTORS {
                        sums[i][j] = load::<V, VECTORS>(c[i], j, last).mul_add(beta, sums[i][j]);
                    }
                }
            }
        }
        if !self.bias.is_null() {
            for j in 0..VECTORS {
                let bias = load::<V, VECTORS>(self.bias.add(corner[2]), j, last);
                for i in 0..ROWS {
                    sums[i][j] = sums[i][j].add(bias);
                }
            }
        }
        if let Some([low, high]) = self.clamp {
            let (low, high) = (V::splat(low), V::splat(high));
            for i in 0..ROWS {
                for j in 0..VECTORS {
                    sums[i][j] = high.min(low.max(sums[i][j]));
                }
            }
        }
        let y = self.y_rows::<ROWS>(corner);
        for i in 0..ROWS {
            if i < count {
                for j in 0..VECTORS - 1 {
                    sums[i][j].store(y[i].add(j * V::LANES));
                }
                last.store(sums[i][VECTORS - 1], y[i].add((VECTORS - 1) * V::LANES));
            }
        }
    }
}

impl Output<u32> {
    /// Finishes a tile of integers. `last` is the width of each row's last vector.
    #[cfg_attr(not(unoptimized), inline(always))]
    #[cfg_attr(not(feature = "int8"), allow(dead_code))]
    pub(crate) unsafe fn finish_integers<V: U32Ops, const ROWS: usize, const VECTORS: usize>(
        &self,
        mut sums: [[V; VECTORS]; ROWS],
        corner: Corner,
        last: impl Width,
    ) {
        if !self.c.is_null() {
            let c = self.c_rows::<ROWS>(corner);
            for i in 0..ROWS {
                for j in 0..VECTORS {
                    let c = load::<<V::Isa as crate::kernels::simd::Simd>::F32, VECTORS>(
                        c[i].cast(),
                        j,
                        last,
                    );
                    sums[i][j] = sums[i][j].add(c.cast());
                }
            }
        }
        let y = self.y_rows::<ROWS>(corner);
        for i in 0..ROWS {
            let y = y[i];
            for j in 0..VECTORS - 1 {
                Whole.store_u32(sums[i][j], y.add(j * V::LANES));
            }
            last.store_u32(sums[i][VECTORS - 1], y.add((VECTORS - 1) * V::LANES));
        }
    }
}

/// Each row is found from the one above: the compiler would hoist a product for each, and spill it.
#[cfg_attr(not(unoptimized), inline(always))]
fn rows<T, const ROWS: usize>(
    start: *mut T,
    strides: [usize; 2],
    [item, row, column]: Corner,
) -> [*mut T; ROWS] {
    let mut rows = [start.wrapping_add(item * strides[0] + row * strides[1] + column); ROWS];
    for i in 1..ROWS {
        rows[i] = rows[i - 1].wrapping_add(strides[1]);
    }
    rows
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn load<V: FloatOps, const VECTORS: usize>(
    row: *const V::Element,
    j: usize,
    last: impl Width,
) -> V {
    let from = row.add(j * V::LANES);
    if j + 1 == VECTORS { last.load(from) } else { V::load(from) }
}
