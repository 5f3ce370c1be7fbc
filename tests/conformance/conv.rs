//! Convolution by every algorithm and from either order of weights, and the fully connected layer.

use crate::{
    tensor::{Number, Tensor},
    trial::{Call, Trial},
};
use ukern::{Conv, ConvAlgorithm, ConvOperands, ErrorKind, FilterLayout, Result, Scratch, View};

pub fn run(trial: &Trial) {
    match trial.case.op.as_str() {
        "conv2d" => conv2d(trial),
        #[cfg(feature = "int8")]
        "qconv2d" => quantized::run(trial),
        #[cfg(feature = "layers")]
        "fully_connected" => fully_connected(trial),
        #[allow(unreachable_patterns, reason = "a feature may be off")]
        "qconv2d" | "fully_connected" => {}
        unknown => panic!("unknown op {unknown:?}"),
    }
}

/// Calls `run` with the weights in each order, for the plan's own choice and for each algorithm.
pub fn each_way<W: Number>(
    w: &Tensor<W, 4>,
    mut run: impl FnMut(Option<ConvAlgorithm>, FilterLayout, View<W, 4>),
) {
    let [outputs, inputs, height, width] = w.shape;
    let mut offsets: Vec<_> = (0..w.data.len()).collect();
    offsets.sort_by_key(|&offset| {
        let [o, i, u, v] = w.position(offset);
        [o, u, v, i]
    });
    let ohwi: Vec<_> = offsets.into_iter().map(|offset| w.data[offset]).collect();
    let ohwi = View::new(&ohwi, [outputs, height, width, inputs]).unwrap();
    for algorithm in ConvAlgorithm::ALL.iter().copied().map(Some).chain([None]) {
        for (layout, w) in [(FilterLayout::Oihw, w.view()), (FilterLayout::Ohwi, ohwi)] {
            // A failure shows this.
            println!("by {algorithm:?} from {layout:?}");
            run(algorithm, layout, w);
        }
    }
}

/// Whether a plan was refused for an algorithm that does not serve every convolution.
pub fn does_not_apply<P>(algorithm: Option<ConvAlgorithm>, plan: &Result<P>) -> bool {
    algorithm.is_some_and(|algorithm| algorithm != ConvAlgorithm::IndirectGemm)
        && plan.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported)
}

pub fn convolution(trial @ Trial { case, .. }: &Trial, algorithm: Option<ConvAlgorithm>) -> Conv {
    let mut conv =
        Conv::new(case.layout(), case.window()).groups(case.param("groups")).isa(trial.isa);
    if let Some([low, high]) = case.param::<Option<[f32; 2]>>("clamp") {
        conv = conv.clamp(low, high);
    }
    algorithm.map_or(conv, |algorithm| conv.algorithm(algorithm))
}

fn conv2d(trial: &Trial) {
    let (x, w) = (trial.input("x"), trial.input("w"));
    let bias = trial.optional_input::<f32, 1>("bias");
    let residual = trial.optional_input::<f32, 4>("residual");
    let operands = ConvOperands::new(x.view());
    let operands = bias.as_ref().map_or(operands, |bias| operands.bias(&bias.data));
    let operands =
        residual.as_ref().map_or(operands, |residual| operands.residual(residual.view()));

    each_way(&w, |algorithm, layout, w| {
        let conv = convolution(trial, algorithm);
        let filters = conv.pack(layout, w);
        let plan = filters.clone().and_then(|filters| conv.plan(x.shape, &filters));
        if does_not_apply(algorithm, &plan) {
            return;
        }
        let mut y = trial.output::<f32, 4>(plan.clone().map(|plan| plan.output_shape()));
        let result = match trial.call {
            Call::OneShot => filters.and_then(|filters| conv.run(operands, &filters, y.view_mut())),
            Call::Planned => {
                plan.and_then(|plan| plan.run(operands, y.view_mut(), &mut Scratch::new()))
            }
        };
        trial.check(&result, "y", &y);
    });
}

#[cfg(feature = "layers")]
fn fully_connected(trial: &Trial) {
    let layer = ukern::FullyConnected::new().isa(trial.isa);
    let (x, w) = (trial.input::<f32, 2>("x"), trial.input::<f32, 2>("w"));
    let bias = trial.optional_input::<f32, 1>("bias");
    let (bias, packed) = (bias.as_ref().map(|bias| &*bias.data), layer.pack(w.view()).unwrap());
    for weights in [ukern::FullyConnectedWeights::from(w.view()), (&packed).into()] {
        let plan = layer.plan(x.shape, w.shape[0]);
        let mut y = trial.output::<f32, 2>(plan.clone().map(|plan| plan.output_shape()));
        let result = match trial.call {
            Call::OneShot => layer.run(x.view(), weights, bias, y.view_mut()),
            Call::Planned => plan.and_then(|plan| {
                plan.run(x.view(), weights, bias, y.view_mut(), &mut Scratch::new())
            }),
        };
        trial.check(&result, "y", &y);
    }
}

#[cfg(feature = "int8")]
mod quantized {
    use super::{Call, Scratch, Trial, does_not_apply, each_way};
    use crate::tensor::Number;
    use safetensors::Dtype::{F32, I8, I32, U8};
    use serde_core::de::DeserializeOwned;
    use ukern::{QConv, QConvOperands, QuantizedInput, QuantizedOutput};

    pub fn run(trial: &Trial) {
        match trial.input_type("x") {
            U8 => from::<u8>(trial),
            I8 => from::<i8>(trial),
            unknown => panic!("unknown input type {unknown:?}"),
        }
    }

    fn from<X: QuantizedInput + Number + DeserializeOwned>(trial: &Trial) {
        match trial.output_type("y") {
            Some(I32) | None => qconv2d::<X, i32>(trial),
            Some(F32) => qconv2d::<X, f32>(trial),
            Some(I8) => qconv2d::<X, i8>(trial),
            Some(U8) => qconv2d::<X, u8>(trial),
            Some(unknown) => panic!("unknown output type {unknown:?}"),
        }
    }

    fn qconv2d<X, Y>(trial @ Trial { case, .. }: &Trial)
    where
        X: QuantizedInput + Number + DeserializeOwned,
        Y: QuantizedOutput + Number + DeserializeOwned,
    {
        let mut conv = QConv::<X, Y>::new(case.layout(), case.window())
            .groups(case.param("groups"))
            .x_zero(case.param("x_zero"))
            .y_zero(case.param::<Option<Y>>("y_zero").unwrap_or_default())
            .isa(trial.isa);
        if let Some([low, high]) = case.param::<Option<[Y; 2]>>("clamp") {
            conv = conv.clamp(low, high);
        }
        let (x, w) = (trial.input("x"), trial.input("w"));
        let bias = trial.optional_input::<i32, 1>("bias");
        let scale = trial.optional_input::<f32, 1>("scale");
        let operands = QConvOperands::new(x.view());
        let operands = bias.as_ref().map_or(operands, |bias| operands.bias(&bias.data));
        let operands = scale.as_ref().map_or(operands, |scale| operands.scale(&scale.data));

        each_way(&w, |algorithm, layout, w| {
            let conv = algorithm.map_or(conv, |algorithm| conv.algorithm(algorithm));
            let filters = conv.pack(layout, w);
            let plan = filters.clone().and_then(|filters| conv.plan(x.shape, &filters));
            if does_not_apply(algorithm, &plan) {
                return;
            }
            let mut y = trial.output::<Y, 4>(plan.clone().map(|plan| plan.output_shape()));
            let result = match trial.call {
                Call::OneShot => {
                    filters.and_then(|filters| conv.run(operands, &filters, y.view_mut()))
                }
                Call::Planned => {
                    plan.and_then(|plan| plan.run(operands, y.view_mut(), &mut Scratch::new()))
                }
            };
            trial.check(&result, "y", &y);
        });
    }
}
