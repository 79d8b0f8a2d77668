"""Automatic exposure for sensors that have none of their own."""

import math
from typing import NamedTuple

import numpy as np

from wbedge.imaging.frame_pass import Thumbnail
from wbedge.runtime.cameras.camera import CameraRequest
from wbedge.runtime.cameras.exposure_controls import ExposureControls

TARGET_BRIGHTNESS = 0.16
DELAY_FRAMES = 3
"""From the frame in hand to the first with new settings: one is under way, and sensors take two."""
_METERING_CEILING = 0.8
_DAMPING = 0.8
_LARGEST_STEP_STOPS = 4.0
_SETTLED_STOPS, _UNSETTLED_STOPS = 0.07, 0.25
_FIRST_EXPOSURE_US = 10_000.0


class Setting(NamedTuple):
    exposure_us: float | None
    gain: float | None


class AutoExposure:
    """Lengthens the exposure up to the frame period, then raises the gain. What the user fixed
    stays fixed. After each change it waits to see the result, so delay cannot make it swing."""

    def __init__(self, controls: ExposureControls, request: CameraRequest, fps: float) -> None:
        self._controls = controls
        self._request = request
        self._longest_us = 0.97e6 / fps
        self._gain_power = 1.0
        """The true gain is the nominal one to this power; learnt where its unit is a guess."""
        self._is_settled = False
        self._judge_from = 0
        self._last_move: tuple[float, Setting] | None = None
        self._setting = self._earlier = self._apply(_FIRST_EXPOSURE_US)

    def setting_at(self, sequence: int) -> Setting:
        exposure_us, gain = self._setting if sequence >= self._judge_from - 1 else self._earlier
        return Setting(exposure_us, gain and gain**self._gain_power)

    def wants(self, sequence: int) -> bool:
        """Whether this frame shows the latest setting, and there is something to adjust."""
        is_fixed = self._request.exposure_us and (self._request.gain or not self._setting.gain)
        return sequence >= self._judge_from and not is_fixed and bool(self._setting.exposure_us)

    def meter(self, thumbnail: Thumbnail, sequence: int) -> None:
        clipped = thumbnail.clipped_share
        brightness = np.minimum(thumbnail.rgb[1], _METERING_CEILING).mean()
        brightness += _METERING_CEILING * clipped
        error = math.log2(TARGET_BRIGHTNESS / max(float(brightness), 1e-5))
        is_measurable = clipped < 0.2 and error < 7
        if is_measurable and self._last_move:
            self._learn_gain_unit(self._last_move[0] - error, self._last_move[1])
        self._last_move = None
        self._is_settled = abs(error) < (_UNSETTLED_STOPS if self._is_settled else _SETTLED_STOPS)
        if self._is_settled:
            return
        # A frame that is mostly clipped is brighter than it reads.
        stops = min(_DAMPING * error - 2 * max(clipped - 0.5, 0), _LARGEST_STEP_STOPS)
        exposure_us, gain = self.setting_at(sequence)
        earlier, self._setting = (
            self._setting,
            self._apply((exposure_us or 1) * (gain or 1) * 2**stops),
        )
        self._earlier, self._judge_from = earlier, sequence + DELAY_FRAMES + 1
        self._last_move = (error, earlier) if is_measurable else None

    def _learn_gain_unit(self, stops_seen: float, earlier: Setting) -> None:
        now = self._setting
        if not (self._controls.gain_law.is_guess and now.gain and earlier.gain):
            return
        assert now.exposure_us and earlier.exposure_us
        expected = self._gain_power * math.log2(now.gain / earlier.gain)
        if self._request.gain is None and abs(expected) > 0.15:
            seen = stops_seen - math.log2(now.exposure_us / earlier.exposure_us)
            # The scene may have changed too, so one move counts for only so much.
            power = self._gain_power * min(max(seen / expected, 0.5), 3)
            self._gain_power = min(max(power, 0.25), 8)

    def _apply(self, product_us: float) -> Setting:
        """Share out exposure time x gain."""
        controls, request = self._controls, self._request
        exposure_us = gain = None
        least_gain = controls.gain_range[0] ** self._gain_power if controls.gain_range else 1
        if controls.exposure_range_us:
            exposure_us = min(product_us / (request.gain or least_gain), self._longest_us)
            exposure_us = min(exposure_us, controls.exposure_range_us[1])
            # Under one period, only a blown picture could avoid the bands.
            if (period_us := request.flicker_period_us) and exposure_us > period_us:
                exposure_us -= exposure_us % period_us
            exposure_us = controls.set_exposure_us(request.exposure_us or exposure_us)
        if controls.gain_range and (exposure_us or request.gain):
            wanted = request.gain or max(product_us / (exposure_us or 1), least_gain)
            gain = controls.set_gain(wanted ** (1 / self._gain_power))
        return Setting(exposure_us, gain)
