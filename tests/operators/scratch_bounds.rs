//! The bound that each plan's `scratch_bytes` documents, on ordinary and extreme shapes.
//!
//! Planning needs no tensors. The other tests check that a run takes no more than `scratch_bytes`.

use crate::{
    geometry::{Geometry, LAYOUTS, huge},
    harness::pick,
    real::{Real, every_pair},
    support::{self, Rng},
};
use rand::RngExt;
use std::{array, fmt::Debug};
use ukern::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// The GEMMs document a bound by their cache blocks, which is at most this.
const GEMM_BOUND: usize = 8 * MIB;

/// Calls `check_case` on each ISA. It returns an error for a shape that the operator rejects.
fn check_cases(mut check_case: impl FnMut(Isa, &mut Rng) -> Result<()>) {
    let mut rng = support::rng(support::seed());
    let case_count = if support::is_short() { 500 } else { 20_000 };
    for isa in support::isas() {
        let valid_count = (0..case_count).filter(|_| check_case(isa, &mut rng).is_ok()).count();
        assert!(valid_count > case_count / 20, "only {valid_count} cases were valid on {isa}");
    }
}

#[track_caller]
fn assert_within(bytes: usize, bound: usize, context: &dyn Debug) {
    assert!(bytes <= bound, "scratch_bytes is {bytes}, expected at most {bound}, in {context:?}");
}

/// Plans `$operator`, and checks the plan's scratch against `$bound`.
macro_rules! check_plan {
    ($operator:expr, ($($argument:expr),*), $bound:expr) => {{
        let operator = $operator;
        let bytes = operator.plan($($argument),*)?.scratch_bytes();
        assert_within(bytes, $bound, &(operator, $($argument),*));
    }};
}

fn draw_size(rng: &mut Rng) -> usize {
    let bits = match rng.random_range(0..20) {
        0 => return pick(rng, &[0, usize::MAX]).min(huge(rng)),
        1..9 => rng.random_range(0..4),
        9..17 => rng.random_range(3..13),
        _ => rng.random_range(12..28),
    };
    pick(rng, &[0, 0, 1]) * rng.random_range(0..1_usize << bits) + (1 << bits)
}

fn draw_shape<const R: usize>(rng: &mut Rng) -> [usize; R] {
    array::from_fn(|_| draw_size(rng))
}

fn draw_window(rng: &mut Rng) -> Window {
    let (kernel, huge) = (draw_shape::<2>(rng).map(|size| size.max(1)), huge(rng));
    let full_padding = Padding::Explicit(array::from_fn(|side| kernel[side % 2] - 1));
    match rng.random_range(0..6) {
        0 => Geometry::any(rng).window(),
        1 => Geometry::extreme(rng, huge).window(),
        2 => Window::new(kernel).stride(draw_shape(rng)).dilation(draw_shape(rng)),
        3 => Window::new(kernel).stride(draw_shape(rng)).padding(Padding::Same),
        _ => Window::new(kernel).padding(pick(rng, &[Padding::Valid, Padding::Same, full_padding])),
    }
}

#[test]
fn gemms() {
    fn check_gemm<A: Multiply<B>, B: Real>(isa: Isa, shape: [usize; 3]) -> Result<()> {
        let bytes = Gemm::<A, B>::new().isa(isa).plan(shape)?.scratch_bytes();
        assert_within(bytes, GEMM_BOUND, &(std::any::type_name::<(A, B)>(), isa, shape));
        Ok(())
    }
    check_cases(|isa, rng| {
        let shape = draw_shape(rng);
        every_pair!(check_gemm).into_iter().try_for_each(|check| check(isa, shape))?;
        #[cfg(feature = "layers")]
        check_plan!(FullyConnected::new().isa(isa), ([shape[0], shape[2]], shape[1]), GEMM_BOUND);
        #[cfg(feature = "int8")]
        check_plan!(QGemm::<u8, i32>::new().isa(isa), (shape), GEMM_BOUND);
        #[cfg(feature = "fixed")]
        {
            check_plan!(Fixed::new(Gemm::<f32>::new().isa(isa), 4), (shape), GEMM_BOUND);
            let layer = Fixed::new(FullyConnected::new().isa(isa), 4);
            check_plan!(layer, ([shape[0], shape[2]], shape[1]), GEMM_BOUND);
        }
        Ok(())
    });
}

#[test]
fn argmaxpool() {
    check_cases(|isa, rng| {
        let (layout, shape) = (pick(rng, &LAYOUTS), draw_shape(rng));
        check_plan!(Argmaxpool::new(layout, draw_window(rng)).isa(isa), (shape), 2 * MIB - 1);
        Ok(())
    });
}

#[test]
fn pooling_with_more_outputs_than_inputs() -> Result<()> {
    let (window, shape) =
        (Window::new([57; 2]).padding(Padding::Explicit([56; 4])), [1, 128, 8, 8]);
    for isa in support::isas() {
        check_plan!(Argmaxpool::new(Layout::Nchw, window).isa(isa), (shape), 2 * MIB - 1);
        #[cfg(feature = "layers")]
        check_plan!(Pool::new(PoolKind::Max, Layout::Nchw, window).isa(isa), (shape), 2 * MIB - 1);
    }
    Ok(())
}

#[test]
fn im2col() {
    check_cases(|isa, rng| {
        let (layout, shape) = (pick(rng, &LAYOUTS), draw_shape(rng));
        check_plan!(Im2col::<f32>::new(layout, draw_window(rng)).isa(isa), (shape), 33 * KIB - 1);
        Ok(())
    });
}

/// One pointwise operator stands for all those that return an `ElementwisePlan`.
#[test]
fn operators_without_scratch() {
    check_cases(|isa, rng| {
        let (layout, image, plane) = (pick(rng, &LAYOUTS), draw_shape(rng), draw_shape(rng));
        #[cfg(feature = "half")]
        check_plan!(Convert::<f32, f16>::new().isa(isa), (plane), 0);
        #[cfg(feature = "layers")]
        check_plan!(Transpose::<f32>::new(layout, pick(rng, &LAYOUTS)).isa(isa), (image), 0);
        #[cfg(feature = "elementwise")]
        {
            check_plan!(Arithmetic::<(f32, f32), f32>::new(Operation::Add).isa(isa), (image), 0);
            let shape = crate::geometry::arrange(layout, [image[0], image[1], image[2], 1]);
            check_plan!(BatchNorm::new(layout, &[0.0], &[1.0]).isa(isa), (shape), 0);
        }
        check_plan!(InsertZeros::<f32>::new(draw_shape(rng)).isa(isa), (plane), 0);
        check_plan!(Unpool::new(layout, plane).isa(isa), (image), 0);
        Ok(())
    });
}

#[cfg(feature = "layers")]
#[test]
fn pooling() {
    check_cases(|isa, rng| {
        let (layout, shape, window) = (pick(rng, &LAYOUTS), draw_shape(rng), draw_window(rng));
        let pool = Pool::new(PoolKind::Average, layout, window).ceil(rng.random());
        let pool = pick(rng, &[pool, pool, pool, Pool::global(PoolKind::L2, layout)]).isa(isa);
        check_plan!(pool, (shape), 2 * MIB - 1);
        #[cfg(feature = "fixed")]
        check_plan!(Fixed::new(pool, 4), (shape), 6 * MIB - 1);
        Ok(())
    });
}

#[cfg(feature = "layers")]
#[test]
fn softmax_and_norms() {
    check_cases(|isa, rng| {
        let (shape, softmax) =
            (draw_shape::<4>(rng), Softmax::new(rng.random_range(0..4)).isa(isa));
        check_plan!(softmax, (shape), 16 * KIB);
        check_plan!(LayerNorm::new(0.0).isa(isa), (shape), 16 * KIB);
        check_plan!(RmsNorm::new(0.0).isa(isa), (shape), 16 * KIB);
        #[cfg(feature = "fixed")]
        check_plan!(Fixed::new(softmax, 4), (shape), 6 * MIB - 1);
        Ok(())
    });
}

#[cfg(feature = "layers")]
#[test]
fn local_response() {
    use LocalResponseKind::{CrossMap, InMap1d, InMap2d};
    check_cases(|isa, rng| {
        let kind = pick(rng, &[CrossMap, InMap1d, InMap2d]);
        let (layout, shape, size) = (pick(rng, &LAYOUTS), draw_shape(rng), draw_size(rng) | 1);
        let norm = LocalResponseNorm::new(kind, layout, size).isa(isa);
        check_plan!(norm, (shape), 3 * MIB);
        #[cfg(feature = "fixed")]
        {
            let image = crate::geometry::to_nhwc(layout, shape);
            let axes = match kind {
                CrossMap => 3..4,
                InMap1d => 2..3,
                _ => 1..3,
            };
            let tap_count: usize = image[axes].iter().map(|&len| len.min(size)).product();
            check_plan!(Fixed::new(norm, 4), (shape), 6 * MIB - 1 + 8 * tap_count);
        }
        Ok(())
    });
}

#[cfg(feature = "vision")]
#[test]
fn box_filter_and_integral() {
    check_cases(|isa, rng| {
        let shape @ [rows, columns] = draw_shape(rng);
        check_plan!(Integral::new().isa(isa), (shape), 14 * MIB / 10);
        let bound = 11 * MIB / 10 + if columns > 8192 { rows } else { 0 };
        check_plan!(Box3x3::new(Border::Constant(1)).isa(isa), (shape), bound);
        Ok(())
    });
}
