//! Turns a string of bytes into settings and sizes.

use super::Driver;
use crate::{
    geometry::{Geometry, LAYOUTS},
    heap,
    support::{self, Rng},
};
use std::{array, fmt::Debug, slice};
use ukern::{Error, Isa, Layout, Padding};

/// Above this an allocation always fails, so that a vast one is not left to the kernel's mood.
const MOST_MEMORY: usize = 64 << 20;

pub type Outcome<T = ()> = Result<T, Stop>;

pub enum Stop {
    Refused(Error),
    /// The call may be valid, but would take too long.
    TooMuchWork,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// How far an output may be from `scalar`'s.
#[derive(Clone, Copy, Default)]
pub struct Tolerance {
    pub absolute: f64,
    pub of_largest: f64,
}

pub struct Case<'a> {
    /// When they run out, each choice is the first, which is the most ordinary.
    choices: slice::Iter<'a, u8>,
    pub isa: Isa,
    /// Whether this is the run to compare with: `scalar`, on dense operands, with all the memory.
    pub is_plain: bool,
    /// For data and strides, which are not worth the fuzzer's bytes.
    pub rng: Rng,
    /// How many sizes and settings in 256 are extreme.
    wildness: u8,
    /// The lengths near overflow are all close to this one, so that they often cancel.
    huge: usize,
    /// How many chances of a mistake pass before one is taken.
    mistake: Option<u8>,
    /// Whether it was, and so the call must fail.
    pub is_wrong: bool,
    /// About how many inputs meet in each output.
    pub depth: usize,
    pub most_scratch: usize,
    pub tolerance: Tolerance,
    pub results: Vec<f64>,
    /// What was chosen, for a failure's message.
    pub log: Vec<String>,
}

impl<'a> Case<'a> {
    pub fn run(driver: Driver, isas: &[Isa], choices: &'a [u8], is_plain: bool) -> (Self, Outcome) {
        let mut choices = choices.iter();
        let [isa, seed, wildness, huge, mistake, memory] =
            array::from_fn(|_| choices.next().copied().unwrap_or(0));
        let bits = [usize::BITS / 2, usize::BITS - 4, usize::BITS][usize::from(huge % 3)];
        let mut case = Self {
            choices,
            isa: if is_plain { Isa::SCALAR } else { isas[usize::from(isa) % isas.len()] },
            is_plain,
            rng: support::rng(seed.into()),
            wildness: [0, 0, 16, 90][usize::from(wildness % 4)],
            huge: usize::MAX >> (usize::BITS - bits + u32::from(huge / 3 % 4)),
            mistake: (mistake >= 192 && !is_plain).then_some(mistake % 6),
            is_wrong: false,
            depth: 1,
            most_scratch: 8 << 20,
            tolerance: Tolerance::default(),
            results: Vec::new(),
            log: Vec::new(),
        };
        let most = if memory >= 224 && !is_plain { 4096 << (memory % 6) } else { MOST_MEMORY };
        let outcome = heap::limited(most, || driver(&mut case));
        (case, outcome)
    }

    pub fn note<T: Debug>(&mut self, choice: T) -> T {
        heap::limited(usize::MAX, || self.log.push(format!("{choice:?}")));
        choice
    }

    fn byte(&mut self) -> u8 {
        self.choices.next().copied().unwrap_or(0)
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[usize::from(self.byte()) % options.len()]
    }

    pub fn flag(&mut self) -> bool {
        self.pick(&[false, true])
    }

    pub fn layout(&mut self) -> Layout {
        self.pick(&LAYOUTS)
    }

    fn is_extreme(&mut self) -> bool {
        !self.byte() < self.wildness
    }

    /// One of `ordinary`, or now and then 0 or a length near overflow.
    pub fn length(&mut self, ordinary: &[usize]) -> usize {
        let huge = self.huge;
        match self.is_extreme() {
            true => self.pick(&[0, huge, huge, huge - 1, huge.saturating_add(1)]),
            false => self.pick(ordinary),
        }
    }

    pub fn shape<const R: usize>(&mut self) -> [usize; R] {
        const SMALL: &[usize] = &[1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9];
        const LARGE: &[usize] = &[12, 15, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 129, 257, 1030];
        let shape = array::from_fn(|_| {
            let is_large = usize::from(self.byte()) % R.max(2) == 1;
            self.length(if is_large { LARGE } else { SMALL })
        });
        self.note(shape)
    }

    /// A pair that is often the same both ways.
    pub fn pair(&mut self, ordinary: &[usize]) -> [usize; 2] {
        let pair = [self.length(ordinary), self.length(ordinary)];
        if self.pick(&[true, true, true, false]) { [pair[0]; 2] } else { pair }
    }

    pub fn geometry(&mut self) -> Geometry {
        let kernel = self.pair(&[1, 2, 3, 3, 3, 3, 4, 5, 7, 11]);
        let [stride, dilation] = [(); 2].map(|()| self.pair(&[1, 1, 1, 1, 1, 1, 2, 2, 3, 16]));
        let explicit = Padding::Explicit(array::from_fn(|_| self.length(&[0, 0, 1, 1, 2, 9])));
        let padding = self.pick(&[Padding::Valid, Padding::Same, Padding::Same, explicit]);
        Geometry { kernel, stride, dilation, padding }
    }

    /// One of `ordinary`, or now and then any float, whose results are not compared.
    pub fn real(&mut self, ordinary: &[f32]) -> f32 {
        if !self.is_extreme() {
            return self.pick(ordinary);
        }
        self.tolerance.absolute = f64::INFINITY;
        self.pick(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1.0, 0.0, 1e-45])
    }

    pub fn clamp(&mut self) -> Option<[f32; 2]> {
        self.flag().then(|| [self.real(&[0.0, -9.0]), self.real(&[6.0, f32::INFINITY])])
    }

    /// Lets ISAs round a float output differently.
    #[allow(dead_code, reason = "the core operators are exact on whole numbers")]
    pub fn rounds(&mut self) {
        self.tolerance.of_largest = 1e-3;
    }

    /// Sets [`depth`](Self::depth) to a product.
    pub fn each_output_takes(&mut self, lengths: &[usize]) {
        self.depth = lengths.iter().fold(1, |depth, &len| len.saturating_mul(depth));
    }

    /// Whether to get the next operand wrong.
    fn errs(&mut self) -> bool {
        let errs = self.mistake == Some(0);
        self.mistake = self.mistake.and_then(|chances| chances.checked_sub(1));
        self.is_wrong |= errs;
        errs
    }

    /// `shape`, unless this is the case's mistake. A wrong length is never 1, which may broadcast.
    pub fn or_wrong<const R: usize>(&mut self, mut shape: [usize; R]) -> [usize; R] {
        if self.errs() {
            let (axis, huge) = (usize::from(self.byte()) % R, self.huge);
            let len = shape[axis];
            let wrong = self.pick(&[len.saturating_sub(1), len.saturating_add(1), 0, huge]);
            shape[axis] = [wrong, 2, 3].into_iter().find(|&new| new != len && new != 1).unwrap();
        }
        shape
    }

    /// The ISA to pack for, unless this is the case's mistake.
    pub fn packing_isa(&mut self) -> Isa {
        let other = Isa::supported().rfind(|&other| other != self.isa);
        other.filter(|_| self.errs()).unwrap_or(self.isa)
    }

    /// Makes no mistake in `draw`, where another shape might be valid too.
    pub fn faultless<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        let mistake = self.mistake.take();
        let drawn = draw(self);
        self.mistake = mistake;
        drawn
    }
}
