//! `InsertZeros` against its definition.

use crate::{
    harness::{Call, cases, pick, run_planned, ways},
    support::{Rng, Sample},
    tensor::Tensor,
};
use rand::RngExt;
use ukern::{Element, InsertZeros};

fn check<T: Element + Sample>(
    shape: [usize; 2],
    factor @ [down, across]: [usize; 2],
    rng: &mut Rng,
) {
    let x = Tensor::input(shape, rng, T::any);
    let mut y = Tensor::output([shape[0] * down, shape[1] * across], rng).expecting(|[i, j]| {
        if i % down == 0 && j % across == 0 { x.at([i / down, j / across]) } else { T::default() }
    });
    for (isa, call) in ways(rng) {
        let operator = InsertZeros::new(factor).isa(isa);
        let plan = operator.plan(shape).unwrap();
        let bytes = plan.scratch_bytes();
        let outcome = match call {
            Call::OneShot => operator.run(x.view(), y.view()).map(|()| None),
            Call::Planned => {
                run_planned(bytes, |scratch| plan.run(x.view(), y.uninit(), scratch)).map(|()| None)
            }
            Call::Cut(cut) => plan.task(x.view(), y.uninit()).and_then(|task| cut.run(task, bytes)),
        };
        y.check_share("y", &outcome, |[i, j]| [0, i / down, j / across], &(operator, call, &x));
    }
}

#[test]
fn any_factor() {
    cases(800, |rng| {
        let most = pick(rng, &[[5, 5], [9, 40], [60, 40], [3, 3000]]);
        let shape = most.map(|most| rng.random_range(0..most));
        let factor = [rng.random_range(1..4), pick(rng, &[1, 2, 2, 3, 4, 7])];
        let checks = [check::<u8>, check::<u16>, check::<f32>];
        pick(rng, &checks)(shape, factor, rng);
    });
}
