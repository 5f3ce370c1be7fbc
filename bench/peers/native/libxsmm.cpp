#include <libxsmm.h>

#include <memory>

#include "race.h"

namespace {

// It does no cache blocking, and is meant for nothing larger.
constexpr int64_t kMaxVolume = 64 * 64 * 64;

// Its matrices are column-major, so it computes yᵀ = bᵀ·aᵀ. That can transpose a, but not b.
template <class T, class Dispatch>
auto generate(Dispatch dispatch, const Product& p) {
    const libxsmm_blasint ldb = p.n, lda = p.lda(), ldy = p.n;
    const T alpha = 1, beta = 0;
    const int flags = p.trans_a ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
    const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    return dispatch(p.n, p.m, p.k, &ldb, &lda, &ldy, &alpha, &beta, &flags, &prefetch);
}

// Room for `count` row-major copies of b.
template <class T>
std::shared_ptr<T> stage_for(const Product& p, int count) {
    void* memory = libxsmm_aligned_malloc(count * p.k * p.n * sizeof(T), 64);
    return {static_cast<T*>(memory), libxsmm_free};
}

template <class T>
const T* row_major(const Product& p, const T* b, T* stage) {
    if (!p.trans_b) return b;
    libxsmm_otrans(stage, b, sizeof(T), p.k, p.n, p.k, p.n);
    return stage;
}

template <class T, class Kernel>
Job* packed(Kernel kernel, const Product& p, const T* a, const T* b, T* y) {
    if (threads() > 1) return nullptr;  // A kernel cannot be shared out.
    const auto stage = stage_for<T>(p, 1);
    b = row_major(p, b, stage.get());
    return make_job([kernel, a, b, y, stage] { kernel(b, a, y); });
}

template <class T, class Kernel>
Job* batch(Kernel kernel, const Product& p, const T* a, const T* b, T* y) {
    const int parts = threads();
    const auto stages = stage_for<T>(p, parts);
    const auto run_part = [=](int part) {
        T* const stage = stages.get() + part * p.k * p.n;
        const int64_t end = p.batch * (part + 1) / parts;
        for (int64_t i = p.batch * part / parts; i < end; i++) {
            kernel(row_major(p, b + i * p.k * p.n, stage), a + i * p.m * p.k, y + i * p.m * p.n);
        }
    };
    if (parts == 1) return make_job([=] { run_part(0); });
    return make_job([=] {
#pragma omp parallel for
        for (int part = 0; part < parts; part++) run_part(part);
    });
}

template <class T, class Dispatch>
Job* enter(Dispatch dispatch, bool is_packed, const Product& p, void* const* operands) {
    const auto kernel = generate<T>(dispatch, p);
    if (!kernel) return nullptr;
    const auto a = static_cast<const T*>(operands[0]), b = static_cast<const T*>(operands[1]);
    const auto y = static_cast<T*>(operands[2]);
    return is_packed ? packed(kernel, p, a, b, y) : batch(kernel, p, a, b, y);
}

Job* enter(bool is_packed, const Product& p, void* const* operands, unsigned variant) {
    if (variant > 0 || p.m * p.n * p.k > kMaxVolume) return nullptr;
    if (p.is_all(Element::f32)) return enter<float>(libxsmm_smmdispatch, is_packed, p, operands);
    if (p.is_all(Element::f64)) return enter<double>(libxsmm_dmmdispatch, is_packed, p, operands);
    return nullptr;
}

}  // namespace

RACE_EXPORT Job* race_gemm_packed(const Product& p, void* const* operands,
                                  unsigned variant) noexcept {
    return enter(/*is_packed*/ true, p, operands, variant);
}

RACE_EXPORT Job* race_gemm_batch(const Product& p, void* const* operands,
                                 unsigned variant) noexcept {
    return enter(/*is_packed*/ false, p, operands, variant);
}
