//! The operators that choose, move or convert elements.

use super::{Case, Outcome, calls::Value, drivers, ways};
use crate::{geometry::to_nhwc, heap};
use rand::RngExt;
use ukern::{Argmaxpool, Element, Im2col, IndexKind, InsertZeros, Unpool, ViewMut};

drivers!(
    argmaxpool,
    unpool,
    im2col,
    insert_zeros,
    #[cfg(feature = "half")]
    convert
);

fn argmaxpool(case: &mut Case) -> Outcome {
    let (layout, geometry, shape) = (case.layout(), case.geometry(), case.shape());
    let pool = Argmaxpool::new(layout, geometry.window()).ceil(case.flag()).isa(case.isa);
    let pool = pool.index(case.pick(&[IndexKind::Plane, IndexKind::Tap]));
    let plan = case.note(pool).plan(shape)?;
    assert!(plan.kernel().is_supported());
    case.each_output_takes(&geometry.most_real_taps(to_nhwc(layout, shape)));
    let (x, shape) = (case.input(shape)?, plan.output_shape());

    // The two outputs take turns to be watched.
    fn other<T: Copy + Default>(shape: [usize; 4]) -> Vec<T> {
        let len = shape.iter().product();
        heap::limited(usize::MAX, || vec![T::default(); if len < 1 << 20 { len } else { 0 }])
    }
    if case.flag() {
        case.writes::<f32, 4>(
            shape,
            ways!(pool, plan, |y| (x.view(), y, ViewMut::new(&mut other::<u32>(shape), shape)?)),
        )
    } else {
        case.writes::<u32, 4>(
            shape,
            ways!(pool, plan, |y| (x.view(), ViewMut::new(&mut other::<f32>(shape), shape)?, y)),
        )
    }
}

fn unpool(case: &mut Case) -> Outcome {
    let (layout, size, shape) = (case.layout(), case.shape(), case.shape());
    let unpool = case.note(Unpool::new(layout, size).isa(case.isa));
    let plan = unpool.plan(shape)?;
    let [_, height, width, _] = to_nhwc(layout, shape);
    let plane = u32::try_from(size[0] * size[1]).unwrap_or(u32::MAX);
    case.each_output_takes(&[(height * width).div_ceil(plane.max(1) as usize)]);
    let last = case.pick(&[plane.saturating_sub(1), plane.saturating_sub(1), plane, u32::MAX]);
    let (x, index) = (case.input(shape)?, case.input_of(shape, |rng| rng.random_range(0..=last))?);
    case.writes::<f32, 4>(plan.output_shape(), ways!(unpool, plan, |y| (x.view(), index.view(), y)))
}

fn im2col(case: &mut Case) -> Outcome {
    fn of<T: Value + Element>(case: &mut Case) -> Outcome {
        let patches = Im2col::new(case.layout(), case.geometry().window());
        let patches = patches.inflate(case.pair(&[1, 1, 1, 2, 3])).pad_value(T::UNWRITTEN);
        let (patches, shape) = (case.note(patches.isa(case.isa)), case.shape());
        let (plan, x) = (patches.plan(shape)?, case.input(shape)?);
        case.writes::<T, 3>(plan.output_shape(), ways!(patches, plan, |y| (x.view(), y)))
    }
    case.pick::<super::Driver>(&[of::<u8>, of::<u16>, of::<f32>])(case)
}

fn insert_zeros(case: &mut Case) -> Outcome {
    fn of<T: Value + Element>(case: &mut Case) -> Outcome {
        let spread = InsertZeros::new(case.pair(&[1, 2, 2, 3, 4, 9])).isa(case.isa);
        let (spread, shape) = (case.note(spread), case.shape());
        let (plan, x) = (spread.plan(shape)?, case.input(shape)?);
        case.writes::<T, 2>(plan.output_shape(), ways!(spread, plan, |y| (x.view(), y)))
    }
    case.pick::<super::Driver>(&[of::<u8>, of::<u16>, of::<f32>])(case)
}

#[cfg(feature = "half")]
fn convert(case: &mut Case) -> Outcome {
    use ukern::{Convert, bf16, f16};
    let shape = case.shape();
    if case.flag() {
        let narrow = Convert::<f32, f16>::new().isa(case.isa);
        let (plan, x) = (narrow.plan(shape)?, case.input(shape)?);
        case.writes::<f16, 2>(shape, ways!(narrow, plan, |y| (x.view(), y)))
    } else {
        let widen = Convert::<bf16, f32>::new().isa(case.isa);
        let (plan, x) = (widen.plan(shape)?, case.input(shape)?);
        case.writes::<f32, 2>(shape, ways!(widen, plan, |y| (x.view(), y)))
    }
}
