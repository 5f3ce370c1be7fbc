//! Moves between layouts.

use crate::{
    geometry::{LAYOUTS, any_image, arrange, to_nhwc},
    harness::{cases, pick, ways},
    near::run,
    support::{Rng, Sample},
    tensor::Tensor,
};
use rand::RngExt;
use ukern::{Element, Transpose};

fn check<T: Element + Sample>(rng: &mut Rng) {
    let (from, to, mut image) = (pick(rng, &LAYOUTS), pick(rng, &LAYOUTS), any_image(rng));
    // Some fill several stages.
    if rng.random_bool(0.04) {
        image[pick(rng, &[1, 2, 3])] *= 40;
    }
    let x = Tensor::input(arrange(from, image), rng, T::any);
    let mut y = Tensor::output(arrange(to, image), rng)
        .expecting(|at| x.at(arrange(from, to_nhwc(to, at))));
    for (isa, call) in ways(rng) {
        let operator = Transpose::new(from, to).isa(isa);
        let outcome = run!(call, operator, operator.plan(x.shape), (x.view()), &mut y);
        let in_task = |output| [0, 1, 3].map(|axis| to_nhwc(to, output)[axis]);
        y.check_share("y", &outcome, in_task, &(operator, call, &x));
    }
}

#[test]
fn any_images() {
    cases(1_000, check::<f32>);
    cases(500, check::<u16>);
    cases(500, check::<u8>);
}
