"""Colorimetry: the sRGB curve and primaries, the white locus and chromatic adaptation."""

import numpy as np
from numpy.typing import ArrayLike

from wbedge.imaging.arrays import Doubles

SRGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)
XYZ_TO_SRGB = np.linalg.inv(SRGB_TO_XYZ)
D65_XYZ = SRGB_TO_XYZ.sum(axis=1)
D50_XYZ = np.array([0.9642, 1.0, 0.8251])
MID_GREY = 0.18

_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def decode_srgb(encoded: ArrayLike) -> Doubles:
    """Gamma-encoded sRGB in 0..1 to linear light."""
    values = np.asarray(encoded, np.float64)
    return np.where(values <= 0.04045, values / 12.92, ((np.abs(values) + 0.055) / 1.055) ** 2.4)


def encode_srgb(linear: ArrayLike) -> Doubles:
    """Linear light, clipped to 0..1, to gamma-encoded sRGB."""
    values = np.clip(np.asarray(linear, np.float64), 0, 1)
    return np.where(values <= 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)


def white_xyz(kelvin: float) -> Doubles:
    """XYZ (Y = 1) of a typical light: a black body up to 4000 K, CIE daylight from 5000 K."""
    daylight_share = np.clip((kelvin - 4000) / 1000, 0, 1)
    x, y = (1 - daylight_share) * _planckian_xy(kelvin) + daylight_share * _daylight_xy(kelvin)
    return np.array([x / y, 1.0, (1 - x - y) / y])


def adapt_to_d65(white: Doubles) -> Doubles:
    """The Bradford matrix that takes XYZ under `white` to XYZ under D65."""
    cone_gains = (_BRADFORD @ D65_XYZ) / (_BRADFORD @ white)
    return np.asarray(np.linalg.inv(_BRADFORD) @ np.diag(cone_gains) @ _BRADFORD)


def interpolate_in_mired(kelvin: float, kelvins: Doubles, table: Doubles) -> Doubles:
    """Between rows of `table`, linearly in reciprocal temperature, holding the ends."""
    position = float(np.interp(-1 / kelvin, -1 / kelvins, np.arange(len(kelvins))))
    lower = int(position)
    upper = min(lower + 1, len(kelvins) - 1)
    return np.asarray(table[lower] + (position - lower) * (table[upper] - table[lower]))


def _planckian_xy(kelvin: float) -> Doubles:
    """Krystek's (1985) rational fit, valid from 1000 to 15000 K."""
    u = np.polyval([1.28641212e-7, 1.54118254e-4, 0.860117757], kelvin)
    u /= np.polyval([7.08145163e-7, 8.42420235e-4, 1], kelvin)
    v = np.polyval([4.20481691e-8, 4.22806245e-5, 0.317398726], kelvin)
    v /= np.polyval([1.61456053e-7, -2.89741816e-5, 1], kelvin)
    return np.asarray(np.array([3 * u, 2 * v]) / (2 * u - 8 * v + 4))


def _daylight_xy(kelvin: float) -> Doubles:
    """The CIE daylight locus."""
    cubic = (
        [-4.6070, 2.9678, 0.09911, 0.244063]
        if kelvin <= 7000
        else [-2.0064, 1.9018, 0.24748, 0.237040]
    )
    x = np.polyval(cubic, 1000 / kelvin)
    return np.array([x, np.polyval([-3.0, 2.87, -0.275], x)])
