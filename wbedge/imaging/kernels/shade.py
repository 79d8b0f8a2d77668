"""From a row's three planes of camera RGB to whole sRGB pixels."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper
from wbedge.imaging.kernels.pixel import (
    HALF,
    between,
    encode_srgb_exactly,
    matrix_of,
    to_byte,
    to_linear_srgb,
)
from wbedge.imaging.kernels.unpack import MARGIN, Samples


class RowGains(NamedTuple):
    """Three planes of gains above the row and three below, and how far between them it lies."""

    above: Floats
    below: Floats
    blend: float32


@helper
def balance_row(rgb: Floats, gains: RowGains, matrix: Floats, width: int) -> None:
    """To linear sRGB, in place. With the curve in the same loop, a pixel's chain of steps would be
    too long for the CPU to overlap with the next one's."""
    above, below, blend = gains
    scalars = matrix_of(matrix)
    red, green, blue = rgb[0, MARGIN:], rgb[1, MARGIN:], rgb[2, MARGIN:]
    for x in range(np.uintp((width + 15) // 16 * 16)):
        here = (
            between(above[0, x], below[0, x], blend),
            between(above[1, x], below[1, x], blend),
            between(above[2, x], below[2, x], blend),
        )
        red[x], green[x], blue[x] = to_linear_srgb((red[x], green[x], blue[x]), here, scalars)


@helper
def encode_bytes(rgb: Floats, flip: bool, codes: Bytes, out: Bytes) -> None:
    """`codes` is room for six planes: three encoded, and three mirrored."""
    width = len(out) // 3
    for channel in range(3):
        linear, encoded = rgb[channel, MARGIN:], codes[channel]
        for x in range((width + 15) // 16 * 16):
            encoded[x] = to_byte(linear[x])
        if flip:
            _reverse(encoded[:width], codes[3 + channel])
    plane = 3 if flip else 0
    first, second, third = codes[plane], codes[plane + 1], codes[plane + 2]
    for x in range(width):
        out[3 * x], out[3 * x + 1], out[3 * x + 2] = first[x], second[x], third[x]


@helper
def encode_words(rgb: Floats, flip: bool, out: Samples) -> None:
    width = len(out) // 3
    for x in range(width):
        for channel in range(3):
            encoded = encode_srgb_exactly(rgb[channel, MARGIN + (width - 1 - x if flip else x)])
            out[3 * x + channel] = np.int32(encoded * float32(65535) + HALF)


@helper
def _reverse(forward: Bytes, backward: Bytes) -> None:
    last = np.uintp(len(forward) - 1)
    for x in range(len(forward)):
        backward[x] = forward[last - np.uintp(x)]
