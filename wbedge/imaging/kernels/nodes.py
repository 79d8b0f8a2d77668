"""Gains on red, green and blue at the nodes of a grid, and their spreading along a row.

A side of n cells has n + 2 nodes: one at each cell's centre, and one at each edge of the frame.
"""

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.compiler import helper, kernel
from wbedge.imaging.kernels.pixel import ONE, between


@kernel
def gains_at_nodes(field: Floats, shading: Floats) -> Floats:
    """The 2 x h x w `field` of red and blue gains, held beyond its outer centres, times `shading`.

    `shading` is given at nodes, or is empty.
    """
    height, width = field.shape[1:]
    has_shading = shading.size > 0
    nodes = shading.copy() if has_shading else np.ones((3, height + 2, width + 2), np.float32)
    rows, columns = nodes.shape[1:]
    for row in range(rows):
        top, down = _cell_at((row - 0.5) / (rows - 2), height)
        for column in range(columns):
            left, across = _cell_at((column - 0.5) / (columns - 2), width)
            bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
            for channel in range(2):
                upper = between(field[channel, top, left], field[channel, top, right], across)
                lower = between(field[channel, bottom, left], field[channel, bottom, right], across)
                nodes[2 * channel, row, column] *= between(upper, lower, down)
    return nodes


@kernel
def prepare_mosaic(
    nodes: Floats, red_row: int, red_column: int, ceilings: Floats
) -> tuple[float32, float32]:
    """Lower red's and blue's `ceilings` in the 2x2 cell, and return their mean gains over green's.

    Whatever balances to more than white is clipped anyway. Clipping it before demosaicing keeps the
    edge of a lamp from ringing in colour.
    """
    ceilings[red_row, red_column] = ONE / max(least(nodes[0]), ONE)
    ceilings[1 - red_row, 1 - red_column] = ONE / max(least(nodes[2]), ONE)
    green = _inner_sum(nodes[1])
    return _inner_sum(nodes[0]) / green, _inner_sum(nodes[2]) / green


@helper
def _inner_sum(plane: Floats) -> float32:
    total = float32(0)
    for y in range(1, plane.shape[0] - 1):
        for x in range(1, plane.shape[1] - 1):
            total += plane[y, x]
    return total


@helper
def least(plane: Floats) -> float32:
    found: float32 = plane[0, 0]
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            found = min(found, plane[y, x])
    return found


@helper
def _cell_at(share: float, cells: int) -> tuple[int, float32]:
    position = min(max(share * cells - 0.5, 0.0), cells - 1.0)
    return int(position), float32(position - int(position))


@helper
def node_position(node: int, cells: int, pixels: int) -> float:
    return min(max(node - 0.5, 0.0), cells) * pixels / cells


@helper
def spread(values: Floats, width: int, row: Floats) -> None:
    """Interpolate linearly between one row's nodes."""
    cells = len(values) - 2
    begin = 0
    for left in range(cells + 1):
        start, stop = node_position(left, cells, width), node_position(left + 1, cells, width)
        end = min(int(stop + 0.5), width)
        slope = float32((values[left + 1] - values[left]) / (stop - start))
        first = float32(values[left] + slope * (begin + 0.5 - start))
        span = row[begin:]
        # Whole vectors: the next span overwrites what runs over.
        for x in range((end - begin + 15) // 16 * 16):
            span[x] = first + slope * float32(np.int32(x))
        begin = end
