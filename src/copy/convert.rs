//! Converts strided tensors between `f32` and the 16-bit floats.

use super::map::map;
use crate::{
    micro::{
        Family,
        convert::{Args, Kernel},
    },
    runtime::Isa,
    tensor::strided::Strided,
};
use bytemuck::Pod;

/// # Safety
/// The two have the same shape and do not overlap, `from` is readable, and `to` is writable.
pub unsafe fn convert<From: Pod, To: Pod, const R: usize>(
    isa: Isa,
    from: Strided<From, R>,
    to: Strided<To, R>,
) where
    Args<From, To>: Family,
{
    let kernel = Kernel::best(isa);
    // SAFETY: the caller's contract, and `map` gives runs that are valid and apart.
    unsafe {
        map(isa, from, to, |input, output, count| kernel.call(&Args { count, input, output }))
    };
}
