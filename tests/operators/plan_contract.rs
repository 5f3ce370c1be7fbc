//! Every plan as a `Plan` and an `Execute`, and its task as a trait object.

use crate::{
    harness::run_planned,
    support::{Sample, assert_same},
};
use ukern::*;

const SHAPE: [usize; 4] = [2, 6, 6, 4];
const LEN: usize = 288;
const MATRIX: [usize; 2] = [24, 12];

/// Runs `$plan`, whose output is of `$Y`, directly and then as boxed parts in reverse order. Both must
/// write the same bits to all of the output.
macro_rules! check_plan {
    ($Y:ty, $rank:literal, $plan:expr, $inputs:expr, $family:literal $(,)?) => {{
        let plan = $plan;
        let info: &dyn Plan = &plan;
        assert_eq!((info.isa(), info.kernel().family()), (Isa::best()?, $family));
        let shape: [usize; $rank] = info.output_shape().try_into().unwrap();
        let [mut expected, mut actual] =
            [<$Y>::default(), <$Y>::UNWRITTEN].map(|value| vec![value; shape.iter().product()]);
        let plan: &dyn Execute<_, ViewMut<$Y, $rank>> = &plan;
        let y = ViewMut::new(&mut expected, shape)?;
        run_planned(info.scratch_bytes(), |scratch| plan.run($inputs, y, scratch))?;
        run_in_reverse(plan.task($inputs, ViewMut::new(&mut actual, shape)?)?)?;
        assert_same("y", &actual, &expected, &stringify!($plan));
    }};
}

fn run_in_reverse(task: Box<dyn DynTask + '_>) -> Result<()> {
    let position = task.extent()[1] / 2;
    let (before, after) = task.boxed().split_at(1, position)?;
    let parts = Vec::from_iter(before.split(3).chain([after]));
    parts.into_iter().rev().try_for_each(|part| part.run(&mut Scratch::new()))
}

fn make_values<T>(from_index: fn(usize) -> T) -> [T; LEN] {
    std::array::from_fn(|index| from_index(index * 7 % 23))
}

#[test]
fn float_plans() -> Result<()> {
    let (values, indices) = (make_values(|i| i as f32), make_values(|i| i as u32));
    let (x, matrix, table) =
        (View::new(&values, SHAPE)?, View::new(&values, MATRIX)?, &values[1..5]);
    let (nhwc, window) = (Layout::Nhwc, Window::new([2, 2]));
    let conv = Conv::new(nhwc, window).algorithm(ConvAlgorithm::IndirectGemm);
    let filters = conv.pack(FilterLayout::Ohwi, x.reshape([18, 2, 2, 4])?)?;
    check_plan!(f32, 4, conv.plan(SHAPE, &filters)?, ConvOperands::new(x), "gemm");
    check_plan!(
        f32,
        2,
        Gemm::<f32>::new().plan([24, 24, 12])?,
        (matrix, matrix.transposed()),
        "gemm",
    );
    check_plan!(f32, 2, FullyConnected::new().plan(MATRIX, 24)?, (matrix, matrix, None), "gemm",);
    check_plan!(f32, 4, Pool::new(PoolKind::Max, nhwc, window).plan(SHAPE)?, x, "pool");
    check_plan!(
        f32,
        4,
        Unpool::new(nhwc, [5, 5]).plan(SHAPE)?,
        (x, View::new(&indices, SHAPE)?),
        "unpool",
    );
    check_plan!(f32, 4, Softmax::new(3).plan(SHAPE)?, x, "normalize");
    check_plan!(f32, 4, LayerNorm::new(1e-5).plan(SHAPE)?, (x, table, table), "normalize");
    check_plan!(f32, 4, RmsNorm::new(1e-5).plan(SHAPE)?, (x, table), "normalize");
    check_plan!(f32, 4, BatchNorm::new(nhwc, table, table).plan(SHAPE)?, x, "elementwise");
    let response = LocalResponseNorm::new(LocalResponseKind::CrossMap, nhwc, 3);
    check_plan!(f32, 4, response.plan(SHAPE)?, x, "local_response");
    check_plan!(f32, 4, Activation::new(Function::Silu).plan(SHAPE)?, x, "elementwise");
    check_plan!(
        f32,
        4,
        Arithmetic::<(f32, f32), f32>::new(Operation::Add).plan(SHAPE)?,
        (x, x),
        "elementwise",
    );
    check_plan!(f32, 3, Im2col::<f32>::new(nhwc, window).plan(SHAPE)?, x, "im2col");
    check_plan!(f32, 4, Transpose::<f32>::new(nhwc, Layout::Nchw).plan(SHAPE)?, x, "transpose",);
    check_plan!(f32, 2, InsertZeros::<f32>::new([2, 2]).plan(MATRIX)?, matrix, "spread");
    check_plan!(f16, 4, Convert::<f32, f16>::new().plan(SHAPE)?, x, "convert");
    Ok(())
}

#[test]
fn integer_plans() -> Result<()> {
    let (values, pixels) = (make_values(|i| i as i8 - 11), make_values(|i| i as u8));
    let (x, matrix, image) =
        (View::new(&values, SHAPE)?, View::new(&values, MATRIX)?, View::new(&pixels, MATRIX)?);
    let (nhwc, window, pair) = (Layout::Nhwc, Window::new([2, 2]), (matrix, matrix.transposed()));
    let conv = QConv::<i8, i32>::new(nhwc, window).algorithm(ConvAlgorithm::IndirectGemm);
    let filters = conv.pack(FilterLayout::Ohwi, x.reshape([18, 2, 2, 4])?)?;
    check_plan!(i32, 4, conv.plan(SHAPE, &filters)?, x, "gemm");
    let conv = Fixed::new(Conv::new(nhwc, window).algorithm(ConvAlgorithm::IndirectGemm), 4);
    check_plan!(i8, 4, conv.plan(SHAPE, &filters, None)?, x, "gemm");
    check_plan!(i32, 2, QGemm::<i8, i32>::new().plan([24, 24, 12])?, pair, "gemm");
    check_plan!(i8, 2, Fixed::new(Gemm::new(), 4).plan([24, 24, 12])?, pair, "gemm");
    check_plan!(
        i8,
        2,
        Fixed::new(FullyConnected::new(), 4).plan(MATRIX, 24)?,
        (matrix, matrix, None),
        "gemm",
    );
    check_plan!(i8, 4, Fixed::new(Softmax::new(3), 4).plan(SHAPE)?, x, "normalize");
    check_plan!(u8, 2, Box3x3::new(Border::Replicate).plan(MATRIX)?, image, "box3x3");
    check_plan!(u32, 2, Integral::new().plan(MATRIX)?, image, "integral");
    Ok(())
}

#[test]
fn several_outputs_are_a_tuple() -> Result<()> {
    let plan = Argmaxpool::new(Layout::Nchw, Window::new([1, 2])).plan([1, 1, 1, 3])?;
    let (x, mut y, mut index) =
        (View::new(&[1.0, 5.0, 2.0], [1, 1, 1, 3])?, [0.0_f32; 2], [0_u32; 2]);
    let outputs = (ViewMut::new(&mut y, [1, 1, 1, 2])?, ViewMut::new(&mut index, [1, 1, 1, 2])?);
    Execute::run(&plan, x, outputs, &mut Scratch::new())?;
    assert_eq!((y, index), ([5.0; 2], [1; 2]));
    Ok(())
}
