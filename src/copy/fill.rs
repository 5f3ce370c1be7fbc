//! Sets every element of a strided tensor.

use super::{
    nest::{UNIT_NEST, build_nest, for_each_pair},
    runs::describe_runs,
};
use crate::{
    micro::{Family, Kernel, im2col},
    runtime::Isa,
    tensor::strided::Strided,
};
use bytemuck::Pod;

/// # Safety
/// `to` is writable.
pub unsafe fn fill<T: Pod + Default, const R: usize>(isa: Isa, value: T, to: Strided<T, R>)
where
    im2col::Args<T>: Family,
{
    if to.is_empty() {
        return;
    }
    let nest = &mut { UNIT_NEST };
    build_nest(nest, &to.shape, &[0; R], &to.strides);
    if nest[0].target_stride() != 1 {
        return for_each_pair(&nest[1..], to.start, to.start, |_, to| {
            // SAFETY: this is an element of `to`.
            for_each_pair(&[nest[0]], to, to, |_, to| unsafe { to.write(value) });
        });
    }
    let (kernel, mut args) =
        (Kernel::best(isa), im2col::Args { pad: value, ..describe_runs(nest) });
    for_each_pair(&nest[3..], to.start, to.start, |_, output| {
        args.output = output;
        // SAFETY: the runs are elements of `to`, and with no real row nothing is read.
        unsafe { kernel.call(&args) };
    });
}
