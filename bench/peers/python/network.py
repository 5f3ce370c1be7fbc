"""A network of the `models` suite as ONNX, which every engine reads. See src/network.rs."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def onnx_model(network, image, *parameters):
    """The serialised model, from `in0` to `out0`, and its input in NCHW."""
    image = np.frombuffer(image, np.float32).reshape(network.image).transpose(0, 3, 1, 2)
    parameters = (np.frombuffer(data, np.float32) for data in parameters)
    nodes, constants, tensors = [], [], ["in0"]

    def node(op, *inputs, **attributes):
        name = f"node{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def constant(array):
        constants.append(numpy_helper.from_array(array, f"constant{len(constants)}"))
        return constants[-1].name

    def weights_and_bias(layer):
        return constant(next(parameters).reshape(layer.weights)), constant(next(parameters))

    def window(layer):
        size, stride, pad = layer.window.kernel, layer.window.stride, layer.window.pad
        return {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [pad] * 4}

    for layer in network.layers:
        y = tensors[layer.input]
        if layer.op == "conv":
            y = node("Conv", y, *weights_and_bias(layer), group=layer.groups, **window(layer))
            if layer.residual is not None:
                y = node("Add", y, tensors[layer.residual])
            if layer.clamp == [0, None]:
                y = node("Relu", y)
            elif layer.clamp != [None, None]:
                y = node("Clip", y, *(constant(np.array(bound, np.float32)) for bound in layer.clamp))
        elif layer.op == "maxpool":
            y = node("MaxPool", y, **window(layer))
        elif layer.op == "mean":
            y = node("GlobalAveragePool", y)
        else:
            y = node("Gemm", node("Flatten", y), *weights_and_bias(layer), transB=1)
        tensors.append(y)
    nodes[-1].output[0] = "out0"

    def port(name, shape):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]

    logits = [1, network.layers[-1].weights[0]]
    graph = helper.make_graph(nodes, "net", port("in0", image.shape), port("out0", logits), constants)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 13)])
    return model.SerializeToString(), np.ascontiguousarray(image)
