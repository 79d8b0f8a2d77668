"""What happens to one pixel, on a CPU or a GPU. A float64 constant would slow both."""

import math

from numpy import float32, int32, integer

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.compiler import helper, inlined

Pair = tuple[float32, float32]
Shares = tuple[float32, float32, float32, float32]
Triple = tuple[float32, float32, float32]
Matrix = tuple[Triple, Triple, Triple]

ZERO = float32(0)
HALF = float32(0.5)
ONE = float32(1)

CLIP_LEVEL = float32(0.97)
"""Share of the white level from which a sample counts as clipped: sensors stop a little short."""

_HIGHLIGHT_SLOPE = float32(8)


@helper
def clamp(value: float32) -> float32:
    return min(max(value, ZERO), ONE)


@inlined
def _srgb_curve(linear: float32, white: float32, offset: float32) -> float32:
    """`offset` plus the curve from 0 to `white`, within 0.17 of an 8-bit code, and still rising
    outside that. A table would need a gather, which is slow."""
    above_toe = max(linear, float32(0.0031308))
    # A cubic in the root, arranged so that only its last step waits for the root.
    odd = float32(0.1281546) * white * above_toe + float32(1.2634797) * white
    even = float32(-0.3756340) * white * above_toe + (float32(-0.0145652) * white + offset)
    curve = odd * float32(math.sqrt(above_toe - float32(0.0012))) + even
    return min(float32(12.92) * white * linear + offset, curve)


@helper
def encode_srgb(linear: float32) -> float32:
    return clamp(_srgb_curve(linear, ONE, ZERO))


@helper
def decode_srgb(encoded: float32) -> float32:
    """The inverse curve, within 0.06 of a code."""
    encoded = clamp(encoded)
    curve = float32(-0.1168251) * encoded + float32(0.5265637)
    curve = curve * encoded + float32(0.5603472)
    curve = curve * encoded + float32(0.0284082)
    curve = curve * encoded + float32(0.0010461)
    return encoded * float32(1 / 12.92) if encoded < float32(0.04045) else curve


@helper
def encode_srgb_exactly(linear: float32) -> float32:
    linear = clamp(linear)
    if linear < float32(0.0031308):
        return float32(12.92) * linear
    return float32(float32(1.055) * linear ** float32(1 / 2.4) - float32(0.055))


@helper
def decode_srgb_exactly(encoded: float32) -> float32:
    encoded = clamp(encoded)
    if encoded <= float32(0.04045):
        return encoded / float32(12.92)
    return float32(((encoded + float32(0.055)) / float32(1.055)) ** float32(2.4))


@helper
def to_byte(linear: float32) -> int32:
    """Clamping whole numbers is free on a CPU, which saturates as it narrows them."""
    return min(max(int32(_srgb_curve(linear, float32(255), HALF)), int32(0)), int32(255))


@helper
def between(first: float32, second: float32, share: float32) -> float32:
    return first + share * (second - first)


@helper
def matrix_of(m: Floats) -> Matrix:
    """As scalars, which stay in registers."""
    return (m[0, 0], m[0, 1], m[0, 2]), (m[1, 0], m[1, 1], m[1, 2]), (m[2, 0], m[2, 1], m[2, 2])


@inlined
def to_linear_srgb(camera: Triple, gains: Triple, matrix: Matrix, lifts_all: bool) -> Triple:
    """Apply gains, clip to 0..1 keeping blown highlights neutral, and apply the matrix.

    `lifts_all` may be false if red and blue always balance to white before the sensor clips them.
    """
    red, green, blue = camera[0] * gains[0], camera[1] * gains[1], camera[2] * gains[2]
    peak = min(max(red, green, blue), ONE)
    balanced = (
        _restore_clipped(camera[0], red, peak) if lifts_all else min(red, peak),
        _restore_clipped(camera[1], green, peak),
        _restore_clipped(camera[2], blue, peak) if lifts_all else min(blue, peak),
    )
    return dot(matrix[0], balanced), dot(matrix[1], balanced), dot(matrix[2], balanced)


@helper
def dot(first: Triple, second: Triple) -> float32:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@helper
def _restore_clipped(raw: float32, balanced: float32, peak: float32) -> float32:
    """A channel that the sensor clipped was brighter than it reads: lift it to the brightest."""
    lifted = _HIGHLIGHT_SLOPE * raw + (peak - _HIGHLIGHT_SLOPE * CLIP_LEVEL)
    return min(max(balanced, lifted), peak)


@helper
def detail_shares(own_gain: float32, other_gain: float32) -> Shares:
    """Malvar's method adds one channel's detail to another, which is right only for balanced
    channels, so the frame's mean gains scale each correction. `own` is the row's colour."""
    eighth = float32(0.125)
    own_to_other = float32(0.1875) * own_gain / other_gain
    return eighth * own_gain, own_to_other, eighth / own_gain, eighth / other_gain


@inlined
def at_colour_site(
    value: float32, beside: float32, diagonal: float32, far: float32, shares: Shares
) -> Pair:
    """Green and the other colour, from sums of four neighbours each."""
    detail, quarter = float32(4) * value - far, float32(0.25)
    return quarter * beside + shares[0] * detail, quarter * diagonal + shares[1] * detail


@inlined
def at_green_site(
    value: float32, beside: Pair, diagonal: float32, far: Pair, shares: Shares
) -> Pair:
    """The row's own colour and the other. A pair is a sum along the row, then one across it."""
    centre = float32(5) * value - diagonal
    return (
        HALF * beside[0] + shares[2] * (centre - far[0] + HALF * far[1]),
        HALF * beside[1] + shares[3] * (centre - far[1] + HALF * far[0]),
    )


@helper
def mipi10_sample(high: int, low_bits: int, place: int) -> int:
    return high << 2 | low_bits >> 2 * place & 3


@helper
def mipi12_sample(high: int, low_bits: int, place: int) -> int:
    return high << 4 | low_bits >> 4 * place & 15


@helper
def to_linear(sample: int | integer, scale: float32, offset: float32, ceiling: float32) -> float32:
    return min(float32(int32(sample)) * scale + offset, ceiling)


@helper
def cell_span(cell: int, cells: int, pixels: int) -> tuple[int, int]:
    first = cell * pixels // cells
    return first, max(first + 1, (cell + 1) * pixels // cells)


@helper
def sampled_row(top: int, bottom: int, index: int, count: int) -> int:
    """One of `count` rows spread evenly over a thumbnail's cell."""
    return top + (2 * index + 1) * (bottom - top) // (2 * count)
