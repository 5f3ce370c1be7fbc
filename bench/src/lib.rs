//! What ukern's benchmarks share: buffers, the timing loop, the hardware's limits, and a workload
//! for every microkernel.

mod arithmetic;
mod buffer;
pub mod limits;
mod random;
pub mod svg;
pub mod text;
pub mod timing;
mod workloads;

pub use buffer::Buffer;
pub use random::Random;
pub use workloads::Workload;
