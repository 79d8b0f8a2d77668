"""Latency of one frame at a time, from raw bytes to output, stage by stage."""

import re
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.correction.corrector import Corrector
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_format import FrameFormat, Packing
from wbedge.imaging.stopwatch import Stopwatch
from wbedge.targets import host

TOTAL = "total"
_WARM_UP_S = 0.5
_DISTINCT_FRAMES = 4
"""A camera's frames are not already in the processor's cache."""


def profile_corrector(corrector: Corrector, frames: int) -> dict[str, Any]:
    """Time `frames` frames of noise, the network on each.

    Content hardly matters: only the render is a little slower, where a gain is near or below 1.
    """
    format = corrector.format
    rng = np.random.default_rng(0)
    clip = [_noise_frame(format, rng) for _ in range(_DISTINCT_FRAMES)]
    out = corrector.correct(clip[0]).picture
    warm_at = time.perf_counter() + _WARM_UP_S
    while time.perf_counter() < warm_at:
        corrector.correct(clip[0], out)

    stages, whole = Stopwatch(), Stopwatch()
    cpu_started = time.process_time()
    for index in range(frames):
        stages.restart()
        rows = corrector.load(clip[index % len(clip)])
        corrector.render(rows, corrector.estimate(rows, None, stages), out, stopwatch=stages)
        whole.lap(TOTAL)
    cpu_ms = 1000 * (time.process_time() - cpu_started)

    # A running stream eases its gains first, and lets the network look afterwards.
    last = ("smoothing", "render")
    in_order = dict(sorted(stages.laps_ms.items(), key=lambda stage: stage[0] in last))
    percentiles = {"median": 50, "p95": 95, "p99": 99}
    return corrector.network.summary() | {
        "width": format.width,
        "height": format.height,
        "frames": frames,
        "threads": corrector.workers.count,
        "latency_ms": {
            stage: {name: float(np.percentile(laps, at)) for name, at in percentiles.items()}
            for stage, laps in (in_order | whole.laps_ms).items()
        },
        "fps": 1000 * frames / sum(whole.laps_ms[TOTAL]),
        "cpu_ms_per_frame": cpu_ms / frames,
        "peak_memory_mib": _peak_memory_mib(),
        "power_mode": host.power_mode(),
        "temperature_c": host.temperature_c(),
    }


def _peak_memory_mib() -> float:
    """On Linux `getrusage` would count the peak of whatever started this process too."""
    if kib := re.search(r"VmHWM:\s*(\d+)", host.read_system_file(Path("/proc/self/status"))):
        return int(kib[1]) / 2**10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _noise_frame(format: FrameFormat, rng: np.random.Generator) -> Bytes:
    """Neither dark nor blown, which would skip the network."""
    is_word = format.packing == Packing.WORD
    scale = 2.0**format.shift_bits if is_word else 2.0 ** (8 - format.bit_depth)
    low, high = scale * max(format.black), scale * format.white
    shape = (format.height, format.stride_bytes // (1 + is_word))
    dtype = np.uint16 if is_word else np.uint8
    return rng.integers(int(low), int((low + high) / 2) + 2, shape, dtype).view(np.uint8)
