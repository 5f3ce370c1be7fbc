"""PyTorch, through the bindings that take `out=` and so allocate no result, where it has them."""

from functools import partial

import torch
import torch.nn.functional as F
from torch._C import _nn

from race import THREADS, Job, pair, serve


def image(g, size, dtype=torch.float32):
    """An uninitialised tensor, indexed as NCHW and stored in the case's layout."""
    layout = torch.contiguous_format if g.nchw else torch.channels_last
    return torch.empty((g.batch, g.channels, *size), dtype=dtype, memory_format=layout)


def stored(g, tensor):
    """The tensor with its axes in storage order."""
    return tensor if g.nchw else tensor.permute(0, 2, 3, 1)


def load(g, data):
    x = image(g, pair(g, "input"))
    stored(g, x).view(-1).copy_(torch.frombuffer(data, dtype=torch.float32))
    return x


def on_padded_copy(g, x, fill, operator):
    """A call of `operator` for padding that it cannot express. Only the interior's copy is timed."""
    h, w = g.height, g.width
    padded = image(g, [axis.before + axis.input + axis.after for axis in (h, w)]).fill_(fill)
    interior = padded.narrow(2, h.before, h.input).narrow(3, w.before, w.input)

    def call():
        interior.copy_(x)
        operator(padded)

    return call


def pools_natively(axis, ceil):
    """Whether even padding yields the axis's windows. Rounding up can stand in for an odd tap."""
    slack = axis.input + 2 * axis.before - (axis.kernel - 1) * axis.dilation - 1
    outputs = (slack + ceil * (axis.stride - 1)) // axis.stride + 1
    if ceil and (outputs - 1) * axis.stride >= axis.input + axis.before:
        outputs -= 1
    return axis.before <= axis.kernel // 2 and outputs == axis.output


def native_padding(g):
    """The arguments that give a pooling operator the geometry's windows, if any do."""
    for ceil in False, True:
        if pools_natively(g.height, ceil) and pools_natively(g.width, ceil):
            return {"padding": pair(g, "before"), "ceil_mode": ceil}
    return None


def argmaxpool(g, data):
    h, w = g.height, g.width
    x = load(g, data)
    y, index = image(g, pair(g, "output")), image(g, pair(g, "output"), torch.int64)
    pool = partial(
        _nn.max_pool2d_with_indices,
        kernel_size=pair(g, "kernel"),
        stride=pair(g, "stride"),
        dilation=pair(g, "dilation"),
        out=(y, index),
    )

    def outputs(positions):
        return [stored(g, tensor).contiguous().numpy() for tensor in (y, positions.int())]

    def unpadded_index():
        width = w.before + w.input + w.after
        return (index // width - h.before) * w.input + index % width - w.before

    if padding := native_padding(g):
        yield Job(partial(pool, x, **padding), lambda: outputs(index))
    else:
        yield Job(on_padded_copy(g, x, -torch.inf, pool), lambda: outputs(unpadded_index()))


def im2col(g, data):
    if not g.nchw:
        return  # `unfold` has no NHWC form.
    h, w = g.height, g.width
    x = load(g, data)
    y = torch.empty(g.batch, g.channels * h.kernel * w.kernel, h.output * w.output)
    unfold = partial(
        _nn.im2col,
        kernel_size=pair(g, "kernel"),
        stride=pair(g, "stride"),
        dilation=pair(g, "dilation"),
        out=y,
    )
    if pair(g, "before") == pair(g, "after"):
        call = partial(unfold, x, padding=pair(g, "before"))
    else:
        call = on_padded_copy(g, x, 0.0, partial(unfold, padding=0))
    yield Job(call, lambda: [y.numpy()])


def gemm_batch(p, a, b):
    dtypes = {"f64": torch.float64, "f32": torch.float32, "f16": torch.float16}
    dtype = dtypes.get(p.types[0])
    if dtype is None or len(set(p.types)) > 1:
        return  # On a CPU, `bmm` takes one type for all three.

    def matrices(data, rows, columns, transposed):
        flat = torch.frombuffer(data, dtype=dtype).clone()  # The copy is aligned.
        return flat.view(-1, columns, rows).mT if transposed else flat.view(-1, rows, columns)

    a, b = matrices(a, p.m, p.k, p.trans_a), matrices(b, p.k, p.n, p.trans_b)
    y = torch.empty(p.batch, p.m, p.n, dtype=dtype)
    yield Job(partial(torch.bmm, a, b, out=y), lambda: [y.numpy()])


def pooling_calls(op, g, x, y):
    window = {"kernel_size": pair(g, "kernel"), "stride": pair(g, "stride")}
    padding = native_padding(g)
    if op == "maxpool":
        window["dilation"] = pair(g, "dilation")
        index = torch.empty_like(y, dtype=torch.int64)
        pool = partial(_nn.max_pool2d_with_indices, out=(y, index), **window)
        if padding:
            yield partial(pool, x, **padding), y
            yield partial(torch.max_pool2d, x, **window, **padding), None
        else:
            yield on_padded_copy(g, x, -torch.inf, pool), y
    elif padding and pair(g, "dilation") == (1, 1):
        mean = partial(_nn.avg_pool2d, count_include_pad=False, out=y, **window, **padding)
        if op == "avgpool":
            yield partial(mean, x), y
        else:
            squares = torch.empty_like(x)
            yield lambda: mean(torch.square(x, out=squares)).sqrt_(), y


def layer_calls(layer, x, y, gamma, beta, mean, variance):
    """Each way to compute a layer, with the tensor that it writes, or None if it allocates one."""
    g, op, epsilon = layer.geometry, layer.op, layer.epsilon
    activations = {
        "logistic": partial(torch.sigmoid, x),
        "relu": partial(torch.clamp_min, x, 0),
        "bounded_relu": partial(torch.clamp, x, 0, layer.a),
        "soft_relu": partial(_nn.softplus, x),
        "linear": partial(torch.add, torch.tensor(layer.b), x, alpha=layer.a),
        "leaky_relu": partial(_nn.leaky_relu, x, layer.a),
        "hard_swish": partial(_nn.hardswish, x),
        "silu": partial(_nn.silu, x),
        "gelu": partial(_nn.gelu, x),
    }
    for name in "tanh", "abs", "square", "sqrt", "exp", "log":
        activations[name] = partial(getattr(torch, name), x)

    rows = stored(g, x)
    if op in activations:
        yield partial(activations[op], out=y), y
    elif op == "softmax":
        yield partial(torch._softmax, rows, 1 if g.nchw else 3, False, out=stored(g, y)), y
    elif op == "batch_norm":
        arguments = x, gamma, beta, mean, variance, False, 0.0, epsilon
        yield partial(torch.native_batch_norm, *arguments, out=(y, x.new(), x.new())), y
    elif op == "layer_norm":
        yield partial(F.layer_norm, rows, gamma.shape, gamma, beta, epsilon), None
    elif op == "rms_norm":
        yield partial(F.rms_norm, rows, gamma.shape, gamma, epsilon), None
    elif op == "local_response_norm":
        yield partial(F.local_response_norm, x, layer.size, layer.alpha, layer.beta, layer.kappa), None
    else:
        yield from pooling_calls(op, g, x, y)


def layers(layer, data, *statistics):
    g = layer.geometry
    statistics = [torch.frombuffer(vector, dtype=torch.float32).clone() for vector in statistics]

    def outputs(call, y):
        y = call() if y is None else y
        is_stored = layer.op in ("layer_norm", "rms_norm")
        return [(y if is_stored else stored(g, y)).contiguous().numpy()]

    for call, y in layer_calls(layer, load(g, data), image(g, pair(g, "output")), *statistics):
        yield Job(call, partial(outputs, call, y))


torch.set_num_threads(THREADS)
with torch.inference_mode():
    serve(argmaxpool=argmaxpool, im2col=im2col, gemm_batch=gemm_batch, layers=layers)
