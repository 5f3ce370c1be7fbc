use crate::{
    SpreadTester, each_iteration, sizes,
    support::{Buffer, Sample, assert_same},
};
use ukern::micro::{
    Family,
    spread::{Args, Kernel},
};

impl SpreadTester {
    pub fn sweep<T: Sample>(kernel: &Kernel<T>, lanes: usize)
    where
        Args<T>: Family,
    {
        for factor in 1..=5 {
            for count in sizes(&[lanes, 4 * lanes, 8 * lanes]).into_iter().chain([0, 3000]) {
                Self::default().factor(factor).count(count).test(kernel);
            }
        }
        Self::default().factor(9000).count(2).iterations(2).test(kernel);
    }

    pub fn test<T: Sample>(&self, kernel: &Kernel<T>)
    where
        Args<T>: Family,
    {
        let Self { count, factor, .. } = *self;
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let input = Buffer::from_fn(count, guard, |_| T::any(rng));
            let mut output = Buffer::filled(count * factor, guard, T::UNWRITTEN);
            let mut want = vec![T::default(); count * factor];
            want.iter_mut().step_by(factor).zip(input.iter()).for_each(|(to, &from)| *to = from);

            // SAFETY: the CPU runs the kernel, and the buffers fit the arguments.
            unsafe {
                kernel.call(&Args {
                    count,
                    factor,
                    input: input.as_ptr(),
                    output: output.as_mut_ptr(),
                })
            };
            assert_same("output", &output, &want, &(kernel, self, guard));
        });
    }
}
