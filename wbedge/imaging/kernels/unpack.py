"""From one row of bytes to linear samples."""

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
    """Room for `count` values, both margins, and a last vector that overruns."""
    return (count + 3 * MARGIN + 63) // 64 * 64


@helper
def unpack_row(row: Bytes, count: int, packing: int, samples: Samples) -> None:
    """A Bayer row's first `count` samples as 16-bit words. Row padding is never read."""
    if packing == WORD:
        words = row[: 2 * count].view(np.uint16)
        for i in range(count):
            samples[i] = words[i]
    elif packing == BYTE:
        for i in range(count):
            samples[i] = row[i]
    elif packing == MIPI10:
        for group in range((count + 3) // 4):
            low_bits = row[5 * group + 4]
            for i in range(4):
                samples[4 * group + i] = mipi10_sample(row[5 * group + i], low_bits, i)
    else:
        for group in range((count + 1) // 2):
            low_bits = row[3 * group + 2]
            for i in range(2):
                samples[2 * group + i] = mipi12_sample(row[3 * group + i], low_bits, i)


@kernel
def unpack_frame(frame: Bytes, layout: PlainLayout) -> Samples:
    named = Layout(*layout)
    samples = np.zeros((named.height, named.width + 4), np.uint16)
    for y in range(named.height):
        unpack_row(frame[y], named.width, named.packing, samples[y])
        for x in range(named.width):
            samples[y, x] >>= named.shift_bits
    return samples[:, : named.width]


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
