//! Zero, huge and overflowing sizes never panic or hang, and memory does not grow with the image.

use super::layer::{Layer, Sums};
use crate::{
    errors::{assert_refused, repeated},
    geometry::{Geometry, LAYOUTS},
    harness::{cases, pick, run_planned},
    heap,
    support::{Sample, isas},
};
use ukern::{
    Conv, ConvAlgorithm, ConvOperands,
    ErrorKind::{OutOfMemory, TooLarge},
    FilterLayout::Oihw,
    Layout::Nchw,
    Padding, Task, ViewMut, Window,
};

const MAX: usize = usize::MAX;
/// A valid length that no loop would finish.
const VAST: usize = MAX >> 10;

/// So wide a window leaves a block one pixel, whose stride is never stepped by.
#[test]
fn a_wide_window_takes_a_vast_stride() {
    let window = Window::new([32, 32]).stride([VAST, VAST]);
    let conv = Conv::new(Nchw, window.padding(Padding::Explicit([0, 0, VAST, VAST]))).groups(64);
    let filters = conv.pack(Oihw, repeated(&1.0, [64, 1, 32, 32])).unwrap();
    let (x, mut y) = (repeated(&1.0, [1, 64, 32, 32]), [f32::UNWRITTEN; 64 * 4]);
    conv.run(x, &filters, ViewMut::new(&mut y, [1, 64, 2, 2]).unwrap()).unwrap();
    assert_eq!(y[..], [1024.0, 0.0, 0.0, 0.0].repeat(64));
}

#[test]
fn no_input_channels_leave_the_other_terms() {
    let conv = Conv::new(Nchw, Window::new([VAST, 1])).clamp(0.0, 4.0);
    let filters = conv.pack(Oihw, repeated(&1.0, [2, 0, VAST, 1])).unwrap();
    let operands = ConvOperands::new(repeated(&1.0, [1, 0, VAST, 1])).bias(&[1.0, 3.0]);
    let (operands, mut y) = (operands.residual(repeated(&2.0, [1, 2, 1, 1])), [0.0; 2]);
    conv.run(operands, &filters, ViewMut::new(&mut y, [1, 2, 1, 1]).unwrap()).unwrap();
    assert_eq!(y, [3.0, 4.0]);
}

#[test]
fn no_filters_take_no_scratch_for_their_channels() {
    let (conv, x) = (Conv::new(Nchw, Window::new([1, 1])), repeated(&1.0, [1, VAST, 1, 1]));
    let filters = conv.pack(Oihw, repeated(&1.0, [0, VAST, 1, 1])).unwrap();
    assert_eq!(
        conv.run(x, &filters, ViewMut::<f32, 4>::new(&mut [], [1, 0, 1, 1]).unwrap()),
        Ok(())
    );
}

/// Each allocation of a plan is made to fail in turn, the folded weights among them.
#[test]
fn winograd_without_memory_is_an_error() {
    let conv =
        Conv::new(Nchw, Window::new([7, 7]).stride([2, 2])).algorithm(ConvAlgorithm::Winograd);
    let filters = conv.pack(Oihw, repeated(&1.0, [8, 64, 7, 7])).unwrap();
    let plan = |allocations| heap::running_out(allocations, || conv.plan([1, 64, 9, 9], &filters));
    [0, 1].into_iter().for_each(|allocations| assert_refused(plan(allocations), OutOfMemory, "w"));
    assert!(plan(usize::MAX).is_ok());
}

#[test]
fn sizes_that_overflow_or_cannot_be_allocated() {
    let window = Window::new([3, 3]);
    let conv = Conv::new(Nchw, window);
    assert_refused(conv.pack(Oihw, repeated(&1.0, [MAX / 32, 1, 3, 3])), TooLarge, "w");
    #[cfg(target_pointer_width = "64")]
    for shape in [[VAST, 1, 3, 3], [1, VAST, 3, 3]] {
        assert_refused(conv.pack(Oihw, repeated(&1.0, shape)), OutOfMemory, "w");
    }

    let filters = conv.pack(Oihw, repeated(&1.0, [4096, 1, 3, 3])).unwrap();
    assert_refused(conv.plan([VAST, 1, VAST, 3], &filters), TooLarge, "x");
    assert_refused(conv.plan([1, 1, VAST, 3], &filters), TooLarge, "y");
    for (window, argument) in [
        (window.dilation([MAX, 1]), "kernel"),
        (window.padding(Padding::Explicit([0, MAX, 0, 0])), "padding"),
    ] {
        assert_refused(Conv::new(Nchw, window).plan([1, 1, 3, 3], &filters), TooLarge, argument);
    }
}

/// Only a few rows are run, so the rest of the output is never touched.
#[test]
#[cfg(target_pointer_width = "64")]
fn a_large_image_takes_little_memory() {
    const SIDE: usize = 4096;
    let isa = *isas().last().unwrap();
    let mut y = Vec::<f32>::with_capacity(SIDE * SIDE * 32);
    let same = |taps| Geometry::new([taps; 2], [1, 1], Padding::Same);
    let dilated = Geometry { dilation: [700, 700], ..same(3) };
    for (geometry, channels) in [
        (same(1), [1, 32, 32]),
        (same(3), [1, 32, 32]),
        (dilated, [1, 32, 32]),
        (same(5), [32, 1, 1]),
    ] {
        for layout in LAYOUTS {
            let layer = Layer { layout, ..Layer::new([1, SIDE, SIDE], geometry, channels) };
            let w = repeated(&1.0, layer.w_shape());
            let filters = layer.conv(isa).pack(layer.filter_layout, w).unwrap();
            for algorithm in layer.algorithms(isa, Sums::Floats) {
                let conv =
                    algorithm.map_or(layer.conv(isa), |each| layer.conv(isa).algorithm(each));
                let before = heap::allocated_bytes();
                let plan = conv.plan(layer.x_shape(), &filters).unwrap();
                let bytes = heap::allocated_bytes() - before + plan.scratch_bytes();
                assert!(bytes < 16 << 20, "{plan:?} takes {bytes} bytes");
                if algorithm.is_none() {
                    let slots = &mut y.spare_capacity_mut()[..SIDE * SIDE * 32];
                    let y = ViewMut::new(slots, layer.y_shape()).unwrap();
                    let task = plan.task(repeated(&1.0, layer.x_shape()), y).unwrap();
                    let last_row = task.split_at(1, SIDE - 1).unwrap().1;
                    run_planned(plan.scratch_bytes(), |scratch| last_row.run(scratch)).unwrap();
                }
            }
        }
    }
}

/// The largest window here has 7·7·2048 inputs, and the largest tile 81 planes of 4·2048.
#[test]
fn scratch_is_at_most_8_mib() {
    cases(12, |rng| {
        let (isa, taps) = (pick(rng, &isas()), pick(rng, &[1, 3, 3, 3, 5, 7]));
        let channels =
            pick(rng, &[[1, 2048, 16], [1, 3, 2048], [1, 128, 128], [4096, 1, 1], [64, 8, 8]]);
        let base = Layer::new([1; 3], Geometry::new([taps; 2], [1, 1], Padding::Same), channels);
        let filters =
            base.conv(isa).pack(base.filter_layout, repeated(&1.0, base.w_shape())).unwrap();
        // Each plan is kept, so that the weights are transformed once.
        let mut plans = Vec::new();
        for (stride, dilation) in [(1, 1), (2, 1), (1, 2), (1, 16), (1, 300), (40, 1)] {
            let geometry =
                Geometry { stride: [stride; 2], dilation: [dilation; 2], ..base.geometry };
            for images in
                [[1, 33, 33], [1, 1, 100_000], [1, 100_000, 1], [100_000, 2, 2], [2, 300, 300]]
            {
                let layer = Layer { layout: pick(rng, &LAYOUTS), images, geometry, ..base };
                for algorithm in layer.algorithms(isa, Sums::Floats).flatten() {
                    let plan = layer
                        .conv(isa)
                        .algorithm(algorithm)
                        .plan(layer.x_shape(), &filters)
                        .unwrap();
                    assert!(
                        plan.scratch_bytes() <= 8 << 20,
                        "{plan:?} takes {} bytes",
                        plan.scratch_bytes()
                    );
                    plans.push(plan);
                }
            }
        }
    });
}
