"""A small linear picture of the frame, from a sample of its rows."""

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats, Integers
from wbedge.imaging.kernels.compiler import helper, kernel
from wbedge.imaging.kernels.pixel import CLIP_LEVEL, ONE, ZERO, cell_span, sampled_row
from wbedge.imaging.kernels.rows import aligned_zeros, new_row_buffers, read_binned_row
from wbedge.imaging.kernels.unpack import MARGIN, Layout, PlainLayout, buffer_length


@kernel
def gather_thumbnail(
    frame: Bytes,
    layout: PlainLayout,
    levels: Floats,
    defects: Integers,
    size: int,
    rows_per_cell: int,
) -> tuple[Floats, int]:
    """4 x `size` x `size`: mean camera RGB with clipped pixels as black, and the unclipped share.

    A clipped pixel has lost its colour, and would tint its cell. Also returns the sample bits seen.
    """
    named = Layout(*layout)
    binning = 2 if named.is_bayer else 1
    height, width = named.height // binning, named.width // binning
    buffers = new_row_buffers(named.width, defects)
    length = buffer_length(width)
    sums = aligned_zeros(4 * length).reshape(4, length)
    thumbnail = np.empty((4, size, size), np.float32)
    bits = 0
    for cell in range(size):
        top, bottom = cell_span(cell, size, height)
        rows = min(rows_per_cell, bottom - top)
        sums[:] = 0
        for i in range(rows):
            y = sampled_row(top, bottom, i, rows)
            bits |= read_binned_row(frame, named, levels, y, binning, buffers)
            _add_unclipped(buffers.rgb, width, sums)
        _average_cells(sums, width, rows, thumbnail, cell)
    return thumbnail, bits


@helper
def _add_unclipped(rgb: Floats, width: int, sums: Floats) -> None:
    red, green, blue = rgb[0, MARGIN:], rgb[1, MARGIN:], rgb[2, MARGIN:]
    red_sum, green_sum, blue_sum, count = sums[0], sums[1], sums[2], sums[3]
    for x in range(width):
        keep = ONE if max(red[x], green[x], blue[x]) < CLIP_LEVEL else ZERO
        red_sum[x] += keep * red[x]
        green_sum[x] += keep * green[x]
        blue_sum[x] += keep * blue[x]
        count[x] += keep


@helper
def _average_cells(sums: Floats, width: int, rows: int, thumbnail: Floats, cell_row: int) -> None:
    size = thumbnail.shape[2]
    for cell in range(size):
        left, right = cell_span(cell, size, width)
        red, green, blue, count = ZERO, ZERO, ZERO, ZERO
        for x in range(np.uintp(left), np.uintp(right)):
            red, green = red + sums[0, x], green + sums[1, x]
            blue, count = blue + sums[2, x], count + sums[3, x]
        scale = ONE / float32(rows * (right - left))
        for plane, total in enumerate((red, green, blue, count)):
            thumbnail[plane, cell_row, cell] = max(total * scale, ZERO)
