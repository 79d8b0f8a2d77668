"""A gain field that can be kept: locked, saved and loaded."""

from dataclasses import dataclass

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Floats

_LARGEST_SIDE = 256
_LARGEST_GAIN = 1000


@dataclass(frozen=True, eq=False)
class GainField:
    """It spreads over a frame of any size, before any flip."""

    gains: Floats
    """2 x h x w gains on red and blue; green's is 1."""
    for_srgb: bool
    """Whether they are for finished pictures. Gains for raw frames are very different."""

    def __post_init__(self) -> None:
        gains = np.asarray(self.gains, np.float64)
        if gains.ndim != 3 or len(gains) != 2 or not min(gains.shape) > 0:
            raise InputError(f"a gain field must be 2 x h x w, red then blue, not {gains.shape}")
        if max(gains.shape) > _LARGEST_SIDE:
            raise InputError(f"a gain field may have at most {_LARGEST_SIDE} cells a side")
        if not ((gains > 1 / _LARGEST_GAIN) & (gains < _LARGEST_GAIN)).all():
            raise InputError(f"gains must lie between 1/{_LARGEST_GAIN} and {_LARGEST_GAIN}")
        object.__setattr__(self, "gains", np.array(gains, np.float32, order="C"))
