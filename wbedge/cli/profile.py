"""`wbedge profile`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wbedge.cli import console, options


def profile(
    bundles: Annotated[
        list[Path] | None, Argument(help="Bundles or weights. Default: the shipped model.")
    ] = None,
    model: options.Model = None,
    mode: options.Mode = None,
    engine: options.Engine = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Default: 1920x1080, or a direct bundle's own.")
    ] = None,
    format: Annotated[str, Option(metavar="NAME", help="The frames' format.")] = "SRGGB10",
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    bin: options.Bin = 1,
    flip: options.Flip = None,
    threads: options.Threads = None,
    frames: Annotated[
        int | None, Option(min=1, metavar="N", help="Frames to time. Default: 500; direct, 20.")
    ] = None,
    report: options.Report = None,
) -> None:
    """Measure latency on this device, stage by stage."""
    from wbedge.files.outputs import check_outputs, write_json

    models: list[Path | None] = [*filter(None, [*(bundles or ()), model])] or [None]
    check_outputs([report], [*models, sensor])
    settings: dict[str, Any] = {"sensor": sensor, "stride": stride, "shift": shift}
    settings |= {"black": black, "white": white}
    settings |= {"mode": mode, "engine": engine, "bin": bin, "flip": flip or "", "threads": threads}
    measure = partial(
        _measure, options.parse_size(size) if size else None, format, frames, settings
    )
    runs = [_in_own_process(measure, path) if len(models) > 1 else measure(path) for path in models]
    _print_table(runs)
    if report:
        write_json(report, {"runs": runs})


def _measure(
    size: tuple[int, int] | None,
    format: str,
    frames: int | None,
    settings: dict[str, Any],
    model: Path | None,
) -> dict[str, Any]:
    from wbedge.api import create_corrector
    from wbedge.evaluation.profiling import profile_corrector
    from wbedge.files.bundles import read_bundle

    manifest = read_bundle(model).manifest if model and model.is_dir() else None
    if not size and manifest and manifest.mode == "direct":
        width, height = manifest.input_size
        size = width * settings["bin"], height * settings["bin"]
    size = size or (1920, 1080)
    with create_corrector(size, format, model=model, estimate_every=1, **settings) as corrector:
        console.say(corrector.network)
        console.prepare_kernels()
        default_frames = 500 if corrector.network.mode == "guided" else 20
        return profile_corrector(corrector, frames or default_frames) | {"format": format}


def _in_own_process(
    measure: Callable[[Path | None], dict[str, Any]], model: Path | None
) -> dict[str, Any]:
    """Otherwise one engine's memory and idle threads would count against the next."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, model).result()


def _print_table(runs: Sequence[dict[str, Any]]) -> None:
    def row(label: str, template: str) -> list[str]:
        return [label, *(template.format(**run) for run in runs)]

    rows = [
        row("", "{model}"),
        row("engine", "{engine}"),
        row("device", "{device}"),
        row("precision stored / computed", "{stored_precision} / {executed_precision}"),
        row("frames", "{frames} of {width}x{height} {format}"),
        row("threads", "{threads}"),
        row("latency in ms", "median     p95     p99"),
    ]
    stages = dict.fromkeys(stage for run in runs for stage in run["latency_ms"])
    for stage in sorted(stages, key=lambda stage: stage == "total"):
        figures = (run["latency_ms"].get(stage, {}).values() for run in runs)
        label = "raw bytes to output" if stage == "total" else stage
        rows.append([f"  {label}", *(" ".join(f"{ms:7.3f}" for ms in times) for times in figures)])
    rows += [
        row("frames per second", "{fps:.1f}"),
        row("CPU time a frame, ms", "{cpu_ms_per_frame:.2f}"),
        row("peak memory, MiB", "{peak_memory_mib:.0f}"),
    ]
    if any(run["power_mode"] for run in runs):
        rows.append(row("power mode", "{power_mode}"))
    if any(run["temperature_c"] for run in runs):
        rows.append(row("temperature, C", "{temperature_c}"))
    console.table(rows)
