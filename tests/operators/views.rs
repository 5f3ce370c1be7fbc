//! Views hold just the elements that they claim, and outputs never overlap.

use crate::{
    errors::assert_refused,
    harness::{cases, pick},
    tensor::positions,
};
use rand::{RngExt, seq::SliceRandom};
use std::{array, collections::HashSet, ops::Range};
use ukern::{
    ErrorKind::{Invalid, TooLarge},
    InsertZeros, View, ViewMut,
};

/// The elements of `view`, in row order.
fn elements(view: View<u32, 2>) -> Vec<u32> {
    let mut elements = vec![0; view.shape().iter().product()];
    InsertZeros::new([1, 1]).run(view, ViewMut::new(&mut elements, view.shape()).unwrap()).unwrap();
    elements
}

#[test]
fn a_dense_view_takes_the_whole_slice() {
    for len in [0, 5, 7] {
        assert_refused(View::new(&vec![0; len], [2, 3]), Invalid, "data");
        assert_refused(ViewMut::new(&mut vec![0; len], [2, 3]), Invalid, "data");
    }
}

#[test]
fn a_strided_view_needs_its_last_element_and_no_more() {
    cases(1000, |rng| {
        let shape: [usize; 3] = array::from_fn(|_| rng.random_range(1..4));
        let strides: [usize; 3] = array::from_fn(|_| rng.random_range(0..13));
        let offset = |position: [usize; 3]| (0..3).map(|i| position[i] * strides[i]).sum::<usize>();
        let offsets: HashSet<_> = positions(shape).map(offset).collect();
        let mut data = vec![0_u8; offsets.iter().max().unwrap() + 1];

        assert_eq!(View::strided(&data, shape, strides).unwrap().shape(), shape);
        assert_refused(View::strided(&data[1..], shape, strides), Invalid, "data");
        assert_refused(ViewMut::strided(&mut data[1..], shape, strides), Invalid, "data");
        if offsets.len() < shape.iter().product() {
            assert_refused(ViewMut::strided(&mut data, shape, strides), Invalid, "strides");
        }
    });
}

#[test]
fn sizes_that_wrap_are_refused() {
    let (half, data) = (1 << (usize::BITS - 1), &mut [0_u8; 4]);
    assert_refused(View::new(&data[..0], [half, 2]), TooLarge, "shape");
    assert_refused(View::strided(data, [half, 2], [0, 0]), TooLarge, "shape");
    assert_refused(View::strided(data, [3], [half]), TooLarge, "strides");
    assert_refused(ViewMut::strided(data, [2, 2], [half, half]), TooLarge, "strides");
}

#[test]
fn a_stride_that_is_never_stepped_may_be_anything() {
    let row = View::strided(&[1, 2, 3], [1, 3], [usize::MAX, 1]).unwrap();
    assert_eq!(elements(row), [1, 2, 3]);
    assert_eq!(elements(row.slice(0, 1..1).unwrap()), [0; 0]);
    assert_eq!(elements(View::strided(&[], [0, 3], [usize::MAX; 2]).unwrap()), [0; 0]);
}

#[test]
fn slices_and_permutations_keep_their_elements() {
    let data: Vec<u32> = (0..35).collect();
    cases(200, |rng| {
        let ranges = [5, 7].map(|len| {
            let start = rng.random_range(0..=len);
            start..rng.random_range(start..=len)
        });
        let mut axes = [0, 1];
        axes.shuffle(rng);
        let mut view = View::new(&data, [5, 7]).unwrap().permuted(axes).unwrap();
        for axis in pick(rng, &[[0, 1], [1, 0]]) {
            view = view.slice(axis, ranges[axes[axis]].clone()).unwrap();
        }
        let element = |at: [usize; 2]| {
            data[(ranges[0].start + at[axes[0]]) * 7 + ranges[1].start + at[axes[1]]]
        };
        let expected: Vec<_> = positions(axes.map(|i| ranges[i].len())).map(element).collect();
        assert_eq!(elements(view), expected);
    });
}

#[test]
fn a_split_gives_each_element_to_one_part() {
    let mut data = [1, 2, 3, 4, 5, 6];
    let (left, right) = ViewMut::new(&mut data, [2, 3]).unwrap().split_at(1, 1).unwrap();
    assert_eq!(elements(left.as_view()), [1, 4]);
    assert_eq!(elements(right.as_view()), [2, 3, 5, 6]);
}

#[test]
fn parts_outside_the_view_are_refused() {
    let mut data = [0; 6];
    let mut view = ViewMut::new(&mut data, [2, 3]).unwrap();
    for range in [0..4, 4..4, Range { start: 2, end: 1 }, 0..usize::MAX] {
        assert_refused(view.as_view().slice(1, range.clone()), Invalid, "range");
        assert_refused(view.reborrow().slice(1, range), Invalid, "range");
    }
    assert_refused(view.as_view().slice(2, 0..0), Invalid, "axis");
    assert_refused(view.reborrow().split_at(2, 0), Invalid, "axis");
    assert_refused(view.reborrow().split_at(0, 3), Invalid, "position");
    for axes in [[0, 0], [1, 2]] {
        assert_refused(view.as_view().permuted(axes), Invalid, "axes");
        assert_refused(view.reborrow().permuted(axes), Invalid, "axes");
    }
}
