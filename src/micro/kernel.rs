//! One entry of the registry.

use crate::runtime::{Isa, KernelInfo};
use core::{fmt, ops::Deref};

pub(super) mod sealed {
    pub trait Sealed {}
}

/// A family of kernels, named by the type of its arguments.
pub trait Family: sealed::Sealed + Sized + 'static {
    /// What sets one kernel of an ISA apart from another.
    type Tile: Copy + fmt::Debug + Sync;

    /// For each ISA of the build, its kernels with the preferred one first. There always is one.
    #[doc(hidden)]
    fn by_isa() -> &'static [&'static [Kernel<Self>]];
}

/// A microkernel that takes `A`. It dereferences to its [`KernelInfo`].
pub struct Kernel<A: Family> {
    info: KernelInfo,
    tile: A::Tile,
    entry: unsafe fn(&A),
}

impl<A: Family> Kernel<A> {
    pub(super) const fn new(
        name: &'static str,
        family: &'static str,
        isa: usize,
        tile: A::Tile,
        entry: unsafe fn(&A),
    ) -> Self {
        Self { info: KernelInfo::new(name, family, isa), tile, entry }
    }

    /// The family's kernels in this build, whether or not this CPU runs them.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        let own = |(isa, row): (usize, &&'static [Self])| {
            row.iter().filter(move |kernel| kernel.info.isa_position() == isa)
        };
        A::by_isa().iter().enumerate().flat_map(own)
    }

    /// The family's kernels for `isa`, the preferred one first. They may be its parent's, and for a
    /// GEMM format that it has no instruction for they are `scalar`'s.
    #[inline]
    pub fn of(isa: Isa) -> &'static [Self] {
        A::by_isa()[isa.position()]
    }

    /// The family's preferred kernel for `isa`.
    #[inline]
    pub fn best(isa: Isa) -> &'static Self {
        &Self::of(isa)[0]
    }

    /// The kernel of this name, whether or not this CPU runs it.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|kernel| kernel.name() == name)
    }

    /// The kernel's name, family and ISA.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// The kernel's shape.
    #[inline]
    pub fn tile(&self) -> A::Tile {
        self.tile
    }

    /// Runs the kernel.
    ///
    /// # Safety
    ///
    /// - The CPU must run it: it came from an [`Isa`], or [`KernelInfo::is_supported`] says so.
    /// - `args` must meet the contract on its type.
    #[inline]
    pub unsafe fn call(&self, args: &A) {
        // SAFETY: the caller's two promises are the entry's contract.
        unsafe { (self.entry)(args) }
    }
}

impl<A: Family> Deref for Kernel<A> {
    type Target = KernelInfo;

    fn deref(&self) -> &KernelInfo {
        &self.info
    }
}

impl<A: Family> fmt::Debug for Kernel<A> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
