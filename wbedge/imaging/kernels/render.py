"""The one pass over the full frame: unpack, demosaic, gains, highlights, matrix, curve."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats, Integers
from wbedge.imaging.kernels.compiler import helper, kernel
from wbedge.imaging.kernels.nodes import (
    gains_at_nodes,
    least,
    node_position,
    prepare_mosaic,
    spread,
)
from wbedge.imaging.kernels.pixel import CLIP_LEVEL
from wbedge.imaging.kernels.rows import (
    RowBuffers,
    aligned_zeros,
    new_row_buffers,
    read_binned_row,
    read_demosaiced_row,
)
from wbedge.imaging.kernels.shade import RowGains, balance_row, encode_bytes, encode_words
from wbedge.imaging.kernels.unpack import Layout, PlainLayout, buffer_length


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
    return _render_rows(
        frame,
        named,
        levels,
        View(*view),
        nodes,
        shading.size > 0,
        matrix,
        out,
        start,
        stop,
        scratch,
    )


@helper
def _render_rows(
    frame: Bytes,
    layout: Layout,
    levels: Floats,
    view: View,
    nodes: Floats,
    is_shaded: bool,
    matrix: Floats,
    out: Bytes,
    start: int,
    stop: int,
    scratch: tuple[RowBuffers, Floats, Bytes],
) -> int:
    height, width = len(out), layout.width // view.binning
    buffers, gain_rows, codes = scratch
    red_gain, blue_gain = prepare_mosaic(nodes, layout.red_row, layout.red_column, buffers.ceilings)
    lifts_all = bool(min(least(nodes[0]), least(nodes[2])) * CLIP_LEVEL < 1)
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
            for channel in range(0, 3, 1 if is_shaded else 2):
                spread(nodes[channel, node], width, gain_rows[node % 2, channel])
        spread_up_to = upper + 1
        top, bottom = node_position(upper, cells, height), node_position(upper + 1, cells, height)
        blend = float32((y + 0.5 - top) / (bottom - top))
        gains = RowGains(gain_rows[upper % 2], gain_rows[1 - upper % 2], blend)
        balance_row(buffers.rgb, gains, matrix, width, is_shaded, lifts_all)

        row = out[height - 1 - y if view.flip_rows else y]
        if len(row) == 3 * width:
            next_input = frame[min(y * view.binning + 3, layout.height - 1)]
            encode_bytes(buffers.rgb, view.flip_columns, codes, row, next_input)
        else:
            encode_words(buffers.rgb, view.flip_columns, row.view(np.uint16))
    return bits
