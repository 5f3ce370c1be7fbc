//! The fully connected layer. The product under it has tests of its own.

use crate::{
    harness::{cases, ways},
    near::run,
    support::Sample,
    tensor::Tensor,
};
use rand::RngExt;
use ukern::{FullyConnected, FullyConnectedWeights, View, ViewMut};

#[test]
fn plain_and_packed_weights() {
    cases(300, |rng| {
        let [batch, outputs, depth] = [6, 40, 30].map(|most| rng.random_range(0..most));
        let x = Tensor::input([batch, depth], rng, f32::small);
        let w = Tensor::input([outputs, depth], rng, f32::small);
        let bias: Vec<_> = (0..outputs).map(|_| f32::small(rng)).collect();
        let bias = rng.random_bool(0.7).then_some(&bias[..]);
        let mut y = Tensor::output([batch, outputs], rng).expecting(|[n, o]| {
            let sum = (0..depth).fold(0.0, |sum, k| sum + x.at([n, k]) * w.at([o, k]));
            (sum + bias.map_or(0.0, |bias| bias[o])).clamp(0.5, 20.0)
        });
        for (isa, call) in ways(rng) {
            let layer = FullyConnected::new().clamp(0.5, 20.0).isa(isa);
            let packed = layer.pack(w.view()).unwrap();
            let weights: FullyConnectedWeights =
                if rng.random() { (&packed).into() } else { w.view().into() };
            let plan = layer.plan(x.shape, outputs);
            let outcome = run!(call, layer, plan, (x.view(), weights, bias), &mut y);
            y.check_share("y", &outcome, |[n, o]| [0, n, o], &(isa, call, &x, &w));
        }
    });
}

#[test]
fn errors_name_the_argument() {
    let (data, mut y) = ([1.0; 6], [7.0; 2]);
    let x = View::new(&data[..3], [1, 3]).unwrap();
    for (shape, bias, argument) in [([3, 2], 2, "w"), ([2, 3], 3, "bias"), ([1, 3], 1, "y")] {
        let w = View::new(&data[..shape[0] * shape[1]], shape).unwrap();
        let outputs = ViewMut::new(&mut y, [1, 2]).unwrap();
        let error = FullyConnected::new().run(x, w, Some(&data[..bias]), outputs).unwrap_err();
        assert_eq!((error.argument(), y), (argument, [7.0; 2]));
    }
}
