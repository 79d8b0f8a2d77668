"""The one pass over the full frame: unpack, demosaic, gains, highlights, matrix, curve."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats, Integers
from wbedge.imaging.kernels.compiler import helper, kernel
from wbedge.imaging.kernels.nodes import gains_at_nodes, node_position, spread
from wbedge.imaging.kernels.pixel import ONE, balance
from wbedge.imaging.kernels.rows import (
    RowBuffers,
    aligned_zeros,
    new_row_buffers,
    read_binned_row,
    read_demosaiced_row,
)
from wbedge.imaging.kernels.store import store_bytes, store_words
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
    defects: Integers,
    view: tuple[int, bool, bool],
    field: Floats,
    shading: Floats,
    matrix: Floats,
    out: Bytes,
    start: int,
    stop: int,
) -> int:
    """Render rows `start` to `stop` (before any flip) as sRGB. Returns the sample bits seen.

    `out` has 3W bytes a row, or 6W for 16 bits.
    """
    named = Layout(*layout)
    length = buffer_length(named.width)
    gain_rows = aligned_zeros(6 * length).reshape(2, 3, length)
    scratch = new_row_buffers(named.width, defects), gain_rows, np.empty((6, length), np.uint8)
    nodes = gains_at_nodes(field, shading)
    return _render_rows(frame, named, levels, View(*view), nodes, matrix, out, start, stop, scratch)


@helper
def _render_rows(
    frame: Bytes,
    layout: Layout,
    levels: Floats,
    view: View,
    nodes: Floats,
    matrix: Floats,
    out: Bytes,
    start: int,
    stop: int,
    scratch: tuple[RowBuffers, Floats, Bytes],
) -> int:
    height, width = len(out), layout.width // view.binning
    buffers, gain_rows, codes = scratch
    green_gain = _inner_sum(nodes[1])
    red_gain, blue_gain = _inner_sum(nodes[0]) / green_gain, _inner_sum(nodes[2]) / green_gain
    if layout.is_bayer:
        # Whatever balances to more than white is clipped anyway. Clipping it before demosaicing
        # keeps the edge of a lamp from ringing in colour.
        red_row, red_column = layout.red_row, layout.red_column
        buffers.ceilings[red_row, red_column] = ONE / max(_least(nodes[0]), ONE)
        buffers.ceilings[1 - red_row, 1 - red_column] = ONE / max(_least(nodes[2]), ONE)
    cells = nodes.shape[1] - 2
    bits, spread_up_to = 0, -1
    for y in range(start, stop):
        if layout.is_bayer and view.binning == 1:
            is_first = y == start
            bits |= read_demosaiced_row(
                frame, layout, levels, y, is_first, red_gain, blue_gain, buffers
            )
        else:
            bits |= read_binned_row(frame, layout, levels, y, view.binning, buffers)

        upper = int((y + 0.5) * cells / height + 0.5)
        for node in range(max(upper, spread_up_to + 1), upper + 2):
            for channel in range(3):
                spread(nodes[channel, node], width, gain_rows[node % 2, channel])
        spread_up_to = upper + 1
        top, bottom = node_position(upper, cells, height), node_position(upper + 1, cells, height)
        blend = float32((y + 0.5 - top) / (bottom - top))
        _shade(buffers.rgb, gain_rows[upper % 2], gain_rows[1 - upper % 2], blend, matrix, width)

        row = out[height - 1 - y if view.flip_rows else y]
        if len(row) == 3 * width:
            store_bytes(buffers.rgb, view.flip_columns, codes, row)
        else:
            store_words(buffers.rgb, view.flip_columns, row.view(np.uint16))
    return bits


@helper
def _inner_sum(plane: Floats) -> float32:
    total = float32(0)
    for y in range(1, plane.shape[0] - 1):
        for x in range(1, plane.shape[1] - 1):
            total += plane[y, x]
    return total


@helper
def _least(plane: Floats) -> float32:
    least: float32 = plane[0, 0]
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            least = min(least, plane[y, x])
    return least


@helper
def _shade(
    rgb: Floats, above: Floats, below: Floats, blend: float32, matrix: Floats, width: int
) -> None:
    """From camera RGB to linear sRGB, in place."""
    reds, greens, blues = rgb[0, MARGIN:], rgb[1, MARGIN:], rgb[2, MARGIN:]
    red_above, green_above, blue_above = above[0], above[1], above[2]
    red_below, green_below, blue_below = below[0], below[1], below[2]
    m00, m01, m02 = matrix[0, 0], matrix[0, 1], matrix[0, 2]
    m10, m11, m12 = matrix[1, 0], matrix[1, 1], matrix[1, 2]
    m20, m21, m22 = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    for x in range((width + 15) // 16 * 16):
        red_gain = red_above[x] + blend * (red_below[x] - red_above[x])
        green_gain = green_above[x] + blend * (green_below[x] - green_above[x])
        blue_gain = blue_above[x] + blend * (blue_below[x] - blue_above[x])
        red, green, blue = balance(reds[x], greens[x], blues[x], red_gain, green_gain, blue_gain)
        reds[x] = m00 * red + m01 * green + m02 * blue
        greens[x] = m10 * red + m11 * green + m12 * blue
        blues[x] = m20 * red + m21 * green + m22 * blue
