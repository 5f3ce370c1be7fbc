//! A kernel with checked parameters.

use crate::{
    copy::non_temporal::NonTemporalWriter,
    micro::{
        elementwise::{Args, Kernel, MAX_PARAMETERS, Operator, Parameter, Type, shared::Kernels},
        stream,
    },
    runtime::{Isa, Result, error::refuse, scratch::Stack},
};
use alloc::sync::Arc;
use core::mem;

/// From this many elements, a row repays a call of its own that brings the output to a cache line.
const LONG_ROW: usize = 1 << 10;
/// The output of one batch of non-temporal stores: so little that they drain while more is read.
const BATCH_BYTES: usize = 1 << 10;

#[derive(Clone, Debug)]
pub struct Program {
    pub isa: Isa,
    pub kernel: &'static Kernel,
    /// Whether the kernel takes the caller's two inputs in the other order.
    pub swaps: bool,
    parameters: [f64; MAX_PARAMETERS],
    table: Option<Arc<[i8; 256]>>,
}

impl Program {
    /// One of an operator's `kernels`, whose parameters take the first `values`.
    #[inline]
    pub fn new(isa: Option<Isa>, kernels: Kernels, values: &[f64]) -> Result<Self> {
        let isa = Isa::or_best(isa)?;
        Self::of(isa, &kernels[isa.position()], values)
    }

    /// `kernel` is one of `isa`'s.
    #[inline]
    pub(super) fn of(isa: Isa, kernel: &'static Kernel, values: &[f64]) -> Result<Self> {
        let mut parameters = [0.0; MAX_PARAMETERS];
        for (i, (&value, parameter)) in values.iter().zip(kernel.tile().parameters).enumerate() {
            parameters[i] = check(parameter, value)?;
        }
        Ok(Self { isa, kernel, swaps: false, parameters, table: None })
    }

    /// With its own copy of the table that the expression looks up.
    pub fn with_table(self, table: &[i8; 256]) -> Self {
        Self { table: Some(Arc::new(*table)), ..self }
    }

    #[inline]
    pub fn operator(&self) -> &'static Operator {
        self.kernel.tile()
    }

    /// Arguments with no operands yet.
    #[inline]
    pub fn args(&self) -> Args {
        let args = Args { parameters: self.parameters, ..Args::default() };
        Args { table: self.table.as_ref().map_or(args.table, Arc::as_ptr), ..args }
    }

    /// Runs the kernel, and may change `args` to do so.
    ///
    /// # Safety
    /// `args` meets its contract.
    #[inline]
    pub unsafe fn call(&self, args: &mut Args) {
        // SAFETY: the kernel came from an `Isa`, and the caller vouches for the rest.
        unsafe {
            if args.rows == 1 && args.columns >= LONG_ROW {
                self.start_long_row(args);
            }
            self.kernel.call(args);
        }
    }

    /// Does as much of the one row as gains from more care, and leaves the rest in `args`.
    ///
    /// # Safety
    /// As for [`call`](Self::call), with a row of at least [`LONG_ROW`].
    unsafe fn start_long_row(&self, args: &mut Args) {
        let Operator { inputs, output, .. } = self.operator();
        let moving = || args.inputs.iter().zip(*inputs).filter(|(input, _)| !input.repeats);
        let size = moving().map(|(_, (_, number))| number.size()).sum::<usize>() + output.size();
        let profile = self.isa.profile();
        // In place, each line of the output is in the cache anyway.
        let is_non_temporal = args.columns >= profile.l3_bytes / size
            && moving().all(|(input, _)| input.start != args.output);
        let before = |boundary: usize| args.output.addr().wrapping_neg() % boundary / output.size();
        // SAFETY: the row is longer than either boundary's distance.
        unsafe {
            if is_non_temporal {
                self.run_start(args, before(stream::BLOCK));
                self.run_non_temporal(args);
            } else if output.size() == Type::F32.size() {
                // Most inputs are misaligned as the output is, so their loads gain as well. Kernels
                // of narrower types align every row themselves, if they gain by it.
                self.run_start(args, before(profile.line_bytes));
            }
        }
    }

    /// Writes the row's whole batches with non-temporal stores, and leaves the remainder in `args`.
    ///
    /// # Safety
    /// As for [`call`](Self::call), with one row whose output is aligned to [`stream::BLOCK`].
    unsafe fn run_non_temporal(&self, args: &mut Args) {
        let (mut buffer, count) =
            (Stack::<BATCH_BYTES>::new(), BATCH_BYTES / self.operator().output.size());
        let mut writer = NonTemporalWriter::new(self.isa, args.output, buffer.start());
        // SAFETY: the cursor stays at the start of `buffer`, which holds `count` outputs as the row does.
        unsafe {
            while args.columns >= count {
                let output = mem::replace(&mut args.output, writer.get_cursor());
                self.run_start(args, count);
                writer.commit(BATCH_BYTES);
                args.output = output.add(BATCH_BYTES);
            }
            writer.finish();
        }
    }

    /// Does the first `count` elements of the one row, and leaves the rest in `args`.
    ///
    /// # Safety
    /// As for [`call`](Self::call), for those elements.
    #[inline]
    unsafe fn run_start(&self, args: &mut Args, count: usize) {
        let Operator { inputs, output, .. } = self.operator();
        let rest = mem::replace(&mut args.columns, count) - count;
        // SAFETY: the caller's contract.
        unsafe { self.kernel.call(args) };
        (args.columns, args.output) = (rest, args.output.wrapping_add(count * output.size()));
        for (input, (_, number)) in
            args.inputs.iter_mut().zip(*inputs).filter(|(input, _)| !input.repeats)
        {
            input.start = input.start.wrapping_add(count * number.size());
        }
    }
}

#[inline]
fn check(parameter: &Parameter, value: f64) -> Result<f64> {
    let Parameter { number, range, .. } = parameter;
    // Bounds are compared as the expression sees them, so that a bound of 0.1 admits `0.1_f32`.
    let is_valid = match number {
        Type::F32 => (*range.start() as f32..=*range.end() as f32).contains(&(value as f32)),
        _ => range.contains(&value) && value as i64 as f64 == value,
    };
    if is_valid { Ok(value) } else { out_of_range(parameter, value) }
}

#[cold]
fn out_of_range(Parameter { name, number, range, .. }: &Parameter, value: f64) -> Result<f64> {
    let (min, max) = (*range.start(), *range.end());
    if *number != Type::F32 {
        refuse!(Invalid, name, "expected a whole number from {min} to {max}, found {value:?}");
    }
    let (min, max) = (min as f32, max as f32);
    refuse!(Invalid, name, "expected a value of f32 from {min:?} to {max:?}, found {value:?}")
}
