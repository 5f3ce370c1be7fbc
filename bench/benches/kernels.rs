//! A criterion benchmark for every kernel that this CPU runs, selected by the kernel's name:
//!
//! ```sh
//! cargo bench -p ukern-bench -- f32_gemm_6x16_avx2
//! ```

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ukern_bench::Workload;
use ukern_bench::limits::Work;

fn kernels(criterion: &mut Criterion) {
    for kernel in ukern::micro::kernels().filter(|kernel| kernel.is_supported()) {
        let mut workload = Workload::of(kernel).expect("every family has a workload");
        let amount = workload.work.amount().0 as u64;
        let throughput = match workload.work {
            Work::MultiplyAdds(..) => Throughput::Elements(amount), // An element is an operation.
            Work::Pass { .. } | Work::Fill(_) => Throughput::BytesDecimal(amount),
        };
        criterion
            .benchmark_group(kernel.family())
            .throughput(throughput)
            .bench_function(kernel.name(), |bencher| bencher.iter_custom(&mut workload.time));
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
