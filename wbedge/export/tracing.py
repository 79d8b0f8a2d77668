"""Everything that export needs from PyTorch: the packaged graphs, and reference outputs."""

import io
import warnings
from collections import Counter

import onnx
import torch
from torch import Tensor, nn

from wbedge.files.assets import OPSET, GraphName
from wbedge.files.bundles import INPUT_NAME, OUTPUT_NAME
from wbedge.files.weights import Weights
from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import PRESET_CHANNELS
from wbedge.model.network import FusionNetwork
from wbedge.targets.engine import Engine, EngineInfo


class TorchEngine(Engine):
    """The reference that every other engine is compared with."""

    def __init__(self, weights: Weights, graph: GraphName = "whole") -> None:
        network = FusionNetwork.from_tensors(weights.tensors)
        self._function = network.moments if graph == "moments" else network.forward
        self.info = EngineInfo(f"PyTorch {torch.__version__}", "CPU", "fp32", "fp32")

    def run(self, *inputs: Floats) -> Floats:
        with torch.inference_mode():
            return self._function(*map(torch.tensor, inputs)).numpy()


class _Moments(FusionNetwork):
    def forward(self, presets: Tensor, pixel_weights: Tensor) -> Tensor:  # type: ignore[override]
        return self.moments(presets, pixel_weights)


def trace_graph(name: GraphName) -> onnx.ModelProto:
    """The network for any height and width, with its weights left out, to be supplied by name."""
    presets = torch.rand(1, PRESET_CHANNELS, 12, 20)
    pixel_weights = torch.rand(1, 1, 12, 20)
    is_moments = name.startswith("moments")
    design = _Moments if is_moments else FusionNetwork
    network = design(is_padded=name != "whole", kernel=1 if name.endswith("1x1") else 3)
    inputs = {INPUT_NAME: presets}
    if is_moments:
        inputs["pixel_weights"] = pixel_weights
    if name.startswith("tile"):
        inputs["moments"] = network.moments(presets, pixel_weights).detach()
    output = "moments" if is_moments else OUTPUT_NAME
    sized = {*inputs, output} - {"moments"}
    # Tensors that are equal would be merged into one.
    for parameter in network.parameters():
        nn.init.normal_(parameter)
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("ignore", torch.jit.TracerWarning)  # type: ignore[attr-defined]
        # The TorchScript exporter writes opset 17, which JetPack 6 reads.
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[output],
            dynamic_axes={tensor: {2: "height", 3: "width"} for tensor in sized},
            opset_version=OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    graph = onnx.load_from_string(buffer.getvalue())
    _name_convolutions(graph.graph)
    for tensor in graph.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, location="supplied-by-name")
        tensor.ClearField("raw_data")
    return graph


def _name_convolutions(graph: onnx.GraphProto) -> None:
    """Name each after its weights, numbered where it uses a slice of them."""
    sliced = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Slice"}
    parts: Counter[str] = Counter()
    for node in graph.node:
        if node.op_type == "Conv":
            layer = sliced.get(node.input[1], node.input[1]).removesuffix(".weight")
            parts[layer] += 1
            node.name = f"{layer}.{parts[layer]}" if node.input[1] in sliced else layer
