"""Compiling or loading the kernels before the first real frame."""

from functools import cache

import numpy as np

from wbedge.imaging.field import FieldFitter
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.kernels.compiler import CACHE_FOLDER
from wbedge.imaging.presets import PresetMaker
from wbedge.imaging.sensor import srgb_sensor


def is_first_time() -> bool:
    return not any(CACHE_FOLDER.glob("*/render.*"))


@cache
def load_kernels() -> None:
    """One compiled version of each serves every format, so any small frame will do."""
    frame_pass = FramePass(describe_frames((8, 8), "SRGGB8"))
    rows = frame_pass.format.rows_of(bytes(64))
    maker = PresetMaker(srgb_sensor())
    inputs = maker(frame_pass.thumbnail(rows, 8).rgb, "linear")
    frame_pass.render(rows, FieldFitter(maker)(inputs.presets[:3], inputs), np.eye(3))
