//! Packs A and B into the layouts that a format's microkernel reads.

use crate::{
    copy::strided::{copy, copy_untyped},
    micro::gemm::Format,
    runtime::Isa,
    tensor::{blocks::blocks, strided::Strided, untyped::Untyped},
};
use bytemuck::Pod;

/// The rows of `b` that are packed together, so that it is read nearly in memory order.
const ROW_BLOCK: usize = 16;

/// Packs `b` as panels of `nr` columns, each a dense matrix of words. What `b` does not fill of
/// the last word, or of a padded format's last panel, is zero.
///
/// # Safety
/// `b` is readable, and `to` is aligned and has the capacity for it in whole words and panels.
pub unsafe fn pack_panels<E: Pod, F: Format<B: Pod>>(
    isa: Isa,
    b: Untyped<2>,
    to: *mut u8,
    nr: usize,
) {
    let (b, to) = (b.typed::<E>(), to.cast::<F::B>());
    let ([k, columns], [row_stride, column_stride], kr) = (b.shape, b.strides, F::GROUP);
    if b.is_empty() {
        return;
    }
    let (whole_words, panel_len) = (k / kr, k.div_ceil(kr) * nr);
    let (whole_panels, remainder) = (columns / nr, columns % nr);
    // SAFETY: every box below is a part of `b`, or its destination in the panels.
    unsafe {
        if F::PADDED && remainder > 0 {
            to.add(whole_panels * panel_len).write_bytes(0, panel_len);
        }
        for panel in (0..whole_panels).filter(|_| k % kr > 0) {
            to.add(panel * panel_len + whole_words * nr).write_bytes(0, nr);
        }
        for (first, panels, columns) in [(0, whole_panels, nr), (whole_panels, 1, remainder)] {
            // `[panel, word, column, step]`, for some words of which `steps` are filled.
            let boxes = |words: core::ops::Range<usize>, steps: usize| {
                let (shape, to) = (
                    [panels, words.len(), columns, steps],
                    to.add(first * panel_len).wrapping_add(words.start * nr),
                );
                (
                    Strided::new(
                        b.at([words.start * kr, first * nr]),
                        shape,
                        [
                            nr.wrapping_mul(column_stride),
                            kr.wrapping_mul(row_stride),
                            column_stride,
                            row_stride,
                        ],
                    ),
                    Strided::new(to.cast::<E>(), shape, [panel_len * kr, nr * kr, kr, 1]),
                )
            };
            if panels == 0 || columns == 0 {
                continue;
            }
            for words in
                blocks(whole_words, if column_stride == 1 { ROW_BLOCK / kr } else { usize::MAX })
            {
                let (from, to) = boxes(words, kr);
                copy_words::<E, F::B>(isa, from, to);
            }
            if k % kr > 0 {
                let (from, to) = boxes(whole_words..whole_words + 1, k % kr);
                copy(isa, from, to);
            }
        }
    }
}

/// Copies boxes of `[panel, word, column, step]`, whose steps fill a word `W`.
///
/// # Safety
/// As for [`copy`], and `to` is whole aligned words with its columns adjacent.
unsafe fn copy_words<E: Pod, W: Pod>(isa: Isa, from: Strided<E, 4>, to: Strided<E, 4>) {
    let kr = size_of::<W>() / size_of::<E>();
    let as_words =
        |Strided { start, shape: [panels, words, columns, _], strides }: Strided<E, 4>| {
            Strided::new(
                start.cast::<W>(),
                [panels, words, columns],
                [0, 1, 2].map(|axis| strides[axis] / kr),
            )
        };
    let is_stride_of_words =
        |axis: usize| from.shape[axis] == 1 || from.strides[axis].is_multiple_of(kr);
    let has_words = from.strides[3] == 1
        && from.start.cast::<W>().is_aligned()
        && (0..3).all(is_stride_of_words);
    // SAFETY: `from` is readable, and `to` is writable and apart from it. Steps that are adjacent and aligned are words already.
    unsafe {
        match kr {
            _ if has_words => copy(isa, as_words(from), as_words(to)),
            2 if from.strides[2] == 1 => interleave::<E, 2>(isa, from, to),
            4 if from.strides[2] == 1 => interleave::<E, 4>(isa, from, to),
            _ => copy(isa, from, to),
        }
    }
}

/// # Safety
/// As for [`copy_words`], with `KR` steps, and `from`'s columns are adjacent.
unsafe fn interleave<E: Pod, const KR: usize>(isa: Isa, from: Strided<E, 4>, to: Strided<E, 4>) {
    /// The compiler turns a run of constant length into shuffles.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<E: Pod, const KR: usize, const LEN: usize>(
        from: *const E,
        row_stride: usize,
        to: *mut E,
    ) {
        let mut words = [[E::zeroed(); KR]; LEN];
        for step in 0..KR {
            // SAFETY: each of the rows has `LEN` more columns.
            let row = unsafe { from.add(step * row_stride).cast::<[E; LEN]>().read() };
            for (word, element) in words.iter_mut().zip(row) {
                word[step] = element;
            }
        }
        // SAFETY: so has the panel's row.
        unsafe { to.cast::<[[E; KR]; LEN]>().write(words) };
    }

    let ([panels, words, columns, _], row_stride) = (from.shape, from.strides[3]);
    isa.vectorise(
        #[cfg_attr(not(unoptimized), inline(always))]
        || {
            for panel in 0..panels {
                for word in 0..words {
                    let (from, to, mut at) =
                        (from.at([panel, word, 0, 0]), to.at([panel, word, 0, 0]), 0);
                    // SAFETY: each run lies within the columns.
                    unsafe {
                        while at + 16 <= columns {
                            run::<E, KR, 16>(from.add(at), row_stride, to.add(at * KR));
                            at += 16;
                        }
                        if at + 8 <= columns {
                            run::<E, KR, 8>(from.add(at), row_stride, to.add(at * KR));
                            at += 8;
                        }
                        for at in at..columns {
                            run::<E, KR, 1>(from.add(at), row_stride, to.add(at * KR));
                        }
                    }
                }
            }
        },
    );
}

/// The elements of the shape of `a` in rows of words of `W` at `to`.
fn elements_in_words<W>(
    a: &Untyped<4>,
    to: *mut u8,
    word_strides: [usize; 3],
    element_bytes: usize,
) -> Untyped<4> {
    let [outer, item, row] = word_strides.map(|stride| stride * size_of::<W>() / element_bytes);
    Untyped { element_bytes, ..Strided::new(to, a.shape, [outer, item, row, 1]).into() }
}

/// A [`PackA`](super::format::PackA) that copies the elements unchanged into words of `W`.
///
/// # Safety
/// `a` is readable, and its rows of words at `to` are writable, aligned and apart from it.
pub unsafe fn copy_a<W>(isa: Isa, a: Untyped<4>, to: *mut u8, word_strides: [usize; 3]) {
    // SAFETY: `a` is readable, and its elements at `to` are writable and apart from it.
    unsafe { copy_untyped(isa, a, elements_in_words::<W>(&a, to, word_strides, a.element_bytes)) };
}

/// A [`PackA`](super::format::PackA) that widens `H` to `f32`.
///
/// # Safety
/// As for [`copy_a`].
#[cfg(feature = "half")]
pub unsafe fn widen_a<H: Pod>(isa: Isa, a: Untyped<4>, to: *mut u8, word_strides: [usize; 3])
where
    crate::micro::convert::Args<H, f32>: crate::micro::Family,
{
    let to = elements_in_words::<f32>(&a, to, word_strides, size_of::<f32>());
    // SAFETY: `a` is readable, and `to` is writable and apart from it.
    unsafe { crate::copy::convert::convert::<H, f32, 4>(isa, a.typed(), to.typed()) };
}

/// A [`PackA`](super::format::PackA) for 32-bit words of bytes XOR `FLIP`, zero-extended to `T`.
///
/// # Safety
/// As for [`copy_a`].
#[cfg(feature = "int8")]
pub unsafe fn pack_a_bytes<T: Pod + From<u8>, const FLIP: u8>(
    isa: Isa,
    a: Untyped<4>,
    to: *mut u8,
    word_strides: [usize; 3],
) {
    let mut to = elements_in_words::<u32>(&a, to, word_strides, size_of::<T>()).typed::<T>();
    let (mut a, [.., rows, k]) = (a.typed::<u8>(), a.shape);
    // SAFETY: `a` is readable, and `to` is writable and apart from it. So are their last rows.
    unsafe {
        if size_of::<T>() == 1 && (1..4).contains(&k) && a.strides[2..] == [k, 1] {
            let packed_rows = pack_short_rows(a, to.cast(), FLIP);
            (a, to) = (a.narrow(2, packed_rows..rows), to.narrow(2, packed_rows..rows));
        }
        if size_of::<T>() == 1 && FLIP == 0 {
            copy(isa, a, to.cast());
        } else {
            map_bytes(isa, a, to, |byte| (byte ^ FLIP).into());
        }
    }
}

/// Packs dense rows of under four bytes by reading four bytes of each. The excess belongs to the next
/// row, and meets zeros in B. Returns the number of rows packed: the last ones have no next.
///
/// # Safety
/// `a` is readable, and dense on its last two axes. `to` has a writable word for each row.
#[cfg(feature = "int8")]
unsafe fn pack_short_rows(a: Strided<u8, 4>, to: Strided<u8, 4>, flip: u8) -> usize {
    let ([outer, items, rows, k], flip) = (a.shape, u32::from_ne_bytes([flip; 4]));
    let rows = (rows * k).saturating_sub(4 - k) / k;
    for (i, j) in (0..outer).flat_map(|i| (0..items).map(move |j| (i, j))) {
        let (from, words) = (a.at([i, j, 0, 0]), to.at([i, j, 0, 0]));
        for row in 0..rows {
            // SAFETY: the four bytes are within the dense matrix, and `row` has one word.
            unsafe {
                let bytes = from.add(row * k).cast::<u32>().read_unaligned();
                words.add(row * to.strides[2]).cast::<u32>().write(bytes ^ flip);
            }
        }
    }
    rows
}

/// Copies bytes through `convert`.
///
/// # Safety
/// As for [`copy`].
#[cfg(feature = "int8")]
pub unsafe fn map_bytes<T: Pod>(
    isa: Isa,
    from: Strided<u8, 4>,
    to: Strided<T, 4>,
    convert: impl Fn(u8) -> T + Copy,
) {
    use core::{mem::MaybeUninit, slice};

    let run = |from: *const u8, to: *mut T, len| {
        // SAFETY: `map` gives runs that are valid and apart.
        let (from, to) = unsafe {
            (
                slice::from_raw_parts(from, len),
                slice::from_raw_parts_mut(to.cast::<MaybeUninit<T>>(), len),
            )
        };
        isa.vectorise(
            #[cfg_attr(not(unoptimized), inline(always))]
            move || {
                for (to, &byte) in to.iter_mut().zip(from) {
                    to.write(convert(byte));
                }
            },
        );
    };
    // SAFETY: `from` is readable, `to` is writable and apart from it, and `run` writes all that it is given.
    unsafe { crate::copy::map::map(isa, from, to, run) };
}
