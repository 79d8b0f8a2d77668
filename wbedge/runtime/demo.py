"""The bundled clip, timed, and shown beside one global balance."""

import time
from collections import deque
from itertools import cycle, islice

import numpy as np

from wbedge.correction.corrector import Corrector
from wbedge.correction.network import Network
from wbedge.files import assets
from wbedge.files.dumps import Clip
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.field import matrix_for_gains
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.sensor import generic_sensor
from wbedge.imaging.workers import Workers
from wbedge.runtime.pipeline import correct_stream

_GAP_PIXELS = 12


def run_demo(
    network: Network, frames: int, threads: int | None
) -> tuple[Bytes, float, tuple[int, int, int]]:
    """The side-by-side picture, frames per second with the network on each, and a frame's shape."""
    clip = list(Clip(assets.DEMO_CLIP, assets.DEMO_FORMAT))
    sensor, frame_pass = generic_sensor(), FramePass(assets.DEMO_FORMAT)
    with Corrector(network, sensor, frame_pass, Workers(threads)) as corrector:
        after = corrector.correct(clip[0]).picture
        started = time.perf_counter()
        deque(correct_stream(corrector, islice(cycle(clip), frames), read_ahead=True), maxlen=0)
        fps = frames / (time.perf_counter() - started)

    red, green, blue = frame_pass.thumbnail(clip[0], 32).rgb.mean(axis=(1, 2))
    grey_world = np.array([green / red, green / blue], np.float32).reshape(2, 1, 1)
    before = frame_pass.render(clip[0], grey_world, matrix_for_gains(sensor, grey_world))
    gap = np.full((len(after), _GAP_PIXELS, 3), 255, np.uint8)
    return np.hstack([before, gap, after]), fps, frame_pass.shape
