"""ncnn, in f32. Tensors enter and leave in its own layout: planes of packed channels."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path

import ncnn
import numpy as np

from network import onnx_model
from race import THREADS, Job, pair, serve

WINOGRAD = [f"use_winograd{tile}_convolution" for tile in (63, 43, 23)]
# What each variant turns off: nothing, which leaves the choice to ncnn, or all but one transform.
VARIANTS = [[]] + [[other for other in WINOGRAD if other != kept] for kept in WINOGRAD]
LOW_PRECISION = ["use_bf16_storage", "use_fp16_packed", "use_fp16_storage", "use_fp16_arithmetic"]
# With pools of our own, a run neither allocates nor copies its result.
BLOBS, WORKSPACE = ncnn.UnlockedPoolAllocator(), ncnn.PoolAllocator()


def load(folder, disabled):
    net = ncnn.Net()
    for option in LOW_PRECISION + disabled:
        setattr(net.opt, option, False)
    net.opt.num_threads = THREADS
    net.opt.openmp_blocktime = 5
    net.opt.blob_allocator, net.opt.workspace_allocator = BLOBS, WORKSPACE
    if net.load_param(f"{folder}/net.ncnn.param") or net.load_model(f"{folder}/net.ncnn.bin"):
        raise RuntimeError("ncnn cannot load the network")
    return net


def evaluate(net, source, x, target, y):
    """Computes the tensor named `target` into `y`, where `source` holds `x`."""
    extractor = net.create_extractor()
    extractor.input(source, x)
    extractor.extract(target, y, 1)  # 1 leaves it packed.
    return y


def job(net, inputs, arrange):
    """Runs `net` on each input, having no batches, and publishes `arrange` of the results."""
    outputs = [ncnn.Mat() for _ in inputs]

    def call():
        for x, y in zip(inputs, outputs):
            y.release()
            evaluate(net, "in0", x, "out0", y)

    def publish():
        planes = np.stack([np.array(ncnn.convert_packing(y, 1)) for y in outputs])
        return [np.ascontiguousarray(arrange(planes))]

    return Job(call, publish)


def mats(images):
    return [ncnn.Mat(image).clone() for image in np.ascontiguousarray(images)]


def conv3x3(c, x, w, bias, _scales):
    g = c.geometry
    if c.types[0] != "f32":
        return
    x, w = np.frombuffer(x, np.float32), np.frombuffer(w, np.float32)
    # Where the axes N, C, H and W lie in storage.
    axes = (0, 1, 2, 3) if g.nchw else (0, 3, 1, 2)
    shape = np.array([g.batch, g.channels, *pair(g, "input")])
    images = x.reshape(shape[np.argsort(axes)]).transpose(axes)
    filters = w.reshape(c.outputs, *pair(g, "kernel"), -1).transpose(0, 3, 1, 2)

    # A layer's parameters go by number; these are for the height and the width.
    numbers = dict(kernel=(11, 1), dilation=(12, 2), stride=(13, 3), before=(14, 4), after=(16, 15))
    params = {0: c.outputs, 5: 1, 6: w.size, 7: c.groups}
    for field, keys in numbers.items():
        params.update(zip(keys, pair(g, field)))
    kind = "Convolution" if c.groups == 1 else "ConvolutionDepthWise"
    lines = [
        "7767517",  # The format's magic number, and then the counts of layers and of tensors.
        "3 3",
        "Input image 0 1 image",
        "ReLU pack 1 1 image in0 0=1.0",  # A slope of 1 only packs, outside the timing.
        f"{kind} conv 1 1 in0 out0 " + " ".join(f"{key}={value}" for key, value in params.items()),
    ]

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "net.ncnn.param").write_text("\n".join(lines) + "\n")
        Path(folder, "net.ncnn.bin").write_bytes(bytes(4) + filters.tobytes() + bias)  # 0 is f32.
        for disabled in VARIANTS:
            net = load(folder, disabled)
            packed = [evaluate(net, "image", image, "in0", ncnn.Mat()) for image in mats(images)]
            yield job(net, packed, lambda y: y.transpose(np.argsort(axes)))


def models(network, *data):
    model, x = onnx_model(network, *data)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "net.onnx").write_bytes(model)
        pnnx = Path(sysconfig.get_path("platlib"), "pnnx", "pnnx")
        subprocess.run([pnnx, "net.onnx", "fp16=0"], cwd=folder, check=True, capture_output=True)
        for disabled in VARIANTS:
            yield job(load(folder, disabled), mats(x), lambda logits: logits)


serve(conv3x3=conv3x3, models=models)
