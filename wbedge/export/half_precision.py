"""FP16 written into the graph's types, which is the only way that TensorRT 11 takes it."""

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from wbedge.errors import ModelError

_SUFFIXES = {TensorProto.FLOAT: "fp32", TensorProto.FLOAT16: "fp16"}


def to_half_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """Everything in FP16 but the input, the output, and the attention's sums over pixels."""
    graph = model.graph
    in_fp32 = _attention_sums(graph)
    constants = {tensor.name: tensor for tensor in graph.initializer}
    types = {graph.input[0].name: TensorProto.FLOAT}
    nodes: list[onnx.NodeProto] = []
    tensors: dict[str, TensorProto] = {}

    def as_type(name: str, wanted: TensorProto.DataType) -> str:
        converted = f"{name}_{_SUFFIXES[wanted]}"
        if constant := constants.get(name):
            if constant.data_type == TensorProto.FLOAT and wanted == TensorProto.FLOAT16:
                constant = _halve(constant, converted)
            return str(tensors.setdefault(constant.name, constant).name)
        if types[name] == wanted:
            return name
        if converted not in types:
            nodes.append(onnx.helper.make_node("Cast", [name], [converted], converted, to=wanted))
            types[converted] = wanted
        return converted

    for original in graph.node:
        wanted = TensorProto.FLOAT if original.name in in_fp32 else TensorProto.FLOAT16
        node = onnx.NodeProto.FromString(original.SerializeToString())
        node.input[:] = [name and as_type(name, wanted) for name in node.input]
        types.update(dict.fromkeys(node.output, wanted))
        nodes.append(node)
    output = graph.output[0].name
    nodes[-1].output[0] = f"{output}_fp16"
    nodes.append(onnx.helper.make_node("Cast", nodes[-1].output, [output], to=TensorProto.FLOAT))

    halved = onnx.helper.make_graph(
        nodes, graph.name, graph.input, graph.output, [*tensors.values()]
    )
    typed = onnx.helper.make_model(
        halved, opset_imports=model.opset_import, ir_version=model.ir_version
    )
    return onnx.shape_inference.infer_shapes(typed, check_type=True, strict_mode=True)


def _halve(tensor: TensorProto, name: str) -> TensorProto:
    values = numpy_helper.to_array(tensor)
    if np.abs(values).max() > np.finfo(np.float16).max:
        raise ModelError(f"{tensor.name} is too large for FP16; export with --precision fp32")
    return numpy_helper.from_array(values.astype(np.float16), name)


def _attention_sums(graph: onnx.GraphProto) -> set[str]:
    """The nodes from the softmax back to the convolution that feeds it."""
    producers = {output: node for node in graph.node for output in node.output}
    found = set()
    waiting = [node for node in graph.node if node.op_type == "Softmax"]
    while waiting:
        node = waiting.pop()
        if node.op_type != "Conv" and node.name not in found:
            found.add(node.name)
            waiting += [producers[name] for name in node.input if name in producers]
    return found
