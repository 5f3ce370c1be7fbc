use crate::{
    StreamTester, each_iteration,
    support::{Buffer, Sample, assert_same},
};
use ukern::micro::stream::{Args, BLOCK, Kernel};

impl StreamTester {
    pub fn sweep(kernel: &Kernel, _: usize) {
        for blocks in [0, 1, 2, 9] {
            Self::default().blocks(blocks).iterations(2).test(kernel);
        }
    }

    pub fn test(&self, kernel: &Kernel) {
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let from = Buffer::from_fn(self.blocks * BLOCK, guard, |_| u8::any(rng));
            let mut to = Buffer::filled(from.len(), guard, u8::UNWRITTEN);
            let (input, output) = (from.as_ptr(), to.as_mut_ptr());
            // SAFETY: the CPU runs the kernel, a buffer of whole blocks is aligned, and it fences.
            unsafe { kernel.call(&Args { blocks: self.blocks, input, output, fence: true }) };
            assert_same("output", &to, &from, &(kernel, self, guard));
        });
    }
}
