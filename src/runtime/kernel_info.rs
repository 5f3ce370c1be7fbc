//! The identity of a microkernel.

use super::isa::Isa;
use crate::kernels::simd::ISAS;

/// What every kernel tells of itself, whatever its family.
#[derive(Debug, PartialEq, Eq)]
pub struct KernelInfo {
    name: &'static str,
    family: &'static str,
    isa: usize,
}

impl KernelInfo {
    /// `isa` is a position in `ISAS`.
    pub(crate) const fn new(name: &'static str, family: &'static str, isa: usize) -> Self {
        Self { name, family, isa }
    }

    pub(crate) fn isa_position(&self) -> usize {
        self.isa
    }

    /// The name, such as `f32_argmaxpool_9p8x_c16_neon`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of the family, and of its module.
    pub fn family(&self) -> &'static str {
        self.family
    }

    /// The name of the ISA.
    pub fn isa_name(&self) -> &'static str {
        ISAS[self.isa].name
    }

    /// The ISA, if this CPU runs it.
    pub fn isa(&self) -> Option<Isa> {
        Isa::at(self.isa)
    }

    /// Whether this CPU runs the kernel.
    pub fn is_supported(&self) -> bool {
        self.isa().is_some()
    }
}
