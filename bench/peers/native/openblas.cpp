#include <cblas.h>

#include "race.h"

RACE_EXPORT Job* race_gemm(const Product& p, void* const* operands, unsigned variant) noexcept {
    if (variant > 0) return nullptr;
    const auto a = static_cast<const float*>(operands[0]);
    const auto b = static_cast<const float*>(operands[1]);
    const auto y = static_cast<float*>(operands[2]);
    const auto trans_a = p.trans_a ? CblasTrans : CblasNoTrans;
    const auto trans_b = p.trans_b ? CblasTrans : CblasNoTrans;
    return make_job([=] {
        cblas_sgemm(CblasRowMajor, trans_a, trans_b, p.m, p.n, p.k, 1, a, p.lda(), b, p.ldb(), 0, y,
                    p.n);
    });
}
