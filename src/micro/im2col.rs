//! Copies a line of sliding windows, with padding.
//!
//! ```
//! use ukern::{Isa, micro::im2col::{Args, Kernel}};
//!
//! let (row, mut windows) = ([1_u8, 2, 3], [0; 6]);
//! let args = Args {
//!     windows: 3,
//!     rows: 1,
//!     run: 2,
//!     real_rows: 0..1,
//!     input: row.as_ptr(),
//!     width: 3,
//!     first_column: -1,
//!     window_step: 1,
//!     column_step: 1,
//!     pad: 9,
//!     output: windows.as_mut_ptr(),
//!     output_window_stride: 2,
//!     ..Default::default()
//! };
//! // SAFETY: the kernel came from an `Isa`, the row has `width` elements, and the output six.
//! unsafe { Kernel::best(Isa::best()?).call(&args) };
//! assert_eq!(windows, [9, 1, 1, 2, 2, 3]);
//! # Ok::<(), ukern::Error>(())
//! ```

pub use crate::kernels::layout::im2col::Args;

/// A kernel of this family, for `u8`, `u16` or `u32`.
pub type Kernel<T> = super::kernel::Kernel<Args<T>>;

include!(concat!(env!("OUT_DIR"), "/im2col.rs"));
