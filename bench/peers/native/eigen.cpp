#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

#include "race.h"

RACE_EXPORT Job* race_im2col(const Geometry& g, void* const* operands, unsigned variant) noexcept {
    if (variant > 0 || g.nchw) return nullptr;
    // Column-major tensors list their axes backwards, so Eigen's "rows" run along the width.
    const Axis rows = g.width, columns = g.height;
    const Eigen::TensorMap<const Eigen::Tensor<float, 4>, Eigen::AlignedMax> x(
        static_cast<const float*>(operands[0]), g.channels, rows.input, columns.input, g.batch);
    Eigen::TensorMap<Eigen::Tensor<float, 5>, Eigen::AlignedMax> y(
        static_cast<float*>(operands[1]), g.channels, rows.kernel, columns.kernel,
        rows.output * columns.output, g.batch);
    // An expression refers to its tensor, so each job builds it from a copy of its own.
    const auto patches = [=] {
        return x.extract_image_patches(rows.kernel, columns.kernel, rows.stride, columns.stride,
                                       rows.dilation, columns.dilation, /*inflation*/ 1, 1,
                                       rows.before, rows.after, columns.before, columns.after, 0.f);
    };
    if (threads() == 1) return make_job([=]() mutable { y = patches(); });
    static Eigen::ThreadPool pool(threads());
    static const Eigen::ThreadPoolDevice device(&pool, threads());
    return make_job([=]() mutable { y.device(device) = patches(); });
}
