//! Which instruction set runs.

use super::{
    error::{Result, refuse},
    profile,
};
use crate::kernels::simd::{ISAS, Routine, Simd, profile::CpuProfile, run_on, run_shared};
use alloc::vec::Vec;
use core::fmt;

/// An instruction set that this CPU runs. There is no way to make one that it does not.
///
/// Operators use [`Isa::best`] unless their `isa` setting gives another. The built-in names are
/// `scalar`, `portable`, `sse2`, `avx`, `avx2`, `avxvnni`, `avx512`, `avx512vnni`, `avx512bf16`,
/// `neon`, `neondot` and `wasm128`.
///
/// ```
/// use ukern::{Gemm, Isa};
///
/// for isa in Isa::supported() {
///     assert_eq!(Gemm::<f32>::new().isa(isa).plan([64, 64, 64])?.isa(), isa);
/// }
/// assert!(Isa::from_name("mmx").is_err());
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Isa {
    position: usize,
    profile_override: Option<&'static CpuProfile>,
}

impl Isa {
    /// Plain Rust, which every CPU runs.
    pub const SCALAR: Self = Self { position: 0, profile_override: None };

    /// The best ISA of this build that this CPU runs, up to the cap in the environment variable
    /// `UKERN_ISA`. Both are read once.
    ///
    /// The cap excludes the ISAs that rank above the one it names, which need not be in this build
    /// or run on this CPU: `avx512` gives `avx2` on a CPU with nothing newer. An ISA of another
    /// architecture excludes none. To require an ISA, use [`Isa::from_name`].
    ///
    /// A target without `std` has the ISAs whose features are on at compile time, and no cap.
    ///
    /// # Errors
    /// If no spec defines the name in `UKERN_ISA`.
    #[inline]
    pub fn best() -> Result<Self> {
        #[cfg(target_os = "none")]
        let position = ISAS.len() - 1;
        #[cfg(not(target_os = "none"))]
        let position = hosted::get_best_position()?;
        Ok(Self { position, profile_override: None })
    }

    /// Every ISA of this build that this CPU runs, the best last. `UKERN_ISA` does not affect it.
    pub fn supported() -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..ISAS.len()).filter_map(Self::at)
    }

    /// The ISA of this name.
    ///
    /// # Errors
    /// If the build does not hold it, or this CPU does not run it.
    pub fn from_name(name: &str) -> Result<Self> {
        let position = ISAS.iter().position(|isa| matches_name(name, isa.name));
        if let Some(isa) = position.and_then(Self::at) {
            return Ok(isa);
        }
        let problem =
            if position.is_some() { "this CPU does not run" } else { "this build has no" };
        let choices = Self::supported().map(Self::name).collect::<Vec<_>>().join(", ");
        refuse!(Unsupported, "isa", "{problem} {name:?}; expected one of {choices}")
    }

    /// The name, which also ends the names of its kernels.
    pub fn name(self) -> &'static str {
        ISAS[self.position].name
    }

    /// How many `f32`s a vector holds.
    pub fn lanes(self) -> usize {
        ISAS[self.position].lanes
    }

    /// The profile that operators on this ISA use: its spec's, with the cache sizes that Linux or
    /// Android reports, unless [`with_profile`](Self::with_profile) has replaced it.
    ///
    /// A detected size never changes a result: the choices that affect rounding use the spec's sizes.
    #[inline]
    pub fn profile(self) -> CpuProfile {
        *self.profile_override.unwrap_or_else(|| profile::get_detected(self.position))
    }

    /// The same instruction set with another profile, as when threads share a cache. It steers every
    /// choice that is made at run time, so it can change the rounding of sums and the scratch size.
    /// Weights that were packed with any profile serve it.
    ///
    /// Each distinct profile is stored once, until the process ends.
    ///
    /// ```
    /// use ukern::{Gemm, Isa};
    ///
    /// let mut profile = Isa::best()?.profile();
    /// profile.l2_bytes /= 2;
    /// let isa = Isa::best()?.with_profile(profile)?;
    /// assert_eq!(Gemm::<f32>::new().isa(isa).plan([64; 3])?.isa().profile(), profile);
    /// # Ok::<(), ukern::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a field of `profile` is outside its range.
    pub fn with_profile(self, profile: CpuProfile) -> Result<Self> {
        Ok(Self { profile_override: Some(profile::intern(profile)?), ..self })
    }

    /// The profile without detected sizes, for choices that change the summation order.
    #[inline]
    pub(crate) fn spec_profile(self) -> &'static CpuProfile {
        self.profile_override.unwrap_or(&ISAS[self.position].profile)
    }

    /// Runs vector code on this ISA.
    ///
    /// # Safety
    /// Whatever `routine` asks for, besides the CPU.
    #[doc(hidden)]
    pub unsafe fn run<R: Routine>(self, routine: R) -> R::Output {
        // SAFETY: an `Isa` has been detected, and the caller vouches for the rest.
        unsafe { run_on(self.position, routine) }
    }

    /// [`run`](Self::run) for code with no optional operation, which is then compiled once for all
    /// the ISAs that share their kernels.
    ///
    /// # Safety
    /// Whatever `routine` asks for, besides the CPU.
    #[inline]
    pub(crate) unsafe fn run_plain<R: Routine>(self, routine: R) -> R::Output {
        // SAFETY: an `Isa` has been detected with its parent's features, and the caller vouches
        // for the rest.
        unsafe { run_shared(self.position, routine) }
    }

    /// Runs plain loops where the compiler may vectorise them for this ISA. `loops` must be
    /// `#[inline(always)]`.
    #[inline]
    pub(crate) fn vectorise(self, loops: impl FnOnce()) {
        struct Plain<F>(F);

        impl<F: FnOnce()> Routine for Plain<F> {
            type Output = ();

            #[inline(always)]
            unsafe fn run<S: Simd>(self) {
                self.0();
            }
        }
        // SAFETY: a safe closure asks for nothing.
        unsafe { self.run_plain(Plain(loops)) }
    }

    /// An operator's setting, or else the default.
    #[inline]
    pub(crate) fn or_best(chosen: Option<Self>) -> Result<Self> {
        chosen.map_or_else(Self::best, Ok)
    }

    pub(crate) fn at(position: usize) -> Option<Self> {
        (ISAS[position].detect)().then_some(Self { position, profile_override: None })
    }

    #[inline]
    pub(crate) fn position(self) -> usize {
        self.position
    }
}

fn matches_name(input: &str, isa_name: &str) -> bool {
    input.trim_ascii().eq_ignore_ascii_case(isa_name)
}

#[cfg(not(target_os = "none"))]
mod hosted {
    use super::{ISAS, Result, matches_name, refuse};
    use std::{env, sync::OnceLock};

    include!(concat!(env!("OUT_DIR"), "/caps.rs"));

    #[inline]
    pub fn get_best_position() -> Result<usize> {
        static BEST: OnceLock<Result<usize>> = OnceLock::new();
        BEST.get_or_init(|| {
            let allowed_count = match env::var_os("UKERN_ISA").filter(|cap| !cap.is_empty()) {
                Some(cap) => count_allowed_isas(&cap.to_string_lossy())?,
                None => ISAS.len(),
            };
            Ok(ISAS[..allowed_count].iter().rposition(|isa| (isa.detect)()).unwrap_or(0))
        })
        .clone()
    }

    /// The length of the prefix of `ISAS` that `UKERN_ISA=cap` allows.
    fn count_allowed_isas(cap: &str) -> Result<usize> {
        if let Some(&(_, count)) = CAPS.iter().find(|(name, _)| matches_name(cap, name)) {
            return Ok(count);
        }
        let choices = CAPS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
        refuse!(Unsupported, "UKERN_ISA", "no spec defines {cap:?}; expected one of {choices}")
    }
}

impl fmt::Debug for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
