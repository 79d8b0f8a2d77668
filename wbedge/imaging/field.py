"""The gain field: a coarse grid of white-balance gains that explains the network's output."""

from functools import cache

import numpy as np

from wbedge.imaging.arrays import Doubles, Floats
from wbedge.imaging.kernels.field import NARROW_BLUR, WIDE_BLUR, fit_log_gains
from wbedge.imaging.presets import NetworkInput, PresetMaker
from wbedge.imaging.sensor import SensorProfile


@cache
def blur_matrix(size: int, share: float) -> Floats:
    """A symmetric Gaussian matrix: `blur @ plane @ blur` blurs a plane with zeros outside it.

    `share` is its standard deviation as a share of the side.
    """
    sigma = share * size
    distance = np.abs(np.subtract.outer(np.arange(size), np.arange(size))) / sigma
    gaussian = np.exp(-0.5 * distance**2) / (sigma * np.sqrt(2 * np.pi))
    return np.where(distance <= 4, gaussian, 0).astype(np.float32)


@cache
def _blurs(size: int) -> Floats:
    return np.stack([blur_matrix(size, share) for share in (WIDE_BLUR, NARROW_BLUR)])


def matrix_for_gains(sensor: SensorProfile, gains: Floats) -> Doubles:
    return sensor.matrix_at(kelvin_for_gains(sensor, gains))


def kelvin_for_gains(sensor: SensorProfile, gains: Floats) -> float:
    """The temperature of the mean light of a 2 x S x S field of red and blue gains."""
    red, blue = gains.sum(axis=(1, 2))
    return sensor.kelvin_of(red, blue)


class FieldFitter:
    """Fits gain fields for one sensor."""

    def __init__(self, presets: PresetMaker) -> None:
        self._srgb_to_camera = np.linalg.inv(presets.daylight_matrix).astype(np.float32)
        self._is_finished = presets.is_for_srgb

    def __call__(self, output: Floats, inputs: NetworkInput) -> Floats:
        """Log gains for the sensor's red and blue, 2 x S x S, with green's gain fixed at 1.

        `output` is the network's 3 x S x S sRGB picture for `inputs`.
        """
        blurs = _blurs(output.shape[-1])
        log_gains = fit_log_gains(
            output, inputs.exposed, self._srgb_to_camera, blurs, self._is_finished
        )
        return log_gains + np.log(inputs.gains[::2, None, None])
