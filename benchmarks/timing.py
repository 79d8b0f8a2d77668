"""Timing things in turns, so that a busy moment hits them all alike."""

import json
import subprocess
import sys
import time
from itertools import cycle, islice

import numpy as np

WBEDGE = [sys.executable, "-m", "wbedge"]


def time_calls(function, items, count):
    """Milliseconds a call, after one to warm up."""
    function(items[0])
    started = time.perf_counter()
    for item in islice(cycle(items), count):
        function(item)
    return 1000 * (time.perf_counter() - started) / count


def time_once(function):
    started = time.perf_counter()
    function()
    return 1000 * (time.perf_counter() - started)


def command(*arguments):
    subprocess.run(
        [*WBEDGE, *map(str, arguments)],
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def time_run(clip, size, format, count, *options):
    """Milliseconds a frame by `wbedge run`'s own report, which leaves out start-up."""
    report = clip.with_suffix(".json")
    black = {"SRGGB10": 64, "SRGGB10P": 64, "SRGGB12P": 256}.get(format, 0)
    layout = ["--size", "{}x{}".format(*size), "--format", format, "--black", black]
    command("run", clip, *layout, "--loop", "--frames", count, "--report", report, *options)
    return 1000 / json.loads(report.read_text())["fps"]


def compare(title, cases, rounds):
    """Print each case's median time, and its speed over the first's with the least and most."""
    times = np.array([[case() for case in cases.values()] for _ in range(rounds)])
    print(f"\n| {title} | ms | Speed |\n|---|---|---|")
    for name, column in zip(cases, times.T, strict=True):
        ratios = times[:, 0] / column
        spread = f"{np.median(ratios):.2f}x ({ratios.min():.2f} to {ratios.max():.2f})"
        print(f"| {name} | {np.median(column):.4g} | {spread} |", flush=True)
