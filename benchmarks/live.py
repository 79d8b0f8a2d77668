"""A live stream's latency and memory, on a camera that replays frames from memory.

    python benchmarks/live.py [--frames 100000] [--memory-only]

Latency runs from the frame in hand to the picture out, at 1080p30. With the preview open, another
process asks for its pictures as often as the page does. Memory is taken at 160x120, flat out, with
the preview open and a recording under way.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from frames import make_frames

import wbedge
from wbedge.files.outputs import OutputGuard
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.sensor import generic_sensor
from wbedge.runtime.cameras.camera import Camera
from wbedge.runtime.preview.server import PreviewServer
from wbedge.runtime.preview.views import Views
from wbedge.runtime.sinks.catalogue import plan_outputs
from wbedge.runtime.sinks.sink import OutputSettings
from wbedge.runtime.sinks.writers import open_outputs
from wbedge.runtime.sources.source import Captured
from wbedge.targets.host import cpu_name

PAGE = """
import http.client, itertools, sys, time
server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
for round in itertools.count():
    for path in ["/comparison.jpg", "/figures.json", "/lights.png"][: 1 if round % 4 else 3]:
        server.request("GET", path)
        server.getresponse().read()
    time.sleep(0.06)
"""


class Replay(Camera):
    def __init__(self, size, fps):
        self.name, self.notes, self.sensor, self.fps = "replay", [], generic_sensor(), fps
        self.format = describe_frames(size, "SRGGB10", black=64)
        self.frames = [self.format.rows_of(frame) for frame in make_frames(*size)]

    def read(self, timeout_s):
        time.sleep((1 - time.monotonic() * self.fps % 1) / self.fps)
        sequence = round((now := time.monotonic()) * self.fps)
        return Captured(self.frames[sequence % len(self.frames)], sequence, now, now)

    def close(self):
        pass


@contextmanager
def live(size, fps, count, has_preview):
    with ExitStack() as opened:
        with patch("wbedge.runtime.cameras.discovery.open_camera", return_value=Replay(size, fps)):
            stream = wbedge.open_camera("replay", frames=count)
        views = Views(opened.enter_context(stream))
        if has_preview:
            server = opened.enter_context(closing(PreviewServer(0)))
            server.start(views)
            page = subprocess.Popen([sys.executable, "-c", PAGE, str(server.server_address[1])])
            opened.callback(page.wait)
            opened.callback(page.kill)
        gc.freeze()
        yield (views.show(frame) or frame for frame in stream)


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--memory-only", action="store_true")
    arguments = parser.parse_args()
    count = arguments.frames
    print(cpu_name())
    for has_preview in () if arguments.memory_only else (False, True):
        with live((1920, 1080), 30, 930, has_preview) as frames:
            median, p99 = 1000 * np.percentile([f.latency_s for f in frames][30:], (50, 99))
        state = "open" if has_preview else "closed"
        print(f"preview {state}: median {median:.2f} ms, p99 {p99:.2f} ms, {p99 / median:.2f}x")

    with tempfile.TemporaryDirectory() as folder, live((160, 120), 3000, count, True) as frames:
        settings = OutputSettings(30, 2, is_live=True, segment_s=10, bits_per_second=10**5)
        outputs = plan_outputs([f"{folder}/out.mp4"], settings, OutputGuard([]))
        readings = []
        with open_outputs(outputs, 2, bool) as write:
            for index, frame in enumerate(frames, 1):
                write(frame.picture, frame.timestamp_s)
                readings += [resident_mib()] if index % 1000 == 0 else []
    first, last = readings[0], readings[-1]
    print(
        f"memory: {first:.0f} MiB at frame 1,000, {last:.0f} at {count:,} ({last / first - 1:+.1%})"
    )


if __name__ == "__main__":
    main()
