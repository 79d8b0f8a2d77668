"""Malvar, He and Cutler's (2004) linear demosaicing, one row at a time."""

from numpy import float32

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.compiler import helper
from wbedge.imaging.kernels.pixel import at_colour_site, at_green_site, detail_shares
from wbedge.imaging.kernels.unpack import MARGIN

RING_ROWS = 5


@helper
def demosaic_row(
    ring: Floats,
    y: int,
    width: int,
    colour_column: int,
    own_gain: float32,
    other_gain: float32,
    own: Floats,
    green: Floats,
    other: Floats,
) -> None:
    """Fill three row buffers from rows y - 2 to y + 2, found at `ring[row % RING_ROWS]`.

    `own` is the colour that this row samples, first at `colour_column`; `other` is the opposite
    one.
    """
    # Pixels go in pairs, colour then green. A row that starts with green starts one pixel early.
    first, second = colour_column, 1 - colour_column
    first_start, second_start = MARGIN - 1 - colour_column, MARGIN - 1
    far_up_a = ring[(y + 3) % RING_ROWS, first, first_start:]
    far_up_b = ring[(y + 3) % RING_ROWS, second, second_start:]
    up_a = ring[(y + 4) % RING_ROWS, first, first_start:]
    up_b = ring[(y + 4) % RING_ROWS, second, second_start:]
    row_a = ring[y % RING_ROWS, first, first_start:]
    row_b = ring[y % RING_ROWS, second, second_start:]
    down_a = ring[(y + 1) % RING_ROWS, first, first_start:]
    down_b = ring[(y + 1) % RING_ROWS, second, second_start:]
    far_down_a = ring[(y + 2) % RING_ROWS, first, first_start:]
    far_down_b = ring[(y + 2) % RING_ROWS, second, second_start:]
    start = MARGIN - colour_column
    own, green, other = own[start:], green[start:], other[start:]

    shares = detail_shares(own_gain, other_gain)
    for i in range((width // 2 + 16) // 16 * 16):
        colour, site = row_a[i + 1], row_b[i + 1]
        above_below_colour = up_a[i + 1] + down_a[i + 1]
        above_below_site = up_b[i + 1] + down_b[i + 1]
        own[2 * i] = colour
        green[2 * i], other[2 * i] = at_colour_site(
            colour,
            row_b[i] + site + above_below_colour,
            up_b[i] + down_b[i] + above_below_site,
            row_a[i] + row_a[i + 2] + far_up_a[i + 1] + far_down_a[i + 1],
            shares,
        )
        green[2 * i + 1] = site
        own[2 * i + 1], other[2 * i + 1] = at_green_site(
            site,
            (colour + row_a[i + 2], above_below_site),
            above_below_colour + up_a[i + 2] + down_a[i + 2],
            (row_b[i] + row_b[i + 2], far_up_b[i + 1] + far_down_b[i + 1]),
            shares,
        )
