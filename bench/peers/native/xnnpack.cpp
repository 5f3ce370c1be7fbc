#include <xnnpack.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>

#include "race.h"

namespace {

void require(xnn_status status) {
    if (status != xnn_status_success) {
        throw std::runtime_error("XNNPACK failed with status " + std::to_string(status));
    }
}

// Null on one thread, which is XNNPACK's quickest path.
pthreadpool_t pool() {
    static const pthreadpool_t pool = threads() > 1 ? pthreadpool_create(threads()) : nullptr;
    return pool;
}

// Takes an operator that has been set up, and returns the call that runs it.
auto runner(xnn_operator_t created) {
    const std::shared_ptr<xnn_operator> op(created, xnn_delete_operator);
    return [op, pool = pool()] { xnn_run_operator(op.get(), pool); };
}

bool windows_abut(const Axis& axis) { return axis.stride == axis.kernel && axis.dilation == 1; }

// XNNPACK points a padding tap at the nearest real pixel.
int64_t nearest(const Axis& axis, int64_t out, int64_t tap) {
    return std::clamp<int64_t>(axis.position(out, tap), 0, axis.input - 1);
}

}  // namespace

RACE_EXPORT Job* race_argmaxpool(const Geometry& g, void* const* operands,
                                 unsigned variant) noexcept {
    const Axis h = g.height, w = g.width;
    if (variant > 0 || g.nchw || !windows_abut(h) || !windows_abut(w) || h.kernel * w.kernel == 1) {
        return nullptr;
    }
    const auto x = static_cast<const float*>(operands[0]);
    const auto y = static_cast<float*>(operands[1]);
    const auto index = static_cast<uint32_t*>(operands[2]);

    xnn_operator_t op;
    require(xnn_initialize(nullptr));
    require(xnn_create_argmax_pooling2d_nhwc_f32(h.before, w.after, h.after, w.before, h.kernel,
                                                 w.kernel, g.channels, g.channels, g.channels, 0,
                                                 &op));
    require(xnn_setup_argmax_pooling2d_nhwc_f32(op, g.batch, h.input, w.input, x, y, index,
                                                pool()));

    const auto taps_to_positions = [=] {
        g.for_each_output([&](int64_t offset, int64_t row, int64_t column) {
            const uint32_t tap = index[offset];  // Taps are numbered column by column.
            index[offset] =
                nearest(h, row, tap % h.kernel) * w.input + nearest(w, column, tap / h.kernel);
        });
    };
    return make_job(runner(op), taps_to_positions);
}

// A fully connected layer, which packs its weights when it is created. Its f16 form is left out,
// since that also sums in f16.
RACE_EXPORT Job* race_gemm_packed(const Product& p, void* const* operands,
                                  unsigned variant) noexcept {
    if (variant > 0 || p.trans_a) return nullptr;
    const uint32_t flags = p.trans_b ? 0 : XNN_FLAG_TRANSPOSE_WEIGHTS;
    xnn_operator_t op;
    require(xnn_initialize(nullptr));
    if (p.is_all(Element::f32)) {
        const auto at = [=](int i) { return static_cast<float*>(operands[i]); };
        require(xnn_create_fully_connected_nc_f32(p.k, p.n, p.k, p.n, at(1), /*bias*/ nullptr,
                                                  -INFINITY, INFINITY, flags, &op));
        require(xnn_setup_fully_connected_nc_f32(op, p.m, at(0), at(2), pool()));
    } else if (p.is_all(Element::i8)) {
        const auto at = [=](int i) { return static_cast<int8_t*>(operands[i]); };
        require(xnn_create_fully_connected_nc_qs8(
            p.k, p.n, p.k, p.n, /*a's zero and scale*/ 0, 1, p.scale, at(1), /*bias*/ nullptr,
            /*y's zero and scale*/ 0, 1, INT8_MIN, INT8_MAX, flags, &op));
        require(xnn_setup_fully_connected_nc_qs8(op, p.m, at(0), at(2), pool()));
    } else {
        return nullptr;
    }
    return make_job(runner(op));
}

// The operator picks GEMM, indirect GEMM or depthwise kernels. Its NCHW form is for sparse weights.
RACE_EXPORT Job* race_conv(const Convolution& c, void* const* operands, unsigned variant) noexcept {
    const Geometry g = c.geometry;
    const Axis h = g.height, w = g.width;
    if (variant > 0 || g.nchw || c.x == Element::u8 || c.w == Element::i7) return nullptr;
    xnn_operator_t op;
    const auto create = [&](auto function, auto... values) {
        require(function(h.before, w.after, h.after, w.before, h.kernel, w.kernel, h.stride,
                         w.stride, h.dilation, w.dilation, c.groups, g.channels / c.groups,
                         c.outputs / c.groups, g.channels, c.outputs, values..., /*flags*/ 0, &op));
    };
    const auto floats = [=](int i) { return static_cast<float*>(operands[i]); };
    const auto bytes = [=](int i) { return static_cast<int8_t*>(operands[i]); };
    require(xnn_initialize(nullptr));
    if (c.x == Element::f32) {
        create(xnn_create_convolution2d_nhwc_f32, floats(1), floats(2), -INFINITY, INFINITY);
        require(xnn_setup_convolution2d_nhwc_f32(op, g.batch, h.input, w.input, floats(0),
                                                 floats(4), pool()));
    } else {
        create(xnn_create_convolution2d_nhwc_qc8, /*x's zero and scale*/ 0, 1, floats(3), bytes(1),
               static_cast<int32_t*>(operands[2]), /*y's zero and scale*/ 0, 1, INT8_MIN, INT8_MAX);
        require(xnn_setup_convolution2d_nhwc_qc8(op, g.batch, h.input, w.input, bytes(0), bytes(4),
                                                 pool()));
    }
    return make_job(runner(op));
}
