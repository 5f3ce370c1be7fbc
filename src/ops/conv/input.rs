//! The input images, and their conversion to the words that kernels read.

use crate::{
    matmul::format::Format,
    micro::depthwise::Bytes,
    runtime::Isa,
    tensor::{
        blocks::{origin_of, shape_of},
        strided::Strided,
        untyped::Untyped,
    },
};
use core::ops::Range;

/// A range of each axis of `[images, rows, columns, channels]`.
pub type Region = [Range<usize>; 4];

/// A box of pixels whose rows and columns may be several apart.
pub struct Selection {
    pub origin: [usize; 4],
    pub shape: [usize; 4],
    pub steps: [usize; 2],
}

impl Selection {
    pub fn dense(region: &Region) -> Self {
        Self { origin: origin_of(region), shape: shape_of(region), steps: [1, 1] }
    }

    pub fn apply<T>(&self, pixels: Strided<T, 4>) -> Strided<T, 4> {
        let mut strides = pixels.strides;
        for axis in 0..2 {
            strides[axis + 1] = strides[axis + 1].wrapping_mul(self.steps[axis]);
        }
        Strided::new(pixels.at(self.origin), self.shape, strides)
    }
}

/// `x` in NHWC order. Every format that convolves has words of A of 32 bits.
#[derive(Clone, Copy)]
pub struct Input {
    pub x: Untyped<4>,
    pub format: &'static Format,
    /// The bits of the element that stands for zero.
    pub zero: u8,
    /// Set for the depthwise kernel on bytes, which takes `x − zero` as `f32`s.
    pub is_centred: bool,
}

impl Input {
    /// `x`, if kernels can read it in place as words.
    pub fn as_words(&self) -> Option<Strided<f32, 4>> {
        (self.format.reads_a && self.x.has_contiguous_rows()).then(|| self.x.typed())
    }

    /// `x`, if the depthwise kernel can read it in place as bytes.
    pub fn as_bytes(&self) -> Option<(Strided<u8, 4>, Bytes)> {
        (self.is_centred && self.x.has_contiguous_rows())
            .then(|| (self.x.typed(), self.get_encoding()))
    }

    fn get_encoding(&self) -> Bytes {
        let is_signed = self.format.integers.as_ref().is_some_and(|integers| integers.a_is_signed);
        let flip = if is_signed { 0x80 } else { 0 };
        Bytes { flip, zero: self.zero ^ flip }
    }

    /// The word that stands for zeros.
    pub fn get_padding_word(&self, isa: Isa) -> u32 {
        let mut word = 0_u32;
        if self.format.integers.is_some() && !self.is_centred {
            let mut zeros = [self.zero; size_of::<u32>()];
            let row = Strided::dense(zeros.as_mut_ptr(), [1, 1, 1, self.format.kr]);
            // SAFETY: `kr` bytes are readable, and are packed to the one word.
            unsafe { (self.format.pack_a)(isa, row.into(), (&raw mut word).cast(), [1; 3]) };
        }
        word
    }

    /// Converts `selection` to pixels of words at `to`. `strides` count words.
    ///
    /// # Safety
    /// `selection` is within `x`, which is readable, and its pixels at `to` are writable.
    pub unsafe fn pack(&self, isa: Isa, selection: &Selection, to: *mut u32, strides: [usize; 3]) {
        let from = self.x.map(|x| selection.apply(x));
        #[cfg(feature = "int8")]
        if self.is_centred {
            let Bytes { flip, zero } = self.get_encoding();
            let to = Strided::new(to.cast(), from.shape, [strides[0], strides[1], strides[2], 1]);
            let centre = move |byte: u8| f32::from(byte ^ flip) - f32::from(zero);
            // SAFETY: `from` is readable, and `to` is writable with a word for each element.
            return unsafe { crate::matmul::pack::map_bytes(isa, from.typed(), to, centre) };
        }
        // SAFETY: `from` is readable, and its pixels at `to` are writable.
        unsafe { (self.format.pack_a)(isa, from, to.cast(), strides) };
    }
}
