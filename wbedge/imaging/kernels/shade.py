"""From a row's three planes of camera RGB to whole sRGB pixels."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper, inlined
from wbedge.imaging.kernels.pixel import (
    HALF,
    ONE,
    between,
    encode_srgb_exactly,
    matrix_of,
    to_byte,
    to_linear_srgb,
)
from wbedge.imaging.kernels.prefetch import CACHE_LINE, prefetch
from wbedge.imaging.kernels.unpack import MARGIN, Samples


class RowGains(NamedTuple):
    """Three planes of gains above the row and three below, and how far between them it lies."""

    above: Floats
    below: Floats
    blend: float32


@helper
def balance_row(
    rgb: Floats, gains: RowGains, matrix: Floats, width: int, is_shaded: bool, lifts_all: bool
) -> None:
    """To linear sRGB, in place. Green has a gain only if the frame `is_shaded`."""
    # Constants give each case a loop of its own, without the steps that would change nothing.
    if is_shaded and lifts_all:
        _balance(rgb, gains, matrix, width, True, True)
    elif is_shaded:
        _balance(rgb, gains, matrix, width, True, False)
    elif lifts_all:
        _balance(rgb, gains, matrix, width, False, True)
    else:
        _balance(rgb, gains, matrix, width, False, False)


@inlined
def _balance(
    rgb: Floats, gains: RowGains, matrix: Floats, width: int, is_shaded: bool, lifts_all: bool
) -> None:
    """With the curve in this loop too, a pixel's chain of steps would be too long for the CPU to
    overlap with the next one's."""
    above, below, blend = gains
    scalars = matrix_of(matrix)
    red, green, blue = rgb[0, MARGIN:], rgb[1, MARGIN:], rgb[2, MARGIN:]
    for x in range(np.uintp((width + 15) // 16 * 16)):
        here = (
            between(above[0, x], below[0, x], blend),
            between(above[1, x], below[1, x], blend) if is_shaded else ONE,
            between(above[2, x], below[2, x], blend),
        )
        camera = red[x], green[x], blue[x]
        red[x], green[x], blue[x] = to_linear_srgb(camera, here, scalars, lifts_all)


@helper
def encode_bytes(rgb: Floats, flip: bool, codes: Bytes, out: Bytes, next_input: Bytes) -> None:
    """`codes` is room for six planes: three encoded, and three mirrored.

    The curve leaves memory idle, so `out` and `next_input` are fetched a line at a time meanwhile.
    """
    width = len(out) // 3
    for channel in range(3):
        linear, encoded = rgb[channel, MARGIN:], codes[channel]
        for start in range(0, width, CACHE_LINE):
            prefetch(out, channel * width + start)
            prefetch(next_input, channel * width + start)
            for step in range(CACHE_LINE):
                encoded[np.uintp(start + step)] = to_byte(linear[np.uintp(start + step)])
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
