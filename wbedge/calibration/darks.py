"""Black levels and hot pixels, from frames with no light."""

from collections.abc import Sequence

import numpy as np

from wbedge.calibration.shots import Shot
from wbedge.errors import InputError
from wbedge.imaging.arrays import Integers
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.lens import MOST_HOT_PIXELS
from wbedge.imaging.sensor import BlackLevels

_HIGHEST_BLACK = 0.15
_MOST_UNEVENNESS = 0.01
_HOT_SIGMAS, _LEAST_HOT = 8, 0.02
"""A hot pixel is both far outside the noise and bright enough to see. Shares are of white."""
_MOST_HOT_SHARE = 0.005


def measure_darks(shots: Sequence[Shot]) -> tuple[BlackLevels, Integers]:
    """The levels by site, and N x 2 columns and rows in the frame. A hot pixel is hot in all."""
    format = shots[0].still.format
    if not format.is_bayer:
        raise InputError(f"{shots[0].name} is not a Bayer mosaic; leave out --dark")
    red = format.pattern.index("R")
    levels, is_hot = np.zeros(4), np.ones((format.height, format.width), bool)
    for shot in shots:
        samples = FramePass(shot.still.format).samples(shot.still.rows)
        for site in range(4):
            row, column = divmod(red ^ site, 2)
            plane = samples[row::2, column::2]
            black, threshold = _black_of(plane, format.white, shot.name)
            levels[site] += black / len(shots)
            is_hot[row::2, column::2] &= plane > threshold
    if (count := int(is_hot.sum())) > min(_MOST_HOT_SHARE * is_hot.size + 16, MOST_HOT_PIXELS):
        raise _not_dark(shots[0].name, f"{count} pixels stand out")
    red_level, green_red, green_blue, blue = levels.round(2).tolist()
    return (red_level, green_red, green_blue, blue), np.argwhere(is_hot)[:, ::-1].astype(np.int32)


def _black_of(plane: np.ndarray, white: float, name: str) -> tuple[float, float]:
    """One site's level, and the value above which a sample is hot."""
    median, upper = np.quantile(plane, (0.5, 0.977))
    blocks = [
        np.array_split(band, min(8, plane.shape[1]), 1)
        for band in np.array_split(plane, min(8, len(plane)))
    ]
    unevenness = np.ptp([np.median(block) for band in blocks for block in band])
    if median > _HIGHEST_BLACK * white or unevenness > max(_MOST_UNEVENNESS * white, 2):
        raise _not_dark(name, "light shows in it")
    threshold = median + max(_HOT_SIGMAS * (upper - median) / 2, _LEAST_HOT * white)
    return float(plane[plane <= threshold].mean()), float(threshold)


def _not_dark(name: str, reason: str) -> InputError:
    return InputError(f"{name} is no dark frame: {reason}. Reshoot it with the lens covered")
