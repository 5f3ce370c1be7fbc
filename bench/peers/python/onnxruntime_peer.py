"""ONNX Runtime, with every graph optimisation, and its input and output bound beforehand."""

import os
from functools import partial

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import.

import numpy as np
import onnxruntime as ort

from network import onnx_model
from race import THREADS, Job, serve


def models(network, *data):
    model, x = onnx_model(network, *data)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = THREADS
    session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    logits = np.empty(session.get_outputs()[0].shape, np.float32)
    binding = session.io_binding()
    binding.bind_cpu_input("in0", x)
    binding.bind_output("out0", "cpu", 0, logits.dtype, logits.shape, logits.ctypes.data)
    yield Job(partial(session.run_with_iobinding, binding), lambda: [logits])


ort.disable_telemetry_events()
serve(models=models)
