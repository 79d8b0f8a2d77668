"""wbedge beside the OpenCV baseline, in turns within one run.

    python benchmarks/speed.py [--size WxH ...] [--rounds N]

The baseline has its frames in memory and runs in this process. `wbedge run` reads a file and
reports its own rate, which leaves out start-up; start-up is timed on its own at the end.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from frames import make_frames, pack10
from opencv_baseline import grey_world

import wbedge
from wbedge.targets.host import cpu_name

PIXELS_PER_TURN = 400 * 1920 * 1080
WBEDGE = [sys.executable, "-m", "wbedge"]


def time_calls(function, frames, count):
    function(frames[0])
    started = time.perf_counter()
    for frame in islice(cycle(frames), count):
        function(frame)
    return 1000 * (time.perf_counter() - started) / count


def time_run(clip, size, format, count, *options):
    report = clip.with_suffix(".json")
    layout = ["--size", size, "--format", format, "--black", "64"]
    length = ["--loop", "--frames", str(count), "--report", report]
    command = [*WBEDGE, "run", clip, *layout, *length, "-o", "none", *options]
    subprocess.run(command, check=True, capture_output=True)
    return 1000 / json.loads(report.read_text())["fps"]


def compare(size, rounds, folder):
    width, height = map(int, size.split("x"))
    frames = make_frames(width, height)
    count = min(PIXELS_PER_TURN // (width * height), 2000)
    np.stack(frames).tofile(folder / "words.raw")
    pack10(frames).tofile(folder / "packed.raw")
    run = partial(time_run, folder / "words.raw", size, "SRGGB10", count)
    every_frame = ("--estimate-every", "1")
    corrector = wbedge.create_corrector((width, height), "SRGGB10", black=64)
    cases = {
        "OpenCV grey world": partial(time_calls, grey_world, frames, count // 2),
        "run": run,
        "run --estimate-every 1": partial(run, *every_frame),
        "the same, packed RAW10": partial(
            time_run, folder / "packed.raw", size, "SRGGB10P", count, *every_frame
        ),
        "the same, unpacked, --threads 1": partial(run, *every_frame, "--threads", "1"),
        "API, network on every frame": partial(time_calls, corrector.correct, frames, count),
    }
    times = np.array([[case() for case in cases.values()] for _ in range(rounds)])
    print(f"\n{size:32}  ms a frame  speed over OpenCV: median (least to most)")
    for name, column in zip(cases, times.T, strict=True):
        ratios = times[:, 0] / column
        spread = f"({ratios.min():.1f} to {ratios.max():.1f})"
        print(f"{name:32}  {np.median(column):10.2f}  {np.median(ratios):.1f}x {spread}")


def time_process(function, rounds):
    return np.median([time_calls(lambda _: function(), [None], 1) for _ in range(rounds)]) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs="+", default=["640x480", "1920x1080", "3840x2160"])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print(cpu_name())
    with tempfile.TemporaryDirectory() as name:
        for size in arguments.size:
            compare(size, arguments.rounds, Path(name))
        one_frame = partial(time_run, Path(name, "words.raw"), size, "SRGGB10", 1)
        print(f"\nstart, one {size} frame, exit: {time_process(one_frame, arguments.rounds):.2f} s")
    show_help = partial(subprocess.run, [*WBEDGE, "--help"], check=True, capture_output=True)
    print(f"wbedge --help: {time_process(show_help, arguments.rounds):.2f} s")


if __name__ == "__main__":
    main()
