"""Rows of linear camera RGB from any frame layout: demosaiced, binned or decoded."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats, Integers
from wbedge.imaging.kernels.compiler import allocating_helper, helper
from wbedge.imaging.kernels.demosaic import RING_ROWS, demosaic_row
from wbedge.imaging.kernels.pixel import HALF
from wbedge.imaging.kernels.unpack import (
    MARGIN,
    WORD,
    Layout,
    Samples,
    buffer_length,
    split_bayer_row,
    unpack_row,
)
from wbedge.imaging.kernels.whole_pixels import read_pixel_row


class RowBuffers(NamedTuple):
    """Small enough to stay in cache while a frame streams through."""

    samples: Samples
    ceilings: Floats
    """The most that each site of the 2x2 cell may read: white, unless a caller lowers it."""
    ring: Floats
    rgb: Floats
    """The finished row: three planes, each starting at `MARGIN`."""
    spare_rgb: Floats
    defects: Integers
    """N x 4, by row: a hot pixel's row and column, and two sound columns to replace it from."""


@allocating_helper
def aligned_zeros(count: int) -> Floats:
    """Vector loads that straddle cache lines cost twice as much."""
    spare = np.zeros(count + 16, np.float32)
    start = -(np.intp(spare.ctypes.data) // 4) % 16
    return spare[start : start + count]


@allocating_helper
def new_row_buffers(width: int, defects: Integers) -> RowBuffers:
    half, whole = buffer_length(width // 2), buffer_length(width)
    return RowBuffers(
        np.empty(3 * whole, np.uint16),
        np.ones((2, 2), np.float32),
        aligned_zeros(RING_ROWS * 2 * half).reshape(RING_ROWS, 2, half),
        aligned_zeros(3 * whole).reshape(3, whole),
        aligned_zeros(3 * whole).reshape(3, whole),
        defects,
    )


@helper
def read_demosaiced_row(
    frame: Bytes,
    layout: Layout,
    levels: Floats,
    y: int,
    is_first: bool,
    red_gain: float32,
    blue_gain: float32,
    buffers: RowBuffers,
) -> int:
    """Rows must be read in order, from one marked `is_first`. Returns the sample bits seen."""
    bits = 0
    for row in range(y - 2 if is_first else y + 2, y + 3):
        bits |= _load_bayer_row(frame, layout, levels, row, buffers)
    is_red = y % 2 == layout.red_row
    own, other = (0, 2) if is_red else (2, 0)
    own_gain, other_gain = (red_gain, blue_gain) if is_red else (blue_gain, red_gain)
    column = layout.red_column if is_red else 1 - layout.red_column
    rgb = buffers.rgb
    demosaic_row(
        buffers.ring, y, layout.width, column, own_gain, other_gain, rgb[own], rgb[1], rgb[other]
    )
    return bits


@helper
def read_binned_row(
    frame: Bytes, layout: Layout, levels: Floats, y: int, binning: int, buffers: RowBuffers
) -> int:
    """Row `y` of the means of `binning` x `binning` pixels. Returns the sample bits seen."""
    step = 2 if layout.is_bayer else 1
    count, group = layout.width // step, binning // step
    rgb = buffers.rgb
    if layout.is_bayer:
        rgb[:, : MARGIN + count] = 0
    bits = 0
    for row in range(y * binning, (y + 1) * binning, step):
        if layout.is_bayer:
            bits |= _load_bayer_row(frame, layout, levels, row, buffers)
            bits |= _load_bayer_row(frame, layout, levels, row + 1, buffers)
            _add_quads(buffers.ring, row, layout, rgb)
        elif row == y * binning:
            read_pixel_row(frame, layout, levels, row, buffers.samples, rgb)
        else:
            read_pixel_row(frame, layout, levels, row, buffers.samples, buffers.spare_rgb)
            _add_row(buffers.spare_rgb, rgb)
    if group > 1:
        for channel in range(3):
            _average_neighbours(rgb[channel, MARGIN:], count // group, group)
    return bits


@helper
def _load_bayer_row(
    frame: Bytes, layout: Layout, levels: Floats, y: int, buffers: RowBuffers
) -> int:
    last = layout.height - 1
    mirrored = last - abs(last - abs(y))
    defect = _first_defect(buffers.defects, mirrored)
    is_sound = defect == len(buffers.defects) or buffers.defects[defect, 0] != mirrored
    if layout.packing == WORD and is_sound:
        samples = frame[mirrored, : 2 * layout.width].view(np.uint16)
    else:
        unpack_row(frame[mirrored], layout.width, layout.packing, buffers.samples)
        samples = buffers.samples[: layout.width]
        _mend(samples, buffers.defects[defect:], mirrored)
    ceilings, planes = buffers.ceilings[y % 2], buffers.ring[y % RING_ROWS]
    return split_bayer_row(samples, layout.shift_bits, levels[y % 2], ceilings, planes)


@helper
def _first_defect(defects: Integers, y: int) -> int:
    """In row `y` or below."""
    low, high = 0, len(defects)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if defects[middle, 0] < y else (low, middle)
    return low


@helper
def _mend(samples: Samples, defects: Integers, y: int) -> None:
    for i in range(len(defects)):
        if defects[i, 0] != y:
            return
        samples[defects[i, 1]] = (samples[defects[i, 2]] + samples[defects[i, 3]]) // 2


@helper
def _add_quads(ring: Floats, top: int, layout: Layout, rgb: Floats) -> None:
    red_row = ring[(top + layout.red_row) % RING_ROWS]
    blue_row = ring[(top + 1 - layout.red_row) % RING_ROWS]
    left, right = layout.red_column, 1 - layout.red_column
    reds, greens_by_red = red_row[left, MARGIN:], red_row[right, MARGIN:]
    greens_by_blue, blues = blue_row[left, MARGIN:], blue_row[right, MARGIN:]
    red, green, blue = rgb[0, MARGIN:], rgb[1, MARGIN:], rgb[2, MARGIN:]
    for x in range(layout.width // 2):
        red[x] += reds[x]
        green[x] += HALF * (greens_by_red[x] + greens_by_blue[x])
        blue[x] += blues[x]


@helper
def _add_row(rgb: Floats, sums: Floats) -> None:
    for channel in range(3):
        for x in range(rgb.shape[1]):
            sums[channel, x] += rgb[channel, x]


@helper
def _average_neighbours(sums: Floats, count: int, group: int) -> None:
    scale = float32(1 / (group * group))
    for x in range(count):
        total = float32(0)
        for i in range(group):
            total += sums[np.uintp(group * x + i)]
        sums[x] = total * scale
