"""From one frame to its gain field: thumbnail, presets, network, fit."""

import math
from typing import Literal

import numpy as np

from wbedge.correction.network import Network
from wbedge.correction.self_calibration import TintTracker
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
_ROUNDS_TO_FIND_A_TINT = 3


class LightEstimator:
    def __init__(self, network: Network, sensor: SensorProfile, frame_pass: FramePass) -> None:
        self._network = network
        self._frame_pass = frame_pass
        self._presets = PresetMaker(sensor)
        self._fit = FieldFitter(self._presets)
        size = network.preprocessing.thumbnail_size
        self.daylight = np.tile(np.log(self._presets.daylight_gains[::2, None, None]), (size, size))
        self.tint_tracker = TintTracker(sensor) if sensor.is_guess else None
        self.reset()

    def reset(self) -> None:
        self._judged_brightness = 0.0
        if self.tint_tracker:
            self.tint_tracker.reset()

    def __call__(
        self, rows: Bytes, stopwatch: Stopwatch = NO_STOPWATCH
    ) -> tuple[Status, Floats | None]:
        """Log gains for red and blue, 2 x S x S, if the frame's status is ok."""
        thumbnail = self._frame_pass.thumbnail(rows, self._network.preprocessing.thumbnail_size)
        stopwatch.lap("thumbnail")
        brightness = float(thumbnail.rgb.sum()) / thumbnail.rgb.size
        if thumbnail.clipped_share > _MOST_CLIPPED_SHARE:
            return "blown", None
        if brightness <= max(
            min(self._judged_brightness / _SUDDEN_DIMMING, _DIM_MEAN), _DARKEST_MEAN
        ):
            return "dark", None
        is_first, self._judged_brightness = not self._judged_brightness, brightness
        if self.tint_tracker:
            self.tint_tracker.look_at(thumbnail.rgb)
            # Later frames each take one more round, so only the first has several.
            for _ in range(_ROUNDS_TO_FIND_A_TINT if is_first else 0):
                self._log_gains(thumbnail.rgb, NO_STOPWATCH)
        return "ok", self._log_gains(thumbnail.rgb, stopwatch)

    def _log_gains(self, thumbnail: Floats, stopwatch: Stopwatch) -> Floats:
        tracker = self.tint_tracker
        exposure = self._network.preprocessing.exposure
        inputs = self._presets(thumbnail, exposure, tracker.tint if tracker else 0)
        stopwatch.lap("presets")
        output = self._network.engine.run(inputs.presets[None])[0]
        stopwatch.lap("network")
        if not math.isfinite(output.sum()):
            raise ModelError(f"{self._network.name} gave NaN; check it with `wbedge parity`")
        log_gains = self._fit(output, inputs)
        if tracker:
            tracker.learn(log_gains, inputs)
        stopwatch.lap("field")
        return log_gains
