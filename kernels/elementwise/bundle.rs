//! Several vectors that act as one.
//!
//! An operation on a [`Pair`] is done on both halves before the next begins. That interleaves long
//! chains of dependent instructions, which the compiler does not do, and a CPU only in part.

use crate::kernels::simd::{F32Ops, Simd, U32Ops, Vector};
use core::mem::transmute_copy;

/// Two bundles side by side.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<T>(pub T, pub T);

/// A vector, or a [`Pair`] of bundles.
pub trait Bundle: Copy {
    /// How many vectors it holds.
    const VECTORS: usize;

    /// # Safety
    /// Each vector is readable, `step` bytes after the last. They need no alignment.
    unsafe fn read(from: *const u8, step: usize) -> Self;

    /// # Safety
    /// Each vector is writable, `step` bytes after the last. They need no alignment.
    unsafe fn write(self, to: *mut u8, step: usize);

    /// The same bits as another bundle of the same size.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn cast<B: Bundle>(self) -> B {
        const { assert!(size_of::<B>() == size_of::<Self>()) };
        // SAFETY: the sizes are equal, and vectors may hold any bits.
        unsafe { transmute_copy(&self) }
    }
}

impl<V: Vector> Bundle for V {
    const VECTORS: usize = 1;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn read(from: *const u8, _: usize) -> Self {
        (*from.cast::<Unaligned<V>>()).0
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn write(self, to: *mut u8, _: usize) {
        (*to.cast::<Unaligned<V>>()).0 = self;
    }
}

#[repr(C, packed)]
struct Unaligned<V: Copy>(V);

impl<T: Bundle> Bundle for Pair<T> {
    const VECTORS: usize = 2 * T::VECTORS;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn read(from: *const u8, step: usize) -> Self {
        Self(T::read(from, step), T::read(from.add(T::VECTORS * step), step))
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn write(self, to: *mut u8, step: usize) {
        self.0.write(to, step);
        self.1.write(to.add(T::VECTORS * step), step);
    }
}

/// Declares a trait of vector operations, and implements it for vectors and for pairs. An operation
/// lists its other vectors, and after a `;` its numbers. The three blocks give any further items.
macro_rules! bundled {
    (
        $(#[$doc:meta])* $bundle:ident: $ops:ident, $element:ty,
        [$($name:ident($($vector:ident),* $(; $number:ident: $type:ty)?) -> $result:ty,)*]
        trait { $($declared:tt)* } vector { $($of_vector:tt)* } pair { $($of_pair:tt)* }
    ) => {
        $(#[$doc])*
        ///
        /// `specs/ops.yaml` defines its operations. Each needs a CPU that runs the ISA.
        #[allow(dead_code, reason = "only users' expressions need some")]
        pub trait $bundle: Bundle {
            $($declared)*
            unsafe fn splat(x: $element) -> Self;
            $(unsafe fn $name(self $(, $vector: Self)* $(, $number: $type)?) -> $result;)*
        }

        impl<V: $ops> $bundle for V {
            $($of_vector)*
            #[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn splat(x: $element) -> Self {
                V::splat(x)
            }
            $(#[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn $name(self $(, $vector: Self)* $(, $number: $type)?) -> $result {
                V::$name(self $(, $vector)* $(, $number)?)
            })*
        }

        impl<T: $bundle> $bundle for Pair<T> {
            $($of_pair)*
            #[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn splat(x: $element) -> Self {
                let half = T::splat(x);
                Pair(half, half)
            }
            $(#[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn $name(self $(, $vector: Self)* $(, $number: $type)?) -> $result {
                Pair(
                    T::$name(self.0 $(, $vector.0)* $(, $number)?),
                    T::$name(self.1 $(, $vector.1)* $(, $number)?),
                )
            })*
        }
    };
}

bundled! {
    /// A bundle of `f32` vectors.
    Floats: F32Ops, f32,
    [
        add(b) -> Self,
        sub(b) -> Self,
        mul(b) -> Self,
        div(b) -> Self,
        neg_mul_add(b, c) -> Self,
        min(b) -> Self,
        max(b) -> Self,
        abs() -> Self,
        pin() -> Self,
        sqrt() -> Self,
        greater(b) -> Self::Mask,
        at_least(b) -> Self::Mask,
        equal(b) -> Self::Mask,
        to_i32() -> Self::Words,
        round_i16(b) -> Self::Words,
    ]
    trait {
        type Words: Words;
        type Mask: Copy;

        unsafe fn mul_add(self, b: Self, c: Self) -> Self;
        unsafe fn select(mask: Self::Mask, a: Self, b: Self) -> Self;
        unsafe fn from_i32(a: Self::Words) -> Self;
    }
    vector {
        type Words = <V::Isa as Simd>::U32;
        type Mask = <V::Isa as Simd>::Mask;

        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn mul_add(self, b: Self, c: Self) -> Self {
            V::mul_add(self, b, c)
        }

        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn select(mask: Self::Mask, a: Self, b: Self) -> Self {
            V::select(mask, a, b)
        }

        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn from_i32(a: Self::Words) -> Self {
            Vector::cast(a.to_f32())
        }
    }
    pair {
        type Words = Pair<T::Words>;
        type Mask = Pair<T::Mask>;

        /// Unpinned, the compiler sorts the chains of a polynomial back into one after another.
        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn mul_add(self, b: Self, c: Self) -> Self {
            Pair(self.0.mul_add(b.0, c.0), self.1.mul_add(b.1, c.1)).pin()
        }

        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn select(mask: Self::Mask, a: Self, b: Self) -> Self {
            Pair(T::select(mask.0, a.0, b.0), T::select(mask.1, a.1, b.1))
        }

        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn from_i32(a: Self::Words) -> Self {
            Pair(T::from_i32(a.0), T::from_i32(a.1))
        }
    }
}

bundled! {
    /// A bundle of integer vectors, of any width.
    Words: U32Ops, u32,
    [
        add(b) -> Self,
        sub(b) -> Self,
        and(b) -> Self,
        xor(b) -> Self,
        shift_left(; bits: u32) -> Self,
        shift_right_signed(; bits: u32) -> Self,
        widen_u8(; half: u32) -> Self,
        widen_i8(; half: u32) -> Self,
        widen_u16(; half: u32) -> Self,
        widen_i16(; half: u32) -> Self,
        narrow_i32_i16(b) -> Self,
        narrow_i16_u8(b) -> Self,
        narrow_i16_i8(b) -> Self,
        or(b) -> Self,
        min(b) -> Self,
        max(b) -> Self,
        add_i16(b) -> Self,
        sub_i16(b) -> Self,
        saturating_add_i16(b) -> Self,
        scale_to_odd(; factor: f64) -> Self,
        shift_right(; bits: u32) -> Self,
        mul(b) -> Self,
        greater_i32(b) -> Self,
        equal_i32(b) -> Self,
        add_i8(b) -> Self,
        sub_i8(b) -> Self,
        saturating_add_u8(b) -> Self,
        saturating_sub_u8(b) -> Self,
        saturating_add_i8(b) -> Self,
        saturating_sub_i8(b) -> Self,
        saturating_add_u16(b) -> Self,
        saturating_sub_u16(b) -> Self,
        saturating_sub_i16(b) -> Self,
        min_u8(b) -> Self,
        max_u8(b) -> Self,
        min_u16(b) -> Self,
        max_u16(b) -> Self,
        min_i16(b) -> Self,
        max_i16(b) -> Self,
        greater_i8(b) -> Self,
        equal_i8(b) -> Self,
        greater_i16(b) -> Self,
        equal_i16(b) -> Self,
        mul_i16(b) -> Self,
        mul_high_i16(b) -> Self,
        mul_high_u16(b) -> Self,
        mul_q15(b) -> Self,
        shift_left_i16(; bits: u32) -> Self,
        shift_right_u16(; bits: u32) -> Self,
        shift_right_i16(; bits: u32) -> Self,
    ]
    trait {
        unsafe fn look_up(self, table: *const u32) -> Self;
    }
    vector {
        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn look_up(self, table: *const u32) -> Self {
            V::look_up(self, table)
        }
    }
    pair {
        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn look_up(self, table: *const u32) -> Self {
            Pair(self.0.look_up(table), self.1.look_up(table))
        }
    }
}
