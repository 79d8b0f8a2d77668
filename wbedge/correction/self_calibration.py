"""Learning an unknown sensor's white from its frames.

Lights differ from warm to cool but hardly from green to magenta, so that part of the light which
the network finds is the sensor's own. It is called its tint here: a log gain on red and blue.
"""

import math
from dataclasses import replace

import numpy as np

from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import NetworkInput
from wbedge.imaging.sensor import DAYLIGHT_KELVIN, SensorProfile

_SENSOR_SPREAD = 0.135
"""The tint's standard deviation over 62 cameras and Raspberry Pi sensors."""
_VIEW_SPREAD = 0.08
_RESPONSE = 0.6
"""The share of a wrong tint that shows in the network's light; it takes the rest for objects."""
_LEAST_TINT, _MOST_TINT = -0.45, 0.6
"""The most is that of frames which the camera has balanced already."""
_NEW_VIEW = 0.45
"""Change in log brightness, apart from exposure, from which the camera sees something else."""
_FEWEST_VIEWS, _MOST_VIEWS = 3, 100


class TintTracker:
    """The likeliest tint, given the prior, the present view and earlier ones.

    A view counts once however long it lasts, so one misleading scene cannot wear the prior down.
    """

    def __init__(self, sensor: SensorProfile) -> None:
        self._sensor = sensor
        self._log_neutrals = np.log(sensor.neutrals[:, ::2])
        self._daylight = np.log(sensor.neutral_at(DAYLIGHT_KELVIN)[::2])
        self.reset()

    def reset(self) -> None:
        self.tint = 0.0
        self._view: Floats | None = None
        self._vote = self._assumed = self._earlier_mean = 0.0
        self._earlier_count = 0

    @property
    def has_looked(self) -> bool:
        return self._view is not None

    def look_at(self, thumbnail: Floats) -> None:
        """A view that has ended joins the earlier ones."""
        view = np.log(thumbnail[1, 1::3, 1::3] + thumbnail[1].max() / 50 + 1e-9)
        if self._view is not None and np.std(view - self._view) < _NEW_VIEW:
            return
        if self._view is not None:
            self._earlier_count = min(self._earlier_count + 1, _MOST_VIEWS)
            self._earlier_mean += (self._vote - self._earlier_mean) / self._earlier_count
        self._view = view

    def learn(self, log_gains: Floats, inputs: NetworkInput) -> None:
        """From the field that the network found for `inputs`, which assumed the present tint."""
        assumed = np.log(inputs.gains[::2])
        red, blue = self._daylight + assumed - log_gains.sum(axis=(1, 2)) / log_gains[0].size
        reds, blues = self._log_neutrals.T
        on_locus = float(np.interp(blue - red, blues - reds, reds + blues))
        self._vote = self.tint + float(red + blue - on_locus) / 2 / _RESPONSE
        self._assumed = -float(assumed[0] + self._daylight[0]) - self.tint
        is_known = self._earlier_count >= _FEWEST_VIEWS
        self.tint = self._likeliest(self._earlier_count if is_known else 0)

    def profile(self) -> SensorProfile:
        scale = math.exp(self._assumed + self._likeliest(self._earlier_count))
        neutrals = self._sensor.neutrals * (scale, 1, scale)
        return replace(self._sensor, name="estimated", neutrals=neutrals, is_guess=False)

    def _likeliest(self, earlier: int) -> float:
        total = self._vote + earlier * self._earlier_mean
        tint = total / (1 + earlier + (_VIEW_SPREAD / _SENSOR_SPREAD) ** 2)
        return min(max(tint, _LEAST_TINT), _MOST_TINT - self._assumed)
