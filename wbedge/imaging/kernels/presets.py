"""From a linear thumbnail to the network's input."""

import math

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.compiler import kernel
from wbedge.imaging.kernels.pixel import ONE, ZERO, encode_srgb

_LINEAR_LEVEL = float32(0.18)
_COMPRESSION_KNEE = float32(3)
_DARKEST_LEVEL = float32(1e-6)


@kernel
def expose(thumbnail: Floats, gains: Floats, compress: bool) -> Floats:
    """Balance 3 x N camera RGB with `gains` and remove its exposure, keeping each pixel's hue."""
    count = thumbnail.shape[1]
    peaks = np.empty(count, np.float32)
    root_sum, lit = ZERO, ZERO
    for i in range(count):
        peaks[i] = max(
            thumbnail[0, i] * gains[0], thumbnail[1, i] * gains[1], thumbnail[2, i] * gains[2]
        )
        if peaks[i] > 0:
            root_sum += float32(math.sqrt(peaks[i]))
            lit += ONE
    mean_root = root_sum / max(lit, ONE)
    level = max(mean_root * mean_root, _DARKEST_LEVEL)
    exposed = np.empty((3, count), np.float32)
    for channel in range(3):
        for i in range(count):
            divisor = peaks[i] + _COMPRESSION_KNEE * level if compress else level / _LINEAR_LEVEL
            exposed[channel, i] = thumbnail[channel, i] * gains[channel] / divisor
    return exposed


@kernel
def render_presets(exposed: Floats, matrix: Floats) -> Floats:
    """Multiply 3 x N linear RGB by a 15 x 3 matrix and encode it as sRGB."""
    presets = np.empty((len(matrix), exposed.shape[1]), np.float32)
    red, green, blue = exposed[0], exposed[1], exposed[2]
    for channel in range(len(matrix)):
        from_red, from_green, from_blue = matrix[channel, 0], matrix[channel, 1], matrix[channel, 2]
        out = presets[channel]
        for i in range(len(out)):
            out[i] = encode_srgb(from_red * red[i] + from_green * green[i] + from_blue * blue[i])
    return presets
