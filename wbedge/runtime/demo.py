"""The bundled clip, timed, and shown beside one global balance."""

import time
from collections import deque

import numpy as np

from wbedge.correction.corrector import Corrector
from wbedge.correction.global_balance import render_grey_world
from wbedge.correction.network import Network
from wbedge.files import assets
from wbedge.files.dumps import Clip
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.sensor import generic_sensor
from wbedge.imaging.workers import Workers
from wbedge.runtime.pipeline import correct_side_by_side
from wbedge.runtime.sources.source import DEFAULT_FPS, Captured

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
        timed = (Captured(clip[n % len(clip)], n, n / DEFAULT_FPS) for n in range(frames))
        deque(correct_side_by_side(corrector, timed), maxlen=0)
        fps = frames / (time.perf_counter() - started)

    before = render_grey_world(frame_pass, clip[0], sensor)
    gap = np.full((len(after), _GAP_PIXELS, 3), 255, np.uint8)
    return np.hstack([before, gap, after]), fps, frame_pass.shape
