//! The image operators against their definitions.

mod arithmetic;
mod pixels;
mod planes;

use crate::support::{self, Rng, Sample};
use rand::RngExt;
use std::fmt::Debug;
use ukern::{Number, Overflow};

const OVERFLOWS: [Overflow; 2] = [Overflow::Saturate, Overflow::Wrap];

trait Pixel: Number + Sample + Into<i64> + Debug {
    const BOUNDS: [i64; 2];

    fn wrap(value: i64) -> Self;

    fn narrow(value: i64, overflow: Overflow) -> Self {
        let [min, max] = Self::BOUNDS;
        Self::wrap(if overflow == Overflow::Wrap { value } else { value.clamp(min, max) })
    }

    /// Every value, or in a short run a part of them.
    fn all() -> Vec<Self> {
        let step = if support::is_short() { 17 } else { 1 };
        (Self::BOUNDS[0]..=Self::BOUNDS[1]).step_by(step).map(Self::wrap).collect()
    }

    /// Every byte. Of a wider type, the extremes and as many values of all sizes.
    fn some(rng: &mut Rng) -> Vec<Self> {
        let [min, max] = Self::BOUNDS;
        if size_of::<Self>() == 1 {
            return Self::all();
        }
        let any = |rng: &mut Rng| rng.random_range(min..=max) >> rng.random_range(0..16);
        let corners =
            [min, min + 1, max, 0, -1, 1, 2, 127, 128, 255, -255, 256, -256, 257, -257, 16384];
        let any = (0..if support::is_short() { 3 } else { 120 }).map(|_| any(rng));
        corners.into_iter().chain(any).map(Self::wrap).collect()
    }
}

macro_rules! pixels {
    ($($type:ty),*) => {$(
        impl Pixel for $type {
            const BOUNDS: [i64; 2] = [Self::MIN as i64, Self::MAX as i64];

            fn wrap(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}
pixels!(u8, u16, i16, u32, i32);

/// Every pair of some values, as two images.
struct Pairs<A, B>(Vec<A>, Vec<B>);

impl<A: Pixel, B: Pixel> Pairs<A, B> {
    fn of(a: &[A], b: &[B]) -> Self {
        let (a, b) = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b))).unzip();
        Self(a, b)
    }

    fn map<Y>(&self, function: impl Fn(i64, i64) -> Y) -> Vec<Y> {
        self.0.iter().zip(&self.1).map(|(&a, &b)| function(a.into(), b.into())).collect()
    }

    fn views(&self) -> (ukern::View<'_, A, 1>, ukern::View<'_, B, 1>) {
        (row(&self.0), row(&self.1))
    }
}

fn row<T>(pixels: &[T]) -> ukern::View<'_, T, 1> {
    ukern::View::new(pixels, [pixels.len()]).unwrap()
}

/// Checks that `$operator` turns `$x` into the row `$want` on every ISA.
macro_rules! assert_gives {
    ($operator:expr, $x:expr, $want:expr) => {{
        let want = $want;
        for isa in $crate::support::isas() {
            let (operator, mut y) = ($operator.isa(isa), want.clone());
            y.fill($crate::support::Sample::UNWRITTEN);
            operator.run($x, ukern::ViewMut::new(&mut y, [want.len()]).unwrap()).unwrap();
            $crate::support::assert_same("y", &y, &want, &operator);
        }
    }};
}
use assert_gives;
