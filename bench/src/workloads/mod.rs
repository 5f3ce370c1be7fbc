//! One workload for each family of kernels. It is sized from the kernel's tile, so a spec entry
//! needs nothing here, and a new family needs one function, and a line for each type in its group's
//! `FAMILIES`.
//!
//! Operands fit in the L2 cache unless the kernel is meant for memory.

mod conv;
mod elementwise;
mod image;
mod layout;
mod matmul;
mod norm;
mod pool;

use std::any::Any;

use ukern::micro::{Family, Kernel, KernelInfo};

use crate::limits::Work;
use crate::timing::{Batch, batch};

/// A kernel with its operands, ready to be timed.
pub struct Workload {
    /// The sizes, in words.
    pub description: String,
    /// What one run does.
    pub work: Work,
    /// Times a number of runs. It panics if this CPU does not run the kernel.
    pub time: Batch,
}

/// Makes the workload of the kernel of this name, if it is of one family and type.
type Builder = fn(&str) -> Option<Workload>;

fn build<A: Family>(name: &str, family: fn(&'static Kernel<A>) -> Workload) -> Option<Workload> {
    Kernel::named(name).map(family)
}

impl Workload {
    /// The workload of `kernel`, or `None` if its family has none.
    pub fn of(kernel: &KernelInfo) -> Option<Self> {
        let families = [
            conv::FAMILIES,
            elementwise::FAMILIES,
            image::FAMILIES,
            layout::FAMILIES,
            matmul::FAMILIES,
            norm::FAMILIES,
            pool::FAMILIES,
        ];
        families.into_iter().flatten().find_map(|family| family(kernel.name()))
    }

    /// A workload whose run calls `kernel` with each of `calls` in turn.
    ///
    /// # Safety
    /// The calls must meet the family's contract for as long as `operands` lives, moved or not.
    unsafe fn new<A: Family>(
        kernel: &'static Kernel<A>,
        calls: Vec<A>,
        operands: impl Any,
        work: Work,
        description: String,
    ) -> Self {
        let supported = kernel.is_supported();
        let time = batch(move || {
            let _kept_alive = &operands;
            assert!(supported, "this CPU does not run {kernel:?}");
            for args in &calls {
                // SAFETY: the CPU runs the kernel, and `new`'s caller vouches for the arguments.
                unsafe { kernel.call(args) };
            }
        });
        Self { description, work, time }
    }
}

#[cfg(test)]
mod tests {
    use super::Workload;

    #[test]
    fn every_kernel_has_a_workload_that_runs() {
        for kernel in ukern::micro::kernels() {
            let mut workload =
                Workload::of(kernel).unwrap_or_else(|| panic!("{} has no workload", kernel.name()));
            if let Some(isa) = kernel.isa() {
                (workload.time)(1);
                workload.work.limit(isa)(1);
            }
        }
    }
}
