"""What a sensor's numbers mean: its response to white light, colour matrices and levels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.colour import (
    D50_XYZ,
    XYZ_TO_SRGB,
    adapt_to_d65,
    interpolate_in_mired,
    white_xyz,
)
from wbedge.imaging.lens import SensorFlaws

DAYLIGHT_KELVIN = 5500.0
ILLUMINANT_A_KELVIN = 2850.0
D65_KELVIN = 6500.0

# Even steps in mired, close enough to interpolate within 1e-3, and wherever a curve has a corner.
TABLE_KELVINS = np.union1d(
    np.round(1e6 / np.linspace(500, 1000 / 12, 35), -1), [2850, 3800, 4000, 5000, 5500, 6500, 7500]
)

# The mean D65 matrix of the twelve cameras in the NUS, INTEL-TAU and Cube+ data sets.
_GENERIC_XYZ_TO_CAMERA = np.array(
    [[0.7441, -0.1958, -0.0818], [-0.5037, 1.2840, 0.2445], [-0.0925, 0.1701, 0.6294]]
)

ByKelvin = Mapping[float, Doubles]

BlackLevels = tuple[float, float, float, float]
"""Red, green in the red rows, green in the blue rows, blue."""


@dataclass(frozen=True)
class Levels:
    """Black and white in sample units, as one camera records them."""

    black: BlackLevels
    white: float

    def __post_init__(self) -> None:
        if not all(0 <= black < self.white <= 65535 for black in self.black):
            raise InputError("black must be from 0 to below white, and white at most 65535")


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
    flaws: SensorFlaws | None = None

    def __post_init__(self) -> None:
        if (self.kelvins < 500).any() or (np.diff(self.kelvins) <= 0).any():
            raise InputError("each light needs a temperature of its own, from 500 K up")
        if not ((self.neutrals > 1e-3) & (self.neutrals < 1e3)).all():
            raise InputError("each light's white must be positive, with green near red and blue")
        keeps_white = np.abs(self.matrices.sum(axis=2) - 1) < 0.02
        if not keeps_white.all() or (np.abs(np.linalg.det(self.matrices)) < 1e-3).any():
            raise InputError("each row of a colour matrix must sum to 1, and no two be alike")

    @classmethod
    def from_matrices(
        cls,
        name: str,
        xyz_to_camera: ByKelvin,
        calibrations: ByKelvin | None = None,
        forward_matrices: ByKelvin | None = None,
    ) -> "SensorProfile":
        """Build a profile by the DNG colour model. `calibrations` include any analog balance."""
        whites, adaptations = _table_lights()
        calibration = _tabulated(calibrations) if calibrations else np.eye(3)
        to_camera = calibration @ _tabulated(xyz_to_camera)
        if not np.isfinite(to_camera).all() or np.abs(np.linalg.det(to_camera)).min() < 1e-6:
            raise InputError(f"the colour matrix of {name} is unusable; give --sensor")
        # One matrix stretched to candle light can predict no blue at all.
        seen = to_camera @ whites[..., None]
        neutrals = np.maximum(seen, 0.02 * np.abs(seen).max(axis=1, keepdims=True))
        to_xyz = adaptations @ np.linalg.inv(to_camera)
        if forward_matrices:
            to_reference = np.linalg.inv(calibration)
            forward = _tabulated(forward_matrices) / (to_reference @ neutrals).swapaxes(1, 2)
            to_xyz = adapt_to_d65(D50_XYZ) @ forward @ to_reference
        to_srgb = XYZ_TO_SRGB @ to_xyz * neutrals.swapaxes(1, 2)
        matrices = to_srgb / to_srgb.sum(axis=2, keepdims=True)
        return cls(name, TABLE_KELVINS, neutrals[..., 0] / neutrals[:, 1], matrices)

    def neutral_at(self, kelvin: float) -> Doubles:
        """Camera RGB of grey under this light, G = 1. Its reciprocal is the balance."""
        return interpolate_in_mired(kelvin, self.kelvins, self.neutrals)

    def matrix_at(self, kelvin: float) -> Doubles:
        """Balanced camera RGB to linear sRGB under this light."""
        return interpolate_in_mired(kelvin, self.kelvins, self.matrices)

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
    whites = _table_lights()[0] @ XYZ_TO_SRGB.T
    neutrals = whites / (XYZ_TO_SRGB @ white_xyz(DAYLIGHT_KELVIN))
    matrices = np.broadcast_to(np.eye(3), (len(neutrals), 3, 3))
    return SensorProfile("sRGB", TABLE_KELVINS, neutrals / neutrals[:, 1:2], matrices)


@cache
def _table_lights() -> tuple[Doubles, Doubles]:
    """Each one's XYZ, and the matrix that adapts from it to D65."""
    whites = np.array([white_xyz(kelvin) for kelvin in TABLE_KELVINS])
    return whites, np.array([adapt_to_d65(white) for white in whites])


def _tabulated(matrices: ByKelvin) -> Doubles:
    known = np.array(sorted(matrices), np.float64)
    table = np.array([matrices[kelvin] for kelvin in known], np.float64)
    return np.array([interpolate_in_mired(kelvin, known, table) for kelvin in TABLE_KELVINS])
