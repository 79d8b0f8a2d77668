"""From the way a frame was recorded to an upright picture with square pixels."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from wbedge.errors import InputError
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.readout import FLIPS, Flip


@dataclass(frozen=True)
class Orientation:
    """Flip first, which the pass does for free; then stretch and transpose."""

    flip: Flip = ""
    transposed: bool = False
    pixel_aspect: float = 1.0
    """A pixel's width over its height."""

    def frame_flip(self, upright_flip: Flip) -> Flip:
        """The flip for the pass, given the one that the user wants of the upright picture."""
        check_flip(upright_flip)
        across, down = ("v", "h") if self.transposed else ("h", "v")
        horizontal = ("h" in self.flip) != (across in upright_flip)
        vertical = ("v" in self.flip) != (down in upright_flip)
        return FLIPS[horizontal + 2 * vertical]

    def finish(self, picture: Bytes) -> Bytes:
        """The steps after the flip."""
        if (aspect := self.pixel_aspect) != 1:
            height, width, _ = picture.shape
            size = round(width * max(aspect, 1)), round(height / min(aspect, 1))
            # Pillow resizes deep pictures only one plane at a time.
            planes = (Image.fromarray(plane.copy()) for plane in picture.transpose(2, 0, 1))
            picture = np.dstack(
                [np.asarray(plane.resize(size, Image.Resampling.BICUBIC)) for plane in planes]
            )
        return self.turn(picture)

    def turn(self, cells: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(cells.transpose(1, 0, 2) if self.transposed else cells)


UPRIGHT = Orientation()


def check_flip(flip: Flip) -> None:
    if flip not in FLIPS:
        raise InputError(f"--flip must be h, v or hv, not {flip!r}")


def flip_view(picture: np.ndarray, flip: Flip) -> np.ndarray:
    return picture[:: -1 if "v" in flip else 1, :: -1 if "h" in flip else 1]
