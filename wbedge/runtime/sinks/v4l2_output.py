"""YUYV to a V4L2 output node, such as v4l2loopback's, so that other programs see a camera."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wbedge.errors import CameraError, OutputError
from wbedge.files.outputs import output_errors
from wbedge.files.video_writer import import_av, to_yuyv
from wbedge.imaging.arrays import Bytes
from wbedge.runtime.cameras.discovery import open_node
from wbedge.runtime.sinks.sink import Sink

if TYPE_CHECKING:
    from wbedge.runtime.cameras.v4l2_node import V4l2Node

_ADVICE = "make one with `sudo modprobe v4l2loopback exclusive_caps=1`"


def is_video_node(path: Path) -> bool:
    return bool(re.fullmatch(r"/dev/(video\d+|v4l/.*)", os.path.realpath(path)))


def check_output_node(path: Path) -> None:
    import_av("writing to a V4L2 node")
    _open(path).close()


@contextmanager
def output_node(path: Path, fps: float) -> Iterator[Sink]:
    padded: Bytes | None = None
    with output_errors(path), closing(_open(path)) as node:

        def write(picture: Bytes, _: float) -> None:
            nonlocal padded
            height, width, _channels = picture.shape
            if padded is None:
                given = node.set_format("YUYV", (width, height))
                if (given.fourcc, given.size) != ("YUYV", (width, height)) or width % 2:
                    raise OutputError(
                        f"{path} takes {given.size[0]}x{given.size[1]} {given.fourcc}, not "
                        f"{width}x{height} YUYV; close its readers, or change --size"
                    )
                node.set_fps(fps)
                padded = np.zeros((height, max(given.stride_bytes, 2 * width)), np.uint8)
            padded[:, : 2 * width] = to_yuyv(picture)
            node.write(padded)

        yield write


def _open(path: Path) -> "V4l2Node":
    try:
        return open_node(path, for_output=True)
    except CameraError as cause:
        raise OutputError(f"{cause}. For an output node, {_ADVICE}") from cause
