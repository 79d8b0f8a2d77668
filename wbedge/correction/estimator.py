"""From one frame to its gain field: thumbnail, presets, network, fit. Nothing is remembered."""

import math
from typing import Literal, NamedTuple

import numpy as np

from wbedge.correction.network import Network
from wbedge.errors import ModelError
from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.field import FieldFitter
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.presets import PresetMaker
from wbedge.imaging.sensor import SensorProfile
from wbedge.imaging.stopwatch import NO_STOPWATCH, Stopwatch

Status = Literal["ok", "dark", "blown", "locked"]
"""A dark or blown frame says nothing about the light, so it keeps the last good gains."""

_DARKEST_MEAN = 0.0005
_DIM_MEAN = 0.004
_SUDDEN_DIMMING = 8
"""A dim frame is mostly noise, so it is judged only where there has been nothing much better."""
_MOST_CLIPPED_SHARE = 0.97


class Reading(NamedTuple):
    status: Status
    log_gains: Floats | None
    """For red and blue, 2 x S x S, if the status is ok."""
    brightness: float
    """The mean of the latest frame that could be judged."""


class LightEstimator:
    def __init__(self, network: Network, sensor: SensorProfile, frame_pass: FramePass) -> None:
        self._network = network
        self._frame_pass = frame_pass
        self._presets = PresetMaker(sensor)
        self._fit = FieldFitter(self._presets)
        size = network.preprocessing.thumbnail_size
        self.daylight = np.tile(np.log(self._presets.daylight_gains[::2, None, None]), (size, size))

    def __call__(
        self, rows: Bytes, last_brightness: float, stopwatch: Stopwatch = NO_STOPWATCH
    ) -> Reading:
        preprocessing = self._network.preprocessing
        thumbnail = self._frame_pass.thumbnail(rows, preprocessing.thumbnail_size)
        stopwatch.lap("thumbnail")
        brightness = float(thumbnail.rgb.sum()) / thumbnail.rgb.size
        if thumbnail.clipped_share > _MOST_CLIPPED_SHARE:
            return Reading("blown", None, last_brightness)
        if brightness <= max(min(last_brightness / _SUDDEN_DIMMING, _DIM_MEAN), _DARKEST_MEAN):
            return Reading("dark", None, last_brightness)
        inputs = self._presets(thumbnail.rgb, preprocessing.exposure)
        stopwatch.lap("presets")
        output = self._network.engine.run(inputs.presets[None])[0]
        stopwatch.lap("network")
        if not math.isfinite(output.sum()):
            raise ModelError(f"{self._network.name} gave NaN; check it with `wbedge parity`")
        log_gains = self._fit(output, inputs)
        stopwatch.lap("field")
        return Reading("ok", log_gains, brightness)
