//! What the operators on whole rows share: images whose rows are not contiguous pass through
//! scratch memory, a band of rows at a time. Wide images are partitioned into strips of columns.

use crate::tensor::strided::Strided;

/// The rows of a band. Of a transposed image, they make up whole cache lines.
pub const BAND: usize = 64;

pub type Plane<T> = Strided<T, 2>;

impl<T> Plane<T> {
    #[inline]
    pub(super) fn has_rows(&self) -> bool {
        self.strides[1] == 1
    }
}
