"""Every feature, through the command line and the API, beside its peer in one run.

    python benchmarks/speed.py [PART ...] [--rounds N]

The first row of each table is the peer. The parts are streams, formats, outputs, stages, direct,
stills, tools and start; the default is all of them.
"""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from frames import as_format, make_frames, write_dng
from opencv_baseline import grey_world
from timing import WBEDGE, command, compare, time_calls, time_once, time_run

import wbedge
from wbedge.api import load_network
from wbedge.correction import direct as direct_mode
from wbedge.files import assets
from wbedge.imaging.lens import SensorFlaws, Shading
from wbedge.imaging.sensor import generic_sensor
from wbedge.imaging.warm_up import load_kernels
from wbedge.imaging.workers import Workers
from wbedge.targets.host import cpu_name

FULL_HD = (1920, 1080)
EVERY_FRAME = ("--estimate-every", 1)
PIXELS_PER_TURN = 300 * 1920 * 1080


def clip_runner(folder, size, format="SRGGB10"):
    as_format(make_frames(*size), format).tofile(clip := folder / f"{format}.raw")
    return partial(time_run, clip, size, format, min(PIXELS_PER_TURN // np.prod(size), 1500))


def streams(folder, rounds):
    for size in ((640, 480), (1458, 1086), FULL_HD, (3840, 2160)):
        frames, run = make_frames(*size), clip_runner(folder, size)
        count = run.args[-1]
        out = np.empty((3, *frames[0].shape), np.uint8)

        def copy(frame, out=out):
            out[:2].reshape(-1)[:], out[2] = frame.view(np.uint8).reshape(-1), 0

        def api(streams, size=size, frames=frames, count=count):
            correctors = [
                wbedge.create_corrector(size, "SRGGB10", black=64) for _ in range(streams)
            ]
            with ThreadPoolExecutor(streams) as pool:
                turns = pool.map(
                    lambda c: time_calls(c.correct, frames, count // streams), correctors
                )
                return max(turns) / streams

        def api_stream(size=size, run=run, count=count):
            layout = {"size": size, "format": "SRGGB10", "black": 64, "loop": True}
            with wbedge.open_stream(run.args[0], **layout) as stream:
                return time_calls(next, [stream], count)

        cases = {
            "OpenCV grey world": partial(time_calls, grey_world, frames, count // 3),
            "`run`": run,
            "`run --estimate-every 1`": partial(run, *EVERY_FRAME),
            "the same, one thread": partial(run, *EVERY_FRAME, "--threads", 1),
            "API, `open_stream`": api_stream,
            "API, `correct` on each frame": partial(api, 1),
            "the same, four streams": partial(api, 4),
            "copying as many bytes": partial(time_calls, copy, frames, count),
        }
        compare("{}x{}".format(*size), cases, rounds)


def formats(folder, rounds):
    names = "SRGGB10", "SRGGB10P", "SRGGB12P", "YUYV", "NV12"
    cases = {name: partial(clip_runner(folder, FULL_HD, name), *EVERY_FRAME) for name in names}
    rng = np.random.default_rng(0)
    shading = Shading(np.array([3000.0, 5000.0]), rng.uniform(1, 1.1, (2, 3, 32, 32)))
    flaws = SensorFlaws(FULL_HD, shading, rng.integers(FULL_HD, size=(500, 2), dtype=np.int32))
    wbedge.write_sensor(folder / "sensor.json", replace(generic_sensor(), flaws=flaws))
    shaded = partial(cases["SRGGB10"], "--sensor", folder / "sensor.json")
    compare("1080p, network on every frame", cases | {"shading, 500 hot pixels": shaded}, rounds)


def outputs(folder, rounds):
    run = partial(time_run, *clip_runner(folder, FULL_HD).args[:-1])
    cases = {"none": partial(run, 300), "a pipe to nowhere": partial(run, 300, "-o", "-")}
    for suffix, count in {"rgb": 60, "y4m": 60, "mp4": 60, "jpg": 30, "png": 8}.items():
        cases[f"`.{suffix}`"] = partial(run, count, "-o", folder / f"out.{suffix}")
    compare("1080p, `run -o`", cases, rounds)


def stages(folder, rounds):
    print()
    subprocess.run([*WBEDGE, "profile"], check=True)


def direct(folder, rounds):
    workers = Workers(None)
    networks = {
        "wbedge": load_network(None, "direct"),
        "weights that use every tap": load_network(assets.weights_path("guided"), "direct"),
    }
    for width, height in ((700, 500), FULL_HD):
        command(
            "export",
            "--target",
            "onnx",
            "--mode",
            "direct",
            "--size",
            f"{width}x{height}",
            "-o",
            folder / "plain",
        )
        presets = np.random.default_rng(0).integers(256, size=(15, height, width), dtype=np.uint8)
        floats = presets[None] / np.float32(255)
        cases = {
            f"the plain graph, {engine}": partial(
                time_calls, load_network(folder / "plain", None, engine).engine.run, [floats], 1
            )
            for engine in ("openvino-cpu", "onnxruntime")
        }
        out = np.empty((height, width, 3), np.uint8)
        for name, network in networks.items():
            fuse = partial(direct_mode.fuse, network, workers=workers, out=out)
            cases[name] = partial(time_calls, fuse, [presets], 1)
        compare(f"Direct mode, {width}x{height}", cases, rounds)


def stills(folder, rounds):
    import rawpy

    def postprocess(path):
        with rawpy.imread(str(path)) as raw:
            return raw.postprocess(use_auto_wb=True)

    for megapixels, size in {1: (1200, 834), 6: (3000, 2000), 24: (6000, 4000)}.items():
        write_dng(path := folder / "still.dng", make_frames(*size, 1)[0])
        cases = {
            "`rawpy.postprocess`": partial(time_calls, postprocess, [path], 1),
            "`correct_file`": partial(time_calls, wbedge.correct_file, [path], 1),
            "`correct -o out.jpg`, whole process": partial(
                time_once, partial(command, "correct", path, "-o", folder / "out.jpg")
            ),
        }
        compare(f"A DNG of {megapixels} MP", cases, rounds)
    peak = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    measured = [
        sys.executable,
        "-c",
        peak,
        *WBEDGE,
        "correct",
        path,
        "--mode",
        "direct",
        "-o",
        folder / "out.jpg",
    ]
    printed = subprocess.run(measured, check=True, capture_output=True, text=True).stdout
    print(f"\nPeak memory for 24 MP in direct mode: {printed.split()[-1]} MiB")


def tools(folder, rounds):
    from wbedge.calibration.chart_fit import EDITIONS, reference

    to_camera = np.linalg.inv(generic_sensor().matrix_at(5500)).T * generic_sensor().neutral_at(
        5500
    )
    patches = np.pad(
        (reference(EDITIONS[0]) @ to_camera).reshape(4, 1, 6, 1, 3).repeat(170, 1).repeat(170, 3),
        ((0, 0), (15, 15), (0, 0), (15, 15), (0, 0)),
    )
    chart = np.pad(
        patches.reshape(800, 1200, 3), ((140, 140), (360, 360), (0, 0)), constant_values=0.02
    )
    rows, columns = np.indices(chart.shape[:2])
    write_dng(
        folder / "chart.dng",
        (64 + 800 * chart[rows, columns, rows % 2 + columns % 2]).astype(np.uint16),
    )
    rng = np.random.default_rng(0)
    matrices = dict.fromkeys(("xyz_to_camera_a", "xyz_to_camera_d65"), np.eye(3))
    scenes = rng.integers(1, 256, (100, 64, 64, 3), np.uint8)
    np.savez(
        folder / "scenes.npz", sqrt_rgb=scenes, illuminant=rng.uniform(0.5, 1, (100, 3)), **matrices
    )
    jobs = {
        "export --target jetson": ("-o", folder / "fp16"),
        "export --target cpu --precision int8": ("-o", folder / "int8"),
        "parity": (folder / "int8",),
        "calibrate --chart": (folder / "chart.dng", "-o", folder / "sensor.json"),
        "train --steps 200": (folder / "scenes.npz", "-o", folder / "weights.npz"),
        "evaluate": (folder / "scenes.npz", "-o", folder / "evaluation"),
    }
    print("\n| Command, whole process | Seconds |\n|---|---|")
    for name, rest in jobs.items():
        print(
            f"| `{name}` | {time_once(partial(command, *name.split(), *rest)) / 1000:.1f} |",
            flush=True,
        )


def start(folder, rounds):
    clip = clip_runner(folder, FULL_HD).args[0]
    bare = [sys.executable, "-c", ""]
    first_frame = [*WBEDGE, "run", clip, "--size", "1920x1080", "--format", "SRGGB10", "-o", "-"]

    def to_first_frame():
        with subprocess.Popen(
            first_frame, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as run:
            milliseconds = time_once(partial(run.stdout.read, 1))
            run.kill()
        return milliseconds

    cases = {
        "Python alone": partial(time_once, partial(subprocess.run, bare)),
        "`wbedge --help`": partial(time_once, partial(command, "--help")),
        "a second start, to the first frame": to_first_frame,
    }
    compare("Starting", cases, rounds)


def main():
    parts = {
        part.__name__: part
        for part in (streams, formats, outputs, stages, direct, stills, tools, start)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print(f"{cpu_name()}, {Workers(None).count} cores")
    load_kernels()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
