"""Noticing that a sensor with no profile is far from the generic one."""

import math

import numpy as np

from wbedge.imaging.arrays import Floats
from wbedge.imaging.sensor import DAYLIGHT_KELVIN, SensorProfile, generic_sensor

_NATURAL_MAGENTA = 0.2
"""In 99% of the INTEL-TAU and Cube+ scenes, a quarter of the frame is less magenta than this."""
_FEWEST_CELLS = 16

_red, _, _blue = generic_sensor().neutral_at(DAYLIGHT_KELVIN)
_BALANCED_MAGENTA = -0.5 * math.log(_red * _blue)
"""How magenta grey looks to the generic profile when the camera has already balanced it."""


def red_blue_correction(sensor: SensorProfile, thumbnail: Floats) -> float:
    """A gain on red and blue, at most 1, that brings a 3 x H x W frame near the generic profile.

    A camera that applies its own gains, or has no infrared filter, makes nearly the whole frame
    magenta, which no light does and the network would take for the colour of things. A green
    frame gets no such help, since grass is one. With a real profile the gain is 1.
    """
    if not sensor.is_guess:
        return 1.0
    red, green, blue = thumbnail[:, ::2, ::2]
    product = red * blue
    known = (product > 0) & (green > 0)
    ratios = np.sort(np.sqrt(product[known]) / green[known])
    if len(ratios) < _FEWEST_CELLS:
        return 1.0
    magenta = math.log(ratios[len(ratios) // 4]) + _BALANCED_MAGENTA
    return math.exp(-max(min(2 * (magenta - _NATURAL_MAGENTA), magenta, _BALANCED_MAGENTA), 0))
