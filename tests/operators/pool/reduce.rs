//! Max, average and L2 pooling.

use crate::{
    geometry::{Geometry, LAYOUTS, any_image, arrange, huge, is_modest, to_nhwc},
    harness::{cases, pick},
    near::{check_ways, run},
    support::{
        self, Rng,
        pooling::{Taps, winner},
    },
    tensor::Tensor,
};
use rand::RngExt;
use ukern::{ErrorKind, Layout, Padding, Pool, PoolKind, View, ViewMut, Window};

const KINDS: [PoolKind; 3] = [PoolKind::Max, PoolKind::Average, PoolKind::L2];

#[derive(Clone, Copy, Debug)]
struct Case {
    kind: PoolKind,
    layout: Layout,
    /// In NHWC order.
    image: [usize; 4],
    geometry: Geometry,
    ceil: bool,
    count_pad: bool,
}

impl Case {
    fn new(image: [usize; 4], geometry: Geometry, rng: &mut Rng) -> Self {
        let (kind, layout) = (pick(rng, &KINDS), pick(rng, &LAYOUTS));
        Self { kind, layout, image, geometry, ceil: rng.random(), count_pad: rng.random() }
    }

    fn operator(&self) -> Pool {
        let Self { kind, layout, geometry, ceil, count_pad, .. } = *self;
        Pool::new(kind, layout, geometry.window()).ceil(ceil).count_pad(count_pad)
    }

    fn check(&self, rng: &mut Rng) {
        let Self { kind, layout, image: [batch, height, width, channels], .. } = *self;
        let shape = arrange(layout, self.image);
        let axes = self.geometry.axes([height, width], self.ceil);
        let windows = axes.map(|axes| {
            axes.map(|axis| (0..axis.outputs).map(|i| axis.real_taps(i)).collect::<Vec<_>>())
        });
        let windows =
            windows.filter(|windows| windows.iter().flatten().all(|taps| !taps.is_empty()));
        let Some((axes, [rows, columns])) = axes.zip(windows) else {
            let outcome = self.operator().plan(shape).map_err(|error| error.kind());
            return assert_eq!(outcome.err(), Some(ErrorKind::Invalid), "{self:?}");
        };
        let data = pick(rng, &Taps::ALL[..if kind == PoolKind::Max { 5 } else { 3 }]);
        // Windows that overflow or underflow share vectors with ordinary windows.
        let scale = pick(rng, &[1.0, 1.0, 1.0, 1e-40, 1e-30, 1e-20, 2e19, f32::MAX]);
        let scaled_share = pick(rng, &[0.1, 0.9, 1.0]);
        let x = Tensor::input(shape, rng, |rng| {
            data.draw(rng) * if rng.random_bool(scaled_share) { scale } else { 1.0 }
        });
        let want = |output| {
            let [n, row, column, c] = to_nhwc(layout, output);
            let taps = rows[row]
                .iter()
                .flat_map(|&[_, h]| columns[column].iter().map(move |&[_, w]| [h, w]));
            let taps: Vec<_> = taps.map(|[h, w]| x.at(arrange(layout, [n, h, w, c]))).collect();
            let padded = axes[0].padded_taps(row) as f64 * axes[1].padded_taps(column) as f64;
            let count = if self.count_pad { padded } else { taps.len() as f64 };
            let mean =
                |term: fn(f64) -> f64| taps.iter().map(|&x| term(x.into())).sum::<f64>() / count;
            match kind {
                PoolKind::Max => (taps[winner(&taps)].into(), 0.0),
                PoolKind::Average => (mean(|x| x), 2e-6 * mean(f64::abs) + 3e-45),
                PoolKind::L2 => (mean(|x| x * x).sqrt(), 2e-6 * mean(|x| x * x).sqrt() + 3e-45),
            }
        };
        let y = Tensor::output(arrange(layout, [batch, rows.len(), columns.len(), channels]), rng);
        let in_task = |output| [0, 1, 3].map(|axis| to_nhwc(layout, output)[axis]);
        check_ways(rng, y, want, in_task, &(self, &x), |isa, call, y| {
            let operator = self.operator().isa(isa);
            run!(call, operator, operator.plan(shape), (x.view()), y)
        });
    }
}

#[test]
fn any_window() {
    cases(5_000, |rng| Case::new(any_image(rng), Geometry::any(rng), rng).check(rng));
}

#[test]
fn large_windows_in_several_blocks() {
    cases(60, |rng| {
        let kernel = [rng.random_range(4..10), rng.random_range(4..10)];
        let geometry = Geometry { kernel, ..Geometry::any(rng) };
        let image = pick(rng, &[[1, 150, 12, 3], [1, 70, 9, 70], [1, 66, 270, 1], [2, 13, 13, 40]]);
        Case::new(image, geometry, rng).check(rng);
    });
}

#[test]
fn windows_about_as_large_as_the_plane() {
    cases(400, |rng| {
        let [height, width] = [(); 2].map(|()| pick(rng, &[2, 7, 8, 17, 70]));
        let kernel = [height, width].map(|size| size - pick(rng, &[0, 0, 1]));
        let image = [pick(rng, &[1, 2]), height, width, pick(rng, &[1, 3, 9, 17])];
        Case::new(image, Geometry::new(kernel, [1, 1], Padding::Valid), rng).check(rng);
    });
}

#[test]
fn extreme_windows_are_refused_or_right() {
    let mut checked = 0;
    cases(10_000, |rng| {
        let huge = huge(rng);
        let case = Case::new(any_image(rng), Geometry::extreme(rng, huge), rng);
        let plan = case.operator().plan(arrange(case.layout, case.image));
        if plan.is_ok_and(|plan| is_modest(&plan.output_shape())) {
            case.check(rng);
            checked += 1;
        }
    });
    assert!(checked > 0, "no window was valid");
}

/// A running sum of this many tenths would be off in the second digit.
#[test]
fn a_global_average_stays_accurate() {
    let side = if support::is_short() { 200 } else { 1000 };
    let x = vec![0.1; side * side * 3];
    for (isa, layout) in support::isas().into_iter().flat_map(|isa| LAYOUTS.map(|each| (isa, each)))
    {
        for image in [[1, side, side, 3], [1, 1, side * side, 3]] {
            let mut y = [0.0_f32; 3];
            let (x, shape) =
                (View::new(&x, arrange(layout, image)).unwrap(), arrange(layout, [1, 1, 1, 3]));
            let pool = Pool::global(PoolKind::Average, layout).isa(isa);
            pool.run(x, ViewMut::new(&mut y, shape).unwrap()).unwrap();
            assert!(y.iter().all(|y| (y - 0.1).abs() < 2e-7), "{y:?} from {x:?} on {isa}");
        }
    }
}

#[test]
fn a_repeated_value_is_read_once() {
    let (side, mut y) = (1 << (usize::BITS / 2 - 2), [0.0]);
    let x = View::strided(&[3.0], [1, side, side, 1], [0; 4]).unwrap();
    for kind in KINDS {
        Pool::global(kind, Layout::Nhwc).run(x, ViewMut::new(&mut y, [1; 4]).unwrap()).unwrap();
        assert_eq!(y, [3.0], "{kind:?}");
    }
}

#[test]
fn scratch_does_not_grow_with_the_image() {
    for (layout, side) in
        LAYOUTS.into_iter().flat_map(|each| [2, 3, 13, 1001, 4096].map(|side| (each, side)))
    {
        let pool =
            Pool::new(PoolKind::Average, layout, Window::new([side; 2]).padding(Padding::Same));
        let plan = pool.plan(arrange(layout, [1, 4096, 4096, 32])).unwrap();
        assert!(plan.scratch_bytes() < 2 << 20, "{plan:?}");
    }
}

#[test]
fn errors_name_the_argument() {
    let pool = Pool::global(PoolKind::Max, Layout::Nhwc);
    assert_eq!(pool.plan([1, 0, 3, 1]).unwrap_err().argument(), "x");
    let (x, mut y) = (View::new(&[1.0; 2], [1, 2, 1, 1]).unwrap(), [7.0; 2]);
    let error = pool.run(x, ViewMut::new(&mut y, x.shape()).unwrap()).unwrap_err();
    assert_eq!((error.argument(), y), ("y", [7.0; 2]));
}
