"""From a row's three planes of linear sRGB to whole, encoded pixels."""

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper
from wbedge.imaging.kernels.pixel import HALF, encode_srgb, encode_srgb_exactly
from wbedge.imaging.kernels.unpack import MARGIN, Samples


@helper
def store_bytes(rgb: Floats, flip: bool, codes: Bytes, out: Bytes) -> None:
    """`codes` is room for six planes: three encoded, and three mirrored."""
    width = len(out) // 3
    for channel in range(3):
        _encode(rgb[channel, MARGIN:], width, codes[channel])
        if flip:
            _reverse(codes[channel, :width], codes[3 + channel])
    plane = 3 if flip else 0
    first, second, third = codes[plane], codes[plane + 1], codes[plane + 2]
    for x in range(width):
        out[3 * x], out[3 * x + 1], out[3 * x + 2] = first[x], second[x], third[x]


@helper
def store_words(rgb: Floats, flip: bool, out: Samples) -> None:
    width = len(out) // 3
    for x in range(width):
        source = MARGIN + (width - 1 - x if flip else x)
        for channel in range(3):
            encoded = encode_srgb_exactly(rgb[channel, source])
            out[3 * x + channel] = np.int32(encoded * float32(65535) + HALF)


@helper
def _encode(linear: Floats, width: int, codes: Bytes) -> None:
    for x in range((width + 15) // 16 * 16):
        codes[x] = np.int32(encode_srgb(linear[x]) * float32(255) + HALF)


@helper
def _reverse(forward: Bytes, backward: Bytes) -> None:
    last = np.uintp(len(forward) - 1)
    for x in range(len(forward)):
        backward[x] = forward[last - np.uintp(x)]
