//! `Box3x3` and `Integral`, on any shapes and strides.

use crate::{
    elementwise::run,
    errors::{assert_refused, repeated, untouched},
    harness::{cases, pick, ways},
    support::{self, Rng, Sample, neighbour},
    tensor::{Storage, Tensor, positions},
};
use rand::RngExt;
use ukern::{
    Border, Box3x3,
    ErrorKind::{Invalid, TooLarge},
    InPlace, Integral, Rounding, View, ViewMut,
};

/// Images of several bands of rows, and rows of several vectors.
fn any_shape(rng: &mut Rng) -> [usize; 2] {
    loop {
        let shape = [(); 2]
            .map(|()| pick(rng, &[0, 1, 1, 2, 3, 5, 17, 33, 63, 64, 65, 66, 129, 131, 300, 1100]));
        if shape[0] * shape[1] < 10_000 {
            return shape;
        }
    }
}

fn by_rows([row, _]: [usize; 2]) -> [usize; 3] {
    [0, row, 0]
}

fn mean(x: &Tensor<u8, 2>, [row, column]: [usize; 2], border: Border, rounding: Rounding) -> u8 {
    let pixel = |tap: usize| {
        let in_row =
            |row| neighbour(border, column + tap % 3, x.shape[1], |column| x.at([row, column]));
        u32::from(neighbour(border, row + tap / 3, x.shape[0], in_row))
    };
    let sum: u32 = (0..9).map(pixel).sum();
    (if rounding == Rounding::TowardZero { sum / 9 } else { (2 * sum + 9) / 18 }) as u8
}

#[test]
fn box_filter_on_any_strides_and_in_place() {
    cases(250, |rng| check_box_filter(any_shape(rng), rng));
}

#[test]
fn wide_images_are_processed_in_strips() {
    cases(30, |rng| {
        let shape =
            [pick(rng, &[1, 2, 3, 5]), pick(rng, &[8192, 8193, 8194, 8195, 16_385, 16_500])];
        check_box_filter(shape, rng);
        check_integral(shape, rng);
    });
    cases(if support::is_short() { 0 } else { 2 }, |rng| {
        check_box_filter([66, 8200], rng);
        check_integral([66, 4100], rng);
    });
}

fn check_box_filter(shape: [usize; 2], rng: &mut Rng) {
    let constant = Border::Constant(rng.random());
    let border = pick(rng, &[constant, Border::Replicate, Border::Reflect101]);
    let rounding = pick(rng, &[Rounding::TowardZero, Rounding::HalfUp, Rounding::HalfEven]);
    let (x, own) = (
        Tensor::input(shape, rng, u8::any),
        Tensor::new(shape, Storage::of_output(rng), rng, u8::any),
    );
    let mut y = Tensor::output(shape, rng).expecting(|at| mean(&x, at, border, rounding));
    let means: Vec<_> = positions(shape).map(|at| mean(&own, at, border, rounding)).collect();
    let mut own = own.expecting(|[row, column]| means[row * shape[1] + column]);
    for (isa, call) in ways(rng) {
        let filter = Box3x3::new(border).rounding(rounding).isa(isa);
        let outcome = run!(filter, call, x.view(), y.uninit);
        y.check_share("y", &outcome, by_rows, &(filter, &x, call));
        let outcome = run!(filter, call, InPlace, own.view);
        own.check_share("in place", &outcome, |_| [0; 3], &(filter, call));
    }
}

/// The middle row's windows have every sum from 3 to 2295.
#[test]
fn box_filter_divides_every_sum() {
    let columns = 3 * 256;
    for start in 0..3 {
        let pixel = |at: usize| ((3 * (at % columns) + at / columns + start) / 9).min(255) as u8;
        let mut next = 0..;
        let mut x = Tensor::new([3, columns], Storage::Dense, &mut support::rng(0), |_| 0);
        let skipped = x.buffer.len() - 3 * columns;
        x.buffer[skipped..].fill_with(|| pixel(next.next().unwrap()));
        for rounding in [Rounding::TowardZero, Rounding::HalfUp] {
            let output = Tensor::output(x.shape, &mut support::rng(0));
            let mut y = output.expecting(|at| mean(&x, at, Border::Replicate, rounding));
            for isa in support::isas() {
                Box3x3::new(Border::Replicate)
                    .rounding(rounding)
                    .isa(isa)
                    .run(x.view(), y.view())
                    .unwrap();
                y.check("y", &(rounding, isa));
            }
        }
    }
}

#[test]
fn integral_on_any_strides() {
    cases(250, |rng| check_integral(any_shape(rng), rng));
}

fn check_integral(shape: [usize; 2], rng: &mut Rng) {
    let x = Tensor::input(shape, rng, u8::any);
    let (mut columns, mut sum) = (vec![0; shape[1]], 0);
    let mut y = Tensor::output(shape, rng).expecting(|at @ [_, column]| {
        columns[column] += u32::from(x.at(at));
        sum = columns[column] + if column == 0 { 0 } else { sum };
        sum
    });
    for (isa, call) in ways(rng) {
        let outcome = run!(Integral::new().isa(isa), call, x.view(), y.uninit);
        y.check_share("y", &outcome, by_rows, &(&x, isa, call));
    }
}

#[test]
fn integral_wraps() {
    use ukern::{Scratch, Task};
    let (shape @ [rows, columns], white) = ([4200, 4100], vec![255; 4100]);
    let (x, mut y) = (View::strided(&white, shape, [0, 1]).unwrap(), vec![0; rows * columns]);
    let plan = Integral::new().plan(shape).unwrap();
    let task = plan.task(x, ViewMut::new(&mut y, shape).unwrap()).unwrap();
    task.split_at(1, rows - 2).unwrap().1.run(&mut Scratch::new()).unwrap();
    assert_eq!(u64::from(y[rows * columns - 1]) + (1 << 32), 255 * (rows * columns) as u64);
}

#[test]
fn mistakes_are_named() {
    let (filter, x) = (Box3x3::new(Border::Reflect101), repeated(&0, [2, 3]));
    assert_refused(untouched::<u8, 2>([3, 2], |y| filter.run(x, y)), Invalid, "y");
    assert_refused(untouched::<u32, 2>([2, 4], |y| Integral::new().run(x, y)), Invalid, "y");
    for shape in [[usize::MAX, 2], [1 << (usize::BITS / 2); 2], [2, isize::MAX as usize]] {
        assert_refused(filter.plan(shape), TooLarge, "x");
        assert_refused(Integral::new().plan(shape), TooLarge, "x");
    }
}
