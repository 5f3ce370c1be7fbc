//! Argmaxpool, with both forms of index, and unpool.

use crate::trial::{Call, Trial};
use ukern::{Argmaxpool, IndexKind, Scratch, Unpool};

pub fn run(trial: &Trial) {
    match trial.case.op.as_str() {
        "argmaxpool" => {
            argmaxpool(trial, IndexKind::Plane, "index");
            argmaxpool(trial, IndexKind::Tap, "tap");
        }
        "unpool" => unpool(trial),
        unknown => panic!("unknown op {unknown:?}"),
    }
}

fn argmaxpool(trial @ Trial { case, .. }: &Trial, kind: IndexKind, index_key: &str) {
    let operator = Argmaxpool::new(case.layout(), case.window())
        .ceil(case.param("ceil"))
        .index(kind)
        .isa(trial.isa);
    let x = trial.input("x");
    let plan = operator.plan(x.shape);
    let shape = plan.clone().map(|plan| plan.output_shape());
    let (mut y, mut index) = (trial.output::<f32, 4>(shape.clone()), trial.output::<u32, 4>(shape));
    let result = match trial.call {
        Call::OneShot => operator.run(x.view(), y.view_mut(), index.view_mut()),
        Call::Planned => plan.and_then(|plan| {
            plan.run(x.view(), y.view_mut(), index.view_mut(), &mut Scratch::new())
        }),
    };
    trial.check(&result, "y", &y);
    trial.check(&result, index_key, &index);
}

fn unpool(trial @ Trial { case, .. }: &Trial) {
    let operator = Unpool::new(case.layout(), case.param("size")).isa(trial.isa);
    let (x, index) = (trial.input("x"), trial.input("index"));
    let plan = operator.plan(x.shape);
    let mut y = trial.output::<f32, 4>(plan.clone().map(|plan| plan.output_shape()));
    let result = match trial.call {
        Call::OneShot => operator.run(x.view(), index.view(), y.view_mut()),
        Call::Planned => plan
            .and_then(|plan| plan.run(x.view(), index.view(), y.view_mut(), &mut Scratch::new())),
    };
    trial.check(&result, "y", &y);
}
