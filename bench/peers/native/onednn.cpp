#include <algorithm>
#include <cstring>
#include <dnnl.hpp>
#include <utility>
#include <vector>

#include "race.h"

namespace {

using dnnl::memory;
using Tag = memory::format_tag;
constexpr auto f32 = memory::data_type::f32;
constexpr auto kInference = dnnl::prop_kind::forward_inference;
constexpr bool kAllowEmpty = true;  // A case that oneDNN lacks gives an empty description.

const dnnl::engine& cpu() {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

// Left to itself, a primitive may allocate its scratchpad in every call.
dnnl::primitive_attr own_scratchpad() {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attributes;
}

// A primitive bound to its arguments. It runs through the C API, since the C++ one allocates.
class Bound {
  public:
    using Arguments = std::vector<std::pair<int, memory>>;

    Bound(const dnnl::primitive_desc_base& description, Arguments arguments)
        : primitive_(description.get()), memories_(std::move(arguments)) {
        memories_.emplace_back(DNNL_ARG_SCRATCHPAD, memory(description.scratchpad_desc(), cpu()));
        for (const auto& [role, data] : memories_) arguments_.push_back({role, data.get()});
    }

    void operator()() const {
        dnnl_primitive_execute(primitive_.get(), stream_.get(), arguments_.size(),
                               arguments_.data());
    }

  private:
    dnnl::primitive primitive_;
    dnnl::stream stream_{cpu()};
    Arguments memories_;
    std::vector<dnnl_exec_arg_t> arguments_;
};

Job* in_sequence(const std::vector<Bound>& steps) {
    if (steps.empty()) return nullptr;
    return make_job([=] {
        for (const Bound& step : steps) step();
    });
}

Job* sgemm(const Product& p, const float* a, const float* b, float* y) {
    return make_job([=] {
        dnnl_sgemm(p.trans_a ? 'T' : 'N', p.trans_b ? 'T' : 'N', p.m, p.n, p.k, 1, a, p.lda(), b,
                   p.ldb(), 0, y, p.n);
    });
}

// Without VNNI, x86 kernels add pairs of byte products in 16 bits, which saturate.
#if defined(__x86_64__) && !defined(__AVX512VNNI__) && !defined(__AVXVNNI__)
constexpr bool kBytesSaturate = true;
#else
constexpr bool kBytesSaturate = false;
#endif

memory::data_type type_of(Element element) {
    using Type = memory::data_type;
    constexpr Type types[] = {Type::f64, Type::f32, Type::f16, Type::bf16,
                              Type::u8,  Type::s8,  Type::s8,  Type::s32};
    return types[static_cast<int>(element)];
}

// A primitive that computes a product, and the plain layout of b in that primitive's own axes.
struct Method {
    dnnl::primitive_desc description;
    memory::desc b;
};

memory::desc any_layout(const memory::desc& plain) {
    return {plain.get_dims(), plain.get_data_type(), Tag::any};
}

Method matmul(const Product& p, bool packs) {
    const auto matrices = [&](int64_t rows, int64_t columns, Element element, bool transposed) {
        const auto type = type_of(element);
        return p.batch == 1
                   ? memory::desc({rows, columns}, type, transposed ? Tag::ba : Tag::ab)
                   : memory::desc({p.batch, rows, columns}, type, transposed ? Tag::acb : Tag::abc);
    };
    const auto a = matrices(p.m, p.k, p.a, p.trans_a), b = matrices(p.k, p.n, p.b, p.trans_b);
    return {dnnl::matmul::primitive_desc(cpu(), a, packs ? any_layout(b) : b,
                                         matrices(p.m, p.n, p.y, false), own_scratchpad(),
                                         kAllowEmpty),
            b};
}

// On some CPUs and types, only a 1×1 convolution has a kernel for packed weights.
Method convolution(const Product& p) {
    // For a signed a, those saturating kernels would drop the weights' lowest bit.
    if (p.trans_a || (kBytesSaturate && p.a == Element::i8)) return {};
    const memory::desc a({1, p.k, p.m}, type_of(p.a), Tag::nwc);
    const memory::desc b({p.n, p.k, 1}, type_of(p.b), p.trans_b ? Tag::oiw : Tag::wio);
    const memory::desc y({1, p.n, p.m}, type_of(p.y), Tag::nwc);
    return {dnnl::convolution_forward::primitive_desc(
                cpu(), kInference, dnnl::algorithm::convolution_direct, a,
                any_layout(b), y, /*stride*/ {1}, /*padding*/ {0}, {0}, own_scratchpad(),
                kAllowEmpty),
            b};
}

// `data` itself if it has the wanted layout, and otherwise a copy that has.
memory in_layout(const memory::desc& wanted, memory data) {
    if (data.get_desc() == wanted) return data;
    memory copy(wanted, cpu());
    dnnl::stream stream(cpu());
    dnnl::reorder(data, copy).execute(stream, data, copy);
    stream.wait();
    return copy;
}

// Generating the code is not timed, nor is putting b in the layout that the method asked for.
Job* bind(const Method& method, void* const* operands) {
    const auto& description = method.description;
    const memory b = in_layout(description.weights_desc(0), {method.b, cpu(), operands[1]});
    return make_job(
        Bound(description, {{DNNL_ARG_SRC, {description.src_desc(0), cpu(), operands[0]}},
                            {DNNL_ARG_WEIGHTS, b},
                            {DNNL_ARG_DST, {description.dst_desc(0), cpu(), operands[2]}}}));
}

bool has_real_kernels(const dnnl::primitive_desc& description) {
    return description && !std::strstr(description.impl_info_str(), "ref");
}

// The variants are those of `methods` that have real kernels: f32 beats the reference loops.
Job* choose(const Product& p, const std::vector<Method>& methods, void* const* operands,
            unsigned variant) {
    const bool has_half_weights = p.a == Element::f32 && p.b != Element::f32;
    if (has_half_weights || (kBytesSaturate && p.b == Element::i8)) return nullptr;
    for (const Method& method : methods) {
        if (has_real_kernels(method.description) && variant-- == 0) return bind(method, operands);
    }
    return nullptr;
}

Tag layout_of(const Geometry& g) { return g.nchw ? Tag::nchw : Tag::nhwc; }

memory::desc input_of(const Geometry& g, Tag layout, memory::data_type type = f32) {
    return {{g.batch, g.channels, g.height.input, g.width.input}, type, layout};
}

memory::desc output_of(const Geometry& g, int64_t channels, Tag layout,
                       memory::data_type type = f32) {
    return {{g.batch, channels, g.height.output, g.width.output}, type, layout};
}

dnnl::primitive_desc pooling(const Geometry& g, dnnl::prop_kind purpose, dnnl::algorithm kind) {
    const Axis h = g.height, w = g.width;
    return dnnl::pooling_forward::primitive_desc(
        cpu(), purpose, kind, input_of(g, layout_of(g)), output_of(g, g.channels, layout_of(g)),
        {h.stride, w.stride}, {h.kernel, w.kernel}, {h.dilation - 1, w.dilation - 1},
        {h.before, w.before}, {h.after, w.after}, own_scratchpad(), kAllowEmpty);
}

memory::desc filters_of(const Convolution& c) {
    const Geometry g = c.geometry;
    memory::dims dims = {c.outputs / c.groups, g.channels / c.groups, g.height.kernel,
                         g.width.kernel};
    if (c.groups > 1) dims.insert(dims.begin(), c.groups);
    return {dims, type_of(c.w), c.groups > 1 ? Tag::gohwi : Tag::ohwi};
}

memory::desc per_channel(int64_t channels, memory::data_type type = f32) {
    return {{channels}, type, Tag::a};
}

// oneDNN's first choice for a convolution whose x and y are in `layout`.
dnnl::primitive_desc convolution(const Convolution& c, dnnl::algorithm algorithm, Tag layout) {
    const Geometry g = c.geometry;
    const Axis h = g.height, w = g.width;
    auto attributes = own_scratchpad();
    if (c.x != Element::f32) {
        attributes.set_scales_mask(DNNL_ARG_WEIGHTS, /*the output axes*/ c.groups > 1 ? 0b11 : 0b1);
    }
    return dnnl::convolution_forward::primitive_desc(
        cpu(), kInference, algorithm, input_of(g, layout, type_of(c.x)),
        any_layout(filters_of(c)), per_channel(c.outputs),
        output_of(g, c.outputs, layout, type_of(c.x)), {h.stride, w.stride},
        {h.dilation - 1, w.dilation - 1}, {h.before, w.before}, {h.after, w.after}, attributes,
        kAllowEmpty);
}

// Packing the filters is not timed. Taking x to the primitive's layout, and y back, is.
Job* bind(const Convolution& c, const dnnl::primitive_desc& description, void* const* operands) {
    const Geometry g = c.geometry;
    const memory x(input_of(g, layout_of(g), type_of(c.x)), cpu(), operands[0]);
    const memory y(output_of(g, c.outputs, layout_of(g), type_of(c.x)), cpu(), operands[4]);
    const memory own_x = in_layout(description.src_desc(0), x);
    const memory own_y = in_layout(description.dst_desc(0), y);
    const memory filters(filters_of(c), cpu(), operands[1]);
    const memory scales(per_channel(c.outputs), cpu(), operands[3]);

    // oneDNN adds the bias to the scaled sum, so an integer one is scaled beforehand.
    const memory bias(per_channel(c.outputs), cpu());
    for (int64_t o = 0; o < c.outputs; o++) {
        static_cast<float*>(bias.get_data_handle())[o] =
            c.x == Element::f32
                ? static_cast<float*>(operands[2])[o]
                : static_cast<int32_t*>(operands[2])[o] * static_cast<float*>(operands[3])[o];
    }

    std::vector<Bound> steps;
    const auto reorder = [&](const memory& from, const memory& to) {
        if (from.get() == to.get()) return;
        steps.push_back({dnnl::reorder::primitive_desc(from, to, own_scratchpad()),
                         {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}});
    };
    reorder(x, own_x);
    steps.push_back({description,
                     {{DNNL_ARG_SRC, own_x},
                      {DNNL_ARG_WEIGHTS, in_layout(description.weights_desc(0), filters)},
                      {DNNL_ARG_BIAS, bias},
                      {DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, scales},
                      {DNNL_ARG_DST, own_y}}});
    reorder(own_y, y);
    return in_sequence(steps);
}

struct Function {
    dnnl::algorithm algorithm;
    float alpha = 0, beta = 0;
};

Function function_of(const Layer& l) {
    using A = dnnl::algorithm;
    switch (l.op) {
        case Op::logistic: return {A::eltwise_logistic};
        case Op::tanh: return {A::eltwise_tanh};
        case Op::relu: return {A::eltwise_relu};
        case Op::bounded_relu: return {A::eltwise_clip, 0, l.a};
        case Op::soft_relu: return {A::eltwise_soft_relu, 1};
        case Op::abs: return {A::eltwise_abs};
        case Op::square: return {A::eltwise_square};
        case Op::sqrt: return {A::eltwise_sqrt};
        case Op::linear: return {A::eltwise_linear, l.a, l.b};
        case Op::leaky_relu: return {A::eltwise_relu, l.a};
        case Op::hard_swish: return {A::eltwise_hardswish, 1.0f / 6, 0.5f};
        case Op::silu: return {A::eltwise_swish, 1};
        case Op::gelu: return {A::eltwise_gelu_erf};
        case Op::exp: return {A::eltwise_exp};
        case Op::log: return {A::eltwise_log};
        default: return {A::undef};
    }
}

Bound eltwise(Function f, const memory& x, const memory& y) {
    return {dnnl::eltwise_forward::primitive_desc(cpu(), kInference, f.algorithm, x.get_desc(),
                                                  y.get_desc(), f.alpha, f.beta, own_scratchpad()),
            {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}}};
}

// The primitives that compute a layer. `statistics` are its gamma, beta, mean and variance.
std::vector<Bound> steps_of(const Layer& l, const memory& x, const memory& y,
                            void* const* statistics) {
    using A = dnnl::algorithm;
    using Flags = dnnl::normalization_flags;
    const Geometry g = l.geometry;
    const memory::desc shape = x.get_desc();
    Bound::Arguments arguments = {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}};
    const auto with = [&](const dnnl::primitive_desc& description, std::vector<int> roles = {}) {
        for (const int role : roles) {
            arguments.emplace_back(role, memory(per_channel(g.channels), cpu(), *statistics++));
        }
        return description ? std::vector{Bound(description, arguments)} : std::vector<Bound>();
    };
    const auto layer_norm = [&](Flags flags) {
        return dnnl::layer_normalization_forward::primitive_desc(
            cpu(), kInference, shape, shape, l.epsilon, flags, own_scratchpad(), kAllowEmpty);
    };
    switch (l.op) {
        case Op::softmax:
            return with(dnnl::softmax_forward::primitive_desc(
                cpu(), kInference, A::softmax_accurate, shape, shape, /*C*/ 1, own_scratchpad()));
        case Op::batch_norm:
            return with(dnnl::batch_normalization_forward::primitive_desc(
                            cpu(), kInference, shape, shape, l.epsilon,
                            Flags::use_global_stats | Flags::use_scale | Flags::use_shift,
                            own_scratchpad()),
                        {DNNL_ARG_SCALE, DNNL_ARG_SHIFT, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE});
        case Op::layer_norm:
            return with(layer_norm(Flags::use_scale | Flags::use_shift),
                        {DNNL_ARG_SCALE, DNNL_ARG_SHIFT});
        case Op::rms_norm:
            return with(layer_norm(Flags::use_scale | Flags::rms_norm), {DNNL_ARG_SCALE});
        case Op::local_response_norm:
            return with(dnnl::lrn_forward::primitive_desc(cpu(), kInference, A::lrn_across_channels,
                                                          shape, shape, l.size, l.alpha, l.beta,
                                                          l.kappa, own_scratchpad()));
        case Op::maxpool: return with(pooling(g, kInference, A::pooling_max));
        case Op::avgpool: return with(pooling(g, kInference, A::pooling_avg_exclude_padding));
        case Op::l2pool: {
            const auto mean = pooling(g, kInference, A::pooling_avg_exclude_padding);
            if (!mean) return {};
            const memory squares(shape, cpu());
            return {eltwise({A::eltwise_square}, x, squares),
                    Bound(mean, {{DNNL_ARG_SRC, squares}, {DNNL_ARG_DST, y}}),
                    eltwise({A::eltwise_sqrt}, y, y)};
        }
        default: return {eltwise(function_of(l), x, y)};
    }
}

}  // namespace

RACE_EXPORT Job* race_gemm(const Product& p, void* const* operands, unsigned variant) noexcept {
    const auto a = static_cast<float*>(operands[0]);
    const auto b = static_cast<float*>(operands[1]);
    const auto y = static_cast<float*>(operands[2]);
    if (variant == 0) return sgemm(p, a, b, y);
    return variant == 1 ? bind(matmul(p, /*packs*/ false), operands) : nullptr;
}

RACE_EXPORT Job* race_gemm_packed(const Product& p, void* const* operands,
                                  unsigned variant) noexcept {
    return choose(p, {matmul(p, /*packs*/ true), matmul(p, /*packs*/ false), convolution(p)},
                  operands, variant);
}

RACE_EXPORT Job* race_gemm_batch(const Product& p, void* const* operands,
                                 unsigned variant) noexcept {
    return choose(p, {matmul(p, /*packs*/ false)}, operands, variant);
}

// Max pooling for training, whose workspace holds the winning taps: as bytes, when they fit.
RACE_EXPORT Job* race_argmaxpool(const Geometry& g, void* const* operands,
                                 unsigned variant) noexcept {
    if (variant > 0) return nullptr;
    const Axis h = g.height, w = g.width;
    const auto description =
        pooling(g, dnnl::prop_kind::forward_training, dnnl::algorithm::pooling_max);
    if (!description) return nullptr;
    const memory taps(description.workspace_desc(), cpu());

    const auto taps_to_positions = [=, index = static_cast<uint32_t*>(operands[2])] {
        const bool bytes = taps.get_desc().get_data_type() == memory::data_type::u8;
        const void* data = taps.get_data_handle();
        g.for_each_output([&](int64_t offset, int64_t row, int64_t column) {
            const int64_t tap = bytes ? static_cast<const uint8_t*>(data)[offset]
                                      : static_cast<const int32_t*>(data)[offset];
            index[offset] =
                h.position(row, tap / w.kernel) * w.input + w.position(column, tap % w.kernel);
        });
    };
    return make_job(Bound(description, {{DNNL_ARG_SRC, {description.src_desc(0), cpu(), operands[0]}},
                                        {DNNL_ARG_DST, {description.dst_desc(0), cpu(), operands[1]}},
                                        {DNNL_ARG_WORKSPACE, taps}}),
                    taps_to_positions);
}

// The variants: directly, and by Winograd where oneDNN has it, each in the case's own layout and
// by way of NHWC and of the layout that oneDNN likes best.
RACE_EXPORT Job* race_conv(const Convolution& c, void* const* operands, unsigned variant) noexcept {
    if (kBytesSaturate && c.w == Element::i8) return nullptr;
    using dnnl::algorithm;
    for (const auto kind : {algorithm::convolution_direct, algorithm::convolution_winograd}) {
        std::vector<std::pair<memory::desc, memory::desc>> tried;
        for (const Tag layout : {layout_of(c.geometry), Tag::nhwc, Tag::any}) {
            const auto description = convolution(c, kind, layout);
            if (!has_real_kernels(description)) continue;
            const std::pair layouts(description.src_desc(0), description.dst_desc(0));
            if (std::count(tried.begin(), tried.end(), layouts)) continue;
            tried.push_back(layouts);
            if (variant-- == 0) return bind(c, description, operands);
        }
    }
    return nullptr;
}

RACE_EXPORT Job* race_conv3x3(const Convolution& c, void* const* operands,
                              unsigned variant) noexcept {
    return race_conv(c, operands, variant);
}

RACE_EXPORT Job* race_layers(const Layer& l, void* const* operands, unsigned variant) noexcept {
    if (variant > 0) return nullptr;
    const Geometry g = l.geometry;
    memory::desc x = input_of(g, layout_of(g)), y = output_of(g, g.channels, layout_of(g));
    if (!g.nchw && (l.op == Op::softmax || l.op == Op::layer_norm || l.op == Op::rms_norm)) {
        x = y = {{g.batch * g.height.input * g.width.input, g.channels}, f32, Tag::ab};
    }
    return in_sequence(steps_of(l, {x, cpu(), operands[0]}, {y, cpu(), operands[5]}, operands + 1));
}
