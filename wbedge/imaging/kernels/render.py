"""The one pass over the full frame: unpack, demosaic, gains, highlights, matrix, curve."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper, kernel
from wbedge.imaging.kernels.pixel import HALF, ONE, balance, encode_srgb
from wbedge.imaging.kernels.rows import (
    RowBuffers,
    aligned_zeros,
    new_row_buffers,
    read_binned_row,
    read_demosaiced_row,
)
from wbedge.imaging.kernels.unpack import MARGIN, Layout, PlainLayout, buffer_length


class View(NamedTuple):
    """How the output relates to the frame."""

    binning: int
    flip_columns: bool
    flip_rows: bool


@kernel
def render_rows(
    frame: Bytes,
    layout: PlainLayout,
    levels: Floats,
    view: tuple[int, bool, bool],
    gains: Floats,
    matrix: Floats,
    out: Bytes,
    start: int,
    stop: int,
) -> int:
    """Render rows `start` to `stop` (before any flip) into H x 3W bytes of sRGB.

    `gains` is 2 x h x w, red then blue, spread bilinearly over the frame. Returns the sample
    bits seen.
    """
    named = Layout(*layout)
    length = buffer_length(named.width)
    gain_rows = aligned_zeros(4 * length).reshape(2, 2, length)
    scratch = new_row_buffers(named.width), gain_rows, np.empty((6, length), np.uint8)
    return _render_rows(frame, named, levels, View(*view), gains, matrix, out, start, stop, scratch)


@helper
def _render_rows(
    frame: Bytes,
    layout: Layout,
    levels: Floats,
    view: View,
    gains: Floats,
    matrix: Floats,
    out: Bytes,
    start: int,
    stop: int,
    scratch: tuple[RowBuffers, Floats, Bytes],
) -> int:
    height, width = out.shape[0], out.shape[1] // 3
    buffers, gain_rows, codes = scratch
    red_gain, blue_gain = _mean(gains[0]), _mean(gains[1])
    if layout.is_bayer:
        # Whatever balances to more than white is clipped anyway. Clipping it before demosaicing
        # keeps the edge of a lamp from ringing in colour.
        buffers.ceilings[layout.red_row, layout.red_column] = ONE / max(_least(gains[0]), ONE)
        buffers.ceilings[1 - layout.red_row, 1 - layout.red_column] = ONE / max(
            _least(gains[1]), ONE
        )
    cells = gains.shape[1]
    bits, spread_up_to = 0, -1
    for y in range(start, stop):
        if layout.is_bayer and view.binning == 1:
            is_first = y == start
            bits |= read_demosaiced_row(
                frame, layout, levels, y, is_first, red_gain, blue_gain, buffers
            )
        else:
            bits |= read_binned_row(frame, layout, levels, y, view.binning, buffers)

        position = min(max((y + 0.5) * cells / height - 0.5, 0.0), cells - 1.0)
        upper = int(position)
        for cell in range(max(upper, spread_up_to + 1), upper + 2):
            for channel in range(2):
                _spread(gains[channel, min(cell, cells - 1)], width, gain_rows[cell % 2, channel])
        spread_up_to = upper + 1

        above, below = gain_rows[upper % 2], gain_rows[1 - upper % 2]
        _shade(buffers.rgb, above, below, float32(position - upper), matrix, width, codes)
        _interleave(codes, view.flip_columns, out[height - 1 - y if view.flip_rows else y])
    return bits


@helper
def _mean(plane: Floats) -> float32:
    total = float32(0)
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            total += plane[y, x]
    return total / float32(plane.size)


@helper
def _least(plane: Floats) -> float32:
    least: float32 = plane[0, 0]
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            least = min(least, plane[y, x])
    return least


@helper
def _spread(cells: Floats, width: int, row: Floats) -> None:
    """Interpolate linearly between cell centres, holding the ends."""
    count = len(cells)
    cell_width = width / count
    begin = 0
    for right in range(count + 1):
        end = min(int((right + 0.5) * cell_width + 0.5), width)
        left_value, right_value = cells[max(right - 1, 0)], cells[min(right, count - 1)]
        slope = float32((right_value - left_value) / cell_width)
        first = float32(left_value + slope * (begin + 0.5 - (right - 0.5) * cell_width))
        span = row[begin:end]
        for x in range(len(span)):
            span[x] = first + slope * float32(np.int32(x))
        begin = end


@helper
def _shade(
    rgb: Floats,
    above: Floats,
    below: Floats,
    blend: float32,
    matrix: Floats,
    width: int,
    codes: Bytes,
) -> None:
    reds, greens, blues = rgb[0, MARGIN:], rgb[1, MARGIN:], rgb[2, MARGIN:]
    red_above, blue_above, red_below, blue_below = above[0], above[1], below[0], below[1]
    first, second, third = codes[0], codes[1], codes[2]
    m00, m01, m02 = matrix[0, 0], matrix[0, 1], matrix[0, 2]
    m10, m11, m12 = matrix[1, 0], matrix[1, 1], matrix[1, 2]
    m20, m21, m22 = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    for x in range((width + 15) // 16 * 16):
        red_gain = red_above[x] + blend * (red_below[x] - red_above[x])
        blue_gain = blue_above[x] + blend * (blue_below[x] - blue_above[x])
        red, green, blue = balance(reds[x], greens[x], blues[x], red_gain, blue_gain)
        first[x] = _code(m00 * red + m01 * green + m02 * blue)
        second[x] = _code(m10 * red + m11 * green + m12 * blue)
        third[x] = _code(m20 * red + m21 * green + m22 * blue)


@helper
def _code(linear: float32) -> np.int32:
    return np.int32(encode_srgb(linear) * float32(255) + HALF)


@helper
def _interleave(codes: Bytes, flip: bool, out: Bytes) -> None:
    """Planes 0 to 2 of `codes` become whole pixels; planes 3 to 5 are room to mirror them."""
    width = len(out) // 3
    if flip:
        for channel in range(3):
            _reverse(codes[channel, :width], codes[3 + channel])
    plane = 3 if flip else 0
    first, second, third = codes[plane], codes[plane + 1], codes[plane + 2]
    for x in range(width):
        out[3 * x], out[3 * x + 1], out[3 * x + 2] = first[x], second[x], third[x]


@helper
def _reverse(forward: Bytes, backward: Bytes) -> None:
    last = np.uintp(len(forward) - 1)
    for x in range(len(forward)):
        backward[x] = forward[last - np.uintp(x)]
