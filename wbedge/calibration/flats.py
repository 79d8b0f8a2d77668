"""Lens and colour shading, from an evenly lit, even surface."""

import numpy as np

from wbedge.calibration.shots import Shot
from wbedge.errors import InputError
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.lens import GRID_CELLS

_DEGREE = 10
_DIMMEST_CHANNEL = 0.04
_MOST_CLIPPED_SHARE = 0.005
_MOST_ROUGHNESS = 0.03
_MOST_FALLOFF = 16


def measure_flat(shot: Shot) -> tuple[Doubles, Doubles]:
    """3 x S x S gains, and the light's camera RGB at the centre, where the three are equal."""
    still = shot.still
    cells, clipped_share = FramePass(still.format).thumbnail(still.rows, GRID_CELLS, is_exact=True)
    middle = slice(GRID_CELLS // 2 - 1, GRID_CELLS // 2 + 1)
    if clipped_share > _MOST_CLIPPED_SHARE:
        raise InputError(f"{clipped_share:.1%} of {shot.name} is clipped; reshoot it a stop darker")
    if np.quantile(cells, 0.9, axis=(1, 2)).min() < _DIMMEST_CHANNEL:
        raise InputError(f"{shot.name} is too dark for a flat; reshoot it near half of full scale")
    logs = np.log(np.maximum(cells, 1e-4).astype(np.float64))
    smooth = _smoothed(logs)
    if np.std(logs - smooth) > _MOST_ROUGHNESS or np.ptp(smooth[1]) > np.log(_MOST_FALLOFF):
        raise InputError(
            f"{shot.name} is not flat; fill the frame with a blank wall or a diffuser, out of focus"
        )
    centre = smooth[:, middle, middle].mean(axis=(1, 2))
    gains = np.exp(centre[:, None, None] - smooth)
    return gains / gains[1].min(), np.exp(centre - centre[1])


def _smoothed(planes: Doubles) -> Doubles:
    """Noise and dust go; a polynomial, unlike a blur, keeps the steep corners."""
    basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, GRID_CELLS), _DEGREE)
    projection = basis @ np.linalg.pinv(basis)
    return np.asarray(projection @ planes @ projection.T)
