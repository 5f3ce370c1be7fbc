//! The vector layer: the traits that kernels are generic over, and the generated ISAs behind them.

use super::profile::CpuProfile;
use core::mem::transmute_copy;

include!(concat!(env!("OUT_DIR"), "/simd.rs"));

/// The most lanes that an ISA may have.
pub const MAX_LANES: usize = 64;

/// An instruction set.
pub trait Simd: Copy {
    /// The 32-bit lanes in a vector.
    const LANES: usize;
    /// How many vectors fit in registers.
    const REGISTERS: usize;
    /// Whether `load_bytes` and `store_bytes` are instructions.
    const MASKS_BYTES: bool;
    /// The profile in the ISA's spec.
    const PROFILE: CpuProfile;
    /// A vector of `f32`.
    type F32: F32Ops<Isa = Self>;
    /// A vector of `u32`.
    type U32: U32Ops<Isa = Self>;
    /// A vector of `f64`, with half the lanes or one.
    type F64: FloatOps<Isa = Self, Element = f64>;
    /// One truth value for each lane.
    type Mask: Copy;

    /// Runs `routine` in a function of its own, with this ISA's features on.
    ///
    /// # Safety
    /// The CPU must run this ISA, and `routine`'s contract must hold.
    unsafe fn run<R: Routine>(routine: R) -> R::Output;

    /// The mask that is set where the first `LANES` of `lanes` are.
    ///
    /// # Safety
    /// The CPU must run this ISA.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn mask_from_lanes(lanes: &[bool]) -> Self::Mask {
        let mut ones = [0.0; MAX_LANES];
        for i in 0..Self::LANES {
            ones[i] = f32::from(lanes[i]);
        }
        Self::F32::from_slice(&ones).greater(Self::F32::splat(0.0))
    }

    /// The lanes of `mask`, followed by `false`.
    ///
    /// # Safety
    /// The CPU must run this ISA.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn mask_to_lanes(mask: Self::Mask) -> [bool; MAX_LANES] {
        let ones = Self::F32::select(mask, Self::F32::splat(1.0), Self::F32::splat(0.0)).to_lanes();
        let mut lanes = [false; MAX_LANES];
        for i in 0..Self::LANES {
            lanes[i] = ones.as_ref()[i] != 0.0;
        }
        lanes
    }
}

/// Vector code that can run on any ISA.
pub trait Routine {
    /// The result.
    type Output;

    /// The code. When optimising it must be `inline(always)`, or its operations become calls.
    ///
    /// # Safety
    /// The CPU must run `S`. An implementation may ask for more.
    unsafe fn run<S: Simd>(self) -> Self::Output;
}

/// A register of plain numbers.
///
/// # Safety
/// `Self` must have the bytes of `Self::Lanes`, an array of `LANES` elements, and every bit
/// pattern must be valid.
pub unsafe trait Vector: Copy {
    /// The number of elements.
    const LANES: usize;
    /// The ISA that it belongs to.
    type Isa: Simd;
    /// The type of a lane.
    type Element: Copy;
    /// The lanes as an array.
    type Lanes: Copy + AsRef<[Self::Element]>;

    /// The lanes, in memory order.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn to_lanes(self) -> Self::Lanes {
        // SAFETY: the trait's contract.
        unsafe { transmute_copy(&self) }
    }

    /// The vector of these lanes.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn from_lanes(lanes: Self::Lanes) -> Self {
        // SAFETY: the trait's contract.
        unsafe { transmute_copy(&lanes) }
    }

    /// The vector of the first `LANES` of `lanes`. Panics if there are fewer.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn from_slice(lanes: &[Self::Element]) -> Self {
        // SAFETY: the slice has just been cut to the vector's size, and any bits are valid.
        unsafe { lanes[..Self::LANES].as_ptr().cast::<Self>().read_unaligned() }
    }

    /// The same bits as another vector of the same size.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn cast<V: Vector>(self) -> V {
        const { assert!(size_of::<V>() == size_of::<Self>()) };
        // SAFETY: the sizes are equal, and any bits are valid.
        unsafe { transmute_copy(&self) }
    }
}

/// A type that products are summed in.
pub trait Sum: Copy + Default + PartialEq + core::fmt::Debug + 'static {
    /// The factor that changes nothing.
    const ONE: Self;

    /// The nearest value.
    fn from_f64(value: f64) -> Self;
}

macro_rules! sums {
    ($($sum:ty),*) => {$(
        impl Sum for $sum {
            const ONE: Self = 1 as $sum;

            #[cfg_attr(not(unoptimized), inline(always))]
            fn from_f64(value: f64) -> Self {
                value as $sum
            }
        }
    )*};
}
sums!(f32, f64, u32);

pub(crate) struct IsaInfo {
    pub name: &'static str,
    pub lanes: usize,
    #[cfg_attr(not(feature = "elementwise"), allow(dead_code))]
    pub masks_bytes: bool,
    pub profile: CpuProfile,
    pub detect: fn() -> bool,
}
