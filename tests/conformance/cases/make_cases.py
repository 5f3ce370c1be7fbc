#!/usr/bin/env python3
"""Write the conformance cases: inputs with the answers of PyTorch, OpenCV or exact arithmetic.

Usage: make_cases.py OUT_DIR [SEED]
Needs torch, numpy, opencv-python-headless and safetensors. README.md gives the file format.
"""

import itertools
import json
import random
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

INF, NAN = float("inf"), float("nan")
EPS = 2.0**-24
LAYOUTS = ("nhwc", "nchw")
pick = random.choice
between = random.randint


class Family:
    """The cases of one pair of files."""

    def __init__(self):
        self.cases, self.tensors = [], {}

    def add(self, op, params, inputs, want, source, atol=0.0, rtol=0.0, note=None):
        """Record a case. `want=None` means that the call must return an error."""
        name = f"{op}-{len(self.cases)}"
        case = {"name": name, "op": op, "params": params, "source": source}
        case |= {"error": True} if want is None else {"atol": float(atol), "rtol": rtol}
        self.cases.append(case | ({"note": note} if note else {}))
        for role, group in (("in", inputs), ("want", want or {})):
            for key, value in group.items():
                if isinstance(value, np.ndarray):
                    value = torch.from_numpy(value.copy())
                if key in ("x", "y", "index", "tap", "residual") and params.get("layout") == "nhwc":
                    value = value.permute(0, 2, 3, 1) if value.dim() == 4 else value
                self.tensors[f"{name}/{role}/{key}"] = value.contiguous().clone()

    def write(self, stem):
        stem.with_suffix(".jsonl").write_text("".join(json.dumps(c) + "\n" for c in self.cases))
        save_file(self.tensors, stem.with_suffix(".safetensors"))


def uniform(*shape):
    return torch.rand(*shape) * 2 - 1


def integers(dtype, *shape):
    """The whole range of the type, with its ends and the values around zero over-represented."""
    info = np.iinfo(dtype)
    x = np.random.randint(info.min, info.max + 1, shape, dtype=np.int64)
    ends = np.random.choice([info.min, info.max, 0, 1, max(info.min, -1)], shape)
    return np.where(np.random.rand(*shape) < 0.2, ends, x).astype(dtype)


def narrow(x, dtype, overflow="saturate"):
    info = np.iinfo(dtype)
    return (np.clip(x, info.min, info.max) if overflow == "saturate" else x).astype(dtype)


def exact(x):
    """Integers as f64, in which their products and sums do not round."""
    return torch.from_numpy(x.astype(np.float64))


def to_fixed(x, bits, dtype=np.int8):
    x = np.nan_to_num(np.asarray(x, dtype=np.float64), nan=0, posinf=1e9, neginf=-1e9) * 2.0**bits
    return narrow(np.sign(x) * np.floor(np.abs(x) + 0.5), dtype)


def from_fixed(x, bits):
    return exact(x) / 2**bits


# Windows. Tensors are NCHW here; `Family.add` permutes them for NHWC cases.


def window(kernel, stride=(1, 1), pad=(0, 0, 0, 0), dilation=(1, 1), layout="nhwc", **rest):
    return dict(layout=layout, kernel=kernel, stride=stride, dilation=dilation, pad=pad, **rest)


def spans(w):
    return [(k - 1) * d + 1 for k, d in zip(w["kernel"], w["dilation"])]


def padding(w, size):
    """(top, left, bottom, right) for an input of `size`."""
    if not isinstance(w["pad"], str):
        return w["pad"]
    total = [max(0, (-(-n // s) - 1) * s + k - n) for n, s, k in zip(size, w["stride"], spans(w))]
    total = total if w["pad"] == "same" else [0, 0]
    return [t // 2 for t in total] + [t - t // 2 for t in total]


def padded(x, w, value=0.0):
    top, left, bottom, right = padding(w, x.shape[2:])
    return F.pad(x, (left, right, top, bottom), value=value)


def random_window(largest=5, dilate=True):
    """A window, and an input size that it fits."""
    kernel = [between(1, largest), between(1, largest)]
    dilation = [pick((1, 1, 1, 2)) if dilate else 1 for _ in kernel]
    explicit = [between(0, k // 2) for k in kernel * 2]
    pad = pick(("same", "valid", explicit, explicit[:2] * 2, explicit[:2] * 2))
    w = window(kernel, [between(1, 3), between(1, 3)], pad, dilation, pick(LAYOUTS))
    return w, [k + between(0, 6) for k in spans(w)]


def symmetric(w):
    return not isinstance(w["pad"], str) and w["pad"][:2] == w["pad"][2:]


def max_pool(x, w):
    shape = dict(kernel_size=w["kernel"], stride=w["stride"], dilation=w["dilation"])
    if symmetric(w):
        return F.max_pool2d(x, padding=w["pad"][:2], ceil_mode=w["ceil"], return_indices=True, **shape)
    wide, (top, left, _, _) = padded(x, w, -INF), padding(w, x.shape[2:])
    y, at = F.max_pool2d(wide, return_indices=True, **shape)
    return y, (at // wide.shape[3] - top) * x.shape[3] + at % wide.shape[3] - left


def avg_pool(x, w):
    if symmetric(w):
        return F.avg_pool2d(x, w["kernel"], w["stride"], w["pad"][:2], w["ceil"], w["count_pad"])
    total, real = (F.avg_pool2d(padded(t, w), w["kernel"], w["stride"]) for t in (x, torch.ones_like(x)))
    return total if w["count_pad"] else total / real


def argmax_case(f, x, w, note=None):
    y, index = max_pool(x, w)
    top, left = padding(w, x.shape[2:])[:2]
    u = (index // x.shape[3] + top - torch.arange(y.shape[2])[:, None] * w["stride"][0]) // w["dilation"][0]
    v = (index % x.shape[3] + left - torch.arange(y.shape[3]) * w["stride"][1]) // w["dilation"][1]
    index, tap = index.to(torch.uint32), (u * w["kernel"][1] + v).to(torch.uint32)
    f.add("argmaxpool", w, {"x": x}, {"y": y, "index": index, "tap": tap}, "pytorch", note=note)
    return y, index


def argmaxpool(f):
    for i in range(48):
        w, size = random_window(pick((2, 3, 4, 6)))
        w["ceil"] = symmetric(w) and pick((False, True))
        x = uniform(pick((1, 1, 2)), pick((1, 3, 4, 7, 16, 17, 35)), *size)
        x = x if i % 3 else (x * 2).round()  # ties, and zeros of both signs
        if i % 4 == 0:
            x[torch.rand(x.shape) < 0.03] = NAN
        y, index = argmax_case(f, x, w)
        if i % 4 == 1:
            flat = torch.zeros_like(x).flatten(2).scatter(2, index.long().flatten(2), y.flatten(2))
            params = {"layout": w["layout"], "size": size}
            f.add("unpool", params, {"x": y, "index": index}, {"y": flat.view_as(x)}, "pytorch")
    for layout, k in itertools.product(LAYOUTS, (2, 5)):
        w = window((k, k), (k, k), (1, 1, 1, 1), layout=layout, ceil=False)
        argmax_case(f, torch.full((1, 19, k, k), -INF), w, "all -inf: the first real tap wins")
    row = torch.arange(1.0, 8).expand(1, 17, 1, 7)
    argmax_case(f, row[..., :5], window((1, 2), (1, 2), (0, 1, 0, 1), ceil=True), "no window starts in padding")
    argmax_case(f, row, window((1, 2), (1, 3), ceil=False), "stride above the kernel")
    for w in (window((2, 2), ceil=False), window((1, 2), (1, 0), ceil=False), window((0, 1), ceil=False)):
        f.add("argmaxpool", w, {"x": row}, None, "definition")
    inputs = {"x": torch.tensor([[[[1.0, 2, 3]]]]), "index": torch.tensor([[[[1, 1, 0]]]]).to(torch.uint32)}
    y = torch.tensor([[[[3.0, 2, 0]]]])
    f.add("unpool", {"layout": "nhwc", "size": (1, 3)}, inputs, {"y": y}, "definition", note="the last duplicate wins")
    far = torch.full((1, 1, 1, 1), 4).to(torch.uint32)
    f.add("unpool", {"layout": "nhwc", "size": (2, 2)}, {"x": uniform(1, 1, 1, 1), "index": far}, None, "definition")


def patches(x, w):
    n, c, rows, cols = x.shape
    down, across = w["inflate"]
    holes = torch.full((n, c, (rows - 1) * down + 1, (cols - 1) * across + 1), float(w["pad_value"]))
    holes[:, :, ::down, ::across] = x.float()
    y = F.unfold(padded(holes, w, w["pad_value"]), w["kernel"], w["dilation"], 0, w["stride"]).to(x.dtype)
    return y if w["layout"] == "nchw" else y.view(n, c, *w["kernel"], -1).permute(0, 4, 2, 3, 1)


def im2col(f):
    def case(x, w, note=None):
        w = {"inflate": (1, 1), "pad_value": 0} | w
        f.add("im2col", w, {"x": x}, {"y": patches(x, w)}, "pytorch", note=note)

    for kernel, batch in itertools.product(((1, 1), (5, 3), (2, 2)), (7, 1)):
        case(uniform(batch, 2, 5, 3), window(kernel, pad="same"))
    for i in range(36):
        w, size = random_window(4)
        w["pad_value"] = pick((0, 0, 7))
        if i % 4 == 0:
            w["inflate"] = (between(1, 2), between(2, 3))
        x = uniform(pick((1, 2)), pick((1, 2, 3, 5, 17) if i % 4 else (1, 3)), *size)
        case(pick((x, x, x.half(), (x.abs() * 255).byte())), w)
    case(torch.arange(1.0, 17).view(1, 1, 4, 4), window((1, 1), (2, 2), "same"), "negative padding clamps to 0")
    for shape, factor in (((3, 5), (2, 2)), ((4, 37), (2, 2)), ((2, 19), (1, 3))):
        x, y = uniform(*shape), torch.zeros(shape[0] * factor[0], shape[1] * factor[1])
        y[:: factor[0], :: factor[1]] = x
        f.add("insert_zeros", {"factor": factor}, {"x": x}, {"y": y}, "exact")
    w = window((4, 4), pad="valid", inflate=(1, 1), pad_value=0)
    f.add("im2col", w, {"x": uniform(1, 2, 3, 3)}, None, "definition")


def gemm_case(f, a, b, c=None, alpha=1.0, beta=0.0, bias=None, clamp=None, out=torch.float32, note=None):
    trans_a, trans_b = pick((False, True)), pick((False, True))
    y = alpha * (a.double() @ b.double()) if alpha else torch.zeros(a.shape[0], b.shape[1])
    y = y + (beta * c.double() if beta else 0) + (bias.double() if bias is not None else 0)
    inputs = {"a": a.mT if trans_a else a, "b": b.mT if trans_b else b, "c": c, "bias": bias}
    k, unit = a.shape[-1], 2.0**-53 if out == torch.float64 else EPS
    f.add(
        "gemm",
        dict(alpha=alpha, beta=beta, trans_a=trans_a, trans_b=trans_b, clamp=clamp),
        {key: t for key, t in inputs.items() if t is not None},
        {"y": (y.clamp(*clamp) if clamp else y).to(out)},
        "pytorch",
        atol=(k + 8) * 8 * unit,
        rtol=2.0**-10 if out == torch.float16 else 0.0,
        note=note,
    )


def gemm(f):
    for m, n, k, alpha, beta in ((13, 33, 21, 1, 0), (1, 23, 31, 1, 0), (12, 21, 38, 0.2, 1.2), (1, 17, 32, 0.4, 0.7)):
        gemm_case(f, uniform(m, k), uniform(k, n), uniform(m, n), alpha, beta)
    for _ in range(30):
        m, n, k = (pick((1, between(2, 9), between(10, 70))) for _ in range(3))
        extras = dict(bias=pick((None, uniform(n))), clamp=pick((None, None, (-0.5, 1.0))))
        gemm_case(f, uniform(m, k), uniform(k, n), uniform(m, n), pick((1.0, -0.5)), pick((0.0, 1.0, 0.75)), **extras)
    k = between(1100, 1300)
    gemm_case(f, uniform(7, k), uniform(k, 19), uniform(7, 19), 0.5, 2.0, uniform(19), (-6.0, 6.0), note="deep k")
    gemm_case(f, uniform(7, 3), uniform(3, 81), torch.full((7, 81), NAN), note="beta 0 ignores c")
    gemm_case(f, torch.full((7, 3), NAN), uniform(3, 17), uniform(7, 17), 0.0, 2.0, note="alpha 0 ignores a and b")
    gemm_case(f, uniform(2, 0), uniform(0, 3), bias=uniform(3), note="k 0 gives the bias")
    gemm_case(f, uniform(0, 4), uniform(4, 3), note="no rows")
    a = uniform(7, 5)
    a[2, 1] = NAN
    gemm_case(f, a, uniform(5, 81), clamp=(0.0, 6.0), note="the clamp keeps NaN")
    plain = dict(alpha=1.0, beta=0.0, trans_a=False, trans_b=False, clamp=None)
    f.add("gemm", plain, {"a": uniform(2, 3), "b": uniform(4, 2)}, None, "definition")


def requantized(total, channel_axis):
    """Per-channel scales that spread `total` a little past the i8 range, and the result."""
    shape = [-1 if axis == channel_axis else 1 for axis in range(total.dim())]
    scale = ((torch.rand(total.shape[channel_axis]) + 0.5) * 160 / total.abs().max().clamp(min=1)).float()
    zero = between(-20, 20)
    return scale, zero, ((total.float() * scale.view(shape)).round() + zero).clamp(-128, 127).to(torch.int8)


def gemm_types(f):
    half, brain, single = torch.float16, torch.bfloat16, torch.float32
    kinds = ((half, half, half), (brain, brain, single), (single, half, single), (single, brain, single))
    for (ta, tb, out), i in itertools.product((*kinds, (torch.float64,) * 3), range(4)):
        m, n, k = between(2, 20) if i else 1, between(1, 70), between(1, 70)
        a, b, c = ((uniform(*shape).double() * 0.9).to(t) for shape, t in (((m, k), ta), ((k, n), tb), ((m, n), out)))
        gemm_case(f, a, b, c, 0.2, pick((0.0, 1.0)), out=out)
    for batch, m, n, k in ((5, 2, 7, 3), (33, 4, 4, 4), (3, between(5, 20), between(5, 40), between(5, 20))):
        a, b = uniform(batch, m, k), uniform(batch, k, n)
        gemm_case(f, a, b, note="a batch")
        gemm_case(f, a, b[0], uniform(batch, m, n), 0.2, 1.2, note="b is shared by the batch")
        a, b, y = (t.permute(1, 2, 0) for t in (a, b, (a.double() @ b.double()).float()))
        f.add("matmul_batch_last", {}, {"a": a, "b": b}, {"y": y}, "pytorch", atol=1e-5)
    for i in range(16):
        m, n, k = pick((1, between(2, 20))), between(1, 70), between(1, 130)
        a, b = integers(pick((np.uint8, np.int8)), m, k), integers(np.int8, k, n)
        params = {"a_zero": between(0, 127), "b_zero": pick((0, between(-30, 30)))}
        if i < 2:
            a, b = np.full((1 + 6 * i, 1001), 255, np.uint8), np.full((1001, n), 127, np.int8)
            params = {"a_zero": 0, "b_zero": 0}
        bias = torch.randint(-5000, 5000, (n,), dtype=torch.int32)
        total = (exact(a) - params["a_zero"]) @ (exact(b) - params["b_zero"]) + bias
        if i < 10:
            f.add("qgemm", params, {"a": a, "b": b, "bias": bias}, {"y": total.int()}, "exact")
        else:
            scale, params["y_zero"], y = requantized(total, 1)
            inputs = {"a": a, "b": b, "bias": bias, "scale": scale}
            if i == 13:
                params["clamp"], y = (-20, 90), y.clamp(-20, 90)
            if i == 14:
                params["y_zero"], y = params["y_zero"] + 128, (y.int() + 128).byte()
            if i == 15:
                params["y_zero"], y = None, total.float() * scale
            f.add("qgemm", params, inputs, {"y": y}, "exact")
    b = np.arange(-20, 21).astype(np.int8)[None]
    inputs = {"a": np.ones((1, 1), np.uint8), "b": b, "bias": np.zeros(41, np.int32), "scale": torch.full((41,), 0.5)}
    y = (np.rint(b / 2) + 1).astype(np.int8)
    f.add("qgemm", {"a_zero": 0, "b_zero": 0, "y_zero": 1}, inputs, {"y": y}, "exact", note="ties go to even")


def convolve(x, weights, bias, w):
    return F.conv2d(padded(x.double(), w), weights.double(), bias.double(), w["stride"], 0, w["dilation"], w["groups"])


def conv_case(f, x, weights, w, fuse=False, magnitude=1.0, note=None):
    w = {"groups": 1, "clamp": (0.0, 6.0) if fuse else None} | w
    inputs = {"x": x, "w": weights, "bias": uniform(weights.shape[0])}
    y = convolve(*inputs.values(), w)
    if fuse:
        inputs["residual"] = uniform(*y.shape)
        y = y + inputs["residual"]
    y = y.clamp(*w["clamp"]) if w["clamp"] else y
    bound = max(weights[0].numel(), 64) * EPS * (magnitude * weights.abs().sum((1, 2, 3)).max() + 2)
    f.add("conv2d", w, inputs, {"y": y.float()}, "pytorch", bound, note=note)


def conv(f):
    for i in range(30):
        w, size = random_window()
        groups, c_in, c_out = pick(((1, between(1, 9), between(1, 35)), (3, 2, 5), (between(2, 35), 1, pick((1, 1, 2)))))
        x, weights = uniform(pick((1, 2)), groups * c_in, *size), uniform(groups * c_out, c_in, *w["kernel"])
        conv_case(f, x, weights, w | {"groups": groups}, fuse=i % 3 == 0)
    for layout, pad in (("nhwc", "same"), ("nhwc", "valid"), ("nchw", (1, 0, 2, 1))):
        c_in, c_out = between(32, 40), between(32, 40)
        x = uniform(1, c_in, between(14, 19), between(14, 19))
        conv_case(f, x, uniform(c_out, c_in, 3, 3), window((3, 3), pad=pad, layout=layout), fuse=pad == "same")
    w = window((3, 3), pad="same")
    for value, clamp in ((1e6, (-50.0, 50.0)), (NAN, (-50.0, 50.0)), (INF, None)):
        x, weights, channel = uniform(1, 32, 16, 16), uniform(32, 32, 3, 3), between(0, 31)
        x[0, channel, between(0, 15), between(0, 15)] = value
        weights[:, channel] += weights[:, channel].sign() * 0.1
        conv_case(f, x, weights, w | {"clamp": clamp}, note="one extreme value reaches only the windows that hold it")
    x = (torch.rand(1, 32, 14, 14) + 1) * 1e38
    conv_case(f, x, uniform(16, 32, 3, 3) * 1e-4, w, magnitude=2e38, note="huge input, finite answer")
    w = window((1, 7), pad=(0, 3, 0, 3), groups=17)
    conv_case(f, uniform(1, 17, 1, 2), uniform(17, 1, 1, 7), w, note="padding wider than the input")
    for layout in LAYOUTS:
        conv_case(f, uniform(1, 4, 4, 4), uniform(4, 4, 3, 3), window((3, 3), pad="same", layout=layout), note="C = H = W")
    for _ in range(8):
        w, size = random_window(3)
        groups, c_in, c_out = pick(((1, between(1, 20), between(1, 20)), (between(2, 20), 1, 1)))
        w |= {"groups": groups, "x_zero": between(-100, 100)}
        x, weights = integers(np.int8, 1, groups * c_in, *size), integers(np.int8, groups * c_out, c_in, *w["kernel"])
        bias = torch.randint(-5000, 5000, (groups * c_out,), dtype=torch.int32)
        scale, w["y_zero"], y = requantized(convolve(exact(x) - w["x_zero"], exact(weights), bias, w), 1)
        f.add("qconv2d", w, {"x": x, "w": weights, "bias": bias, "scale": scale}, {"y": y}, "pytorch")
    for n in (1, 5):
        x, weights, bias = uniform(n, 61), uniform(37, 61), uniform(37)
        y = F.linear(x.double(), weights.double(), bias.double()).float()
        f.add("fully_connected", {}, {"x": x, "w": weights, "bias": bias}, {"y": y}, "pytorch", atol=1e-4)
    inputs = {"x": uniform(1, 4, 3, 3), "w": uniform(3, 2, 1, 1), "bias": uniform(3)}
    f.add("conv2d", window((1, 1), groups=2, clamp=None), inputs, None, "definition", note="3 outputs in 2 groups")


# name: (parameters, function, absolute tolerance)
ACTIVATIONS = {
    "logistic": ({}, torch.sigmoid, 1e-35),
    "tanh": ({"a": 1.5, "b": 0.5}, lambda x: 1.5 * torch.tanh(0.5 * x), 1e-35),
    "relu": ({}, torch.relu, 0),
    "bounded_relu": ({"a": 2.0}, lambda x: x.clamp(0, 2), 0),
    "soft_relu": ({}, lambda x: F.softplus(x, threshold=50), 1e-35),
    "abs": ({}, torch.abs, 0),
    "square": ({}, torch.square, 1e-35),
    "sqrt": ({}, torch.sqrt, 0),
    "linear": ({"a": 0.5, "b": -2.0}, lambda x: 0.5 * x - 2, 1e-6),
    "leaky_relu": ({"a": 0.125}, lambda x: F.leaky_relu(x, 0.125), 1e-35),
    "hard_swish": ({}, F.hardswish, 1e-6),
    "silu": ({}, F.silu, 1e-35),
    "gelu": ({}, F.gelu, 1e-6),
    "exp": ({}, torch.exp, 1e-35),
    "log": ({}, torch.log, 0),
}


def local_response(x, p):
    size, half = p["size"], p["size"] // 2
    extent = {"cross_map": (size, 1, 1), "in_map_1d": (1, 1, size), "in_map_2d": (1, size, size)}[p["kind"]]
    ones = torch.ones(1, 1, *extent, dtype=x.dtype)
    total = F.conv3d((x * x)[:, None], ones, padding=[half * (e > 1) for e in extent])[:, 0]
    return x * (p["kappa"] + p["alpha"] / (ones.numel() if p["scaled"] else 1) * total) ** -p["beta"]


def layer_cases():
    """Yield (op, parameters, input shape, f32 parameter tensors, function of an f64 input)."""
    for i in range(24):
        op = ("maxpool", "avgpool", "l2pool")[i % 3]
        w, size = random_window(dilate=op == "maxpool")
        w["ceil"] = symmetric(w) and pick((False, True))
        w |= {} if op == "maxpool" else {"count_pad": pick((False, True))}
        functions = (lambda x: max_pool(x, w)[0], lambda x: avg_pool(x, w), lambda x: avg_pool(x * x, w).sqrt())
        yield op, w, (1, pick((1, 3, 19)), *size), {}, functions[i % 3]
    for layout in LAYOUTS:
        shape = (2, between(3, 21), between(2, 6), between(3, 19))
        t = {key: uniform(shape[1]) for key in ("mean", "gamma", "beta")} | {"var": torch.rand(shape[1]) + 0.1}
        stats = [t[key].double() for key in ("mean", "var", "gamma", "beta")]
        yield "batch_norm", {"layout": layout, "epsilon": 1e-3}, shape, t, lambda x: F.batch_norm(x, *stats, eps=1e-3)
        for kind in ("cross_map", "in_map_1d", "in_map_2d"):
            p = dict(layout=layout, kind=kind, size=pick((3, 5)), alpha=0.5, beta=pick((0.5, 0.75, 1.3)))
            p |= dict(kappa=pick((1.0, 1.5)), scaled=pick((False, True)))
            yield "local_response_norm", p, shape, {}, lambda x: local_response(x, p)
    for shape, axis in (((3, 1), 1), ((4, between(2, 40)), 1), ((2, 7, 19), 1)):
        yield "softmax", {"axis": axis}, shape, {}, lambda x: x.softmax(axis)


def layers(f):
    for op, params, shape, tensors, function in layer_cases():
        x = uniform(*shape) * 3
        atol = 1e-30 if op == "softmax" else 0 if op == "maxpool" else 1e-5
        f.add(op, params, {"x": x} | tensors, {"y": function(x.double()).float()}, "pytorch", atol, 1e-5 * bool(atol))
    edges = torch.tensor([0.0, -0.0, 1e-20, -1e-20, 1.0, -18.0, 8.9, 88.0, -87.0, 100.0, -100.0, 3.4e38, -3.4e38, INF, -INF, NAN])
    for name, (params, function, atol) in ACTIVATIONS.items():
        x = torch.cat((edges, uniform(150) * 10 ** (uniform(150) * 2), edges))
        y = function(x.double() if name == "log" else x.double().clamp(-1e300, 1e300))  # the limits at infinity
        rtol = 1.2e-6 if name in ("soft_relu", "silu", "gelu") else 7e-7
        f.add("activation", {"function": name} | params, {"x": x}, {"y": y.float()}, "pytorch", atol, rtol)
    for n in (3, between(17, 40), 768):
        x, gamma, beta = uniform(3, n) * 3 + 1, uniform(n), uniform(n)
        y = F.layer_norm(x.double(), (n,), gamma.double(), beta.double(), 1e-5).float()
        f.add("layer_norm", {"epsilon": 1e-5}, {"x": x, "gamma": gamma, "beta": beta}, {"y": y}, "pytorch", 1e-4)
        y = F.rms_norm(x.double(), (n,), gamma.double(), 1e-5).float()
        f.add("rms_norm", {"epsilon": 1e-5}, {"x": x, "gamma": gamma}, {"y": y}, "pytorch", 1e-5)
    for dtype in (np.uint8, np.int8):
        x, p = torch.cat((uniform(99) * 80, torch.arange(-9, 9) / 4, edges)), {"scale": 0.5, "zero": between(1, 40)}
        y = narrow(((x.double() * 2).round().nan_to_num(0) + p["zero"]).numpy(), dtype)
        f.add("quantize", p, {"x": x}, {"y": y}, "exact")
        f.add("dequantize", p, {"x": y}, {"y": ((exact(y) - p["zero"]) / 2).float()}, "exact")
    x, w = uniform(1, 19, 6, 6) - 2, window((3, 3), (2, 2), (1, 1, 1, 1), ceil=True)
    f.add("maxpool", w, {"x": x}, {"y": max_pool(x, w)[0]}, "pytorch", note="negative input, padding and ceil")
    for x in (uniform(2, between(900, 1100)) * 3, torch.tensor([[-INF] * 64 + [0.0]]), torch.full((1, 2), -1e4), torch.full((1, 19), -INF)):
        f.add("softmax", {"axis": 1}, {"x": x}, {"y": x.softmax(1)}, "pytorch", 1e-30, 1e-5)
    x, w = torch.arange(1.0, 6).view(1, 1, 1, 5), window((1, 2), (1, 2), ceil=True, count_pad=True)
    f.add("avgpool", w, {"x": x}, {"y": avg_pool(x, w)}, "pytorch", 1e-6, note="the ceil overhang is not counted")
    x, w = torch.tensor([[1, NAN], [5, 6]]).expand(1, 19, 2, 2), window((2, 2), ceil=False)
    f.add("maxpool", w, {"x": x}, {"y": max_pool(x, w)[0]}, "pytorch", note="NaN wins in every channel")


def image(f):
    u8, u16, i16 = np.uint8, np.uint16, np.int16
    mixes = ((u8, u8, u8), (u8, u8, i16), (u8, i16, i16), (i16, u8, i16), (i16, i16, i16))
    policies = ("saturate", "wrap")

    def planes(*dtypes):
        shape = (between(1, 4), between(65, 140))
        return [integers(dtype, *shape) for dtype in dtypes]

    for ta, tb, out in mixes:
        a, b = planes(ta, tb)
        wide_a, wide_b, inputs = a.astype(np.int64), b.astype(np.int64), {"a": a, "b": b}
        f.add("absdiff", {}, inputs, {"y": narrow(abs(wide_a - wide_b), out)}, "exact")
        for overflow in policies:
            for op, y in (("add", wide_a + wide_b), ("subtract", wide_a - wide_b)):
                f.add(op, {"overflow": overflow}, inputs, {"y": narrow(y, out, overflow)}, "exact")
            for divisor, rounding in itertools.product((255, 2, 2 ** between(0, 15)), ("zero", "half_up", "half_even")):
                v = wide_a * wide_b / divisor
                y = {"zero": np.trunc(v), "half_up": np.floor(v + 0.5), "half_even": np.rint(v)}[rounding]
                params = {"divisor": divisor, "rounding": rounding, "overflow": overflow}
                f.add("multiply", params, inputs, {"y": narrow(y.astype(np.int64), out, overflow)}, "exact")
    a, b = uniform(3, 67), uniform(3, 67)
    for op, params, y in (("add", {}, a + b), ("subtract", {}, a - b), ("multiply", {"divisor": 8}, a * b / 8)):
        f.add(op, params, {"a": a, "b": b}, {"y": y}, "exact")
    a, b, total = planes(u8, u8, i16)
    for op in ("and", "or", "xor"):
        f.add(op, {}, {"a": a, "b": b}, {"y": getattr(cv2, "bitwise_" + op)(a, b)}, "opencv")
    f.add("not", {}, {"x": a}, {"y": cv2.bitwise_not(a)}, "opencv")
    wide = a.astype(np.int64)
    f.add("accumulate", {}, {"x": a, "acc": total}, {"y": narrow(total + wide, i16)}, "exact")
    for shift in (0, between(1, 14), 15):
        y = narrow(total + (wide * wide >> shift), i16)
        f.add("accumulate_squared", {"shift": shift}, {"x": a, "acc": total}, {"y": y}, "exact")
    for alpha, acc, atol in ((0.0, b, 0), (1.0, b, 0), (0.1, a, 0), (0.5, b, 1), (round(random.random(), 3), b, 1)):
        y = np.trunc(acc + alpha * (wide - acc)).astype(u8)
        f.add("accumulate_weighted", {"alpha": alpha}, {"x": a, "acc": acc}, {"y": y}, "exact", atol)
    for low in (0, between(1, 200), 255):
        params = {"threshold": low, "true_value": 200, "false_value": 9}
        binary, inside = cv2.threshold(a, low, 1, cv2.THRESH_BINARY)[1], cv2.inRange(a, low, 220)
        for extra, mask in (({"kind": "binary"}, binary), ({"kind": "range", "upper": 220}, inside)):
            f.add("threshold", params | extra, {"x": a}, {"y": np.where(mask, 200, 9).astype(u8)}, "opencv")
    for source, out in ((u8, u16), (u8, i16), (u8, np.int32), (u16, np.uint32), (i16, np.int32)):
        (x,), shift = planes(source), between(0, 7)
        f.add("depth_convert", {"shift": shift}, {"x": x}, {"y": x.astype(out) << shift}, "exact")
    for source, overflow in itertools.product((u16, i16), policies):
        (x,), shift = planes(source), between(0, 7)
        y = narrow(x.astype(np.int64) >> shift, u8, overflow)
        f.add("depth_convert", {"shift": shift, "overflow": overflow}, {"x": x}, {"y": y}, "exact")
    borders = {"constant": cv2.BORDER_CONSTANT, "replicate": cv2.BORDER_REPLICATE, "reflect101": cv2.BORDER_REFLECT_101}
    for shape in ((1, 1), (2, 3), (between(3, 9), between(65, 200))):
        x = integers(u8, *shape)
        f.add("integral", {}, {"x": x}, {"y": cv2.integral(x)[1:, 1:].astype(np.uint32)}, "opencv")
        for border, mode in borders.items():
            nearest = cv2.blur(x, (3, 3), borderType=mode)
            down = cv2.boxFilter(x, cv2.CV_32S, (3, 3), normalize=False, borderType=mode) // 9
            for rounding, y in (("zero", down.astype(u8)), ("half_up", nearest)):
                f.add("box3x3", {"border": border, "rounding": rounding}, {"x": x}, {"y": y}, "opencv")
    f.add("absdiff", {}, {"a": integers(u8, 2, 3), "b": integers(u8, 3, 2)}, None, "definition")


def fixed(f):
    maths = {"exp": torch.exp, "log": torch.log, "inv_sqrt": torch.rsqrt, "reciprocal": torch.reciprocal}
    for dtype, bits in ((np.int8, 1), (np.int8, between(2, 6)), (np.int16, between(4, 14))):
        p, exact = {"fraction_bits": bits}, dtype == np.int8
        a, b = integers(dtype, 257), integers(dtype, 257)
        for overflow in ("saturate", "wrap"):
            y = narrow((a.astype(np.int64) * b + (1 << bits - 1)) >> bits, dtype, overflow)
            f.add("fixed_multiply", p | {"overflow": overflow}, {"a": a, "b": b}, {"y": y}, "exact")
        for name, function in maths.items():
            x = np.arange(-128, 128).astype(dtype) if exact else a
            x = x[x >= 0] if name in ("log", "inv_sqrt") else x
            y = to_fixed(function(from_fixed(x, bits)).clamp(-1e9, 1e9), bits, dtype)
            f.add("fixed_math", p | {"function": name}, {"x": x}, {"y": y}, "pytorch", atol=0 if exact else 1)
        odd = [NAN, INF, -INF, 4e9, 0.49999997 / 2**bits]
        real = torch.cat((uniform(99) * 9, torch.arange(-9, 9) / 2 ** (bits + 1), torch.tensor(odd)))
        f.add("to_fixed", p, {"x": real}, {"y": to_fixed(real, bits, dtype)}, "exact")
        f.add("from_fixed", p, {"x": a}, {"y": from_fixed(a, bits).float()}, "exact")
    bits = between(3, 5)

    def case(op, params, inputs, y):
        exact = op == "maxpool" or params.get("function") in ("relu", "abs")
        f.add(op, params | {"fraction_bits": bits}, inputs, {"y": to_fixed(y, bits)}, "pytorch", atol=0 if exact else 1)

    def small(*shape):
        x = np.random.randint(-12, 13, shape).astype(np.int8)
        return x, from_fixed(x, bits)

    for op, params, shape, tensors, function in layer_cases():
        x = integers(np.int8, *shape)
        case(op, params, {"x": x} | tensors, function(from_fixed(x, bits)))
    for name, (params, function, _) in list(ACTIVATIONS.items())[:9]:
        x = np.arange(0 if name == "sqrt" else -128, 128).astype(np.int8)
        case("activation", {"function": name} | params, {"x": x}, function(from_fixed(x, bits)))
    (a, real_a), (b, real_b), (c, real_c), (bias, real_bias) = small(9, 21), small(21, 35), small(9, 35), small(35)
    params = dict(alpha=0.5, beta=1.25, trans_a=False, trans_b=False, clamp=None)
    case("gemm", params, {"a": a, "b": b, "c": c}, 0.5 * real_a @ real_b + 1.25 * real_c)
    case("fully_connected", {}, {"x": a, "w": b.T, "bias": bias}, real_a @ real_b + real_bias)
    (x, real_x), (weights, real_w) = small(1, 3, 7, 9), small(35, 3, 3, 3)
    w = window((3, 3), (2, 1), (1, 1, 1, 1), layout="nchw", groups=1, clamp=None)
    case("conv2d", w, {"x": x, "w": weights, "bias": bias}, convolve(real_x, real_w, real_bias, w))


FAMILIES = (argmaxpool, im2col, gemm, gemm_types, conv, layers, image, fixed)


def build(seed):
    """Return every family by name, filled with the cases of `seed`."""
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    families = {}
    for fill in FAMILIES:
        fill(families.setdefault(fill.__name__, Family()))
    return families


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    for name, family in build(int(sys.argv[2]) if len(sys.argv) > 2 else 1).items():
        family.write(out / name)
        print(f"{name}: {len(family.cases)} cases")
