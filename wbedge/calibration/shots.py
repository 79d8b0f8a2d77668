"""A raw shot as a plain array of linear camera RGB, for measuring."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Floats
from wbedge.imaging.colour import decode_srgb
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.orientation import flip_view
from wbedge.imaging.sensor import BlackLevels, SensorProfile
from wbedge.imaging.still import Still

_UNITY = np.ones((2, 1, 1), np.float32)
_MOST_UNBINNED_PIXELS = 1_000_000
_MOST_HALVED_PIXELS = 16_000_000


@dataclass(frozen=True, eq=False)
class Shot:
    name: str
    still: Still
    kelvin: float | None = None

    def with_black(self, black: BlackLevels) -> "Shot":
        format = replace(self.still.format, black=black)
        return replace(self, still=replace(self.still, format=format))


class Linear(NamedTuple):
    """Upright and binned."""

    rgb: Floats
    """H x W x 3, from black 0 to white 1, as the sensor saw it."""
    shading: Floats
    """The gains that would correct it."""
    binning: int


def linear_picture(shot: Shot, sensor: SensorProfile, kelvin: float) -> Linear:
    still = shot.still
    pixels = still.format.width * still.format.height
    binning = 1 if pixels < _MOST_UNBINNED_PIXELS else 2 if pixels < _MOST_HALVED_PIXELS else 4
    orientation = still.orientation
    frame_pass = FramePass(still.format, None, binning, orientation.flip, depth=16)
    codes = orientation.finish(frame_pass.render(still.rows, _UNITY, np.eye(3)))
    rgb = decode_srgb(np.arange(65536) / 65535).astype(np.float32)[codes]
    shading = np.ones((1, 1, 3), np.float32)
    if (flaws := FramePass(still.format, sensor).flaws).has_shading:
        height, width = rgb.shape[1::-1] if orientation.transposed else rgb.shape[:2]
        cells = flaws.cells(height, width, kelvin).transpose(1, 2, 0)
        shading = orientation.turn(flip_view(cells, orientation.flip))
    return Linear(rgb, shading, binning)


def check_one_camera(shots: list[Shot]) -> None:
    def camera(shot: Shot) -> object:
        format = shot.still.format
        return format.width, format.height, format.pattern, shot.still.sensor.neutrals.tobytes()

    for shot in shots:
        if shot.still.format.is_srgb:
            raise InputError(
                f"{shot.name} is a finished picture; calibrate from RAW files or dumps"
            )
        if camera(shot) != camera(shots[0]):
            raise InputError(
                f"{shot.name} and {shots[0].name} differ in size, Bayer order or colour data, so "
                "they are from different cameras or modes; reshoot them all in one"
            )
