"""What a sensor's numbers mean: its response to white light, colour matrices and levels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.colour import XYZ_TO_SRGB, adapt_to_d65, white_xyz

DAYLIGHT_KELVIN = 5500.0
ILLUMINANT_A_KELVIN = 2850.0
D65_KELVIN = 6500.0

TABLE_KELVINS = np.array(
    [2000, 2300, 2600, 2850, 3300, 3800, 4400, 5000, 5500, 6500, 7500, 9000, 12000], np.float64
)

# The mean D65 matrix of the twelve cameras in the NUS, INTEL-TAU and Cube+ data sets.
_GENERIC_XYZ_TO_CAMERA = np.array(
    [[0.7441, -0.1958, -0.0818], [-0.5037, 1.2840, 0.2445], [-0.0925, 0.1701, 0.6294]]
)

BlackLevels = tuple[float, float, float, float]
"""Red, green in the red rows, green in the blue rows, blue."""


@dataclass(frozen=True)
class Levels:
    """Black and white in sample units, as one camera records them."""

    black: BlackLevels
    white: float


@dataclass(frozen=True, eq=False)
class SensorProfile:
    """A sensor's colour response, tabulated by colour temperature.

    `neutrals` (N x 3, G = 1) is the camera RGB of grey at each of `kelvins`. `matrices`
    (N x 3 x 3) take balanced camera RGB to linear sRGB and keep white white.
    """

    name: str
    kelvins: Doubles
    neutrals: Doubles
    matrices: Doubles
    levels: Levels | None = None
    is_guess: bool = False
    """Whether `neutrals` are an average camera's and not this one's."""

    @classmethod
    def from_matrices(
        cls, name: str, xyz_to_camera: Mapping[float, Doubles], levels: Levels | None = None
    ) -> "SensorProfile":
        """Build a profile from DNG-style matrices, keyed by the kelvin that each was made for."""
        known = np.array(sorted(xyz_to_camera), np.float64)
        stack = np.array([xyz_to_camera[kelvin] for kelvin in known], np.float64)
        neutrals, matrices = [], []
        for kelvin in TABLE_KELVINS:
            matrix = _interpolate_in_mired(kelvin, known, stack)
            white = white_xyz(kelvin)
            if not np.isfinite(matrix).all() or abs(np.linalg.det(matrix)) < 1e-6:
                raise InputError(f"the colour matrix of {name} is unusable; give --sensor")
            # One matrix stretched to candle light can predict no blue at all.
            neutral = np.maximum(matrix @ white, 0.02 * np.abs(matrix @ white).max())
            to_srgb = XYZ_TO_SRGB @ adapt_to_d65(white) @ np.linalg.inv(matrix) * neutral
            neutrals.append(neutral / neutral[1])
            matrices.append(to_srgb / to_srgb.sum(axis=1, keepdims=True))
        return cls(name, TABLE_KELVINS, np.array(neutrals), np.array(matrices), levels)

    def neutral_at(self, kelvin: float) -> Doubles:
        """Camera RGB of grey under this light, G = 1. Its reciprocal is the balance."""
        return _interpolate_in_mired(kelvin, self.kelvins, self.neutrals)

    def matrix_at(self, kelvin: float) -> Doubles:
        """Balanced camera RGB to linear sRGB under this light."""
        return _interpolate_in_mired(kelvin, self.kelvins, self.matrices)

    def kelvin_of(self, red_gain: float, blue_gain: float) -> float:
        """The colour temperature that these gains balance, ignoring tint."""
        return float(np.interp(red_gain / blue_gain, self._blue_over_red, self.kelvins))

    @cached_property
    def _blue_over_red(self) -> Doubles:
        return self.neutrals[:, 2] / self.neutrals[:, 0]


@cache
def generic_sensor() -> SensorProfile:
    """An average camera, for raw frames that come with no colour data."""
    average = SensorProfile.from_matrices("generic", {D65_KELVIN: _GENERIC_XYZ_TO_CAMERA})
    return replace(average, is_guess=True)


@cache
def srgb_sensor() -> SensorProfile:
    """A finished picture as a sensor: sRGB primaries, and its daylight preset is itself."""
    whites = np.array([XYZ_TO_SRGB @ white_xyz(kelvin) for kelvin in TABLE_KELVINS])
    neutrals = whites / (XYZ_TO_SRGB @ white_xyz(DAYLIGHT_KELVIN))
    matrices = np.broadcast_to(np.eye(3), (len(neutrals), 3, 3))
    return SensorProfile("sRGB", TABLE_KELVINS, neutrals / neutrals[:, 1:2], matrices)


def _interpolate_in_mired(kelvin: float, kelvins: Doubles, table: Doubles) -> Doubles:
    position = float(np.interp(-1 / kelvin, -1 / kelvins, np.arange(len(kelvins))))
    lower = int(position)
    upper = min(lower + 1, len(kelvins) - 1)
    return np.asarray(table[lower] + (position - lower) * (table[upper] - table[lower]))
