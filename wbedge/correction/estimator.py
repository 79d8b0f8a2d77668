"""From one frame to its gain field: thumbnail, presets, network, fit. Nothing is remembered."""

import math
from typing import Literal

import numpy as np

from wbedge.correction.network import Network
from wbedge.errors import ModelError
from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.field import FieldFitter
from wbedge.imaging.frame_pass import FramePass, Thumbnail
from wbedge.imaging.presets import PresetMaker
from wbedge.imaging.sensor import SensorProfile
from wbedge.imaging.stopwatch import NO_STOPWATCH, Stopwatch

Status = Literal["ok", "dark", "blown"]
"""A dark or blown frame says nothing about the light, so it keeps the last good gains."""

_DARKEST_MEAN = 0.0005
_MOST_CLIPPED_SHARE = 0.97


class LightEstimator:
    def __init__(self, network: Network, sensor: SensorProfile, frame_pass: FramePass) -> None:
        self._network = network
        self._frame_pass = frame_pass
        self._presets = PresetMaker(sensor)
        self._fit = FieldFitter(self._presets)
        size = network.preprocessing.thumbnail_size
        self.daylight = np.tile(np.log(self._presets.daylight_gains[::2, None, None]), (size, size))

    def __call__(
        self, rows: Bytes, stopwatch: Stopwatch = NO_STOPWATCH
    ) -> tuple[Status, Floats | None]:
        """Log gains for red and blue, 2 x S x S, if the frame's status is ok."""
        preprocessing = self._network.preprocessing
        thumbnail = self._frame_pass.thumbnail(rows, preprocessing.thumbnail_size)
        stopwatch.lap("thumbnail")
        if (status := _status(thumbnail)) != "ok":
            return status, None
        inputs = self._presets(thumbnail.rgb, preprocessing.exposure)
        stopwatch.lap("presets")
        output = self._network.engine.run(inputs.presets[None])[0]
        stopwatch.lap("network")
        if not math.isfinite(output.sum()):
            raise ModelError(f"{self._network.name} gave NaN; check it with `wbedge parity`")
        log_gains = self._fit(output, inputs)
        stopwatch.lap("field")
        return status, log_gains


def _status(thumbnail: Thumbnail) -> Status:
    if thumbnail.clipped_share > _MOST_CLIPPED_SHARE:
        return "blown"
    return "ok" if thumbnail.rgb.sum() > _DARKEST_MEAN * thumbnail.rgb.size else "dark"
