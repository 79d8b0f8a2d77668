"""Malvar, He and Cutler's (2004) linear demosaicing, one row at a time."""

from numpy import float32

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.compiler import helper
from wbedge.imaging.kernels.pixel import HALF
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
    one. The method adds one channel's detail to another, which is right only for balanced
    channels, so the frame's mean gains scale each correction.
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

    quarter, eighth = float32(0.25), float32(0.125)
    own_to_green = eighth * own_gain
    own_to_other = float32(0.1875) * own_gain / other_gain
    green_to_own, green_to_other = eighth / own_gain, eighth / other_gain
    for i in range((width // 2 + 16) // 16 * 16):
        colour, site = row_a[i + 1], row_b[i + 1]
        above_below_colour = up_a[i + 1] + down_a[i + 1]
        above_below_site = up_b[i + 1] + down_b[i + 1]

        ring_of_colour = row_a[i] + row_a[i + 2] + far_up_a[i + 1] + far_down_a[i + 1]
        detail = float32(4) * colour - ring_of_colour
        own[2 * i] = colour
        green[2 * i] = quarter * (row_b[i] + site + above_below_colour) + own_to_green * detail
        other[2 * i] = quarter * (up_b[i] + down_b[i] + above_below_site) + own_to_other * detail

        centre = float32(5) * site - (above_below_colour + up_a[i + 2] + down_a[i + 2])
        across, along = row_b[i] + row_b[i + 2], far_up_b[i + 1] + far_down_b[i + 1]
        detail_across, detail_along = centre - across + HALF * along, centre - along + HALF * across
        own[2 * i + 1] = HALF * (colour + row_a[i + 2]) + green_to_own * detail_across
        green[2 * i + 1] = site
        other[2 * i + 1] = HALF * above_below_site + green_to_other * detail_along
