//! The ways to convolve.

use core::fmt;

/// How a convolution is computed. A plan picks the one that it expects to be fastest.
///
/// ```
/// use ukern::{Conv, ConvAlgorithm, FilterLayout, Layout, View, Window};
///
/// let conv = Conv::new(Layout::Nhwc, Window::new([3, 3]));
/// let filters = conv.pack(FilterLayout::Oihw, View::new(&[0.5; 64 * 64 * 9], [64, 64, 3, 3])?)?;
/// let shape = [1, 56, 56, 64];
/// assert_eq!(conv.plan(shape, &filters)?.algorithm(), ConvAlgorithm::Winograd);
/// assert!(conv.algorithm(ConvAlgorithm::IndirectGemm).plan(shape, &filters).is_ok());
/// assert!(conv.algorithm(ConvAlgorithm::Depthwise).plan(shape, &filters).is_err());
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvAlgorithm {
    /// A plain matrix product, for a 1×1 kernel.
    Gemm,
    /// A matrix product that gathers each window tap by tap. It serves every convolution.
    IndirectGemm,
    /// A matrix product that gathers each window row by row, since one tap of few channels is too
    /// short. It needs a horizontal dilation of 1, and a horizontal stride of at most the kernel.
    FewChannels,
    /// Output channels in the vector lanes, for thin groups: those of one input channel, or whose
    /// outputs fit in a vector. Quantized, it takes filters of up to 128 weights, and with
    /// weight zero points at least 64.
    Depthwise,
    /// Fewer multiplications, for a window that is the same along both axes.
    ///
    /// In `f32` it takes 3, 4 or 5 taps with a stride of 1 and a dilation of up to 16. With no
    /// dilation it also takes 3 taps with a stride of 2, and any stride up to 16 for which
    /// ⌈taps / stride⌉ is 3, 4 or 5. Quantized, it is exact, and takes the cases where that is 3, up
    /// to 1,792 / stride² channels in a group, on ISAs with no instruction for products of bytes.
    Winograd,
}

impl ConvAlgorithm {
    /// Every algorithm.
    pub const ALL: &[Self] =
        &[Self::Gemm, Self::IndirectGemm, Self::FewChannels, Self::Depthwise, Self::Winograd];
}

impl fmt::Display for ConvAlgorithm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Gemm => "GEMM",
            Self::IndirectGemm => "indirect GEMM",
            Self::FewChannels => "few channels",
            Self::Depthwise => "depthwise",
            Self::Winograd => "Winograd",
        })
    }
}
