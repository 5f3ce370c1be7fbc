//! One packing serves any M, and only its own ISA.

use crate::{
    errors::{assert_refused, repeated, untouched},
    real::{Real, every_pair},
    support::{assert_same, isas},
};
use ukern::{ErrorKind::Invalid, Gemm, Isa, Multiply, View, ViewMut};

#[test]
fn any_number_of_rows() {
    fn check<A: Real + Multiply<B, Output: Real>, B: Real>(isa: Isa) {
        let ([k, n], one) = ([37, 70], A::nearest(1.0));
        let operator = Gemm::<A, B>::new().isa(isa);
        let packed = {
            let b = Vec::from_iter((0..n).map(|column| B::nearest((column % 11) as f64))).repeat(k);
            operator.pack(View::new(&b, [k, n]).unwrap()).unwrap()
        };
        assert_eq!((packed.shape(), packed.isa()), ([k, n], isa));
        assert!(packed.bytes() >= k * n * size_of::<B>());

        let row = Vec::from_iter((0..n).map(|column| Real::nearest((column % 11 * k) as f64)));
        for m in (0..15).chain([49, 200]) {
            let mut y = vec![A::Output::default(); m * n];
            let output = ViewMut::new(&mut y, [m, n]).unwrap();
            operator.run((repeated(&one, [m, k]), &packed), output).unwrap();
            assert_same("y", &y, &row.repeat(m), &(operator, m));
        }
    }
    for isa in isas() {
        every_pair!(check).iter().for_each(|check| check(isa));
    }
}

#[test]
fn another_isa_is_refused() {
    for isa in Isa::supported().filter(|&isa| isa != Isa::SCALAR) {
        let (operator, ones) = (Gemm::<f32>::new(), repeated(&1.0, [2, 2]));
        let packed = operator.isa(isa).pack(ones).unwrap();
        let run = |y: ViewMut<f32, 2>| operator.isa(Isa::SCALAR).run((ones, &packed), y);
        assert_refused(untouched([2, 2], run), Invalid, "b");

        #[cfg(feature = "int8")]
        {
            let (operator, ones) = (ukern::QGemm::<i8, i32>::new(), repeated(&1, [2, 2]));
            let packed = operator.isa(Isa::SCALAR).pack(ones).unwrap();
            let run = |y: ViewMut<i32, 2>| operator.isa(isa).run((ones, &packed), y);
            assert_refused(untouched([2, 2], run), Invalid, "b");
        }
    }
}

#[test]
fn another_shape_is_refused() {
    let operator = Gemm::<f32>::new();
    let packed = operator.pack(repeated(&1.0, [3, 2])).unwrap();
    let run = |y: ViewMut<f32, 2>| operator.run((repeated(&1.0, [2, 4]), &packed), y);
    assert_refused(untouched([2, 2], run), Invalid, "b");
}
