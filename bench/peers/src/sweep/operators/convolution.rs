//! Convolution. Its limit is that of the definition's multiply-adds, so Winograd can pass it.

use anyhow::Result;
use ukern::{Conv, ConvOperands, FilterLayout, Layout, QConv, QConvOperands, QGemm};
use ukern_bench::limits::Operation;

use super::Operator;
use crate::sweep::draw::{Draw, Taps, arranged, as_nhwc};
use crate::sweep::tensor::{Number, Placement, Tensor};
use crate::sweep::trial::{Job, Times, Way};

pub const OPERATORS: &[Operator] = &[
    ("conv_dense", |draw| floats(Layer::dense(draw), draw)),
    ("conv_grouped", |draw| floats(Layer::grouped(draw), draw)),
    ("conv_depthwise", |draw| floats(Layer::depthwise(draw), draw)),
    ("qconv_dense", |draw| bytes(Layer::dense(draw), draw)),
    ("qconv_grouped", |draw| bytes(Layer::grouped(draw), draw)),
    ("qconv_depthwise", |draw| bytes(Layer::depthwise(draw), draw)),
];

const WINDOWS: &[[usize; 3]] =
    &[[1, 1, 1], [3, 1, 1], [3, 1, 1], [3, 2, 1], [3, 1, 2], [5, 1, 1], [7, 2, 1], [2, 2, 1]];

pub struct Layer<T> {
    pub layout: Layout,
    pub taps: Taps,
    pub groups: usize,
    pub x: Tensor<T, 4>,
    /// In OHWI order.
    pub w: Tensor<T, 4>,
}

impl<T: Number> Layer<T> {
    pub fn dense(draw: &mut Draw) -> Self {
        let [height, width, inputs, outputs] = draw.sizes("hwio", [20, 20, 32, 32]);
        Self::new(draw, [height, width, 1, inputs, outputs])
    }

    fn grouped(draw: &mut Draw) -> Self {
        let sizes = draw.sizes("hwgio", [20, 20, 8, 8, 8]);
        Self::new(draw, sizes)
    }

    fn depthwise(draw: &mut Draw) -> Self {
        let [height, width, channels] = draw.sizes("hwc", super::USUAL_IMAGE);
        let outputs = draw.pick("multiplier", &[1, 1, 1, 2]);
        Self::new(draw, [height, width, channels, 1, outputs])
    }

    fn new(draw: &mut Draw, [height, width, groups, inputs, outputs]: [usize; 5]) -> Self {
        let (taps, layout) =
            (draw.taps(WINDOWS), draw.pick("layout", &[Layout::Nhwc, Layout::Nchw]));
        let x = draw.image(layout, [1, height, width, groups * inputs]);
        let w = Tensor::random(
            [groups * outputs, taps.kernel, taps.kernel, inputs],
            Placement::Aligned,
        );
        Self { layout, taps, groups, x, w }
    }

    pub fn job(&self, draw: &Draw, operation: Operation, outputs: usize) -> Job {
        let job = Job::reading(draw.isa, self.x.bytes() + self.w.bytes());
        job.multiplying(operation, outputs * self.w.len() / self.w.shape[0])
    }

    pub fn convolve(&self, y: &mut Tensor<T, 4>, finish: impl Fn(f32) -> f32) {
        let (&Self { layout, ref x, ref w, .. }, [outputs, .., inputs]) = (self, self.w.shape);
        let [_, height, width, _] = as_nhwc(layout, x.shape);
        let (plane, per_group) = (self.taps.on([height, width]), outputs / self.groups);
        y.fill(|at| {
            let ([n, row, column, o], mut sum) = (as_nhwc(layout, at), 0.0);
            let first = o / per_group * inputs;
            plane.visit([row, column], |[u, v], [down, across]| {
                for (c, weight) in w.row([o, u, v, 0]).iter().enumerate() {
                    sum += weight.real() * x[arranged(layout, [n, down, across, first + c])].real();
                }
            });
            T::nearest(finish(sum))
        });
    }
}

fn floats(layer: Layer<f32>, draw: &mut Draw) -> Result<Times> {
    let conv = Conv::new(layer.layout, layer.taps.window()).groups(layer.groups).isa(draw.isa);
    let (filters, bias) =
        (conv.pack(FilterLayout::Ohwi, layer.w.view())?, vec![0.5; layer.w.shape[0]]);
    let plan = conv.plan(layer.x.shape, &filters)?;
    draw.note("algorithm", plan.algorithm());
    let (operands, y) =
        (ConvOperands::new(layer.x.view()).bias(&bias), draw.tensor(plan.output_shape()));
    layer.job(draw, Operation::MulAddF32, y.len()).race(y, &mut |way, y| match way {
        Way::Planned(scratch) => plan.run(operands, y.view_mut(), scratch),
        Way::OneShot => conv.run(operands, &filters, y.view_mut()),
        Way::Plain => {
            layer.convolve(y, |sum| sum + 0.5);
            Ok(())
        }
    })
}

/// The operation with which the ISA multiplies bytes.
pub fn byte_products(draw: &Draw) -> Result<Operation> {
    Ok(Operation::of(QGemm::<i8, i32>::new().isa(draw.isa).plan([64; 3])?.kernel()))
}

fn bytes(layer: Layer<i8>, draw: &mut Draw) -> Result<Times> {
    let conv =
        QConv::<i8, i8>::new(layer.layout, layer.taps.window()).groups(layer.groups).isa(draw.isa);
    let filters = conv.pack(FilterLayout::Ohwi, layer.w.view())?;
    let plan = conv.plan(layer.x.shape, &filters)?;
    draw.note("algorithm", plan.algorithm());
    let (operands, y) =
        (QConvOperands::new(layer.x.view()).scale(&[1e-3]), draw.tensor(plan.output_shape()));
    layer.job(draw, byte_products(draw)?, y.len()).rounded().race(y, &mut |way, y| match way {
        Way::Planned(scratch) => plan.run(operands, y.view_mut(), scratch),
        Way::OneShot => conv.run(operands, &filters, y.view_mut()),
        Way::Plain => {
            layer.convolve(y, |sum| sum * 1e-3);
            Ok(())
        }
    })
}
