"""Where a frame sits on the full sensor."""

from dataclasses import dataclass
from typing import Literal, get_args

from wbedge.errors import InputError

Flip = Literal["", "h", "v", "hv"]
FLIPS: tuple[Flip, ...] = get_args(Flip)


@dataclass(frozen=True)
class Readout:
    """The frame's pattern already reflects all of it."""

    crop: tuple[int, int, int, int] | None = None
    """Left, top, width and height in sensor pixels, before any flip; None when unknown."""
    binning: int = 1
    """It follows from the crop and the frame's size."""
    flip: Flip = ""
    is_whole: bool = False
    """Instead of a crop: the frame covers the whole sensor, whatever its size."""

    def __post_init__(self) -> None:
        crop = self.crop or (0, 0, 1, 1)
        if len(crop) != 4 or min(crop) < 0 or min(crop[2:]) < 1 or self.flip not in FLIPS:
            raise InputError(f"{self} is no readout: give left, top, width and height, and h or v")
