"""From a row's three planes of camera RGB to whole sRGB pixels."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper, inlined
from wbedge.imaging.kernels.pixel import (
    HALF,
    Matrix,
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
def shade_to_bytes(
    rgb: Floats, gains: RowGains, matrix: Floats, flip: bool, codes: Bytes, out: Bytes
) -> None:
    """`codes` is room for six planes: three encoded, and three mirrored."""
    width = len(out) // 3
    _shade_planes(rgb, gains, matrix_of(matrix), width, codes[0], codes[1], codes[2])
    for channel in range(3 if flip else 0):
        _reverse(codes[channel, :width], codes[3 + channel])
    plane = 3 if flip else 0
    first, second, third = codes[plane], codes[plane + 1], codes[plane + 2]
    for x in range(width):
        out[3 * x], out[3 * x + 1], out[3 * x + 2] = first[x], second[x], third[x]


@helper
def shade_to_words(rgb: Floats, gains: RowGains, matrix: Floats, flip: bool, out: Samples) -> None:
    width = len(out) // 3
    for x in range(width):
        linear = _shade(rgb, gains, matrix_of(matrix), np.uintp(width - 1 - x if flip else x))
        for channel in range(3):
            encoded = encode_srgb_exactly(linear[channel])
            out[3 * x + channel] = np.int32(encoded * float32(65535) + HALF)


@helper
def _shade_planes(
    rgb: Floats,
    gains: RowGains,
    matrix: Matrix,
    width: int,
    first: Bytes,
    second: Bytes,
    third: Bytes,
) -> None:
    for x in range(np.uintp((width + 15) // 16 * 16)):
        red, green, blue = _shade(rgb, gains, matrix, x)
        first[x], second[x], third[x] = to_byte(red), to_byte(green), to_byte(blue)


@inlined
def _shade(
    rgb: Floats, gains: RowGains, matrix: Matrix, x: int | np.uintp
) -> tuple[float32, float32, float32]:
    above, below, blend = gains
    at = np.uintp(MARGIN) + x
    return to_linear_srgb(
        (rgb[0, at], rgb[1, at], rgb[2, at]),
        (
            between(above[0, x], below[0, x], blend),
            between(above[1, x], below[1, x], blend),
            between(above[2, x], below[2, x], blend),
        ),
        matrix,
    )


@helper
def _reverse(forward: Bytes, backward: Bytes) -> None:
    last = np.uintp(len(forward) - 1)
    for x in range(len(forward)):
        backward[x] = forward[last - np.uintp(x)]
