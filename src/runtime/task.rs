//! One run of a plan, which can be cut into parts for any threads.

use super::{
    error::{Result, refuse},
    job::Job,
    partition::Part,
    scratch::Scratch,
};
use alloc::boxed::Box;

/// One run of a plan, checked and ready. Every plan has a `task` method that takes what its `run`
/// takes.
///
/// The library starts no threads. A task is a box of work that you can cut anywhere, and each part
/// writes only its own share of the outputs. The results are the same bits however it is cut.
///
/// ```
/// use ukern::{Gemm, Scratch, Task, View, ViewMut};
///
/// let (ones, mut y) = (vec![1.0_f32; 64 * 64], vec![0.0; 64 * 64]);
/// let a = View::new(&ones, [64, 64])?;
/// let plan = Gemm::new().plan([64, 64, 64])?;
/// let task = plan.task((a, a), ViewMut::new(&mut y, [64, 64])?)?;
/// std::thread::scope(|scope| {
///     for part in task.split(2) {
///         scope.spawn(|| part.run(&mut Scratch::new()).expect("scratch memory"));
///     }
/// });
/// assert!(y.iter().all(|&sum| sum == 64.0));
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// A task keeps the borrows of its views, so it outlives neither an input:
///
/// ```compile_fail,E0505
/// # use ukern::{Gemm, Scratch, Task, View, ViewMut};
/// let (plan, x, mut y) = (Gemm::<f32>::new().plan([1; 3])?, vec![1.0], vec![0.0]);
/// let a = View::new(&x, [1, 1])?;
/// let task = plan.task((a, a), ViewMut::new(&mut y, [1, 1])?)?;
/// drop(x);
/// task.run(&mut Scratch::new())?;
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// nor an output, and the same goes for its parts:
///
/// ```compile_fail,E0505
/// # use ukern::{Gemm, Scratch, Task, View, ViewMut};
/// # let (plan, x, mut y) = (Gemm::<f32>::new().plan([1; 3])?, vec![1.0], vec![0.0]);
/// # let a = View::new(&x, [1, 1])?;
/// let (part, _) = plan.task((a, a), ViewMut::new(&mut y, [1, 1])?)?.split_at(0, 1)?;
/// drop(y);
/// part.run(&mut Scratch::new())?;
/// # Ok::<(), ukern::Error>(())
/// ```
#[must_use = "a task does nothing until it is run"]
pub trait Task: Sized + Send + sealed::Sealed {
    /// The size of the box of work. Each plan's `task` says what the axes are.
    fn extent(&self) -> [usize; 3];

    /// The parts before and from `position` on `axis`.
    ///
    /// # Errors
    /// If either is outside [`extent`](Self::extent).
    fn split_at(self, axis: usize, position: usize) -> Result<(Self, Self)>;

    /// `count` parts, or one if that is 0, of about equal work. A small task's may be empty.
    fn split(self, count: usize) -> impl ExactSizeIterator<Item = Self>;

    /// Does the work on this thread.
    ///
    /// # Errors
    /// If `scratch` cannot grow.
    fn run(self, scratch: &mut Scratch) -> Result<()>;

    /// Does the work on the current `rayon` pool, with as many threads as it can repay: a small
    /// task stays on this one. Each thread takes the plan's `scratch_bytes()` from `scratch`. Make a
    /// series of short calls within one `ThreadPool::install`, where sharing them out costs less.
    ///
    /// ```
    /// use ukern::{Gemm, Scratch, Task, View, ViewMut};
    ///
    /// let (ones, mut y) = (vec![1.0_f32; 256 * 256], vec![0.0; 256 * 256]);
    /// let a = View::new(&ones, [256, 256])?;
    /// let plan = Gemm::new().plan([256, 256, 256])?;
    /// plan.task((a, a), ViewMut::new(&mut y, [256, 256])?)?.run_parallel(&mut Scratch::new())?;
    /// assert!(y.iter().all(|&sum| sum == 256.0));
    /// # Ok::<(), ukern::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `scratch` cannot grow.
    #[cfg(feature = "rayon")]
    fn run_parallel(self, scratch: &mut Scratch) -> Result<()>;

    /// Erases the task's type, at the cost of one allocation. See [`DynTask`].
    fn boxed<'a>(self) -> Box<dyn DynTask + 'a>
    where
        Self: 'a;
}

/// A task of any operator. `Box<dyn DynTask>` is itself a [`Task`], and so are its parts.
///
/// ```
/// use std::sync::Mutex;
/// use ukern::{DynTask, Gemm, InsertZeros, Scratch, Task, View, ViewMut};
///
/// let x = View::new(&[1.0_f32, 2.0, 3.0, 4.0], [2, 2])?;
/// let (gemm, spread) = (Gemm::new().plan([2; 3])?, InsertZeros::new([1, 2]).plan([2, 2])?);
/// let (mut y, mut z) = ([0.0; 4], [9.0; 8]);
/// let tasks: [Box<dyn DynTask>; 2] = [
///     gemm.task((x, x), ViewMut::new(&mut y, [2, 2])?)?.boxed(),
///     spread.task(x, ViewMut::new(&mut z, [2, 4])?)?.boxed(),
/// ];
///
/// // One queue holds the parts of both.
/// let queue = Mutex::new(Vec::from_iter(tasks.into_iter().flat_map(|task| task.split(2))));
/// let pop_part = || queue.lock().unwrap().pop();
/// std::thread::scope(|scope| {
///     for _ in 0..2 {
///         scope.spawn(|| {
///             let mut scratch = Scratch::new();
///             while let Some(part) = pop_part() {
///                 part.run(&mut scratch).expect("scratch memory");
///             }
///         });
///     }
/// });
/// drop(queue);
/// assert_eq!((y, z), ([7.0, 10.0, 15.0, 22.0], [1.0, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0]));
/// # Ok::<(), ukern::Error>(())
/// ```
pub trait DynTask: Send + sealed::Erased {}

mod sealed {
    use super::{Box, DynTask, Result, Scratch};

    pub trait Sealed {}

    /// The methods of [`Task`](super::Task), in forms that a trait object can have.
    pub trait Erased {
        #[doc(hidden)]
        fn erased_extent(&self) -> [usize; 3];

        #[doc(hidden)]
        fn erased_split_at<'a>(
            self: Box<Self>,
            axis: usize,
            position: usize,
        ) -> Result<[Box<dyn DynTask + 'a>; 2]>
        where
            Self: 'a;

        /// # Safety
        /// As for `Part::get_share`.
        #[doc(hidden)]
        unsafe fn erased_share<'a>(&self, index: usize, count: usize) -> Box<dyn DynTask + 'a>
        where
            Self: 'a;

        #[doc(hidden)]
        fn erased_run(self: Box<Self>, scratch: &mut Scratch) -> Result<()>;

        #[doc(hidden)]
        #[cfg(feature = "rayon")]
        fn erased_run_parallel(self: Box<Self>, scratch: &mut Scratch) -> Result<()>;
    }
}

impl<J> sealed::Sealed for Part<'_, J> {}

impl<J: Job> Task for Part<'_, J> {
    fn extent(&self) -> [usize; 3] {
        self.get_shape()
    }

    fn split_at(self, axis: usize, position: usize) -> Result<(Self, Self)> {
        let extent = self.extent();
        match extent.get(axis) {
            None => refuse!(Invalid, "axis", "expected an axis below 3, found {axis}"),
            Some(&len) if position > len => {
                refuse!(Invalid, "position", "{position} is not within axis {axis} of {extent:?}")
            }
            Some(_) => Ok(self.divide_at(axis, position)),
        }
    }

    fn split(self, count: usize) -> impl ExactSizeIterator<Item = Self> {
        // SAFETY: the iterator owns `self`, and yields each `index` once.
        (0..count.max(1)).map(move |index| unsafe { self.get_share(index, count) })
    }

    #[inline]
    fn run(self, scratch: &mut Scratch) -> Result<()> {
        // SAFETY: `lend` gives aligned memory of that size.
        scratch.lend(self.job.scratch_bytes(), |memory| unsafe { self.run_in(memory) })
    }

    #[cfg(feature = "rayon")]
    fn run_parallel(self, scratch: &mut Scratch) -> Result<()> {
        super::parallel::run(self, scratch)
    }

    fn boxed<'a>(self) -> Box<dyn DynTask + 'a>
    where
        Self: 'a,
    {
        Box::new(self)
    }
}

impl<J: Job> DynTask for Part<'_, J> {}

impl<J: Job> sealed::Erased for Part<'_, J> {
    fn erased_extent(&self) -> [usize; 3] {
        self.extent()
    }

    fn erased_split_at<'a>(
        self: Box<Self>,
        axis: usize,
        position: usize,
    ) -> Result<[Box<dyn DynTask + 'a>; 2]>
    where
        Self: 'a,
    {
        self.split_at(axis, position).map(|(before, after)| [before.boxed(), after.boxed()])
    }

    unsafe fn erased_share<'a>(&self, index: usize, count: usize) -> Box<dyn DynTask + 'a>
    where
        Self: 'a,
    {
        // SAFETY: the caller runs neither `self` nor an overlapping share.
        unsafe { self.get_share(index, count) }.boxed()
    }

    fn erased_run(self: Box<Self>, scratch: &mut Scratch) -> Result<()> {
        self.run(scratch)
    }

    #[cfg(feature = "rayon")]
    fn erased_run_parallel(self: Box<Self>, scratch: &mut Scratch) -> Result<()> {
        self.run_parallel(scratch)
    }
}

impl sealed::Sealed for Box<dyn DynTask + '_> {}

impl Task for Box<dyn DynTask + '_> {
    fn extent(&self) -> [usize; 3] {
        self.erased_extent()
    }

    fn split_at(self, axis: usize, position: usize) -> Result<(Self, Self)> {
        self.erased_split_at(axis, position).map(Into::into)
    }

    fn split(self, count: usize) -> impl ExactSizeIterator<Item = Self> {
        // SAFETY: the iterator owns `self`, and yields each `index` once.
        (0..count.max(1)).map(move |index| unsafe { self.erased_share(index, count) })
    }

    fn run(self, scratch: &mut Scratch) -> Result<()> {
        self.erased_run(scratch)
    }

    #[cfg(feature = "rayon")]
    fn run_parallel(self, scratch: &mut Scratch) -> Result<()> {
        self.erased_run_parallel(scratch)
    }

    fn boxed<'a>(self) -> Box<dyn DynTask + 'a>
    where
        Self: 'a,
    {
        self
    }
}
