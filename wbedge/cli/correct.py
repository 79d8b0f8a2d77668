"""`wbedge correct` and `wbedge presets`: the commands for stills."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Exit, Option

from wbedge.cli import console, options
from wbedge.errors import InputError, MissingExtraError, OutputError

if TYPE_CHECKING:
    from wbedge.files.stills import InputOptions, StillSource
    from wbedge.imaging.arrays import Bytes
    from wbedge.imaging.frame_pass import Depth
    from wbedge.imaging.still import Still
    from wbedge.runtime.still_outputs import Job

Inputs = Annotated[
    list[Path], Argument(help="RAW files, dumps, sRGB pictures, preset sets, or folders of them.")
]


def correct(
    inputs: Inputs,
    output: Annotated[
        str, Option("-o", "--output", help="A picture, a folder/ to hold NAME.png, or none.")
    ],
    size: options.Size = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    crop: options.Crop = None,
    model: options.Model = None,
    mode: options.Mode = None,
    engine: options.Engine = None,
    bin: options.Bin = 1,
    flip: options.Flip = None,
    depth: options.Depth = None,
    threads: options.Threads = None,
    report: options.Report = None,
) -> None:
    """Correct still pictures."""
    from wbedge.api import load_network
    from wbedge.correction.stills import StillDeveloper
    from wbedge.imaging.workers import Workers
    from wbedge.runtime.still_outputs import plan_corrected

    reading = options.input_options(sensor, size, format, stride, shift, black, white, crop)
    sources = _find(inputs, reading)
    jobs = plan_corrected(sources, output, report, [sensor, model])
    with (
        closing(load_network(model, mode, engine, threads)) as network,
        closing(Workers(threads)) as workers,
    ):
        console.say(network)

        def develop(still: "Still", depth: "Depth") -> "list[Bytes]":
            result = StillDeveloper(still, workers, bin, flip or "", depth).correct(network)
            if result.status != "ok":
                console.note(f"too {result.status} to judge its light, so balanced for daylight")
            return [result.picture]

        _work_through(jobs, reading, develop, depth, report, network.summary())


def presets(
    inputs: Inputs,
    output: Annotated[
        Path, Option("-o", "--output", help="The folder to hold NAME_D.png, _S, _C, _T and _F.")
    ],
    size: options.Size = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    crop: options.Crop = None,
    bin: options.Bin = 1,
    flip: options.Flip = None,
    depth: options.Depth = None,
    threads: options.Threads = None,
    report: options.Report = None,
) -> None:
    """Render stills under the five fixed white balances that the network sees."""
    from wbedge.correction.stills import StillDeveloper
    from wbedge.imaging.workers import Workers
    from wbedge.runtime.still_outputs import plan_presets

    reading = options.input_options(sensor, size, format, stride, shift, black, white, crop)
    jobs = plan_presets(_find(inputs, reading), output, report, [sensor])
    with closing(Workers(threads)) as workers:

        def develop(still: "Still", depth: "Depth") -> "list[Bytes]":
            return StillDeveloper(still, workers, bin, flip or "", depth).presets()

        _work_through(jobs, reading, develop, depth, report, {})


def _find(inputs: Sequence[Path], reading: "InputOptions") -> "list[StillSource]":
    from wbedge.files.stills import find_stills

    sources, skipped = find_stills(inputs, reading)
    if skipped:
        console.note(f"skipped {skipped} file(s) that are not RAW files, dumps or pictures")
    return sources


def _depth_for(still: "Still", outputs: Sequence[Path], asked: int | None) -> "Depth":
    from wbedge.files.deep_pictures import DEEP_SUFFIXES

    if all(path.suffix.lower() in DEEP_SUFFIXES for path in outputs):
        return cast("Depth", still.depth if asked is None else asked)
    if asked not in (None, 8):
        raise OutputError(f"{outputs[0]} holds 8 bits; for --depth {asked} name it .png or .tif")
    return 8


def _work_through(
    jobs: "Sequence[Job]",
    reading: "InputOptions",
    develop: "Callable[[Still, Depth], list[Bytes]]",
    depth: int | None,
    report: Path | None,
    summary: dict[str, object],
) -> None:
    """One bad file is reported and does not stop the others."""
    from wbedge.files.outputs import write_json
    from wbedge.files.pictures import write_pictures

    done, failed = [], []
    noted: set[str] = set()
    for number, (source, outputs) in enumerate(jobs, 1):
        started = time.perf_counter()
        try:
            still = source.read(reading)
            counter = f"[{number}/{len(jobs)}] " if len(jobs) > 1 else ""
            console.say(
                f"{counter}{source.path}: {console.describe_input(still.format, still.sensor)}"
            )
            for note in (
                *still.notes,
                *console.input_notes(still.format, still.sensor, reading.black is not None),
            ):
                if note not in noted:
                    noted.add(note)
                    console.note(note)
            console.prepare_kernels()
            pictures = develop(still, _depth_for(still, outputs, depth))
            write_pictures(dict(zip(outputs, pictures, strict=False)), still.exif)
        except (InputError, MissingExtraError, OutputError) as error:
            console.error(error if source.name in str(error) else f"{source.path}: {error}")
            failed.append({"input": str(source.path), "error": str(error)})
            continue
        for path in outputs:
            console.say(f"wrote {path}")
        seconds = time.perf_counter() - started
        done.append(
            {"input": str(source.path), "outputs": list(map(str, outputs)), "seconds": seconds}
        )
    if report:
        write_json(report, summary | {"done": done, "failed": failed})
    if failed and len(jobs) > 1:
        console.error(f"{len(failed)} of {len(jobs)} inputs failed")
    if failed:
        raise Exit(1)
