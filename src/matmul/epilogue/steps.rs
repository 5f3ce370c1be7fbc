//! The description of an epilogue, and the scratch buffers that it needs.

#[cfg(feature = "int8")]
use super::quantization::Quantization;
use super::{
    activation::Nonlinearity,
    destination::{Conversion, Destination, RegisterSteps},
};
use crate::{
    matmul::format::KernelOutput,
    runtime::scratch_layout::{Buffer, ScratchLayout},
    tensor::{strided::Strided, untyped::Untyped},
};
use core::{marker::PhantomData, ops::Range, ptr};

/// An output of any strides, whose last axis is the columns, and how it is made.
///
/// # Safety
/// Functions that take one need `y` writable and everything else readable. All tensors have one
/// shape. `y` overlaps nothing, except that `addend` may be `y` itself.
#[derive(Clone, Copy)]
pub struct Epilogue<'a, const R: usize> {
    pub y: Untyped<R>,
    /// It has the type of `y`.
    pub addend: Option<Untyped<R>>,
    /// The zero point of each row of a quantized A, in A's type. It repeats along the columns.
    pub row_zeros: Option<Untyped<R>>,
    /// The `f32` scale of each row of a quantized A. It repeats along the columns.
    pub row_scales: Option<Untyped<R>>,
    /// The index of the first column of `y` in the per-column terms.
    pub first_column: usize,
    pub steps: Steps<'a>,
}

#[derive(Clone, Copy)]
pub enum Steps<'a> {
    Float(FloatSteps<'a>),
    #[cfg(feature = "int8")]
    Quantized(Quantization<'a>),
}

/// `y = nonlinearity(alpha·accumulator + beta·addend + bias)`
#[derive(Clone, Copy)]
pub struct FloatSteps<'a> {
    pub alpha: f64,
    pub beta: f64,
    /// A value of the type of `y` for each column, or null.
    pub bias: *const u8,
    pub nonlinearity: Nonlinearity,
    /// Set if `y` is narrower than the accumulators.
    pub conversion: Option<&'static Conversion>,
    pub borrow: PhantomData<&'a ()>,
}

/// What computes the accumulators of one block.
pub trait Producer<const R: usize> {
    /// Writes every element of `destination`.
    ///
    /// # Safety
    /// `destination` has the block's shape, and meets its contract.
    unsafe fn compute(&self, destination: &Destination<R>);

    /// Writes the sum along k of each column of an integer B.
    ///
    /// # Safety
    /// `sums` is writable for the block's columns.
    #[cfg(feature = "int8")]
    unsafe fn sum_b_columns(&self, sums: *mut i32);

    /// Writes the sum along k of each row of an integer A, as it is packed, and returns k.
    ///
    /// # Safety
    /// `sums` is writable, and has the block's shape with one column.
    #[cfg(feature = "int8")]
    unsafe fn sum_a_rows(&self, sums: Strided<i32, R>) -> usize;
}

/// The scratch memory for blocks of up to some size.
#[derive(Clone, Copy, Default)]
pub struct Buffers {
    pub(super) staged_y: Buffer,
    pub(super) accumulators: Buffer,
    pub(super) column_terms: Buffer,
    #[cfg_attr(not(feature = "int8"), allow(dead_code))]
    pub(super) row_terms: Buffer,
}

/// What the size of [`Buffers`] depends on, besides the block.
#[derive(Clone, Copy)]
pub struct OutputType {
    pub element_bytes: usize,
    /// Whether the accumulators have another type.
    pub is_converted: bool,
}

/// The most 32-bit terms of a row, and of a column.
pub(super) const MAX_TERMS: [usize; 2] = [3, 5];

impl Buffers {
    /// For blocks of up to `len` elements, in up to `[rows, columns]`.
    pub fn new(
        layout: &mut ScratchLayout,
        output: OutputType,
        len: usize,
        [rows, columns]: [usize; 2],
    ) -> Self {
        let staged_y = layout.add::<u8>(len.saturating_mul(output.element_bytes));
        if !output.is_converted {
            return Self { staged_y, ..Self::default() };
        }
        Self {
            staged_y,
            accumulators: layout.add::<u32>(len),
            row_terms: layout.add::<[u32; MAX_TERMS[0]]>(rows),
            column_terms: layout.add::<[u32; MAX_TERMS[1]]>(columns),
        }
    }
}

/// A dense tensor at the start of `buffer`.
pub(super) fn get_dense<const R: usize>(
    buffer: Buffer,
    memory: *mut u8,
    shape: [usize; R],
    element_bytes: usize,
) -> Untyped<R> {
    let bytes = shape.iter().product::<usize>() * element_bytes;
    Untyped::dense(buffer.get(memory, bytes), shape, element_bytes)
}

impl<'a, const R: usize> Epilogue<'a, R> {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn new(y: Untyped<R>, addend: Option<Untyped<R>>, steps: Steps<'a>) -> Self {
        Self { y, addend, row_zeros: None, row_scales: None, first_column: 0, steps }
    }

    pub fn output_type(&self) -> OutputType {
        let is_converted = !matches!(self.steps, Steps::Float(FloatSteps { conversion: None, .. }));
        OutputType { element_bytes: self.y.element_bytes, is_converted }
    }

    /// Whether `y` and the addend are contiguous along `axis`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn is_contiguous_along(&self, axis: usize) -> bool {
        self.y.strides[axis] == 1 && self.addend.is_none_or(|addend| addend.strides[axis] == 1)
    }

    /// Whether columns are treated differently, so that they must stay the last axis.
    pub fn has_column_terms(&self) -> bool {
        !matches!(self.steps, Steps::Float(steps) if steps.bias.is_null())
    }

    /// Whether [`write`](Self::write) uses its [`Buffers`].
    pub fn needs_buffers(&self) -> bool {
        !self.y.has_contiguous_rows() || self.output_type().is_converted
    }

    /// Applies a view operation to every tensor, if their strides allow it. `first_column` stays.
    #[inline]
    pub fn try_map(
        &self,
        select: impl Fn(Strided<u8, R>) -> Option<Strided<u8, R>>,
    ) -> Option<Self> {
        let mut mapped = *self;
        let optional = [&mut mapped.addend, &mut mapped.row_zeros, &mut mapped.row_scales];
        for tensor in optional.into_iter().flatten().chain([&mut mapped.y]) {
            *tensor = tensor.try_map(&select)?;
        }
        Some(mapped)
    }

    #[inline]
    pub fn map(&self, select: impl Fn(Strided<u8, R>) -> Strided<u8, R>) -> Self {
        self.try_map(|tensor| Some(select(tensor))).expect("the operation cannot fail")
    }

    pub fn part(&self, region: &[Range<usize>; R]) -> Self {
        let first_column = self.first_column + region[R - 1].start;
        Self { first_column, ..self.map(|tensor| tensor.part(region)) }
    }
}

impl Epilogue<'_, 3> {
    /// The output of one kernel call that does all of the epilogue, if there is one.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn to_kernel_output(self) -> Option<KernelOutput> {
        #[allow(irrefutable_let_patterns, reason = "`Steps` has one variant without int8")]
        let Steps::Float(steps) = self.steps else { return None };
        let is_in_registers = steps.nonlinearity.activation.is_none() && steps.conversion.is_none();
        (is_in_registers && self.is_contiguous_along(2)).then(|| {
            let registers = steps.to_register_steps(self.first_column * self.y.element_bytes);
            registers.to_kernel_output(&self.y, self.addend.as_ref(), [0; 3])
        })
    }
}

impl FloatSteps<'_> {
    /// `bias_offset` counts bytes.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(super) fn to_register_steps(self, bias_offset: usize) -> RegisterSteps {
        let Nonlinearity { activation, clamp } = self.nonlinearity;
        RegisterSteps {
            alpha: self.alpha,
            beta: self.beta,
            bias: if self.bias.is_null() {
                ptr::null()
            } else {
                self.bias.wrapping_add(bias_offset)
            },
            clamp: clamp.filter(|_| activation.is_none()),
        }
    }
}
