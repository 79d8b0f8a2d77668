"""`wbedge run`."""

import time
from collections import Counter
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wbedge.cli import console, options


def run(
    source: Annotated[
        Path,
        Argument(help="A headerless clip, - for one on standard input, or a folder of frames."),
    ],
    output: Annotated[
        str,
        Option(
            "-o",
            "--output",
            help=".mp4, .mkv, .y4m, .rgb, pictures, a folder/, - for a pipe, or none.",
        ),
    ] = "none",
    size: options.Size = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    model: options.Model = None,
    mode: options.Mode = None,
    engine: options.Engine = None,
    bin: options.Bin = 1,
    flip: options.Flip = None,
    threads: options.Threads = None,
    frames: Annotated[int | None, Option(min=1, metavar="N", help="Stop after N frames.")] = None,
    loop: Annotated[bool, Option("--loop", help="Repeat the source.")] = False,
    fps: Annotated[
        float, Option(metavar="N", help="The clip's own rate. Files always run flat out.")
    ] = 30,
    estimate_every: Annotated[
        int, Option(min=1, metavar="N", help="Run the network on every Nth frame.")
    ] = 3,
    report: options.Report = None,
) -> None:
    """Correct a stream of frames."""
    from wbedge.api import load_network
    from wbedge.correction.corrector import Corrector
    from wbedge.files.outputs import check_outputs, write_json
    from wbedge.imaging.frame_pass import FramePass
    from wbedge.imaging.workers import Workers
    from wbedge.runtime import sinks
    from wbedge.runtime.interrupts import until_interrupted
    from wbedge.runtime.pipeline import correct_stream
    from wbedge.runtime.sources import open_source

    stream = open_source(
        source, options.input_options(sensor, size, format, stride, shift, black, white)
    )
    inputs = [*stream.files, sensor, model]
    check_outputs([report], inputs)
    frame_pass = FramePass(stream.format, bin, stream.orientation.frame_flip(flip or ""))
    workers = Workers(threads)
    network = load_network(model, mode, engine, threads)
    corrector = Corrector(
        network, stream.sensor, frame_pass, workers, estimate_every=estimate_every, fps=fps
    )

    aside = output == sinks.STANDARD_OUTPUT
    console.say(network, aside=aside)
    console.say(f"{source}: {console.describe_input(stream.format, stream.sensor)}", aside=aside)
    for note in console.input_notes(stream.format, stream.sensor, black):
        console.note(note)

    total = min(filter(None, [frames, None if loop else stream.frame_count]), default=None)
    statuses: Counter[str] = Counter()
    sink = sinks.open_sink(
        output, [*inputs, report], one_frame=total == 1, fps=fps, threads=workers.count
    )
    with corrector, until_interrupted(islice(stream.frames(loop), frames)) as rows, sink as write:
        console.prepare_kernels()
        started = time.perf_counter()
        is_file = stream.frame_count is not None
        with closing(correct_stream(corrector, rows, read_ahead=is_file)) as results:
            for result in console.progress(results, total, "frame"):
                picture = stream.orientation.finish(result.picture)
                write(picture)
                statuses[result.status] += 1
        if not statuses:
            raise KeyboardInterrupt
    seconds = time.perf_counter() - started

    done = statuses.total()
    height, width, _ = picture.shape
    saved = "not saved; give -o to keep them" if output == sinks.DISCARD else f"to {output}"
    console.say(
        f"{done} frames of {width}x{height} at {done / seconds:.1f} fps, {saved}", aside=aside
    )
    if held := statuses["dark"] + statuses["blown"]:
        console.note(f"{held} frames were too dark or blown to judge, and kept the last gains")
    if stream.leftover_bytes:
        console.note(stream.leftover_note())
    if report:
        figures = {
            "frames": done,
            "seconds": seconds,
            "fps": done / seconds,
            "width": width,
            "height": height,
            "dark_frames": statuses["dark"],
            "blown_frames": statuses["blown"],
            "leftover_bytes": stream.leftover_bytes,
            "threads": workers.count,
            "sensor": stream.sensor.name,
        }
        write_json(report, figures | network.summary())
