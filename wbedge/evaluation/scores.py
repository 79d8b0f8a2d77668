"""The paper's metrics for one picture, and their summary over many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wbedge.imaging.arrays import Doubles
from wbedge.imaging.colour import SRGB_TO_XYZ, decode_srgb, encode_srgb
from wbedge.imaging.metrics import angle_deg, delta_e_2000_of_lab, srgb_to_lab

_CHUNK_PIXELS = 1 << 14


class Score(NamedTuple):
    delta_e: float
    mse: float
    """In 8-bit codes."""
    mae: float
    """The mean angle between RGB vectors, in degrees."""
    chroma: float
    """Mean CIELAB chroma."""
    delta_e_outside_hull: float | None


class Truth:
    """The N x 3 known pixels of one true picture, in 0..1."""

    def __init__(self, pixels: Doubles, is_outside_hull: np.ndarray) -> None:
        self._pixels = pixels
        self._is_outside_hull = is_outside_hull
        self._lab = np.stack(srgb_to_lab(pixels))
        self.chroma = float(np.hypot(*self._lab[1:]).mean())

    def score(self, pixels: Doubles, matches_exposure: bool) -> Score:
        truth, outside = self._pixels, self._is_outside_hull
        pixels = match_exposure(pixels, truth) if matches_exposure else pixels
        delta_e, chroma, angle = np.empty((3, len(truth)))
        # Pieces that stay in cache are about twice as fast.
        for start in range(0, len(truth), _CHUNK_PIXELS):
            chunk = slice(start, start + _CHUNK_PIXELS)
            lab = srgb_to_lab(pixels[chunk])
            delta_e[chunk] = delta_e_2000_of_lab(lab, self._lab[:, chunk])
            chroma[chunk], angle[chunk] = np.hypot(*lab[1:]), angle_deg(pixels[chunk], truth[chunk])
        return Score(
            float(delta_e.mean()),
            float(np.mean((255 * (pixels - truth)) ** 2)),
            float(angle.mean()),
            float(chroma.mean()),
            float(delta_e[outside].mean()) if outside.any() else None,
        )


def match_exposure(pixels: Doubles, truth: Doubles) -> Doubles:
    """... x N x 3 sRGB under the one gain that gives it the truth's mean luminance."""
    linear = decode_srgb(pixels)
    luminance = np.maximum(linear.mean(axis=-2) @ SRGB_TO_XYZ[1], 1e-9)
    gain = decode_srgb(truth).mean(axis=0) @ SRGB_TO_XYZ[1] / luminance
    return encode_srgb(linear * np.asarray(gain)[..., None, None])


def summarise(values: Sequence[float]) -> dict[str, float]:
    lower, median, upper = np.percentile(values, (25, 50, 75)).tolist()
    trimean = (lower + 2 * median + upper) / 4
    return {"mean": float(np.mean(values)), "median": median, "trimean": trimean}
