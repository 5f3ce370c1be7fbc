//! A case's inputs, of any shape that a view can have.

use super::{Case, Outcome, Stop};
use crate::{
    geometry::is_modest,
    heap,
    support::{Buffer, Guard, Rng, Sample},
    tensor::{Storage, Tensor},
};
use ukern::View;

impl Case<'_> {
    pub fn input<T: Sample, const R: usize>(&mut self, shape: [usize; R]) -> Outcome<Tensor<T, R>> {
        self.input_of(shape, T::small)
    }

    pub fn input_of<T: Sample, const R: usize>(
        &mut self,
        shape: [usize; R],
        draw: impl FnMut(&mut Rng) -> T,
    ) -> Outcome<Tensor<T, R>> {
        let (shape, storage) = (self.or_wrong(shape), self.pick(&Storage::LOTS));
        let stored = stored_shape(shape)?;
        heap::limited(usize::MAX, || {
            let tensor = Tensor::new(stored, storage, &mut self.rng, draw);
            let tensor = if self.is_plain { tensor.to_dense() } else { tensor };
            Ok(self.note(tensor.stretched(shape)))
        })
    }

    /// An operand that is a slice, such as a bias.
    pub fn slice_of<T: Sample>(
        &mut self,
        len: usize,
        mut draw: impl FnMut(&mut Rng) -> T,
    ) -> Outcome<Buffer<T>> {
        let ([len], guard) = (self.or_wrong([len]), self.pick(&Guard::BOTH));
        match is_modest(&[len]) {
            true => Ok(Buffer::from_fn(len, guard, |_| draw(&mut self.rng))),
            false => Err(Stop::TooMuchWork),
        }
    }

    /// What `draw` gives, half of the time.
    pub fn maybe<T>(&mut self, draw: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Option<T>> {
        self.flag().then(|| draw(self)).transpose()
    }
}

/// `shape`, with its longest axes cut to one element until a test can afford it.
pub fn stored_shape<const R: usize>(mut shape: [usize; R]) -> ukern::Result<[usize; R]> {
    View::strided(&[()], shape, [0; R])?;
    while !is_modest(&shape) {
        *shape.iter_mut().max().unwrap() = 1;
    }
    Ok(shape)
}
