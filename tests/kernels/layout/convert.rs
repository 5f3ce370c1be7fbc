use crate::{
    ConvertTester, each_iteration, sizes,
    support::{Buffer, Guard, Sample, assert_same, is_short},
};
use half::{bf16, f16};
use rand::RngExt;
use ukern::micro::{
    Family,
    convert::{Args, Kernel},
};

/// A conversion as the `half` crate does it.
pub trait Convert<To>: Sample {
    fn convert(self) -> To;

    /// The inputs that decide whether the conversion is right, for one pattern of the narrow type.
    fn around(bits: u16) -> impl IntoIterator<Item = Self>;
}

macro_rules! conversions {
    ($($narrow:ty),*) => {$(
        impl Convert<f32> for $narrow {
            fn convert(self) -> f32 {
                self.to_f32()
            }

            fn around(bits: u16) -> impl IntoIterator<Item = Self> {
                [Self::from_bits(bits)]
            }
        }

        impl Convert<$narrow> for f32 {
            fn convert(self) -> $narrow {
                <$narrow>::from_f32(self)
            }

            /// The value and the tie beyond it, and the next `f32`s. After infinity come the NaNs
            /// whose payload is too low to survive.
            fn around(bits: u16) -> impl IntoIterator<Item = Self> {
                let value = |bits| <$narrow>::from_bits(bits).to_f32();
                let (own, next) = (value(bits), value(bits.wrapping_add(1)));
                let step = if next.is_infinite() { own - value(bits - 1) } else { next - own };
                let (own, tie) = (own.to_bits(), (own + step / 2.0).to_bits());
                [own, own.wrapping_add(1), tie.wrapping_sub(1), tie, tie.wrapping_add(1)].map(f32::from_bits)
            }
        }
    )*};
}
conversions!(f16, bf16);

impl ConvertTester {
    pub fn sweep<From: Convert<To>, To: Sample>(kernel: &Kernel<From, To>, lanes: usize)
    where
        Args<From, To>: Family,
    {
        for count in sizes(&[lanes, 2 * lanes, 4 * lanes]).into_iter().chain([0]) {
            Self::default().count(count).iterations(2).test(kernel);
        }
        // A short run keeps the patterns at both ends of each exponent.
        let every = !is_short();
        let patterns = (0..=u16::MAX).filter(|bits| every || matches!(bits % 128, 0 | 1 | 127));
        let inputs: Vec<_> = patterns.flat_map(From::around).collect();
        Self::default().count(inputs.len()).case(kernel, &inputs, Guard::After);
    }

    pub fn test<From: Convert<To>, To: Sample>(&self, kernel: &Kernel<From, To>)
    where
        Args<From, To>: Family,
    {
        each_iteration(self.seed, self.iterations, |rng, guard| {
            let draws = std::iter::repeat_with(|| From::around(rng.random()));
            self.case(kernel, &draws.flatten().take(self.count).collect::<Vec<_>>(), guard);
        });
    }

    fn case<From: Convert<To>, To: Sample>(
        &self,
        kernel: &Kernel<From, To>,
        inputs: &[From],
        guard: Guard,
    ) where
        Args<From, To>: Family,
    {
        let from = Buffer::from_slice(inputs, guard);
        let mut to = Buffer::filled(self.count, guard, To::UNWRITTEN);
        let want: Vec<_> = inputs.iter().map(|input| input.convert()).collect();
        let args = Args { count: self.count, input: from.as_ptr(), output: to.as_mut_ptr() };
        // SAFETY: the CPU runs the kernel, and both buffers hold `count` elements.
        unsafe { kernel.call(&args) };
        assert_same("output", &to, &want, &(kernel, self, guard));
    }
}
