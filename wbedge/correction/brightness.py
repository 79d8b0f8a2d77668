"""The one overall gain that RAW stills get."""

import math

import numpy as np

from wbedge.imaging.arrays import Bytes, to_eight_bits
from wbedge.imaging.colour import MID_GREY, SRGB_TO_XYZ, decode_srgb

_EXTRA_CLIPPED_SHARE = 0.008
"""Under the promised 1%, because only a sample of the pixels is counted."""
_LARGEST_GAIN = 32.0
_SAMPLE_PIXELS = 250_000
_LINEAR = decode_srgb(np.arange(257) / 255)


def gain_toward_mid_grey(picture: Bytes) -> float:
    """Brightens an sRGB picture's mean toward mid-grey while clipping at most 1% more of it."""
    # An odd step sees every site of the mosaic.
    step = math.isqrt(picture.size // (3 * _SAMPLE_PIXELS)) | 1
    red, green, blue = to_eight_bits(picture[::step, ::step]).reshape(-1, 3).T
    means = [
        np.bincount(codes, minlength=257) @ _LINEAR / len(codes) for codes in (red, green, blue)
    ]
    wanted = MID_GREY / max(float(SRGB_TO_XYZ[1] @ means), MID_GREY / _LARGEST_GAIN)
    peaks = np.bincount(np.maximum(np.maximum(red, green), blue), minlength=256)
    newly_clipped_from_top = np.cumsum(peaks[254::-1]) / len(red)
    must_stay = 254 - np.searchsorted(newly_clipped_from_top, _EXTRA_CLIPPED_SHARE, side="right")
    allowed = _LINEAR[254] / _LINEAR[max(int(must_stay), 0) + 1]
    return float(max(1.0, min(wanted, allowed)))
