"""The options that only `wbedge run` has."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from wbedge.errors import InputError

DEFAULT_PORT = 8642
_UNITS = {"": 1, "k": 10**3, "m": 10**6}

Camera = Annotated[
    bool, Option("--camera", help="Read a camera: the best one found, or the one named next.")
]
Outputs = Annotated[
    list[str] | None,
    Option(
        "-o",
        "--output",
        metavar="OUT",
        help=".mp4, .mkv, .y4m, .rgb, pictures, a folder/, /dev/videoN, - or none. May repeat.",
    ),
]
Shift = Annotated[
    int | None,
    Option(metavar="BITS", help="Right shift of left-aligned samples; found on a camera."),
]
Frames = Annotated[int | None, Option(min=1, metavar="N", help="Stop after N frames.")]
Loop = Annotated[bool, Option("--loop", help="Repeat the source.")]
Fps = Annotated[
    float | None,
    Option(metavar="N", help="A camera's rate, or a clip's own (30). Files run flat out."),
]
EstimateEvery = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Run the network on every Nth frame, not ten times a second."),
]
Exposure = Annotated[float | None, Option(metavar="MICROSECONDS", help="Fix a camera's exposure.")]
Gain = Annotated[float | None, Option(metavar="FACTOR", help="Fix a camera's analogue gain.")]
Flicker = Annotated[
    int | None, Option(metavar="50|60", help="Expose for whole periods of mains lighting.")
]
Reconnect = Annotated[bool, Option("--reconnect", help="Wait for a lost camera to come back.")]
Gains = Annotated[Path | None, Option(help="Lock the gain field to this saved one.")]
LockAfter = Annotated[
    float | None, Option(min=0, metavar="SECONDS", help="Lock the gain field after this long.")
]
SaveGains = Annotated[Path | None, Option(help="Save the last gain field to this JSON file.")]
SaveSensor = Annotated[
    Path | None, Option(help="Save what was learnt of a sensor with no profile to this JSON file.")
]
Segment = Annotated[
    float | None, Option(metavar="SECONDS", help="Start a new recording this often.")
]
Bitrate = Annotated[
    str | None, Option(metavar="BITS", help="A second, such as 8M. Default: constant quality.")
]
Preview = Annotated[bool, Option("--preview", help="Serve a live page to this computer.")]
PreviewPort = Annotated[
    int | None,
    Option(min=0, max=65535, metavar="PORT", help=f"Default: {DEFAULT_PORT}. 0 takes a free one."),
]


def parse_bitrate(text: str | None) -> int | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,10}(?:\.[0-9]+)?)([km]?)", text.strip().lower())
    bits_per_second = round(float(match[1]) * _UNITS[match[2]]) if match else 0
    if not 10**4 <= bits_per_second <= 10**9:
        raise InputError(f"--bitrate is bits a second from 10k to 1000M, such as 8M, not {text!r}")
    return bits_per_second


def check_for_source(is_camera: bool, loop: bool, *camera_options: object) -> None:
    if is_camera and loop:
        raise InputError("a camera cannot be read twice; leave out --loop")
    if not is_camera and any(
        option is not None and option is not False for option in camera_options
    ):
        raise InputError("--exposure, --gain, --flicker and --reconnect need --camera")
