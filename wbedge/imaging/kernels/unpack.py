"""From one row of bytes to linear samples."""

import inspect
from typing import NamedTuple

import numpy as np
from numpy import uint16
from numpy.typing import NDArray

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper, kernel
from wbedge.imaging.kernels.pixel import mipi10_sample, mipi12_sample, to_linear

Samples = NDArray[np.uint16]

BYTE, WORD, MIPI10, MIPI12, YUYV, UYVY, NV12 = range(7)

MARGIN = 16
"""Floats before a row buffer's first pixel: room for mirrored borders, and still aligned."""

_MIPI10_GROUP = np.dtype([("highs", np.uint32), ("lows", np.uint8)])
_MIPI10_LOWS = np.array(
    [inspect.unwrap(mipi10_sample)(0, lows, place) for lows in range(256) for place in range(4)],
    np.uint16,
).view(np.uint64)
"""For each byte of low bits, what it adds to its four samples."""


class Layout(NamedTuple):
    """A `FrameFormat` as plain numbers."""

    width: int
    height: int
    packing: int
    shift_bits: int
    is_bayer: bool
    is_srgb: bool
    red_row: int
    red_column: int
    """Where red lies in the first 2x2 cell."""


PlainLayout = tuple[int, int, int, int, bool, bool, int, int]
"""How kernels receive a `Layout`: Numba recognises a plain tuple faster."""


@helper
def buffer_length(count: int) -> int:
    """Room for `count` values, the margin, and a last loop that overruns. It is an odd number
    of cache lines, or at some widths every buffer would compete for the same few sets."""
    return ((count + MARGIN + 64 + 15) // 16 | 1) * 16


@helper
def unpack_row(row: Bytes, count: int, packing: int, samples: Samples) -> None:
    """A Bayer row's first `count` samples as 16-bit words. Row padding is never read.

    `samples` must have room for twice as many.
    """
    if packing == WORD:
        words = row[: 2 * count].view(np.uint16)
        for i in range(count):
            samples[i] = words[i]
    elif packing == BYTE:
        for i in range(count):
            samples[i] = row[i]
    elif packing == MIPI10:
        _unpack_mipi10(row, (count + 3) // 4, samples)
    else:
        for group in range((count + 1) // 2):
            low_bits = row[3 * group + 2]
            for i in range(2):
                samples[2 * group + i] = mipi12_sample(row[3 * group + i], low_bits, i)


@helper
def _unpack_mipi10(row: Bytes, count: int, samples: Samples) -> None:
    """Vectors cannot step by five bytes, so whole words first sort the high bits from the low."""
    groups = row[: 5 * count].view(_MIPI10_GROUP)
    lows, highs = samples[: 4 * count].view(np.uint64), samples[4 * count : 6 * count]
    high_words, high_bytes = highs.view(np.uint32), highs.view(np.uint8)
    for i in range(count):
        high_words[i], lows[i] = groups[i]["highs"], _MIPI10_LOWS[groups[i]["lows"]]
    for i in range(4 * count):
        samples[i] |= mipi10_sample(high_bytes[i], 0, 0)


@kernel
def unpack_frame(frame: Bytes, layout: PlainLayout) -> Samples:
    named = Layout(*layout)
    samples = np.empty((named.height, named.width), np.uint16)
    row = np.empty(2 * buffer_length(named.width), np.uint16)
    for y in range(named.height):
        unpack_row(frame[y], named.width, named.packing, row)
        for x in range(named.width):
            samples[y, x] = row[x] >> named.shift_bits
    return samples


@helper
def split_bayer_row(
    samples: Samples, shift_bits: int, levels: Floats, ceilings: Floats, planes: Floats
) -> int:
    """Even columns to `planes[0]` and odd to `planes[1]`, from black 0 to white 1.

    `levels` holds the even columns' scale and offset, then the odd ones'; `ceilings` the most
    that each may come to. Two mirrored columns are added on each side. Returns every bit that was
    set in any sample.
    """
    width = len(samples)
    even, odd = planes[0, MARGIN:], planes[1, MARGIN:]
    even_scale, even_offset, odd_scale, odd_offset = levels[0], levels[1], levels[2], levels[3]
    even_ceiling, odd_ceiling = ceilings[0], ceilings[1]
    shift = np.uint32(shift_bits & 15)
    pairs = samples[: width // 2 * 2].view(np.uint32)
    bits = np.uint32(0)
    for i in range(len(pairs)):
        pair = pairs[i]
        bits = np.uint32(bits | pair)
        even[i] = to_linear(uint16(pair) >> shift, even_scale, even_offset, even_ceiling)
        odd[i] = to_linear(pair >> 16 >> shift, odd_scale, odd_offset, odd_ceiling)
    if width % 2:
        bits = np.uint32(bits | samples[-1])
        even[width // 2] = to_linear(samples[-1] >> shift, even_scale, even_offset, even_ceiling)
    planes[0, MARGIN - 1], planes[1, MARGIN - 1] = even[1], odd[0]
    for column in range(width, width + 2):
        mirrored = 2 * (width - 1) - column
        planes[column % 2, MARGIN + column // 2] = planes[column % 2, MARGIN + mirrored // 2]
    return int(uint16(bits | bits >> 16)) >> shift_bits
