//! im2col against its definition.

use crate::{
    geometry::{Geometry, LAYOUTS, any_image, arrange, huge, is_modest},
    harness::{Call, cases, cases_in_turn, pick, run_planned, ways},
    support::{Rng, Sample, isas},
    tensor::{Storage, Tensor},
};
use rand::RngExt;
use std::array;
use ukern::{
    Element, ErrorKind, Im2col, Im2colPlan, Layout, Padding, Result, View, ViewMut, Window,
};

#[derive(Clone, Copy, Debug)]
struct Case {
    layout: Layout,
    /// In NHWC order.
    image: [usize; 4],
    geometry: Geometry,
    inflate: [usize; 2],
    /// Of `x` and `y`.
    storage: [Storage; 2],
}

impl Case {
    fn new(image: [usize; 4], geometry: Geometry, inflate: [usize; 2], rng: &mut Rng) -> Self {
        let storage = [Storage::of_input(rng), Storage::of_output(rng)];
        Self { layout: pick(rng, &LAYOUTS), image, geometry, inflate, storage }
    }

    fn operator<T: Element>(&self) -> Im2col<T> {
        Im2col::new(self.layout, self.geometry.window()).inflate(self.inflate)
    }

    fn plan<T: Element>(&self) -> Result<Im2colPlan<T>> {
        self.operator().plan(arrange(self.layout, self.image))
    }

    /// The input row of each tap of each row of outputs, unless it is padding or a hole; and the
    /// same for columns.
    fn sources(&self) -> Option<[Vec<Vec<Option<usize>>>; 2]> {
        let inflated =
            |i: usize| self.image[1 + i].checked_sub(1).map_or(0, |n| n * self.inflate[i] + 1);
        let axes = self.geometry.axes([inflated(0), inflated(1)], false)?;
        Some(array::from_fn(|i| {
            let source = |output, tap| {
                let position = axes[i].position(output, tap)?;
                position.is_multiple_of(self.inflate[i]).then(|| position / self.inflate[i])
            };
            let taps =
                |output| (0..self.geometry.kernel[i]).map(|tap| source(output, tap)).collect();
            (0..axes[i].outputs).map(taps).collect()
        }))
    }

    fn check_any_element(&self, rng: &mut Rng) {
        let checks = [Self::check::<u8>, Self::check::<u16>, Self::check::<f32>];
        pick(rng, &checks)(self, rng);
    }

    fn check<T: Element + Sample>(&self, rng: &mut Rng) {
        let Self { layout, image: [batch, _, _, channels], storage, .. } = *self;
        let Some([rows, columns]) = self.sources() else {
            let error = self.plan::<T>().err().map(|error| error.kind());
            return assert_eq!(error, Some(ErrorKind::Invalid), "{self:?}");
        };
        let (x, pad) =
            (Tensor::new(arrange(layout, self.image), storage[0], rng, T::any), T::any(rng));
        let value = |n, window: usize, tap: usize, c| {
            let (across, kernel_width) = (columns.len(), self.geometry.kernel[1]);
            let h = rows[window / across][tap / kernel_width];
            let w = columns[window % across][tap % kernel_width];
            h.zip(w).map_or(pad, |(h, w)| x.at(arrange(layout, [n, h, w, c])))
        };
        let (windows, taps) = (rows.len() * columns.len(), rows[0].len() * columns[0].len());
        let mut y = match layout {
            Layout::Nhwc => Tensor::unwritten([batch, windows, taps * channels], storage[1], rng)
                .expecting(|[n, window, i]| value(n, window, i / channels, i % channels)),
            Layout::Nchw => Tensor::unwritten([batch, channels * taps, windows], storage[1], rng)
                .expecting(|[n, i, window]| value(n, window, i % taps, i / taps)),
        };
        let in_task = |[n, i, _]: [usize; 3]| match layout {
            Layout::Nhwc => [n, i / columns.len(), 0],
            Layout::Nchw => [n, 0, i / taps],
        };

        for (isa, call) in ways(rng) {
            let operator = self.operator().pad_value(pad).isa(isa);
            let plan = operator.plan(x.shape).unwrap();
            assert_eq!(plan.windows(), [rows.len(), columns.len()]);
            let bytes = plan.scratch_bytes();
            let outcome = match call {
                Call::OneShot => operator.run(x.view(), y.view()).map(|()| None),
                Call::Planned => {
                    run_planned(bytes, |scratch| plan.run(x.view(), y.uninit(), scratch))
                        .map(|()| None)
                }
                Call::Cut(cut) => {
                    plan.task(x.view(), y.uninit()).and_then(|task| cut.run(task, bytes))
                }
            };
            y.check_share("y", &outcome, in_task, &(self, size_of::<T>(), isa, call, &x));
        }
    }

    /// Checks this case, made just tall enough to be streamed. Only that takes scratch memory.
    fn check_streamed<T: Element + Sample>(mut self, rng: &mut Rng) {
        while self.plan::<T>().unwrap().scratch_bytes() == 0 {
            self.image[1] += self.image[1].div_ceil(16);
        }
        self.check::<T>(rng);
    }
}

#[test]
fn any_window() {
    cases(8000, |rng| {
        Case::new(any_image(rng), Geometry::any(rng), [1, 1], rng).check_any_element(rng)
    });
}

#[test]
fn inflation() {
    cases(1000, |rng| {
        let inflate = array::from_fn(|_| rng.random_range(1..5));
        Case::new(any_image(rng), Geometry::any(rng), inflate, rng).check_any_element(rng);
    });
}

#[test]
fn outputs_in_several_cache_blocks() {
    cases(16, |rng| {
        let geometry =
            Geometry { dilation: [1, 2], ..Geometry::new([3, 3], [1, 1], Padding::Same) };
        let inflate = pick(rng, &[[1, 1], [2, 1]]);
        Case::new([1, 20, 300, 3], geometry, inflate, rng).check_any_element(rng);
    });
}

/// The patches of a vision transformer, and strided windows on planes that fill several stages.
#[test]
fn large_strides() {
    cases(60, |rng| {
        let stride = pick(rng, &[2, 3, 4, 16]);
        let kernel = [pick(rng, &[stride, stride, 3, 7]); 2];
        let geometry =
            Geometry::new(kernel, [stride; 2], pick(rng, &[Padding::Valid, Padding::Same]));
        let image = [1, rng.random_range(16..70), rng.random_range(60..130), pick(rng, &[1, 3])];
        Case::new(image, geometry, [1, 1], rng).check_any_element(rng);
    });
}

#[test]
fn extreme_windows_are_refused_or_right() {
    let mut checked = 0;
    cases(20_000, |rng| {
        let huge = huge(rng);
        let inflate = array::from_fn(|_| pick(rng, &[1, 1, 1, huge]));
        let case = Case::new(any_image(rng), Geometry::extreme(rng, huge), inflate, rng);
        if case
            .plan::<u8>()
            .is_ok_and(|plan| is_modest(&plan.output_shape()) && is_modest(&case.geometry.kernel))
        {
            case.check_any_element(rng);
            checked += 1;
        }
    });
    assert!(checked > 0, "no window was valid");
}

/// Odd sizes and starts keep runs off the cache lines. The runs are shorter than a line, longer
/// than a step of the stage, as long as the stage, and longer.
#[test]
#[cfg_attr(cross_compiled, ignore = "the reference is too slow for an emulator")]
fn streamed_outputs() {
    let case = |layout, [width, channels]: [usize; 2], kernel, stride| Case {
        layout,
        image: [1, 5, width, channels],
        geometry: Geometry::new(kernel, stride, Padding::Explicit([3, 2, 1, 4])),
        inflate: [1, 1],
        storage: [Storage::Cropped, Storage::Dense],
    };
    let all = [
        (Case::check_streamed::<f32> as fn(_, &mut _), case(Layout::Nhwc, [61, 3], [7, 7], [1, 1])),
        (Case::check_streamed::<f32>, case(Layout::Nchw, [93, 5], [5, 3], [1, 2])),
        (Case::check_streamed::<u8>, case(Layout::Nhwc, [101, 3], [7, 5], [1, 1])),
        (Case::check_streamed::<u16>, case(Layout::Nchw, [1501, 3], [3, 5], [2, 1])),
        (Case::check_streamed::<f32>, case(Layout::Nhwc, [9, 301], [3, 3], [1, 1])),
        (Case::check_streamed::<f32>, case(Layout::Nhwc, [5, 2048], [2, 4], [1, 1])),
        (Case::check_streamed::<f32>, case(Layout::Nchw, [8191, 1], [3, 3], [1, 1])),
        (Case::check_streamed::<u8>, case(Layout::Nchw, [7, 9], [7, 7], [1, 1])),
        (Case::check_streamed::<u16>, case(Layout::Nhwc, [45, 1], [9, 9], [1, 3])),
    ];
    cases_in_turn(all.len(), all, |(check, case), rng| check(case, rng));
}

/// Streaming that needs no reference, and so suits a short run too.
#[test]
fn a_streamed_batch_matches_one_image() {
    let image = Vec::from_iter(0..40 * 61 * 3_u32);
    for isa in isas() {
        let operator = Im2col::<u32>::new(Layout::Nhwc, Window::new([7, 7])).isa(isa);
        let plan = |batch| operator.plan([batch, 40, 61, 3]).unwrap();
        let patches = |batch| {
            let x = View::strided(&image, [batch, 40, 61, 3], [0, 61 * 3, 3, 1]).unwrap();
            let shape = plan(batch).output_shape();
            let mut y = vec![0_u32; shape.iter().product()];
            operator.run(x, ViewMut::new(&mut y, shape).unwrap()).unwrap();
            y
        };
        let (one, batch) = (patches(1), (2..).find(|&batch| plan(batch).scratch_bytes() > 0));
        assert!(patches(batch.unwrap()).chunks(one.len()).all(|each| each == one), "on {isa}");
    }
}
