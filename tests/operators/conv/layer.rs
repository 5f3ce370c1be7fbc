//! The shapes of convolutions to test.

use crate::{
    geometry::{Axis, Geometry, LAYOUTS, arrange, huge, is_modest, to_nhwc},
    harness::pick,
    support::{Rng, Sample},
    tensor::Tensor,
};
use rand::RngExt;
use std::array;
use ukern::{Conv, ConvAlgorithm, FilterLayout, Isa, Layout, Padding};

#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub layout: Layout,
    pub filter_layout: FilterLayout,
    /// `[batch, height, width]`
    pub images: [usize; 3],
    pub geometry: Geometry,
    pub groups: usize,
    /// The input channels of a group.
    pub inputs: usize,
    /// The output channels of a group.
    pub outputs: usize,
}

/// How an ISA multiplies a layer's types, which decides the algorithms that it has.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "int8"), allow(dead_code))]
pub enum Sums {
    Floats,
    /// Bytes, widened to 16 bits.
    Pairs,
    /// Bytes, by an instruction of their own.
    Quads,
}

/// Defines a test for each kind of layer, which gives each of `$checks` its turn.
macro_rules! test_every_layer {
    ($checks:expr) => {
        test_every_layer!($checks; small: 1500, fast_filter: 300, depthwise: 500, far_apart: 300, past_a_limit: 60);
    };
    ($checks:expr; $($kind:ident: $count:literal),*) => {$(
        #[test]
        fn $kind() {
            let checks = $checks;
            $crate::harness::cases_in_turn($count, checks, |check, rng| check(Layer::$kind(rng), rng));
        }
    )*};
}
pub(super) use test_every_layer;

impl Layer {
    /// In NHWC and OHWI.
    pub fn new(images: [usize; 3], geometry: Geometry, channels: [usize; 3]) -> Self {
        let (layout, filter_layout) = (Layout::Nhwc, FilterLayout::Ohwi);
        let [groups, inputs, outputs] = channels;
        Self { layout, filter_layout, images, geometry, groups, inputs, outputs }
    }

    /// Any window on a few small images. Now and then an axis is empty.
    pub fn small(rng: &mut Rng) -> Self {
        Self::first_valid(rng, |rng| {
            let mut geometry = Geometry::any(rng);
            if rng.random_bool(0.15) {
                geometry.kernel = [1, 1];
            }
            let (mut images, mut channels) = (any_images(rng, 9), any_channels(rng));
            match rng.random_range(0..60) {
                axis @ 0..3 => images[axis] = 0,
                axis @ 3..5 => channels[axis - 2] = 0,
                _ => {}
            }
            Self::new(images, geometry, channels)
        })
    }

    /// A window that Winograd has a transform for.
    pub fn fast_filter(rng: &mut Rng) -> Self {
        Self::first_valid(rng, |rng| {
            let geometry = Geometry { padding: Geometry::any(rng).padding, ..any_fast_filter(rng) };
            Self::new(any_images(rng, 20), geometry, any_channels(rng))
        })
    }

    pub fn depthwise(rng: &mut Rng) -> Self {
        Self::first_valid(rng, |rng| {
            let usual = Geometry::new([3, 3], [pick(rng, &[1, 2]); 2], Padding::Same);
            let geometry = if rng.random() { usual } else { Geometry::any(rng) };
            let groups = pick(rng, &[1, 2, 3, 4, 7, 8, 12, 16, 31, 33, 70]);
            let images = any_images(rng, if groups < 8 { 40 } else { 9 });
            Self::new(images, geometry, [groups, 1, pick(rng, &[1, 1, 1, 2, 3])])
        })
    }

    /// Strides, dilations and paddings near overflow, which leave a few outputs.
    pub fn far_apart(rng: &mut Rng) -> Self {
        let draw = |rng: &mut Rng| {
            let (huge, kernel) =
                (huge(rng).min(usize::MAX >> 2), array::from_fn(|_| rng.random_range(1..4)));
            let geometry = Geometry { kernel, ..Geometry::extreme(rng, huge) };
            Self::new(any_images(rng, 4), geometry, any_channels(rng))
        };
        loop {
            let layer = Self::first_valid(rng, draw);
            if is_modest(&layer.y_shape()) && layer.has_plan() {
                return layer;
            }
        }
    }

    /// Large in one way, so that it takes several blocks, passes or pieces of a panel.
    pub fn past_a_limit(rng: &mut Rng) -> Self {
        let fast = any_fast_filter(rng);
        let [pointwise, unpadded] =
            [1, 3].map(|taps| Geometry::new([taps; 2], [1, 1], Padding::Valid));
        let any = pick(rng, &[fast, fast, pointwise, unpadded]);
        let wide = |kernel| Geometry::new(kernel, [1, 1], Padding::Same);
        let layers = [
            // Blocks of images, of rows and of columns.
            ([700, 3, 4], any, [1, 5, 3]),
            ([1, 90, 70], any, [1, 6, 5]),
            ([1, 5, 2300], any, [2, 3, 2]),
            ([3, 21, 19], any, [1, 130, 2]),
            // Rows that are too long to join.
            ([2, 4, 200], any, [1, 4, 9]),
            // Passes over the channels of a tap, over a row of taps, and over the taps.
            ([1, 4, 5], any, [1, 3100, 3]),
            ([1, 3, 30], wide([2, 29]), [1, 61, 3]),
            ([1, 12, 13], wide([12, 13]), [1, 2, 5]),
            ([1, 140, 2], wide([135, 1]), [2, 1, 2]),
            // Pieces of the filters.
            ([1, 5, 6], any, [2, 3, 530]),
            ([1, 4, 4], any, [1, 70, 270]),
            // Depthwise: pieces of the channels, blocks, and sums too long for a float.
            ([1, 4, 5], any, [1030, 1, 1]),
            ([1, 40, 45], any, [20, 1, 1]),
            ([1, 6, 7], any, [45, 1, 3]),
            ([1, 5, 24], wide([23, 23]), [3, 1, 1]),
        ];
        let (images, geometry, channels) = pick(rng, &layers);
        Self::first_valid(rng, |rng| {
            let grown = images.map(|size| size + rng.random_range(0..=size / 8));
            Self::new(grown, geometry, channels)
        })
    }

    /// The first of `draw`'s layers that has outputs, in any layouts.
    fn first_valid(rng: &mut Rng, mut draw: impl FnMut(&mut Rng) -> Self) -> Self {
        let layer = std::iter::repeat_with(|| draw(rng)).find(|layer| layer.axes().is_some());
        let filter_layout = pick(rng, &[FilterLayout::Oihw, FilterLayout::Ohwi]);
        Self { layout: pick(rng, &LAYOUTS), filter_layout, ..layer.unwrap() }
    }

    /// Whether the padded image is within the limit on positions, which all windows share.
    fn has_plan(&self) -> bool {
        let [_, height, width] = self.images;
        let patches = ukern::Im2col::<u8>::new(Layout::Nhwc, self.geometry.window());
        patches.plan([1, height, width, 1]).is_ok()
    }

    pub fn axes(&self) -> Option<[Axis; 2]> {
        self.geometry.axes([self.images[1], self.images[2]], false)
    }

    pub fn x_shape(&self) -> [usize; 4] {
        let [batch, height, width] = self.images;
        arrange(self.layout, [batch, height, width, self.groups * self.inputs])
    }

    pub fn w_shape(&self) -> [usize; 4] {
        let [height, width] = self.geometry.kernel;
        arrange(self.w_layout(), [self.filters(), height, width, self.inputs])
    }

    pub fn y_shape(&self) -> [usize; 4] {
        let [rows, columns] = self.axes().unwrap().map(|axis| axis.outputs);
        arrange(self.layout, [self.images[0], rows, columns, self.filters()])
    }

    /// The weights are laid out like a batch of images.
    pub fn w_layout(&self) -> Layout {
        if self.filter_layout == FilterLayout::Ohwi { Layout::Nhwc } else { Layout::Nchw }
    }

    pub fn filters(&self) -> usize {
        self.groups * self.outputs
    }

    pub fn taps(&self) -> usize {
        self.geometry.kernel.iter().product()
    }

    pub fn operands<X: Sample, W: Sample>(
        &self,
        rng: &mut Rng,
        x: impl FnMut(&mut Rng) -> X,
        w: impl FnMut(&mut Rng) -> W,
    ) -> (Tensor<X, 4>, Tensor<W, 4>) {
        (Tensor::input(self.x_shape(), rng, x), Tensor::input(self.w_shape(), rng, w))
    }

    /// The place of an output in a task's extent.
    pub fn in_task(&self, position: [usize; 4]) -> [usize; 3] {
        let [image, row, _, channel] = to_nhwc(self.layout, position);
        [image, row, channel]
    }

    pub fn conv(&self, isa: Isa) -> Conv {
        Conv::new(self.layout, self.geometry.window()).groups(self.groups).isa(isa)
    }

    /// The plan's own choice, and each algorithm that is documented to apply.
    pub fn algorithms(&self, isa: Isa, sums: Sums) -> impl Iterator<Item = Option<ConvAlgorithm>> {
        let Geometry { kernel, stride, dilation, .. } = self.geometry;
        let is_square = [kernel, stride, dilation].iter().all(|[down, across]| down == across);
        let (taps, fold) = match (kernel[0], stride[0], dilation[0]) {
            (3, 2, 1) if sums == Sums::Floats => (3, 1),
            (taps, 1, ..=16) => (taps, 1),
            (taps, step @ ..=16, 1) => (taps.div_ceil(step), step),
            _ => (0, 1),
        };
        let has_transform = match sums {
            Sums::Floats => (3..=5).contains(&taps),
            Sums::Pairs => taps == 3 && fold * fold * self.inputs.next_multiple_of(2) <= 1792,
            Sums::Quads => false,
        };
        let has_weights = self.inputs > 0 && self.outputs > 0;
        let is_thin =
            self.inputs == 1 || (self.inputs > 0 && (1..=isa.lanes()).contains(&self.outputs));
        let is_exact = sums == Sums::Floats || self.taps() * self.inputs <= 128;
        [
            (ConvAlgorithm::Gemm, kernel == [1, 1]),
            (ConvAlgorithm::IndirectGemm, true),
            (ConvAlgorithm::FewChannels, dilation[1] == 1 && stride[1] <= kernel[1]),
            (ConvAlgorithm::Depthwise, is_thin && is_exact),
            (ConvAlgorithm::Winograd, has_weights && is_square && has_transform),
        ]
        .into_iter()
        .filter_map(|(algorithm, applies)| applies.then_some(Some(algorithm)))
        .chain([None])
    }
}

fn any_fast_filter(rng: &mut Rng) -> Geometry {
    let plain = [[3, 1, 1], [3, 1, 1], [3, 2, 1], [4, 1, 1], [5, 1, 1]];
    let folded_or_dilated = [[5, 2, 1], [7, 2, 1], [7, 3, 1], [3, 1, 2], [3, 1, 5], [4, 1, 3]];
    let filters = pick(rng, &[&plain[..], &folded_or_dilated]);
    let [kernel, stride, dilation] = pick(rng, filters).map(|size| [size; 2]);
    Geometry { kernel, stride, dilation, padding: Padding::Same }
}

fn any_images(rng: &mut Rng, widest: usize) -> [usize; 3] {
    [pick(rng, &[1, 1, 2, 3]), rng.random_range(1..=widest.min(12)), rng.random_range(1..=widest)]
}

/// `[groups, inputs, outputs]`
fn any_channels(rng: &mut Rng) -> [usize; 3] {
    let groups = pick(rng, &[1, 1, 1, 2, 3]);
    let sizes = [1, 2, 3, 4, 5, 8, 9, 16, 17, 35];
    let sizes = &sizes[..if groups == 1 { sizes.len() } else { 7 }];
    [groups, pick(rng, sizes), pick(rng, sizes)]
}
