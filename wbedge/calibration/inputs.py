"""The network's input for a frame, made by the code that makes it live."""

from dataclasses import dataclass

import numpy as np

from wbedge.calibration.frames import resample
from wbedge.correction.stills import StillDeveloper
from wbedge.imaging.arrays import Floats
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.presets import Mode, Preprocessing, PresetMaker
from wbedge.imaging.still import Still
from wbedge.imaging.workers import Workers


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    presets: np.ndarray
    """15 x H x W: float32 in guided mode, uint8 in direct mode."""
    exposed: Floats | None = None
    still: Still | None = None
    """What guided mode needs to go on from the network's output to a picture."""


def make_sample(
    name: str, still: Still, mode: Mode, preprocessing: Preprocessing, size: tuple[int, int]
) -> Sample:
    """In direct mode, presets of another size than `size` are resampled to it."""
    if mode == "guided":
        thumbnail = FramePass(still.format, still.sensor).thumbnail(
            still.rows, preprocessing.thumbnail_size
        )
        presets, exposed, _ = PresetMaker(still.sensor)(thumbnail.rgb, preprocessing.exposure)
        return Sample(name, presets, exposed, still)
    channels = StillDeveloper(still, Workers(1)).preset_channels()
    if channels.shape[:0:-1] != size:
        channels = resample(channels.transpose(1, 2, 0), size).transpose(2, 0, 1)
    return Sample(name, np.ascontiguousarray(channels))
