"""Exposure in microseconds and gain as a factor, over whichever controls a driver has."""

import math

from wbedge.runtime.cameras.controls import Control, Controls, Limits
from wbedge.runtime.cameras.known_sensors import GainLaw, KnownSensor, decibel_gain, linear_gain

EXPOSURE_CONTROLS = Control.TEGRA_EXPOSURE_US, Control.EXPOSURE_100_US, Control.EXPOSURE_LINES
_GAIN_CONTROLS = Control.TEGRA_GAIN, Control.ANALOGUE_GAIN, Control.GAIN
_MOST_DECIBELS = 80


class ExposureControls:
    """A range is None where the driver has no such control."""

    def __init__(self, controls: Controls, known: KnownSensor | None, width: int, fps: float):
        self._controls = controls
        self._exposure = controls.first_of(*EXPOSURE_CONTROLS)
        self._gain = controls.first_of(*_GAIN_CONTROLS)
        self.exposure_range_us: tuple[float, float] | None = None
        self.gain_range: tuple[float, float] | None = None
        self.gain_law = linear_gain(1)
        if self._exposure and (limits := controls.limits(self._exposure)):
            self._unit_us = {Control.TEGRA_EXPOSURE_US: 1.0, Control.EXPOSURE_100_US: 100.0}.get(
                self._exposure
            ) or (line_time_us(controls, width) or 1e6 / fps / limits.most)
            self.exposure_range_us = (
                max(limits.least, 1) * self._unit_us,
                limits.most * self._unit_us,
            )
        if self._gain and (limits := controls.limits(self._gain)):
            is_register = known and self._gain == Control.ANALOGUE_GAIN
            self.gain_law = known.gain_law if known and is_register else _guess_law(limits)
            self.gain_range = (
                self.gain_law.to_gain(limits.least),
                self.gain_law.to_gain(limits.most),
            )

    def set_exposure_us(self, exposure_us: float) -> float:
        """What it became."""
        assert self._exposure
        return (
            self._controls.set(self._exposure, exposure_us / self._unit_us) or 1
        ) * self._unit_us

    def set_gain(self, gain: float) -> float:
        assert self._gain
        code = self._controls.set(self._gain, self.gain_law.to_code(gain))
        return self.gain_law.to_gain(code or 0)


def line_time_us(controls: Controls, width: int) -> float | None:
    if not (controls.limits(Control.PIXEL_RATE) and controls.limits(Control.HORIZONTAL_BLANKING)):
        return None
    rate = controls.get(Control.PIXEL_RATE)
    return 1e6 * (width + controls.get(Control.HORIZONTAL_BLANKING)) / rate if rate else None


def _guess_law(limits: Limits) -> GainLaw:
    """Vendors count in multiples of the least value, or from 0 in some fraction of a decibel."""
    if limits.least > 1:
        return linear_gain(limits.least)._replace(is_guess=True)
    step_db = 10.0 ** -max(math.ceil(math.log10(max(limits.most, 1) / _MOST_DECIBELS)), 0)
    return decibel_gain(step_db)._replace(is_guess=True)
