//! Whole and partial vectors as types, so that one body serves a loop and its tail.

use super::{FloatOps, U32Ops};

/// How many adjacent elements a vector stands for.
pub trait Width: Copy {
    /// # Safety
    /// That many elements must be readable.
    unsafe fn load<V: FloatOps>(self, from: *const V::Element) -> V;

    /// # Safety
    /// That many elements must be writable.
    unsafe fn store<V: FloatOps>(self, vector: V, to: *mut V::Element);

    /// # Safety
    /// That many elements must be writable.
    unsafe fn store_u32<V: U32Ops>(self, vector: V, to: *mut u32);
}

/// Every lane.
#[derive(Clone, Copy)]
pub struct Whole;

/// The first lanes, from one to all.
#[derive(Clone, Copy)]
pub struct First(pub usize);

impl Width for Whole {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<V: FloatOps>(self, from: *const V::Element) -> V {
        V::load(from)
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn store<V: FloatOps>(self, vector: V, to: *mut V::Element) {
        vector.store(to);
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn store_u32<V: U32Ops>(self, vector: V, to: *mut u32) {
        vector.store(to);
    }
}

impl Width for First {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn load<V: FloatOps>(self, from: *const V::Element) -> V {
        V::load_first(from, self.0)
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn store<V: FloatOps>(self, vector: V, to: *mut V::Element) {
        vector.store_first(to, self.0);
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn store_u32<V: U32Ops>(self, vector: V, to: *mut u32) {
        vector.store_first(to, self.0);
    }
}
