"""What a raw V4L2 stream does not declare: where its bits lie, and its black level."""

import numpy as np

from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_format import FrameFormat
from wbedge.imaging.frame_pass import FramePass

_TOP_BIT_BY_SOC = {"tegra186": 14, "tegra194": 16, "tegra234": 16}
"""TX2, Xavier and Orin. The original Nano keeps samples in the low bits, as V4L2 says to."""
_HIGHEST_BLACK_SHARE = 1 / 8


def shift_of_soc(compatible: str, bit_depth: int) -> int:
    """`compatible` is the device tree's list of names for the board."""
    top = next((top for soc, top in _TOP_BIT_BY_SOC.items() if soc in compatible), bit_depth)
    return max(top - bit_depth, 0)


def find_shift(words: np.ndarray, bit_depth: int, expected: int, black: float | None) -> int:
    """The right shift that explains a frame's 16-bit words; `expected` unless they refute it."""
    darkest, brightest = np.quantile(words[::7, ::7], 0.2), int(words.max())

    def doubts(shift: int) -> tuple[int, ...]:
        # The bits below a shifted sample are zero, or repeat its top ones.
        low_bits = words & (1 << shift) - 1
        is_padded = not low_bits.any() or (low_bits == words >> bit_depth).all()
        is_below_black = darkest / 2**shift < 0.7 * (black or 0)
        overflows = brightest >> shift >> bit_depth > 0
        return overflows, is_below_black, not is_padded, shift != expected, shift != 0, -shift

    return min({0, *range(max(14 - bit_depth, 0), 17 - bit_depth)}, key=doubts)


def measure_black(rows: Bytes, format: FrameFormat) -> float | None:
    """From the darkest parts of a frame at the least exposure; None if light still shows there.

    `format` has a black level of 0.
    """
    cells = format.white * FramePass(format).thumbnail(rows, 16).rgb.reshape(3, -1)
    lit = cells[:, cells.min(axis=0) > 0]
    if not lit.size:
        return None if rows.any() else 0.0
    darkest = lit[:, np.argsort(lit.sum(axis=0))[: max(lit.shape[1] // 8, 1)]].mean(axis=1)
    # Light reaches the three colours unequally, and black does not.
    is_unlit = np.ptp(darkest) < format.white / 500
    is_plausible = darkest.min() < _HIGHEST_BLACK_SHARE * format.white
    return float(round(darkest.min())) if is_unlit and is_plausible else None
