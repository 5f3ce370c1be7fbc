//! Convolutions.

use super::{Case, Outcome, Stop, drivers, ways};
use crate::{
    geometry::{arrange, is_modest},
    support::Sample,
    tensor::Tensor,
};
use ukern::{Conv, ConvAlgorithm, ConvOperands, FilterLayout, Layout, Window};

drivers!(
    conv,
    #[cfg(feature = "int8")]
    qconv
);

pub struct Layer<W> {
    layout: Layout,
    window: Window,
    groups: usize,
    algorithm: Option<ConvAlgorithm>,
    pub x_shape: [usize; 4],
    /// In OIHW order.
    pub w: Tensor<W, 4>,
}

impl<W: Sample> Layer<W> {
    pub fn any(case: &mut Case) -> Outcome<Self> {
        let (layout, geometry, [height, width, outputs, inputs]) =
            (case.layout(), case.geometry(), case.shape());
        let [batch, groups] =
            [&[1, 1, 2][..], &[1, 1, 1, 1, 2, 17]].map(|sizes| case.length(sizes));
        let inputs = case.pick(&[inputs, inputs, 1]);
        let w_shape =
            [outputs.wrapping_mul(groups), inputs, geometry.kernel[0], geometry.kernel[1]];
        // Vast weights are refused at once, but merely large ones are packed.
        if !w_shape.contains(&0) && !is_modest(&w_shape) && w_shape.iter().all(|&len| len < 1 << 20)
        {
            return Err(Stop::TooMuchWork);
        }
        case.each_output_takes(&w_shape[1..]);

        let forced = case.pick(ConvAlgorithm::ALL);
        let algorithm = case.pick(&[None, Some(forced), Some(ConvAlgorithm::Winograd)]);
        // A tile of each sheet of a dilated filter may need more.
        if geometry.dilation[0] > 1 && algorithm.is_none_or(|it| it == ConvAlgorithm::Winograd) {
            case.most_scratch = usize::MAX;
        }
        Ok(Self {
            layout,
            window: geometry.window(),
            groups,
            algorithm: if case.is_plain { Some(ConvAlgorithm::IndirectGemm) } else { algorithm },
            x_shape: arrange(layout, [batch, height, width, inputs.wrapping_mul(groups)]),
            w: case.faultless(|case| case.input(w_shape))?,
        })
    }

    pub fn conv(&self, case: &mut Case) -> Conv {
        let conv = Conv::new(self.layout, self.window).groups(self.groups).isa(case.isa);
        let conv = self.algorithm.map_or(conv, |algorithm| conv.algorithm(algorithm));
        let conv = case.clamp().map_or(conv, |[low, high]| conv.clamp(low, high));
        case.note(conv)
    }
}

fn conv(case: &mut Case) -> Outcome {
    let layer = Layer::any(case)?;
    let (conv, Layer { x_shape, w, .. }) = (layer.conv(case), layer);
    let filters = conv.isa(case.packing_isa()).pack(FilterLayout::Oihw, w.view())?;
    let plan = conv.plan(x_shape, &filters)?;
    assert!(plan.kernel().is_supported());
    let (x, shape) = (case.input(x_shape)?, plan.output_shape());
    let bias = case.maybe(|case| case.slice_of(w.shape[0], f32::small))?;
    let residual = case.maybe(|case| case.input(shape))?;
    let operands = ConvOperands::new(x.view());
    let operands = bias.as_ref().map_or(operands, |bias| operands.bias(bias));
    let operands = residual.as_ref().map_or(operands, |terms| operands.residual(terms.view()));
    case.rounds();
    case.writes::<f32, 4>(shape, ways!(conv, plan, |y| (operands, y), once(operands, &filters, y)))
}

#[cfg(feature = "int8")]
fn qconv(case: &mut Case) -> Outcome {
    use super::{calls::Value, products::bias_and_scale};
    use ukern::{QConv, QConvOperands, QuantizedInput, QuantizedOutput};

    fn of<X: Value + QuantizedInput, Y: Value + QuantizedOutput>(case: &mut Case) -> Outcome {
        let Layer { layout, window, groups, algorithm, x_shape, w } = Layer::any(case)?;
        let conv = QConv::<X, Y>::new(layout, window).groups(groups).isa(case.isa);
        let conv = algorithm.map_or(conv, |algorithm| conv.algorithm(algorithm));
        let conv = conv.x_zero(X::any(&mut case.rng));
        let filters = case.note(conv).isa(case.packing_isa()).pack(FilterLayout::Oihw, w.view())?;
        let (plan, x) = (conv.plan(x_shape, &filters)?, case.input(x_shape)?);
        let (bias, scale) = bias_and_scale::<Y>(case, w.shape[0])?;
        let operands = QConvOperands::new(x.view());
        let operands = bias.as_ref().map_or(operands, |bias| operands.bias(bias));
        let operands = scale.as_ref().map_or(operands, |scale| operands.scale(scale));
        case.writes::<Y, 4>(
            plan.output_shape(),
            ways!(conv, plan, |y| (operands, y), once(operands, &filters, y)),
        )
    }
    case.pick::<super::Driver>(&[of::<u8, i32>, of::<i8, u8>])(case)
}
