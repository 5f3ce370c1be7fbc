//! Where kernels write the accumulators of one block, and the steps that follow each kernel call.

use super::activation::Nonlinearity;
#[cfg(feature = "int8")]
use crate::micro::requantize;
use crate::runtime::scratch::Stack;
use crate::{
    matmul::format::KernelOutput,
    runtime::{Isa, job::Span},
    tensor::{
        blocks::{block_grid, origin_of, shape_of},
        strided::Strided,
        untyped::Untyped,
    },
};
use core::{ops::Range, ptr};

/// The accumulators of a chunk that takes one pass. Unoptimised frames leave less of the stack.
const CHUNK_BUFFER_BYTES: usize = if cfg!(unoptimized) { 4 << 10 } else { 16 << 10 };

/// Converts between an output type and `f32`. Each takes a readable source, and a writable
/// destination of the same shape that is apart from it.
pub struct Conversion {
    pub widen: unsafe fn(Isa, Untyped<4>, Untyped<4>),
    pub narrow: unsafe fn(Isa, Untyped<4>, Untyped<4>),
}

/// One of the passes over the output that together cover k.
#[derive(Clone, Copy)]
pub struct Pass {
    /// The first pass adds the addend and the bias. Later ones add to the accumulators.
    pub is_first: bool,
    /// The last pass applies everything else.
    pub is_last: bool,
}

impl Pass {
    const ONLY: Self = Self { is_first: true, is_last: true };

    /// The pass over `k_range` of `0..k`.
    #[inline]
    pub fn of(k_range: &Range<usize>, k: usize) -> Self {
        Self { is_first: k_range.start == 0, is_last: k_range.end == k }
    }
}

/// The steps that a kernel applies before it stores. `bias` has the accumulators' type, or is null.
#[derive(Clone, Copy)]
pub(super) struct RegisterSteps {
    pub alpha: f64,
    pub beta: f64,
    pub bias: *const u8,
    pub clamp: Option<[f64; 2]>,
}

impl RegisterSteps {
    pub const NONE: Self = Self { alpha: 1.0, beta: 1.0, bias: ptr::null(), clamp: None };

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn to_kernel_output(
        self,
        y: &Untyped<3>,
        addend: Option<&Untyped<3>>,
        origin: [usize; 3],
    ) -> KernelOutput {
        let (Self { alpha, beta, bias, clamp }, c) = (self, addend.unwrap_or(y));
        let bias =
            if bias.is_null() { bias } else { bias.wrapping_add(origin[2] * y.element_bytes) };
        KernelOutput {
            y: y.at(origin).cast(),
            y_item_stride: y.strides[0],
            y_row_stride: y.strides[1],
            alpha,
            beta,
            c: if addend.is_some() { c.at(origin).cast() } else { ptr::null() },
            c_item_stride: c.strides[0],
            c_row_stride: c.strides[1],
            bias: bias.cast(),
            clamp,
        }
    }
}

/// The steps from a chunk of 32-bit accumulators to the output.
#[derive(Clone, Copy)]
pub(super) enum ChunkSteps {
    Float(Nonlinearity, Option<&'static Conversion>),
    /// The arguments lack the rows, and are for all the block's columns.
    #[cfg(feature = "int8")]
    Requantize(&'static requantize::Kernel, requantize::Args),
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "int8"), allow(dead_code))]
struct Tail<'a, const R: usize> {
    steps: &'a ChunkSteps,
    y: Untyped<R>,
    residual: Option<Untyped<R>>,
    /// It repeats along the columns.
    row_terms: Option<Untyped<R>>,
}

/// A block of accumulators, whose last axis is the columns.
///
/// # Safety
/// Functions that take one need its tensors valid and of one shape, with contiguous rows.
#[derive(Clone, Copy)]
pub struct Destination<'a, const R: usize> {
    isa: Isa,
    /// The output itself, or scratch memory.
    accumulators: Untyped<R>,
    addend: Option<Untyped<R>>,
    registers: RegisterSteps,
    tail: Option<Tail<'a, R>>,
    pass: Pass,
}

impl<'a, const R: usize> Destination<'a, R> {
    #[inline]
    pub(super) fn new(
        isa: Isa,
        accumulators: Untyped<R>,
        addend: Option<Untyped<R>>,
        registers: RegisterSteps,
    ) -> Self {
        Self { isa, accumulators, addend, registers, tail: None, pass: Pass::ONLY }
    }

    /// Stores the accumulators as they are.
    #[cfg(feature = "conv")]
    pub fn plain(isa: Isa, accumulators: Untyped<R>) -> Self {
        Self::new(isa, accumulators, None, RegisterSteps::NONE)
    }

    #[inline]
    pub(super) fn with_chunk_steps(
        self,
        steps: &'a ChunkSteps,
        y: Untyped<R>,
        residual: Option<Untyped<R>>,
        row_terms: Option<Untyped<R>>,
    ) -> Self {
        Self { tail: Some(Tail { steps, y, residual, row_terms }), ..self }
    }

    #[inline]
    pub fn shape(&self) -> [usize; R] {
        self.accumulators.shape
    }

    /// For one pass over a part of this destination's range of k.
    #[inline]
    pub fn during(&self, pass: Pass) -> Self {
        let is_first = self.pass.is_first && pass.is_first;
        Self { pass: Pass { is_first, is_last: self.pass.is_last && pass.is_last }, ..*self }
    }

    /// Applies a view operation that keeps the columns to every tensor, if their strides allow it.
    #[cfg(feature = "conv")]
    pub fn try_map<const S: usize>(
        &self,
        select: impl Fn(Strided<u8, R>) -> Option<Strided<u8, S>>,
    ) -> Option<Destination<'a, S>> {
        let map_optional = |tensor: Option<Untyped<R>>| match tensor {
            Some(tensor) => tensor.try_map(&select).map(Some),
            None => Some(None),
        };
        let tail = match self.tail {
            Some(Tail { steps, y, residual, row_terms }) => Some(Tail {
                steps,
                y: y.try_map(&select)?,
                residual: map_optional(residual)?,
                row_terms: map_optional(row_terms)?,
            }),
            None => None,
        };
        let (accumulators, addend) =
            (self.accumulators.try_map(&select)?, map_optional(self.addend)?);
        let Self { isa, registers, pass, .. } = *self;
        Some(Destination { isa, accumulators, addend, registers, tail, pass })
    }

    #[cfg(feature = "conv")]
    pub fn map<const S: usize>(
        &self,
        select: impl Fn(Strided<u8, R>) -> Strided<u8, S>,
    ) -> Destination<'a, S> {
        self.try_map(|tensor| Some(select(tensor))).expect("the operation cannot fail")
    }
}

impl Destination<'_, 3> {
    /// Writes `span` by calling `compute` for chunks of it, each with all its columns. A chunk starts a
    /// multiple of `granularity`, in `[items, rows]`, from the start of `span`.
    ///
    /// # Safety
    /// The type's contract holds, and `span` is within the shape. `compute` runs a kernel that writes
    /// its chunk to the given output.
    #[inline]
    pub unsafe fn write(
        &self,
        span: &Span,
        granularity: [usize; 2],
        mut compute: impl FnMut(&Span, KernelOutput),
    ) {
        match &self.tail {
            // SAFETY: the caller vouches for `span` and `compute`.
            Some(tail) if self.pass.is_last => unsafe {
                self.write_chunks(tail, span, granularity, &mut compute)
            },
            _ => compute(span, self.get_kernel_output(origin_of(span))),
        }
    }

    #[inline]
    fn get_kernel_output(&self, origin: [usize; 3]) -> KernelOutput {
        let (mut registers, mut addend) = (self.registers, self.addend.as_ref());
        if !self.pass.is_first {
            (registers.beta, registers.bias, addend) = (1.0, ptr::null(), Some(&self.accumulators));
        }
        registers.clamp = registers.clamp.filter(|_| self.pass.is_last);
        registers.to_kernel_output(&self.accumulators, addend, origin)
    }

    /// # Safety
    /// As for [`write`](Self::write).
    unsafe fn write_chunks(
        &self,
        tail: &Tail<3>,
        span: &Span,
        [item_step, row_step]: [usize; 2],
        compute: &mut dyn FnMut(&Span, KernelOutput),
    ) {
        let [items, rows, columns] = shape_of(span);
        let (profile, is_in_place) = (self.isa.profile(), self.accumulators.start == tail.y.start);
        // An activation is as fast from L2, and larger chunks cost the kernel less. Other accumulators
        // take half of L1, and leave the rest to the operands.
        let chunk_bytes = match is_in_place {
            true => profile.l2_block_bytes(),
            false => (profile.l1_bytes / 2).min(CHUNK_BUFFER_BYTES),
        };
        let max_rows = chunk_bytes / size_of::<u32>() / columns.max(1);
        let chunk_rows = (max_rows / item_step.min(items).max(1) / row_step).max(1) * row_step;
        let item_groups = if chunk_rows < rows { 1 } else { max_rows / rows.max(1) / item_step };
        // With one pass, every chunk can use the first one's accumulators, which are in the cache.
        let reuses_accumulators = self.pass.is_first && !is_in_place;
        let mut buffer = const { Stack::<CHUNK_BUFFER_BYTES>::new() };
        for chunk in block_grid(span, [item_groups.max(1) * item_step, chunk_rows, columns]) {
            let mut output = self.get_kernel_output(origin_of(&chunk));
            let [item_count, row_count, _] = shape_of(&chunk);
            if reuses_accumulators
                && item_count * row_count * columns * size_of::<u32>() <= CHUNK_BUFFER_BYTES
            {
                (output.y, output.y_item_stride, output.y_row_stride) =
                    (buffer.start(), row_count * columns, columns);
            } else if reuses_accumulators {
                output.y = self.accumulators.at(origin_of(span)).cast();
            }
            compute(&chunk, output);
            for item in chunk[0].clone() {
                let start = output
                    .y
                    .cast::<u32>()
                    .wrapping_add((item - chunk[0].start) * output.y_item_stride);
                let accumulators = Strided {
                    start,
                    shape: [chunk[1].len(), columns],
                    strides: [output.y_row_stride, 1],
                };
                // SAFETY: `compute` has written `accumulators`, which are those of `chunk` in `item`.
                unsafe {
                    tail.apply(self.isa, accumulators, [item, chunk[1].start, chunk[2].start])
                };
            }
        }
    }

    /// A destination that takes `alpha` times the accumulators in a dense buffer at `start`.
    pub fn redirect(&self, start: *mut u8) -> Self {
        let buffer = Untyped::dense(start, self.shape(), self.accumulators.element_bytes);
        Self::new(
            self.isa,
            buffer,
            None,
            RegisterSteps { alpha: self.registers.alpha, ..RegisterSteps::NONE },
        )
    }

    /// Adds the accumulators of `partial` to these.
    ///
    /// # Safety
    /// The type's contract holds for both. They are initialised floats of one shape and type.
    pub unsafe fn add_partial(&self, partial: &Self) {
        unsafe fn add<T: Copy + core::ops::AddAssign>(
            total: Strided<T, 3>,
            partial: Strided<T, 3>,
        ) {
            let [items, rows, columns] = total.shape;
            for origin in (0..items).flat_map(|item| (0..rows).map(move |row| [item, row, 0])) {
                let (total, partial) = (total.at(origin), partial.at(origin));
                // SAFETY: both rows have `columns` initialised elements.
                (0..columns)
                    .for_each(|column| unsafe { *total.add(column) += *partial.add(column) });
            }
        }
        // SAFETY: both are initialised, and their element size tells their type.
        unsafe {
            match self.accumulators.element_bytes {
                8 => add::<f64>(self.accumulators.typed(), partial.accumulators.typed()),
                _ => add::<f32>(self.accumulators.typed(), partial.accumulators.typed()),
            }
        }
    }
}

impl Tail<'_, 3> {
    /// # Safety
    /// `accumulators` are initialised and writable, and are those of the output from `origin`.
    unsafe fn apply(&self, isa: Isa, accumulators: Strided<u32, 2>, origin: [usize; 3]) {
        let (y, y_stride) = (self.y.at(origin), self.y.strides[1]);
        match *self.steps {
            #[cfg_attr(not(feature = "elementwise"), allow(unused_variables))]
            // SAFETY: `accumulators` are `f32`s, and `y` is writable for their shape.
            ChunkSteps::Float(nonlinearity, conversion) => unsafe {
                #[cfg(feature = "elementwise")]
                nonlinearity.apply_in_place(isa, accumulators.cast());
                if let Some(Conversion { narrow, .. }) = conversion {
                    let y = Strided::new(y, accumulators.shape, [y_stride, 1]).pad_to_rank();
                    let y = Untyped { element_bytes: self.y.element_bytes, ..y.into() };
                    narrow(isa, accumulators.cast::<f32>().pad_to_rank().into(), y);
                }
            },
            #[cfg(feature = "int8")]
            ChunkSteps::Requantize(kernel, ref args) => {
                let locate = |tensor: Option<Untyped<3>>, origin| {
                    tensor.map_or((ptr::null(), 0), |tensor| {
                        (tensor.at(origin).cast_const(), tensor.strides[1])
                    })
                };
                let (residual, residual_stride) = locate(self.residual, origin);
                let (row_terms, row_terms_stride) =
                    locate(self.row_terms, [origin[0], origin[1], 0]);
                let args = requantize::Args {
                    rows: accumulators.shape[0],
                    columns: accumulators.shape[1],
                    accumulators: accumulators.start,
                    accumulator_stride: accumulators.strides[0],
                    row_terms: row_terms.cast(),
                    row_terms_stride,
                    residual,
                    residual_stride,
                    y,
                    y_stride,
                    ..args.skip_columns(origin[2])
                };
                // SAFETY: the kernel is of `isa`, and every tensor and term has these rows and columns.
                unsafe { kernel.call(&args) };
            }
        }
    }
}
