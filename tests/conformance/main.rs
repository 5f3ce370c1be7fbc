//! Cases with answers from outside the project, run through the public API on every ISA.
//!
//! `cases/README.md` gives their format. Each family is one test, and one module that turns a case
//! into calls.

#[path = "../support/mod.rs"]
mod support;

mod case;
mod tensor;
mod trial;

mod argmaxpool;
#[cfg(feature = "conv")]
mod conv;
#[cfg(feature = "fixed")]
mod fixed;
mod gemm;
#[cfg(all(feature = "f64", feature = "half", feature = "int8"))]
mod gemm_types;
mod im2col;
#[cfg(feature = "vision")]
mod image;
#[cfg(feature = "layers")]
mod layers;

macro_rules! families {
    ($($family:ident),*) => {$(
        #[test]
        fn $family() {
            trial::run_family(stringify!($family), $family::run);
        }
    )*};
}
families!(argmaxpool, im2col, gemm);
#[cfg(all(feature = "f64", feature = "half", feature = "int8"))]
families!(gemm_types);
#[cfg(feature = "conv")]
families!(conv);
#[cfg(feature = "fixed")]
families!(fixed);
#[cfg(feature = "layers")]
families!(layers);
#[cfg(feature = "vision")]
families!(image);
