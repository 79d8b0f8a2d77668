"""Calibrating INT8: which frames set the ranges, and how a candidate is judged."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from wbedge.calibration.frames import NamedStill, packaged_frames
from wbedge.calibration.inputs import Sample, make_sample
from wbedge.correction.tiling import as_unit_floats
from wbedge.evaluation.parity import check_parity
from wbedge.evaluation.references import Reference
from wbedge.export.quantise import quantise
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.presets import Mode, Preprocessing
from wbedge.imaging.still import linear_still
from wbedge.targets.onnx_runtime import OnnxRuntimeEngine

_DIRECT_SIZE = (48, 48)


def calibrate(
    model: onnx.ModelProto, mode: Mode, preprocessing: Preprocessing, frames: Iterable[NamedStill]
) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """The quantised graph, and a record of how it was made.

    The packaged frames always take part: ranges from one scene alone would clip the next. The
    error budget must hold on them and on the user's frames separately.
    """
    exact = OnnxRuntimeEngine(model.SerializeToString())

    def prepare(stills: Iterable[NamedStill]) -> list[Reference]:
        samples = (make_sample(*still, mode, preprocessing, _DIRECT_SIZE) for still in stills)
        return [
            Reference(_shrink(s), exact.run(as_unit_floats(s.presets[None]))[0]) for s in samples
        ]

    own, packaged = prepare(frames), prepare(packaged_frames("calibration"))

    def share_of_limit(candidate: onnx.ModelProto) -> float:
        engine = OnnxRuntimeEngine(candidate.SerializeToString(), "int8")
        sets = filter(None, (own, packaged))
        return max(check_parity(engine, part, "int8").share_of_limit for part in sets)

    inputs = [as_unit_floats(sample.presets) for sample, _ in (*own, *packaged)]
    quantised = quantise(model, inputs, share_of_limit)
    return quantised.model, {
        "user_frames": len(own),
        "packaged_frames": len(packaged),
        "sha256": hashlib.sha256(np.stack(inputs).tobytes()).hexdigest(),
        "int8_layers": quantised.int8_layers,
        "float_layers": [
            name for name in quantised.sensitivity if name not in quantised.int8_layers
        ],
        "share_of_limit_by_layer": {
            name: round(min(share, 1000), 3) for name, share in quantised.sensitivity.items()
        },
    }


def _shrink(sample: Sample) -> Sample:
    """Judge the final picture on a thumbnail, so that large frames need not stay in memory."""
    if sample.still is None:
        return sample
    thumbnail = FramePass(sample.still.format, sample.still.sensor).thumbnail(
        sample.still.rows, len(sample.presets[0])
    )
    return replace(
        sample, still=linear_still(thumbnail.rgb.transpose(1, 2, 0), sample.still.sensor)
    )
