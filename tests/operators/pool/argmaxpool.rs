//! Argmaxpool against its definition.

use crate::{
    geometry::{Geometry, LAYOUTS, any_image, arrange, huge, is_modest, to_nhwc},
    harness::{Call, cases, pick, run_planned, ways},
    support::{
        Rng,
        pooling::{Taps, winner},
    },
    tensor::Tensor,
};
use rand::RngExt;
use ukern::{Argmaxpool, ErrorKind, IndexKind, Layout, Padding};

#[derive(Clone, Copy, Debug)]
struct Case {
    layout: Layout,
    /// In NHWC order.
    image: [usize; 4],
    geometry: Geometry,
    ceil: bool,
    kind: IndexKind,
}

impl Case {
    fn new(image: [usize; 4], geometry: Geometry, rng: &mut Rng) -> Self {
        let kind = pick(rng, &[IndexKind::Plane, IndexKind::Tap]);
        Self { layout: pick(rng, &LAYOUTS), image, geometry, ceil: rng.random(), kind }
    }

    fn operator(&self) -> Argmaxpool {
        Argmaxpool::new(self.layout, self.geometry.window()).ceil(self.ceil).index(self.kind)
    }

    fn shape(&self) -> [usize; 4] {
        arrange(self.layout, self.image)
    }

    /// The real taps of each row and each column of outputs, if there are outputs and all have one.
    fn windows(&self) -> Option<[Vec<Vec<[usize; 2]>>; 2]> {
        let axes = self.geometry.axes([self.image[1], self.image[2]], self.ceil)?;
        let windows: [Vec<_>; 2] =
            axes.map(|axis| (0..axis.outputs).map(|output| axis.real_taps(output)).collect());
        windows.iter().flatten().all(|taps| !taps.is_empty()).then_some(windows)
    }

    fn check(&self, rng: &mut Rng) {
        let Self { layout, image: [batch, _, width, channels], .. } = *self;
        let Some([rows, columns]) = self.windows() else {
            let outcome = self.operator().plan(self.shape()).map_err(|error| error.kind());
            return assert_eq!(outcome.err(), Some(ErrorKind::Invalid), "{self:?}");
        };
        let data = pick(rng, &Taps::ALL);
        let x = Tensor::input(self.shape(), rng, |rng| data.draw(rng));
        let best = |output| {
            let [n, row, column, c] = to_nhwc(layout, output);
            let (rows, columns) = (&rows[row], &columns[column]);
            let taps = rows.iter().flat_map(|&[_, h]| columns.iter().map(move |&[_, w]| [h, w]));
            let values: Vec<_> = taps.map(|[h, w]| x.at(arrange(layout, [n, h, w, c]))).collect();
            let best = winner(&values);
            let ([u, h], [v, w]) = (rows[best / columns.len()], columns[best % columns.len()]);
            let index = match self.kind {
                IndexKind::Plane => h * width + w,
                IndexKind::Tap => u * self.geometry.kernel[1] + v,
            };
            (values[best], u32::try_from(index).unwrap())
        };
        let shape = arrange(layout, [batch, rows.len(), columns.len(), channels]);
        let mut y = Tensor::output(shape, rng).expecting(|output| best(output).0);
        let mut index = Tensor::output(shape, rng).expecting(|output| best(output).1);
        let in_task = |output| {
            let [n, row, _, c] = to_nhwc(layout, output);
            [n, row, c]
        };

        for (isa, call) in ways(rng) {
            let operator = self.operator().isa(isa);
            let plan = operator.plan(x.shape).unwrap();
            let bytes = plan.scratch_bytes();
            let outcome = match call {
                Call::OneShot => operator.run(x.view(), y.view(), index.view()).map(|()| None),
                Call::Planned => run_planned(bytes, |scratch| {
                    plan.run(x.view(), y.uninit(), index.uninit(), scratch)
                })
                .map(|()| None),
                Call::Cut(cut) => plan
                    .task(x.view(), y.uninit(), index.uninit())
                    .and_then(|task| cut.run(task, bytes)),
            };
            let context = (self, isa, call, &x);
            y.check_share("y", &outcome, in_task, &context);
            index.check_share("index", &outcome, in_task, &context);
        }
    }
}

#[test]
fn any_window() {
    cases(20_000, |rng| Case::new(any_image(rng), Geometry::any(rng), rng).check(rng));
}

/// Taps further apart than the input is wide: whether all windows hit it is a matter of residues.
#[test]
fn windows_that_may_step_over_the_input() {
    cases(20_000, |rng| {
        let dilation = rng.random_range(2..30);
        let padding = [0, rng.random_range(0..150), 0, rng.random_range(0..150)];
        let (kernel, stride) = (rng.random_range(2..8), rng.random_range(1..40));
        let geometry = Geometry::new([1, kernel], [1, stride], Padding::Explicit(padding));
        let image = [1, 1, rng.random_range(1..dilation), 1];
        Case::new(image, Geometry { dilation: [1, dilation], ..geometry }, rng).check(rng);
    });
}

#[test]
fn planes_in_several_cache_blocks() {
    cases(12, |rng| {
        let image = [1, rng.random_range(40..50), rng.random_range(40..70), 35];
        Case::new(image, Geometry::new([3, 3], [2, 2], Padding::Same), rng).check(rng);
    });
}

/// A table of pointers stops at 2¹⁶ taps, and so would a 16-bit label.
#[test]
fn windows_around_65536_taps() {
    cases(12, |rng| {
        let kernel = pick(rng, &[[256, 256], [257, 256], [1, 65_537], [260, 270]]);
        let image = [1, kernel[0], kernel[1] + 1, pick(rng, &[1, 9])];
        Case::new(image, Geometry::new(kernel, [1, 1], Padding::Valid), rng).check(rng);
    });
}

#[test]
fn extreme_windows_are_refused_or_right() {
    let mut checked = 0;
    cases(40_000, |rng| {
        let huge = huge(rng);
        let case = Case::new(any_image(rng), Geometry::extreme(rng, huge), rng);
        if case.operator().plan(case.shape()).is_ok_and(|plan| is_modest(&plan.output_shape())) {
            case.check(rng);
            checked += 1;
        }
    });
    assert!(checked > 0, "no window was valid");
}
