"""Putting a bundle together."""

import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import onnx

import wbedge
from wbedge.calibration.frames import NamedStill
from wbedge.errors import InputError
from wbedge.evaluation.references import encode_references
from wbedge.export.half_precision import to_half_precision
from wbedge.export.reference_outputs import make_references
from wbedge.export.static_graph import graph_with_weights, with_fixed_size
from wbedge.files import bundles
from wbedge.files.bundles import Manifest, Precision, Target
from wbedge.files.weights import Weights, encode_weights
from wbedge.imaging.presets import Mode
from wbedge.targets import onnx_runtime

MAX_DIRECT_PIXELS = 4096 * 3072


def export_bundle(
    path: Path,
    weights: Weights,
    target: Target,
    precision: Precision,
    mode: Mode = "guided",
    direct_size: tuple[int, int] | None = None,
    calibration_frames: Iterable[NamedStill] = (),
) -> Manifest:
    side = weights.preprocessing.thumbnail_size
    size = _checked_size(direct_size) if mode == "direct" else (side, side)
    bundles.check_bundle_destination(path)
    references, reference_source = make_references(weights, mode, size)
    provenance: dict[str, Any] = {
        "weights_sha256": weights.sha256(),
        "references": reference_source,
        "tools": {
            "wbedge": wbedge.__version__,
            "python": platform.python_version(),
            "onnx": onnx.__version__,
            "onnxruntime": onnx_runtime.VERSION,
        },
    }
    model = graph_with_weights(weights)
    if precision == "int8":
        from wbedge.export.int8 import calibrate

        model, record = calibrate(model, mode, weights.preprocessing, calibration_frames)
        provenance["calibration"] = record
    model = with_fixed_size(model, *size)
    if precision == "fp16":
        model = to_half_precision(model)
    onnx.checker.check_model(model, full_check=True)
    provenance |= {"opset": model.opset_import[0].version, "ir_version": model.ir_version}

    manifest = Manifest(target, precision, mode, size, weights.preprocessing, provenance)
    files = {
        bundles.GRAPH: model.SerializeToString(),
        bundles.REFERENCES: encode_references(references),
        bundles.WEIGHTS: encode_weights(weights),
    }
    bundles.write_bundle(path, manifest, files)
    return manifest


def _checked_size(size: tuple[int, int] | None) -> tuple[int, int]:
    if size is None:
        raise InputError("a direct bundle takes one picture size; give --size WxH")
    if min(size) < 8 or size[0] * size[1] > MAX_DIRECT_PIXELS:
        raise InputError(
            f"a direct bundle cannot be {size[0]}x{size[1]}: each side must be at least 8 and the "
            "whole at most 4096x3072. A guided bundle serves any size"
        )
    return size
