"""What V4L2 does not say about common sensors. The figures are libcamera's."""

import math
from collections.abc import Callable
from typing import NamedTuple

from wbedge.imaging.sensor import Levels


class GainLaw(NamedTuple):
    """Between a gain control's code and a factor."""

    to_gain: Callable[[float], float]
    to_code: Callable[[float], float]
    is_guess: bool = False


class KnownSensor(NamedTuple):
    name: str
    levels: Levels
    gain_law: GainLaw
    """For the standard analogue gain control, which takes the sensor's own register value."""


def linear_gain(unit: float) -> GainLaw:
    return GainLaw(lambda code: code / unit, lambda gain: gain * unit)


def decibel_gain(step_db: float) -> GainLaw:
    return GainLaw(
        lambda code: 10 ** (code * step_db / 20), lambda gain: 20 * math.log10(gain) / step_db
    )


def _reciprocal_gain(top: float) -> GainLaw:
    return GainLaw(lambda code: top / (top - code), lambda gain: top - top / gain)


def _sensor(name: str, black_in_16_bits: float, gain_law: GainLaw) -> KnownSensor:
    return KnownSensor(name, Levels((black_in_16_bits,) * 4, 65535), gain_law)


_SENSORS = (
    _sensor("imx219", 4096, _reciprocal_gain(256)),
    _sensor("imx296", 3840, decibel_gain(0.1)),
    _sensor("imx477", 4096, _reciprocal_gain(1024)),
    _sensor("imx708", 4096, _reciprocal_gain(1024)),
    _sensor("ov5647", 1024, linear_gain(16)),
)


def find_known_sensor(driver_names: str) -> KnownSensor | None:
    return next((sensor for sensor in _SENSORS if sensor.name in driver_names.lower()), None)
