//! Gives a kernel contiguous rows where a tensor has none, by passing it through a dense buffer.

use super::strided::copy_untyped;
use crate::{runtime::Isa, tensor::untyped::Untyped};

/// Returns `input` if its rows are contiguous, and otherwise `get_buffer()` with a copy of it.
///
/// # Safety
/// `input` is readable. The buffer has its shape and element size, is writable, and is apart from it.
#[inline]
pub unsafe fn stage_input<const R: usize>(
    isa: Isa,
    input: Untyped<R>,
    get_buffer: impl FnOnce() -> Untyped<R>,
) -> Untyped<R> {
    if input.has_contiguous_rows() {
        return input;
    }
    let buffer = get_buffer();
    // SAFETY: `input` is readable, and `buffer` is writable and apart from it.
    unsafe { copy_untyped(isa, input, buffer) };
    buffer
}

/// Calls `write` on `output` if its rows are contiguous. Otherwise it calls `write` on
/// `get_buffer()`, and copies that to `output`.
///
/// # Safety
/// `output` is writable. The buffer has its shape and element size, is writable, and is apart from
/// it. `write` initialises every element of its argument.
#[inline]
pub unsafe fn stage_output<const R: usize>(
    isa: Isa,
    output: Untyped<R>,
    get_buffer: impl FnOnce() -> Untyped<R>,
    write: impl FnOnce(Untyped<R>),
) {
    let buffer = (!output.has_contiguous_rows()).then(get_buffer);
    write(buffer.unwrap_or(output));
    if let Some(buffer) = buffer {
        // SAFETY: `write` has initialised `buffer`, and `output` is writable and apart from it.
        unsafe { copy_untyped(isa, buffer, output) };
    }
}
