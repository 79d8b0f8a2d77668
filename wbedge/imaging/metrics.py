"""Differences between two sRGB pictures (... x 3, gamma-encoded, 0..1), pixel by pixel."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from wbedge.imaging.arrays import Doubles
from wbedge.imaging.colour import D65_XYZ, SRGB_TO_XYZ, decode_srgb


def srgb_to_lab(picture: ArrayLike) -> tuple[Doubles, Doubles, Doubles]:
    return linear_to_lab(decode_srgb(picture))


def linear_to_lab(linear: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    xyz = linear @ SRGB_TO_XYZ.T / D65_XYZ
    curved = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29)
    x, y, z = np.moveaxis(curved, -1, 0)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def delta_e_2000(first: ArrayLike, second: ArrayLike) -> Doubles:
    return delta_e_2000_of_lab(srgb_to_lab(first), srgb_to_lab(second))


def delta_e_2000_of_lab(first: Iterable[Doubles], second: Iterable[Doubles]) -> Doubles:
    """CIEDE2000, as Sharma, Wu and Dalal (2005) set it out, from planes of L*, a* and b*."""
    (l1, a1, b1), (l2, a2, b2) = first, second
    a_scale = 1.5 - 0.5 * _chroma_weight((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2)
    c1, c2 = np.hypot(a1 * a_scale, b1), np.hypot(a2 * a_scale, b2)
    h1, h2 = np.arctan2(b1, a1 * a_scale), np.arctan2(b2, a2 * a_scale)
    hue_step = (h2 - h1 + np.pi) % (2 * np.pi) - np.pi
    hue = np.degrees(h1 + hue_step / 2) % 360
    chroma, lightness_squared = (c1 + c2) / 2, ((l1 + l2) / 2 - 50) ** 2

    hue_weight = 1 + sum(
        weight * np.cos(np.radians(multiple * hue + phase))
        for weight, multiple, phase in ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63))
    )
    by_lightness = (l2 - l1) / (1 + 0.015 * lightness_squared / np.sqrt(20 + lightness_squared))
    by_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    by_hue = 2 * np.sqrt(c1 * c2) * np.sin(hue_step / 2) / (1 + 0.015 * chroma * hue_weight)
    blue_turn = np.radians(60) * np.exp(-(((hue - 275) / 25) ** 2))
    rotation = -2 * _chroma_weight(chroma) * np.sin(blue_turn) * by_chroma * by_hue
    return np.asarray(np.sqrt(by_lightness**2 + by_chroma**2 + by_hue**2 + rotation))


def angle_deg(first: ArrayLike, second: ArrayLike) -> Doubles:
    """The angle between RGB vectors; 0 where either is black."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    sine = np.linalg.norm(np.cross(a, b), axis=-1)
    return np.asarray(np.degrees(np.arctan2(sine, (a * b).sum(axis=-1))))


def lightness_difference(first: ArrayLike, second: ArrayLike) -> Doubles:
    """The absolute difference in CIE L*, which runs from 0 to 100."""
    return np.abs(srgb_to_lab(first)[0] - srgb_to_lab(second)[0])


def _chroma_weight(chroma: Doubles) -> Doubles:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))
