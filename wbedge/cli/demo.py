"""`wbedge demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from wbedge.cli import console, options

_PICTURE = "wbedge-demo.png"


def demo(
    output: Annotated[
        str, Option("-o", "--output", help="The before and after picture, or a folder/ for it.")
    ] = _PICTURE,
    model: options.Model = None,
    engine: options.Engine = None,
    threads: options.Threads = None,
    frames: Annotated[int, Option(min=1, metavar="N", help="Frames to time.")] = 300,
    report: options.Report = None,
) -> None:
    """Correct the bundled mixed-light clip; write a before and after picture."""
    from wbedge.api import load_network
    from wbedge.files.outputs import check_outputs, names_folder, write_json
    from wbedge.files.pictures import check_picture_name, write_pictures
    from wbedge.runtime.demo import run_demo

    path = Path(output) / _PICTURE if names_folder(output) else Path(output)
    check_picture_name(path)
    check_outputs([path, report], [model])
    network = load_network(model, None, engine, threads)
    console.say(network)
    console.prepare_kernels()
    picture, fps, (height, width, _) = run_demo(network, frames, threads)
    write_pictures({path: picture})
    console.say(f"{frames} frames of {width}x{height} packed RAW10 at {fps:.0f} frames per second")
    console.say(f"wrote {path}: one balance for the whole frame on the left, wbedge on the right")
    if report:
        figures = {"frames": frames, "fps": fps, "width": width, "height": height}
        write_json(report, figures | network.summary())
