"""`wbedge devices`."""

import textwrap
from dataclasses import asdict
from typing import get_args

from wbedge.cli import console, options


def devices(report: options.Report = None) -> None:
    """List the cameras and engines on this computer, and what each missing one needs."""
    from wbedge.files.outputs import write_json
    from wbedge.targets.catalogue import TARGET_ENGINES, EngineName, probe_engine

    cameras = _show_cameras()
    engines = {}
    for name in get_args(EngineName):
        available, detail = probe_engine(name)
        targets = [target for target, engine in TARGET_ENGINES.items() if engine == name]
        console.say(
            f"{name} (--target {' or '.join(targets)}): {'ready' if available else 'missing'}"
        )
        console.say(f"  {detail}")
        engines[name] = {"available": available, "targets": targets, "detail": detail}
    if report:
        write_json(report, {"cameras": cameras, "engines": engines})


def _show_cameras() -> list[dict[str, object]]:
    from wbedge.runtime.cameras.camera import CameraRequest
    from wbedge.runtime.cameras.discovery import list_cameras
    from wbedge.runtime.cameras.modes import choose_mode

    cameras = list_cameras()
    if not cameras:
        console.say("no camera found")
    for name, label, modes, problem in cameras:
        console.say(f"{name}: {label}")
        if problem:
            console.say(f"  {problem}")
        # A line for each size, in the format that wbedge would pick; the others are named after it.
        for size in dict.fromkeys(mode.size for mode in modes):
            alike = [mode for mode in modes if mode.size == size]
            chosen = choose_mode(name, alike, CameraRequest())
            console.say(f"  wbedge run --camera {name} {chosen.options()}")
            if others := [mode.describe() for mode in alike if mode.format != chosen.format]:
                console.say(textwrap.indent(textwrap.fill(f"or {', '.join(others)}", 96), "    "))
            if smallest := alike[0].smallest:
                console.say("    at any size from {}x{} to {}x{}".format(*smallest, *size))
    return [
        camera._asdict() | {"modes": [asdict(mode) for mode in camera.modes]} for camera in cameras
    ]
