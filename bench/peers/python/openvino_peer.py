"""OpenVINO, set for latency and held to f32, with its input and output bound beforehand."""

from functools import partial

import openvino as ov

from network import onnx_model
from race import THREADS, Job, serve

SETTINGS = {
    "PERFORMANCE_HINT": "LATENCY",
    "INFERENCE_PRECISION_HINT": "f32",
    "NUM_STREAMS": "1",
    "INFERENCE_NUM_THREADS": THREADS,
    "ENABLE_HYPER_THREADING": True,  # Or it may take fewer threads than it is given.
}


def job(compiled, x):
    request = compiled.create_infer_request()
    request.get_input_tensor().data[...] = x
    return Job(partial(request.infer, share_outputs=True), lambda: [request.get_output_tensor().data])


def models(network, *data):
    model, x = onnx_model(network, *data)
    core = ov.Core()
    for pinned in False, True:
        settings = SETTINGS | {"ENABLE_CPU_PINNING": pinned}
        yield job(core.compile_model(core.read_model(model), "CPU", settings), x)


serve(models=models)
