"""One picture to correct, as any reader delivers it."""

from dataclasses import dataclass

import numpy as np

from wbedge.imaging.arrays import Bytes
from wbedge.imaging.format_names import PixelFormat, describe_frames
from wbedge.imaging.frame_format import FrameFormat, Packing
from wbedge.imaging.orientation import UPRIGHT, Orientation
from wbedge.imaging.sensor import SensorProfile


@dataclass(frozen=True, eq=False)
class Still:
    rows: Bytes
    format: FrameFormat
    sensor: SensorProfile
    orientation: Orientation = UPRIGHT
    presets: Bytes | None = None
    """15 x H x W, where the five presets came ready-made. `rows` is then the daylight one."""
    alpha: Bytes | None = None
    notes: tuple[str, ...] = ()
    """What the user should know about how it was read."""


def linear_still(rgb: np.ndarray, sensor: SensorProfile) -> Still:
    """From H x W x 3 linear camera RGB in 0..1."""
    height, width, _ = rgb.shape
    format = describe_frames((width, height), PixelFormat("LINEAR", 16, Packing.WORD))
    samples = np.round(np.clip(rgb, 0, 1) * format.white).astype(np.uint16)
    return Still(format.rows_of(samples), format, sensor)
