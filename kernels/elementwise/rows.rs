//! The loop of every elementwise kernel.
//!
//! It works in *blocks*, of as many elements as one vector of the expression's narrowest type. A
//! block of a wider type is two or four vectors, its *parts*, so no lane is ever idle.

use super::{
    args::Args,
    bundle::{Bundle, Floats},
};
use crate::kernels::simd::{FloatOps, Simd, U32Ops};
use core::{mem::MaybeUninit, ptr};

/// A loop up to a constant of at most 6. The compiler would unroll a `for` too, but doing so in every
/// kernel takes a good part of the build.
macro_rules! unrolled {
    ($i:ident in $count:ident $body:block) => {
        unrolled!($i in $count $body 0 1 2 3 4 5)
    };
    ($i:ident in $count:ident $body:block $($number:literal)+) => {
        $(if const { $number < $count } {
            let $i: usize = $number;
            $body
        })+
    };
}
const _: () = assert!(super::args::MAX_INPUTS == 6);

/// From this many blocks, a row repays one more that aligns the output.
const ALIGNED_FROM: usize = 5;

const MAX_PARTS: usize = 4;

/// Room for a block of any type.
type Slot<S> = MaybeUninit<[<S as Simd>::U32; MAX_PARTS]>;

/// A generated function of `INPUTS` inputs, a block of whose output has `PARTS` parts.
pub trait Expression<const INPUTS: usize, const PARTS: usize> {
    /// The size of each input's type.
    const SIZES: [usize; INPUTS];
    /// The size of the narrowest type anywhere in it.
    const NARROWEST: usize;
    /// Whether the loop aligns the stores of each long row, which takes another copy of the code.
    const ALIGNS: bool;

    /// The output for one block in each vector of `V`.
    ///
    /// # Safety
    /// Each input has that many readable blocks.
    unsafe fn apply<V: Floats>(inputs: &[Stream; INPUTS], args: &Args) -> [V::Words; PARTS];
}

/// The blocks of one input, `step` bytes apart. One that repeats has a step of 0, so the same
/// code serves every kind of broadcast.
#[derive(Clone, Copy)]
pub struct Stream {
    at: *const u8,
    step: usize,
}

impl Stream {
    /// # Safety
    /// The next `B::VECTORS` blocks are readable, and have this part.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn load<B: Bundle>(&self, part: usize) -> B {
        B::read(self.at.add(part * size_of::<B>() / B::VECTORS), self.step)
    }
}

/// A word that is full of the number of `size` bytes at the low end of `bits`.
#[cfg_attr(not(unoptimized), inline(always))]
pub const fn fill_word(bits: u32, size: usize) -> u32 {
    let mask = u32::MAX >> (32 - 8 * size);
    (bits & mask) * (u32::MAX / mask)
}

/// Whether a row of less than a block takes masks of bytes.
const fn masks<S: Simd>(narrowest: usize) -> bool {
    narrowest < 4 && S::MASKS_BYTES
}

/// Applies `E`, to as many blocks at once as `Wide` has vectors.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S, Wide, E, const INPUTS: usize, const PARTS: usize>(args: &Args)
where
    S: Simd,
    Wide: Floats,
    E: Expression<INPUTS, PARTS>,
{
    // One value for each plane is the commonest broadcast, and its rows are often short.
    if const { INPUTS > 1 && E::NARROWEST == 4 && S::LANES > 1 } {
        let mut by_plane = true;
        unrolled!(i in INPUTS {
            by_plane &= args.inputs[i].repeats == (i > 0);
        });
        if by_plane {
            return rows::<S, Wide, E, INPUTS, PARTS, true>(args);
        }
    }
    rows::<S, Wide, E, INPUTS, PARTS, false>(args)
}

/// With `BY_PLANE`, all inputs but the first are known to repeat, so they stay in registers.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn rows<S, Wide, E, const INPUTS: usize, const PARTS: usize, const BY_PLANE: bool>(
    args: &Args,
) where
    S: Simd,
    Wide: Floats,
    E: Expression<INPUTS, PARTS>,
{
    let (block, size) = (size_of::<S::U32>() / E::NARROWEST, PARTS * E::NARROWEST);
    let mut slots = [Slot::<S>::uninit(); INPUTS];
    let slots = slots.as_mut_ptr();
    for row in 0..if args.columns == 0 { 0 } else { args.rows } {
        let output = args.output.add(row * args.output_stride * size);
        let mut inputs = [Stream { at: ptr::null(), step: 0 }; INPUTS];
        unrolled!(i in INPUTS {
            let (input, size) = (&args.inputs[i], E::SIZES[i]);
            let at = input.start.add(row * input.stride * size);
            inputs[i] = match if BY_PLANE { i > 0 } else { input.repeats } {
                true => {
                    Stream { at: repeat::<S>(at, size, size / E::NARROWEST, slots.add(i)), step: 0 }
                }
                false => Stream { at, step: block * size },
            };
        });

        if const { masks::<S>(E::NARROWEST) } && args.columns < block {
            masked::<S, E, INPUTS, PARTS>(inputs, output, slots, args);
            continue;
        }

        // A long row starts with a block that overlaps the next, which is aligned, and a ragged one
        // ends likewise. Both are read first and written last, since the output may be an input.
        let is_long = const { E::ALIGNS && S::LANES > 1 } && args.columns >= ALIGNED_FROM * block;
        let head =
            if is_long { output.addr().wrapping_neg() % size_of::<S::U32>() / size } else { 0 };
        let (mut first, mut last) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        if const { E::ALIGNS && S::LANES > 1 } && head > 0 {
            first.write(E::apply::<S::F32>(&inputs, args));
            unrolled!(i in INPUTS {
                inputs[i].at = inputs[i].at.add(head * (inputs[i].step / block));
            });
        }
        let (start, columns) = (output.add(head * size), args.columns - head);
        let blocks = columns / block;
        if columns % block != 0 {
            let mut ends = inputs;
            unrolled!(i in INPUTS {
                let (Stream { at, step }, size) = (inputs[i], E::SIZES[i]);
                if const { masks::<S>(E::NARROWEST) } || blocks > 0 {
                    ends[i].at = at.add((columns - block) * (step / block));
                } else if step != 0 {
                    ends[i].at = pad::<S>(at, columns * size, E::NARROWEST == 4, slots.add(i));
                }
            });
            last.write(E::apply::<S::F32>(&ends, args));
        }

        let mut to = start;
        for _ in 0..blocks / Wide::VECTORS {
            to = advance::<Wide, E, INPUTS, PARTS>(&mut inputs, to, args);
        }
        if const { Wide::VECTORS > 1 } {
            for _ in 0..blocks % Wide::VECTORS {
                to = advance::<S::F32, E, INPUTS, PARTS>(&mut inputs, to, args);
            }
        }

        if const { E::ALIGNS && S::LANES > 1 } && head > 0 {
            store(first.assume_init(), output);
        }
        if columns % block != 0 {
            let last = last.assume_init();
            if const { masks::<S>(E::NARROWEST) } || blocks > 0 {
                store(last, start.add((columns - block) * size));
            } else if const { E::NARROWEST == 4 } {
                last[0].cast::<S::F32>().store_first(output.cast(), columns);
            } else {
                store(last, slots.cast());
                output.copy_from_nonoverlapping(slots.cast(), columns * size);
            }
        }
    }
}

/// Does a row of less than a block. An input that repeats is in its slot already.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn masked<S: Simd, E: Expression<INPUTS, PARTS>, const INPUTS: usize, const PARTS: usize>(
    mut inputs: [Stream; INPUTS],
    output: *mut u8,
    slots: *mut Slot<S>,
    args: &Args,
) {
    let vector = size_of::<S::U32>();
    let bytes = |size: usize, part: usize| {
        (args.columns * size).saturating_sub(part * vector).min(vector) as u32
    };
    unrolled!(i in INPUTS {
        if inputs[i].step != 0 {
            let (size, slot) = (E::SIZES[i], slots.add(i).cast::<S::U32>());
            unrolled!(part in MAX_PARTS {
                if part * E::NARROWEST < size {
                    let from = inputs[i].at.wrapping_add(part * vector).cast();
                    slot.add(part).write(S::U32::load_bytes(from, bytes(size, part)));
                }
            });
        }
        inputs[i].at = slots.add(i).cast();
    });
    let parts = E::apply::<S::F32>(&inputs, args);
    unrolled!(part in PARTS {
        let to = output.wrapping_add(part * vector).cast();
        let bytes = bytes(PARTS * E::NARROWEST, part);
        if part == 0 || bytes > 0 {
            parts[part].cast::<S::U32>().store_bytes(to, bytes);
        }
    });
}

/// Does a block for each vector of `V`, and gives the output's next.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn advance<
    V: Floats,
    E: Expression<INPUTS, PARTS>,
    const INPUTS: usize,
    const PARTS: usize,
>(
    inputs: &mut [Stream; INPUTS],
    to: *mut u8,
    args: &Args,
) -> *mut u8 {
    store(E::apply::<V>(inputs, args), to);
    unrolled!(i in INPUTS {
        inputs[i].at = inputs[i].at.add(V::VECTORS * inputs[i].step);
    });
    to.add(PARTS * size_of::<V>())
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn store<B: Bundle, const PARTS: usize>(parts: [B; PARTS], to: *mut u8) {
    let vector = size_of::<B>() / B::VECTORS;
    unrolled!(part in PARTS {
        parts[part].write(to.add(part * vector), PARTS * vector);
    });
}

/// Fills a block of `parts` with the element at `from`.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn repeat<S: Simd>(
    from: *const u8,
    size: usize,
    parts: usize,
    slot: *mut Slot<S>,
) -> *const u8 {
    let bits = match size {
        1 => from.read().into(),
        2 => from.cast::<u16>().read().into(),
        _ => from.cast::<u32>().read(),
    };
    let vector = <S::U32 as super::bundle::Words>::splat(fill_word(bits, size));
    unrolled!(part in MAX_PARTS {
        if part < parts {
            slot.cast::<S::U32>().add(part).write(vector);
        }
    });
    slot.cast()
}

/// Makes a block of fewer `bytes` than one has, and zeros. `in_lanes` says that it is one vector
/// of 32-bit elements.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn pad<S: Simd>(
    from: *const u8,
    bytes: usize,
    in_lanes: bool,
    slot: *mut Slot<S>,
) -> *const u8 {
    if in_lanes {
        slot.cast::<S::F32>().write(S::F32::load_first(from.cast(), bytes / 4));
    } else {
        slot.write(MaybeUninit::zeroed());
        from.copy_to_nonoverlapping(slot.cast(), bytes);
    }
    slot.cast()
}
