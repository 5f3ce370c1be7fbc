//! The format table. A row ties the caller's operand types to a microkernel type and its packing.

use super::pack;
use crate::{
    micro::{
        Family, KernelInfo, Sum, batch_last, dot,
        gemm::{self, Args, Kernel, Output, Tile},
    },
    runtime::Isa,
    tensor::untyped::Untyped,
};
use bytemuck::Pod;

/// Converts `[.., rows, k]` elements of A to rows of words. The strides of the result count words.
/// Padding within the last word of a row is left unchanged, unless the format is an integer one.
pub type PackA = unsafe fn(Isa, Untyped<4>, *mut u8, [usize; 3]);

/// How one pair of operand types is multiplied. A *word* holds `kr` consecutive elements along k.
pub struct Format {
    pub kr: usize,
    pub a_word_bytes: usize,
    pub b_word_bytes: usize,
    pub accumulator_bytes: usize,
    /// Whether the microkernel reads all `nr` columns of the last panel.
    pub is_padded: bool,
    /// Whether the microkernel can read A without [`pack_a`](Self::pack_a).
    pub reads_a: bool,
    pub pack_a: PackA,
    /// See [`pack::pack_panels`].
    pub pack_b: unsafe fn(Isa, Untyped<2>, *mut u8, usize),
    /// Set for the formats with `i32` accumulators.
    pub integers: Option<Integers>,
    /// Set if A, B and the accumulators have one type.
    pub unpacked: Option<UnpackedKernels>,
    get_kernel: fn(Isa, usize) -> Option<(&'static KernelInfo, Tile)>,
    call_kernel: unsafe fn(Isa, usize, &KernelArgs),
}

/// What requantization and Winograd need of an integer format.
#[cfg_attr(not(all(feature = "int8", feature = "conv")), allow(dead_code))]
pub struct Integers {
    pub a_is_signed: bool,
    /// What `pack_a` adds to each element, by flipping its top bit.
    pub a_offset: i32,
    /// The format with the same words of A and `i16`s in B, if there is one.
    pub with_i16_b: Option<&'static Format>,
}

/// The kernels that read A and B in place.
pub struct UnpackedKernels {
    pub get_dot: fn(Isa) -> &'static KernelInfo,
    pub call_dot: unsafe fn(Isa, &dot::Args<f64>),
    pub get_batch_last: fn(Isa) -> &'static KernelInfo,
    pub call_batch_last: unsafe fn(Isa, &batch_last::Args<f64>),
}

/// The arguments of a microkernel of any format. Pointers have the format's types, and scalars are
/// converted to them.
pub type KernelArgs = Args<f64>;
/// The output of a microkernel of any format, as in [`KernelArgs`].
pub type KernelOutput = Output<f64>;

impl Format {
    /// The row for microkernels of `F`, whose B has elements of the size of `B`.
    const fn new<F: gemm::Format<B: Pod>, B: Pod>(pack_a: PackA) -> Self
    where
        Args<F>: Family<Tile = Tile>,
    {
        Self {
            kr: F::GROUP,
            a_word_bytes: size_of::<F::A>(),
            b_word_bytes: size_of::<F::B>(),
            accumulator_bytes: size_of::<F::Sum>(),
            is_padded: F::PADDED,
            reads_a: false,
            pack_a,
            pack_b: pack::pack_panels::<B, F>,
            integers: None,
            unpacked: None,
            get_kernel: |isa, index| {
                Kernel::<F>::of(isa).get(index).map(|kernel| (kernel.info(), kernel.tile()))
            },
            // SAFETY: the kernel comes from an `Isa`, and `Microkernel::call` vouches for `args`.
            call_kernel: |isa, index, args| unsafe {
                Kernel::<F>::of(isa)[index].call(&args.cast())
            },
        }
    }

    /// The row for A, B and accumulators of `T`.
    const fn uniform<T: gemm::Format<A = T, B = T, Sum = T> + Sum + Pod>() -> Self
    where
        Args<T>: Family<Tile = Tile>,
        dot::Args<T>: Family,
        batch_last::Args<T>: Family,
    {
        let unpacked = UnpackedKernels {
            get_dot: |isa| dot::Kernel::<T>::best(isa),
            get_batch_last: |isa| batch_last::Kernel::<T>::best(isa),
            // SAFETY: the kernel comes from an `Isa`, and the caller vouches for `args`.
            call_dot: |isa, args| unsafe { dot::Kernel::<T>::best(isa).call(&args.cast()) },
            // SAFETY: as above.
            call_batch_last: |isa, args| unsafe {
                batch_last::Kernel::<T>::best(isa).call(&args.cast())
            },
        };
        Self { reads_a: true, unpacked: Some(unpacked), ..Self::new::<T, T>(pack::copy_a::<T>) }
    }

    /// The first of `candidates` that `isa` has an instruction for, or else the last.
    #[cfg(any(feature = "half", feature = "int8"))]
    fn select(isa: Isa, candidates: &[&'static Self]) -> &'static Self {
        let is_native = |format: &&&'static Self| {
            Microkernel::preferred(format, isa).info.isa_position() != Isa::SCALAR.position()
        };
        candidates.iter().find(is_native).unwrap_or(&candidates[candidates.len() - 1])
    }
}

pub static F32: Format = Format::uniform::<f32>();
#[cfg(feature = "f64")]
pub static F64: Format = Format::uniform::<f64>();

#[cfg(feature = "half")]
pub mod half {
    //! The rows with 16-bit floats.

    use super::{Format, Isa, pack};
    use crate::micro::gemm::{Bf16Pairs, F32xBf16, F32xF16};
    use half::{bf16, f16};

    pub static F32_F16: Format =
        Format { reads_a: true, ..Format::new::<F32xF16, u16>(pack::copy_a::<f32>) };
    pub static F32_BF16: Format =
        Format { reads_a: true, ..Format::new::<F32xBf16, u16>(pack::copy_a::<f32>) };
    pub static F16: Format = Format::new::<F32xF16, u16>(pack::widen_a::<f16>);
    static BF16_WIDENED: Format = Format::new::<F32xBf16, u16>(pack::widen_a::<bf16>);
    static BF16_PAIRS: Format = Format::new::<Bf16Pairs, u16>(pack::copy_a::<u32>);

    pub fn select_bf16(isa: Isa) -> &'static Format {
        Format::select(isa, &[&BF16_PAIRS, &BF16_WIDENED])
    }
}

#[cfg(feature = "int8")]
pub mod int8 {
    //! The rows for `u8` or `i8` times `i8`.

    use super::{Args, Family, Format, Integers, Isa, Pod, Tile, gemm, pack};
    use crate::micro::gemm::{I8Quads, I16Pairs, I16xI8Pairs, U8xI8Quads};

    static I16: Format = Format::new::<I16Pairs, u16>(pack::copy_a::<u32>);

    /// Each is `[for u8, for i8]`, in order of preference. Both pack B alike.
    static ROWS: [[Format; 2]; 3] = [
        rows::<U8xI8Quads, u8>(false, None),
        rows::<I8Quads, u8>(true, None),
        rows::<I16xI8Pairs, u16>(false, Some(&I16)),
    ];

    /// The rows for microkernels of `F`, whose A has elements of the size of `A`.
    const fn rows<F: gemm::Format<B: Pod>, A: Pod + From<u8>>(
        kernel_is_signed: bool,
        with_i16_b: Option<&'static Format>,
    ) -> [Format; 2]
    where
        Args<F>: Family<Tile = Tile>,
    {
        let mut rows = [
            Format::new::<F, u8>(pack::pack_a_bytes::<A, 0>),
            Format::new::<F, u8>(pack::pack_a_bytes::<A, 0>),
        ];
        rows[!kernel_is_signed as usize].pack_a = pack::pack_a_bytes::<A, 0x80>;
        let a_offset = -128 * kernel_is_signed as i32;
        rows[0].integers = Some(Integers { a_is_signed: false, a_offset, with_i16_b });
        rows[1].integers =
            Some(Integers { a_is_signed: true, a_offset: a_offset + 128, with_i16_b });
        rows
    }

    pub fn select(isa: Isa, a_is_signed: bool) -> &'static Format {
        Format::select(isa, &ROWS.each_ref().map(|rows| &rows[usize::from(a_is_signed)]))
    }
}

/// One of an ISA's GEMM microkernels for a format.
#[derive(Clone, Copy)]
pub struct Microkernel {
    pub format: &'static Format,
    pub isa: Isa,
    pub info: &'static KernelInfo,
    pub tile: Tile,
    index: usize,
}

impl Microkernel {
    /// The kernel that packed matrices are laid out for.
    #[inline]
    pub fn preferred(format: &'static Format, isa: Isa) -> Self {
        Self::get(format, isa, 0).expect("every ISA has a kernel of every format")
    }

    /// The first of the kernels with the largest `mr`.
    pub fn tallest(format: &'static Format, isa: Isa) -> Self {
        let taller = |best: Self, next: Self| if next.mr() > best.mr() { next } else { best };
        (1..)
            .map_while(|index| Self::get(format, isa, index))
            .fold(Self::preferred(format, isa), taller)
    }

    #[inline]
    fn get(format: &'static Format, isa: Isa, index: usize) -> Option<Self> {
        let (info, tile) = (format.get_kernel)(isa, index)?;
        Some(Self { format, isa, info, tile, index })
    }

    #[inline]
    pub fn mr(&self) -> usize {
        self.tile.rows
    }

    #[inline]
    pub fn nr(&self) -> usize {
        self.tile.columns
    }

    /// # Safety
    /// With its pointers taken as the format's types, `args` meets its contract.
    #[inline]
    pub unsafe fn call(&self, args: &KernelArgs) {
        // SAFETY: `index` is one of the ISA's kernels, and the caller vouches for `args`.
        unsafe { (self.format.call_kernel)(self.isa, self.index, args) };
    }
}
