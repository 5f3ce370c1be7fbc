//! Plans are shared between threads, and scratch memory between plans.

use crate::{
    errors::repeated,
    harness::run_planned,
    heap,
    real::{Real, every_pair},
    support::isas,
};
use std::thread;
use ukern::{
    ArgmaxpoolPlan, Error, Gemm, GemmPlan, Im2colPlan, InsertZerosPlan, Isa, Multiply,
    PackedWeights, Scratch, UnpoolPlan, View, ViewMut,
};

const _: () = {
    const fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<(ArgmaxpoolPlan, UnpoolPlan, GemmPlan, Im2colPlan<u8>, InsertZerosPlan<u8>)>(
    );
    is_send_and_sync::<(View<f32, 4>, ViewMut<f32, 4>, PackedWeights<f32>, Scratch, Error)>();
};

/// Multiplies matrices of ones, whose strides of 0 need packing, and so scratch memory.
fn multiply_ones(size: usize, scratch: &mut Scratch) -> ukern::Result<()> {
    const LARGEST: usize = 100;
    let (ones, mut y) = (repeated(&1.0, [size; 2]), [0.0_f32; LARGEST * LARGEST]);
    let y = &mut y[..size * size];
    Gemm::<f32>::new().plan([size; 3])?.run((ones, ones), ViewMut::new(y, [size; 2])?, scratch)?;
    assert!(y.iter().all(|&sum| sum == size as f32));
    Ok(())
}

#[test]
fn scratch_grows_and_never_shrinks() {
    let mut scratch = Scratch::new();
    let held = [40, 100, 40].map(|size| {
        multiply_ones(size, &mut scratch).unwrap();
        scratch.bytes()
    });
    assert!(held[0] < held[1] && held[1] == held[2], "{held:?}");
}

#[test]
#[should_panic = "outgrew"]
fn too_little_scratch_is_noticed_by_these_tests() {
    run_planned(0, |scratch| multiply_ones(100, scratch)).unwrap();
}

#[test]
fn a_tiny_product_does_not_allocate() {
    fn check<A: Real + Multiply<B, Output: Real>, B: Real>(isa: Isa) {
        let (a, b) = ([A::nearest(1.0); 64], [B::nearest(1.0); 64]);
        let (a, b) = (View::new(&a, [8, 8]).unwrap(), View::new(&b, [8, 8]).unwrap());
        for operands in [(a, b), (a.transposed(), b), (a, b.transposed())] {
            let (mut y, before) = ([A::Output::default(); 64], heap::allocations());
            let operator = Gemm::<A, B>::new().isa(isa);
            operator.run(operands, ViewMut::new(&mut y, [8, 8]).unwrap()).unwrap();
            assert_eq!(heap::allocations(), before, "{operator:?} on {operands:?}");
            assert_eq!(y, [Real::nearest(8.0); 64]);
        }
    }
    for isa in isas() {
        every_pair!(check).iter().for_each(|check| check(isa));
    }
}

#[test]
fn threads_share_a_plan_and_split_an_output() {
    let [m, half, k] = [20, 35, 50];
    let (plan, mut y) =
        (&Gemm::<f32>::new().plan([m, half, k]).unwrap(), vec![0.0_f32; m * 2 * half]);
    let (left, right) = ViewMut::new(&mut y, [m, 2 * half]).unwrap().split_at(1, half).unwrap();
    thread::scope(|scope| {
        for (part, factor) in [(left, &1.0), (right, &2.0)] {
            let operands = (repeated(&1.0, [m, k]), repeated(factor, [k, half]));
            scope.spawn(move || plan.run(operands, part, &mut Scratch::new()).unwrap());
        }
    });
    assert_eq!(y, [vec![50.0; half], vec![100.0; half]].concat().repeat(m));
}
