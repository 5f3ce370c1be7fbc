//! Tensors with random strides in guarded buffers, and outputs that know what they should hold.

use crate::{
    cut::Share,
    harness::pick,
    support::{Buffer, Guard, Rng, Sample, assert_same},
};
use rand::{RngExt, seq::SliceRandom};
use std::{array, fmt, iter, mem::MaybeUninit, ptr};
use ukern::{Result, View, ViewMut};

/// Every position in `shape`, in row order.
pub fn positions<const R: usize>(shape: [usize; R]) -> impl Iterator<Item = [usize; R]> {
    iter::successors((!shape.contains(&0)).then_some([0; R]), move |&position| {
        let axis = (0..R).rfind(|&axis| position[axis] + 1 < shape[axis])?;
        Some(array::from_fn(|i| if i > axis { 0 } else { position[i] + usize::from(i == axis) }))
    })
}

/// How a tensor lies in its buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Dense,
    /// Cut from a larger tensor: a crop, or a slice of the channels.
    Cropped,
    /// With its axes in any order, and perhaps cropped.
    Permuted,
    /// Permuted, and with no contiguous axis.
    Scattered,
    /// With a stride of 0 on one axis. Only an input can be.
    Broadcast,
    /// With any small strides, so that elements repeat. Only an input can be.
    Overlapping,
}

impl Storage {
    /// The first two are drawn most, since the fast paths need them in every operand at once.
    pub const LOTS: [Self; 12] = {
        use Storage::*;
        [
            Dense,
            Dense,
            Dense,
            Dense,
            Dense,
            Cropped,
            Cropped,
            Cropped,
            Permuted,
            Scattered,
            Broadcast,
            Overlapping,
        ]
    };

    pub const OF_OUTPUTS: &[Self] = Self::LOTS.split_at(10).0;

    pub fn of_input(rng: &mut Rng) -> Self {
        pick(rng, &Self::LOTS)
    }

    pub fn of_output(rng: &mut Rng) -> Self {
        pick(rng, Self::OF_OUTPUTS)
    }

    fn strides<const R: usize>(self, shape: [usize; R], rng: &mut Rng) -> [usize; R] {
        let mut innermost_first: [usize; R] = array::from_fn(|i| R - 1 - i);
        if matches!(self, Self::Permuted | Self::Scattered) {
            innermost_first.shuffle(rng);
        }
        let (mut strides, mut next) = ([0; R], if self == Self::Scattered { 2 } else { 1 });
        for axis in innermost_first {
            let cut = if self == Self::Dense { 0 } else { pick(rng, &[0, 0, 1, 3]) };
            strides[axis] = next;
            next *= shape[axis] + cut;
        }
        match self {
            Self::Broadcast => strides[rng.random_range(0..R)] = 0,
            Self::Overlapping => strides.fill_with(|| rng.random_range(0..5)),
            _ => {}
        }
        strides
    }
}

pub struct Tensor<T, const R: usize> {
    pub shape: [usize; R],
    strides: [usize; R],
    /// The offset of the first element, which varies the alignment.
    start: usize,
    /// It ends on the last element.
    pub buffer: Buffer<T>,
}

impl<T: Sample, const R: usize> Tensor<T, R> {
    /// A tensor whose elements, and the gaps between them, come from `draw`.
    pub fn new(
        shape: [usize; R],
        storage: Storage,
        rng: &mut Rng,
        mut draw: impl FnMut(&mut Rng) -> T,
    ) -> Self {
        let (strides, start) = (storage.strides(shape, rng), pick(rng, &[0, 0, 0, 1, 5, 15]));
        let len = match shape.contains(&0) {
            true => 0,
            false => 1 + (0..R).map(|axis| (shape[axis] - 1) * strides[axis]).sum::<usize>(),
        };
        let guard = pick(rng, &Guard::BOTH);
        Self { shape, strides, start, buffer: Buffer::from_fn(start + len, guard, |_| draw(rng)) }
    }

    /// A tensor that is stored as one whose axes are these in `order`.
    pub fn in_order(
        shape: [usize; R],
        order: [usize; R],
        storage: Storage,
        rng: &mut Rng,
        draw: impl FnMut(&mut Rng) -> T,
    ) -> Self {
        let stored = Self::new(order.map(|axis| shape[axis]), storage, rng, draw);
        let mut strides = [0; R];
        iter::zip(order, stored.strides).for_each(|(axis, stride)| strides[axis] = stride);
        Self { shape, strides, ..stored }
    }

    pub fn input(shape: [usize; R], rng: &mut Rng, draw: impl FnMut(&mut Rng) -> T) -> Self {
        Self::new(shape, Storage::of_input(rng), rng, draw)
    }

    pub fn unwritten(shape: [usize; R], storage: Storage, rng: &mut Rng) -> Self {
        Self::new(shape, storage, rng, |_| T::UNWRITTEN)
    }

    pub fn output(shape: [usize; R], rng: &mut Rng) -> Self {
        Self::unwritten(shape, Storage::of_output(rng), rng)
    }

    /// The same elements, row-major.
    pub fn to_dense(&self) -> Self {
        let elements: Vec<T> = positions(self.shape).map(|position| self.at(position)).collect();
        let strides = array::from_fn(|axis| self.shape[axis + 1..].iter().product());
        let buffer = Buffer::from_slice(&elements, Guard::After);
        Self { shape: self.shape, strides, start: 0, buffer }
    }

    /// With its axes of one element repeated to the lengths of `shape`.
    pub fn stretched(self, shape: [usize; R]) -> Self {
        let strides =
            array::from_fn(|i| if shape[i] == self.shape[i] { self.strides[i] } else { 0 });
        Self { shape, strides, ..self }
    }

    /// Sets the elements in row order, and leaves the gaps.
    pub fn fill_with(&mut self, mut value: impl FnMut() -> T) {
        for position in positions(self.shape) {
            let offset = self.offset(position);
            self.buffer[offset] = value();
        }
    }

    pub fn at(&self, position: [usize; R]) -> T {
        self.buffer[self.offset(position)]
    }

    pub fn view(&self) -> View<'_, T, R> {
        View::strided(&self.buffer[self.start..], self.shape, self.strides).unwrap()
    }

    /// This tensor as an output that must come to hold `value` at each position.
    pub fn expecting(self, mut value: impl FnMut([usize; R]) -> T) -> Output<T, R> {
        let mut output = Output::unchanged(self);
        for position in positions(output.tensor.shape) {
            output.after[output.tensor.offset(position)] = value(position);
        }
        output
    }

    pub fn offset(&self, position: [usize; R]) -> usize {
        self.start + (0..R).map(|axis| position[axis] * self.strides[axis]).sum::<usize>()
    }
}

impl<T: Sample> Tensor<T, 3> {
    /// An element of a batch of matrices, or of the one that the batch shares.
    pub fn in_batch(&self, [item, i, j]: [usize; 3]) -> T {
        self.at([item.min(self.shape[0] - 1), i, j])
    }

    /// The first matrix of a batch.
    pub fn matrix(&self) -> View<'_, T, 2> {
        let ([_, shape @ ..], [_, strides @ ..]) = (self.shape, self.strides);
        View::strided(&self.buffer[self.start..], shape, strides).unwrap()
    }
}

impl<T, const R: usize> fmt::Debug for Tensor<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} from {} by {:?}", self.shape, self.start, self.strides)
    }
}

/// An output, and its whole buffer as it is before and after a correct run.
pub struct Output<T, const R: usize> {
    pub tensor: Tensor<T, R>,
    before: Vec<T>,
    after: Vec<T>,
}

impl<T: Sample, const R: usize> Output<T, R> {
    pub fn unchanged(tensor: Tensor<T, R>) -> Self {
        Self { before: tensor.buffer.to_vec(), after: tensor.buffer.to_vec(), tensor }
    }

    /// Takes the last run's elements as the right ones. The gaps must still be as they were.
    pub fn accept_elements(&mut self) {
        for offset in positions(self.tensor.shape).map(|position| self.tensor.offset(position)) {
            self.after[offset] = self.tensor.buffer[offset];
        }
    }

    /// Takes the last run's result as the right one, and restores the buffer for the next.
    pub fn expect_the_same_again(&mut self) {
        self.after.copy_from_slice(&self.tensor.buffer);
        self.tensor.buffer.copy_from_slice(&self.before);
    }

    /// This output, expecting what `twin` does, which is stored in the same way.
    pub fn expecting_as(self, twin: &Self) -> Self {
        Self { after: twin.after.clone(), ..self }
    }

    pub fn view(&mut self) -> ViewMut<'_, T, R> {
        let Tensor { shape, strides, start, buffer } = &mut self.tensor;
        ViewMut::strided(&mut buffer[*start..], *shape, *strides).unwrap()
    }

    pub fn uninit(&mut self) -> ViewMut<'_, MaybeUninit<T>, R> {
        let Tensor { shape, strides, start, buffer } = &mut self.tensor;
        let slots = ptr::from_mut(&mut buffer[*start..]) as *mut [MaybeUninit<T>];
        // SAFETY: the layouts agree, and operators write only initialised values.
        ViewMut::strided(unsafe { &mut *slots }, *shape, *strides).unwrap()
    }

    /// Checks that a run succeeded, and wrote its share and nothing else. `in_task` gives the place
    /// of an element in the task's extent.
    #[track_caller]
    pub fn check_share(
        &mut self,
        name: &str,
        outcome: &Result<Share>,
        in_task: impl Fn([usize; R]) -> [usize; 3],
        context: &dyn fmt::Debug,
    ) {
        let share = match outcome {
            Ok(None) => return self.check(name, context),
            Ok(Some(share)) => share,
            Err(error) => panic!("{error}, in {context:?}"),
        };
        let mut want = self.before.clone();
        for position in positions(self.tensor.shape) {
            if iter::zip(share, in_task(position)).all(|(range, at)| range.contains(&at)) {
                let offset = self.tensor.offset(position);
                want[offset] = self.after[offset];
            }
        }
        assert_same(name, &self.tensor.buffer, &want, &(&self.tensor, share, context));
        self.tensor.buffer.copy_from_slice(&self.before);
    }

    /// Checks the elements and the gaps, and restores both for the next run.
    #[track_caller]
    pub fn check(&mut self, name: &str, context: &dyn fmt::Debug) {
        assert_same(name, &self.tensor.buffer, &self.after, &(&self.tensor, context));
        self.tensor.buffer.copy_from_slice(&self.before);
    }
}
