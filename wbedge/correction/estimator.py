"""From one frame to its gain field: thumbnail, presets, network, fit."""

import math
from typing import Literal

import numpy as np

from wbedge.correction.network import Network
from wbedge.correction.self_calibration import TintTracker
from wbedge.errors import ModelError
from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.field import FieldFitter
from wbedge.imaging.frame_pass import FramePass, Thumbnail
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

    def judge(self, rows: Bytes, stopwatch: Stopwatch) -> tuple[Status, Floats]:
        """Whether a frame says anything about the light, and its thumbnail."""
        size = self._network.preprocessing.thumbnail_size
        thumbnail = self._frame_pass.thumbnail(rows, size)
        stopwatch.lap("thumbnail")
        return self._status_of(thumbnail), thumbnail.rgb

    def seems_useless(self, rows: Bytes) -> bool:
        """Whether a few of its rows are dark or blown."""
        glance = self._frame_pass.thumbnail(rows, self._frame_pass.quickest_thumbnail)
        return self._status_of(glance) != "ok"

    def _status_of(self, thumbnail: Thumbnail) -> Status:
        if thumbnail.clipped_share > _MOST_CLIPPED_SHARE:
            return "blown"
        brightness = float(thumbnail.rgb.sum()) / thumbnail.rgb.size
        dim = min(self._judged_brightness / _SUDDEN_DIMMING, _DIM_MEAN)
        if brightness <= max(dim, _DARKEST_MEAN):
            return "dark"
        self._judged_brightness = brightness
        return "ok"

    def log_gains(self, thumbnail: Floats, stopwatch: Stopwatch) -> Floats:
        """For red and blue, 2 x S x S."""
        if tracker := self.tint_tracker:
            # Later frames each take one more round, so only the first has several.
            rounds = 0 if tracker.has_looked else _ROUNDS_TO_FIND_A_TINT
            tracker.look_at(thumbnail)
            for _ in range(rounds):
                self._log_gains(thumbnail, NO_STOPWATCH)
        return self._log_gains(thumbnail, stopwatch)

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
