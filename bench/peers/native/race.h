// The interface between the race and its C and C++ peers; src/peers/native.rs is the other side.
//
// For each suite that it enters, a shim exports
//
//     RACE_EXPORT Job* race_SUITE(const Params&, void* const* operands, unsigned variant) noexcept
//
// `operands` are the suite's inputs and then its outputs, which outlive the job. The race asks for
// variants 0, 1, ... until it gets null, and counts the fastest. Null at once declines the case,
// after which the race may offer a stand-in for it in other types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#define RACE_EXPORT extern "C"

// How many threads each contestant has; src/threads.rs sets it.
inline int threads() { return std::atoi(std::getenv("OMP_NUM_THREADS")); }

// Mirrors `Axis` in src/geometry.rs.
struct Axis {
    int64_t input, output, kernel, stride, dilation, before, after;

    int64_t position(int64_t out, int64_t tap) const {
        return out * stride + tap * dilation - before;
    }
};

// Mirrors `Geometry` in src/geometry.rs.
struct Geometry {
    int64_t batch, channels;
    Axis height, width;
    bool nchw;

    // Calls `visit(offset, row, column)` for every element of a pooled tensor.
    template <class Visit>
    void for_each_output(Visit visit) const {
        const int64_t pixels = height.output * width.output;
        for (int64_t offset = 0; offset < batch * channels * pixels; offset++) {
            const int64_t pixel = (nchw ? offset : offset / channels) % pixels;
            visit(offset, pixel / width.output, pixel % width.output);
        }
    }
};

// Mirrors `Element` in src/element.rs.
enum class Element : uint8_t { f64, f32, f16, bf16, u8, i8, i7, i32 };

// Mirrors `Product` in src/product.rs.
struct Product {
    int64_t batch, m, n, k;
    float scale;
    Element a, b, y;
    bool trans_a, trans_b;

    bool is_all(Element type) const { return a == type && b == type && y == type; }
    int64_t lda() const { return trans_a ? m : k; }
    int64_t ldb() const { return trans_b ? k : n; }
};

// Mirrors `Convolution` in src/convolution.rs.
struct Convolution {
    Geometry geometry;
    int64_t outputs, groups;
    Element x, w;
};

// Mirrors `Op` in src/layer.rs.
enum class Op : uint8_t {
    logistic, tanh, relu, bounded_relu, soft_relu, abs, square, sqrt, linear, leaky_relu,
    hard_swish, silu, gelu, exp, log,
    softmax, batch_norm, layer_norm, rms_norm, local_response_norm, maxpool, avgpool, l2pool
};

// Mirrors `Layer` in src/layer.rs.
struct Layer {
    Geometry geometry;
    Op op;
    float a, b, epsilon;
    int64_t size;
    float alpha, beta, kappa;
};

struct Job {
    virtual ~Job() = default;
    virtual void run(uint64_t calls) = 0;
    virtual void publish() = 0;
};

// A job that times `call`. `convert` is not timed: it rewrites results in the suite's own form.
template <class Call, class Convert = void (*)()>
Job* make_job(Call call, Convert convert = [] {}) {
    struct Closures final : Job {
        Call call;
        Convert convert;

        Closures(Call call, Convert convert) : call(std::move(call)), convert(std::move(convert)) {}
        void publish() override { convert(); }
        void run(uint64_t calls) override {
            while (calls--) {
                call();
                asm volatile("" ::: "memory");  // Keeps an inlined call from being done just once.
            }
        }
    };
    return new Closures(std::move(call), std::move(convert));
}

RACE_EXPORT void job_run(Job* job, uint64_t calls) noexcept { job->run(calls); }
RACE_EXPORT void job_publish(Job* job) noexcept { job->publish(); }
RACE_EXPORT void job_free(Job* job) noexcept { delete job; }
