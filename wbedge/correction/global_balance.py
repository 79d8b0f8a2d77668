"""One grey-world balance for the whole frame, to show beside ours."""

import numpy as np

from wbedge.imaging.arrays import Bytes
from wbedge.imaging.field import matrix_for_gains
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.sensor import SensorProfile


def render_grey_world(
    frame_pass: FramePass, rows: Bytes, sensor: SensorProfile, exposure_gain: float = 1.0
) -> Bytes:
    red, green, blue = frame_pass.thumbnail(rows, 32).rgb.mean(axis=(1, 2)) + 1e-6
    gains = np.array([green / red, green / blue], np.float32).reshape(2, 1, 1)
    return frame_pass.render(rows, gains, exposure_gain * matrix_for_gains(sensor, gains))
