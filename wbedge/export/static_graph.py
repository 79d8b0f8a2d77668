"""From the packaged, weightless graph to a self-contained one with fixed shapes."""

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from wbedge.files import assets
from wbedge.files.weights import Weights


def graph_with_weights(weights: Weights) -> onnx.ModelProto:
    """For any height and width. Each convolution has weights of its own, as quantisers expect."""
    model = onnx.load_from_string(assets.graph_path("whole").read_bytes())
    for tensor in model.graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(weights.tensors[tensor.name], tensor.name))
    return _fold_constants(model)


def with_fixed_size(dynamic: onnx.ModelProto, width: int, height: int) -> onnx.ModelProto:
    model = onnx.load_from_string(dynamic.SerializeToString())
    (presets,), (corrected,) = model.graph.input, model.graph.output
    channels = presets.type.tensor_type.shape.dim[1].dim_value
    for value, shape in (
        (presets, [1, channels, height, width]),
        (corrected, [1, 3, height, width]),
    ):
        value.CopyFrom(
            onnx.helper.make_tensor_value_info(value.name, onnx.TensorProto.FLOAT, shape)
        )
    return _fold_constants(model)


def _fold_constants(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime's optimiser would also fuse and requantise, in ways that TensorRT rejects."""
    del model.graph.value_info[:]
    changed = True
    while changed:
        changed = _fold_once(model.graph)
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    return model


def _fold_once(graph: onnx.GraphProto) -> bool:
    known = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    shapes = {
        value.name: [dimension.dim_value for dimension in value.type.tensor_type.shape.dim]
        for value in (*graph.input, *graph.value_info)
    }
    kept = []
    for node in graph.node:
        inputs = [name for name in node.input if name]
        if node.op_type == "Shape" and all(shapes.get(inputs[0]) or [0]):
            known[node.output[0]] = np.array(shapes[inputs[0]], np.int64)
        elif node.op_type != "DequantizeLinear" and all(name in known for name in inputs):
            evaluator = ReferenceEvaluator(node, opsets={"": assets.OPSET})
            results = evaluator.run(None, {name: known[name] for name in inputs})
            known.update(zip(node.output, map(np.asarray, results), strict=True))
        else:
            kept.append(node)
    changed = len(kept) < len(graph.node) or not graph.value_info
    used = dict.fromkeys(name for node in kept for name in node.input if name in known)
    tensors = [numpy_helper.from_array(known[name], name) for name in used]
    graph.CopyFrom(onnx.helper.make_graph(kept, graph.name, graph.input, graph.output, tensors))
    return changed
