"""One picture to correct, as any reader delivers it."""

from dataclasses import dataclass
from typing import Literal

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
    presets: np.ndarray | None = None
    """15 x H x W, where the five presets came ready-made. `rows` is then the daylight one."""
    alpha: np.ndarray | None = None
    """H x W, as deep as the pixels."""
    exif: bytes = b""
    notes: tuple[str, ...] = ()
    """What the user should know about how it was read."""

    @property
    def depth(self) -> Literal[8, 16]:
        """What its corrected picture has unless another is asked for."""
        return 16 if self.format.is_srgb and self.format.bit_depth == 16 else 8

    @property
    def pixels(self) -> np.ndarray:
        """H x W x 3 samples, for a still that is no mosaic."""
        samples = self.rows.view(np.uint16) if self.format.packing == Packing.WORD else self.rows
        return samples.reshape(self.format.height, -1, 3)


def linear_still(rgb: np.ndarray, sensor: SensorProfile) -> Still:
    """From H x W x 3 linear camera RGB in 0..1."""
    height, width, _ = rgb.shape
    format = describe_frames((width, height), PixelFormat("LINEAR", 16, Packing.WORD))
    samples = np.round(np.clip(rgb, 0, 1) * format.white).astype(np.uint16)
    return Still(format.rows_of(samples), format, sensor)
