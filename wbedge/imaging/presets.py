"""The five fixed white balances that the network sees, and how a thumbnail becomes them."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.presets import expose, render_presets
from wbedge.imaging.sensor import DAYLIGHT_KELVIN, SensorProfile, srgb_sensor
from wbedge.imaging.unknown_sensor import red_blue_correction

PRESET_KELVINS = {"D": DAYLIGHT_KELVIN, "S": 7500.0, "C": 6500.0, "T": 2850.0, "F": 3800.0}
"""Daylight, shade, cloudy, tungsten, fluorescent, in the order of the network's channels."""

PRESET_CHANNELS = 3 * len(PRESET_KELVINS)

Mode = Literal["guided", "direct"]
ExposureRule = Literal["compressed", "linear"]
"""`linear` scales a thumbnail to mid-grey. `compressed` also rolls bright pixels off, so that
a window keeps its colour instead of clipping."""


@dataclass(frozen=True)
class Preprocessing:
    """What a set of weights expects of its input in guided mode."""

    thumbnail_size: int = 32
    exposure: ExposureRule = "compressed"

    def __post_init__(self) -> None:
        known_size = isinstance(self.thumbnail_size, int) and 8 <= self.thumbnail_size <= 256
        if not known_size or self.exposure not in get_args(ExposureRule):
            raise ValueError(f"unsupported {self}")


class NetworkInput(NamedTuple):
    presets: Floats
    """15 x H x W, gamma-encoded sRGB in 0..1."""
    exposed: Floats
    """3 x H x W, linear camera RGB balanced for daylight: what the presets were made from."""
    gains: Floats
    """The gains on red, green and blue that balanced it."""


class PresetMaker:
    """Turns one sensor's thumbnails into network input, for training, calibration and live use."""

    def __init__(self, sensor: SensorProfile) -> None:
        self._sensor = sensor
        self.is_for_srgb = sensor is srgb_sensor()
        daylight = sensor.neutral_at(DAYLIGHT_KELVIN)
        self.daylight_gains = (1 / daylight).astype(np.float32)
        self.daylight_matrix = sensor.matrix_at(DAYLIGHT_KELVIN).astype(np.float32)
        self._to_presets = np.concatenate(
            [sensor.matrix_at(k) * daylight / sensor.neutral_at(k) for k in PRESET_KELVINS.values()]
        ).astype(np.float32)

    def __call__(self, thumbnail: Floats, exposure: ExposureRule, tint: float = 0) -> NetworkInput:
        """`thumbnail` is 3 x H x W linear camera RGB at any exposure, 0 where it is unknown.

        `tint` is how much more red and blue the sensor gives than its profile says, as a log.
        """
        pixels = np.ascontiguousarray(thumbnail, np.float32).reshape(3, -1)
        gains = self.daylight_gains.copy()
        gains[::2] *= red_blue_correction(self._sensor, thumbnail) * math.exp(-tint)
        exposed = expose(pixels, gains, exposure == "compressed")
        exposed = exposed.reshape(thumbnail.shape)
        return NetworkInput(self.render(exposed), exposed, gains)

    def render(self, exposed: Floats) -> Floats:
        """The presets of 3 x H x W camera RGB that is balanced for daylight."""
        presets = render_presets(exposed.reshape(3, -1), self._to_presets)
        return presets.reshape(-1, *exposed.shape[1:])
