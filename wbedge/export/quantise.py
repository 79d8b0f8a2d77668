"""Symmetric per-channel INT8 as Q/DQ nodes, on the layers that can bear it."""

import contextlib
import io
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import onnx
from onnxruntime import quantization

from wbedge.errors import ModelError
from wbedge.files.bundles import INPUT_NAME
from wbedge.imaging.arrays import Floats

_SHARE_OF_LIMIT = 0.6
"""Room for frames that calibration did not see, and for devices that round differently."""

_OPTIONS = {
    # TensorRT takes no zero point and no INT32 bias, and fuses best with Q/DQ on inputs only.
    "ActivationSymmetric": True,
    "QuantizeBias": False,
    "OpTypesToExcludeOutputQuantization": ["Conv"],
    "DedicatedQDQPair": True,
}


class Quantised(NamedTuple):
    model: onnx.ModelProto
    sensitivity: dict[str, float]
    """For each layer, the share of the parity limit that it uses when it alone is in INT8."""
    int8_layers: list[str]


def quantise(
    model: onnx.ModelProto,
    inputs: Sequence[Floats],
    share_of_limit: Callable[[onnx.ModelProto], float],
) -> Quantised:
    """Take layers from the least sensitive up, keeping each that the error budget has room for."""
    layers = [node.name for node in model.graph.node if node.op_type == "Conv"]
    sensitivity = {layer: share_of_limit(_with_int8(model, [layer], inputs)) for layer in layers}
    best, chosen = model, list[str]()
    for layer in sorted(layers, key=sensitivity.__getitem__):
        if sensitivity[layer] <= _SHARE_OF_LIMIT:
            candidate = _with_int8(model, [*chosen, layer], inputs)
            if share_of_limit(candidate) <= _SHARE_OF_LIMIT:
                best, chosen = candidate, [*chosen, layer]
    if not chosen:
        raise ModelError("no layer of these weights stays accurate in INT8; use --precision fp16")
    return Quantised(best, sensitivity, [layer for layer in layers if layer in chosen])


class _Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: Sequence[Floats]) -> None:
        self._feeds = ({INPUT_NAME: presets[None]} for presets in inputs)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def _with_int8(
    model: onnx.ModelProto, layers: list[str], inputs: Sequence[Floats]
) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder, _quietly():
        source, result = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            result,
            _Reader(inputs),
            quant_format=quantization.QuantFormat.QDQ,
            op_types_to_quantize=["Conv"],
            nodes_to_quantize=layers,
            per_channel=True,
            # Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights overflow.
            reduce_range=True,
            activation_type=quantization.QuantType.QInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options=dict(_OPTIONS),
        )
        return onnx.load(result)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """On every call the quantiser advises a preprocessing step that our graph has already had."""
    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(previous)
