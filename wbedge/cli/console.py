"""What commands print. Notes, errors and progress go to standard error."""

import logging
import sys
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

import typer

if TYPE_CHECKING:
    from wbedge.imaging.frame_format import FrameFormat
    from wbedge.imaging.sensor import SensorProfile

_Item = TypeVar("_Item")


def say(line: object, *, aside: bool = False) -> None:
    """`aside` sends it to standard error. A file's name may hold anything, but moves no cursor."""
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(line))
    typer.echo(text, err=aside)


def note(line: object) -> None:
    say(f"note: {line}", aside=True)


def error(line: object) -> None:
    say(f"error: {line}", aside=True)


class NoteHandler(logging.Handler):
    """Prints the library's log as notes."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        say("  ".join([first.ljust(widths[0]), *cells]).rstrip())


def progress(items: Iterable[_Item], total: int | None, unit: str) -> Iterable[_Item]:
    """A bar for work that outlasts a second; in a log file it is redrawn twice a minute."""
    from tqdm import tqdm

    # Its own lock is for processes, and starts a second Python to track it.
    tqdm.set_lock(threading.RLock())
    interval_s = 0.2 if sys.stderr.isatty() else 30
    bar: Iterable[_Item] = tqdm(
        items, total=total, unit=unit, delay=1, mininterval=interval_s, maxinterval=interval_s
    )
    return bar


def describe_input(format: "FrameFormat", sensor: "SensorProfile") -> str:
    size = f"{format.width}x{format.height}"
    if format.is_srgb:
        return f"{size} sRGB"
    blacks = "/".join(f"{level:g}" for level in format.black)
    black = f"{format.black[0]:g}" if len(set(format.black)) == 1 else blacks
    line = f"{size} {format.pattern}, black {black}, white {format.white:g}, profile {sensor.name}"
    if not sensor.flaws:
        return line
    state = "on" if format.locate(sensor.flaws) else "off: the crop is unknown, so give --crop"
    return f"{line}; {sensor.flaws.describe()} {state}"


def input_notes(format: "FrameFormat", sensor: "SensorProfile", knows_black: bool) -> list[str]:
    """What was assumed about raw frames for want of colour data."""
    if not sensor.is_guess:
        return []
    notes = [
        "using a generic sensor profile, with white estimated from the frames; for true colour "
        "give --sensor a DNG from the camera, or run `wbedge calibrate`"
    ]
    if not knows_black and not any(format.black):
        notes.append("taking black as 0; if the sensor has a black level, give --black")
    return notes


def prepare_kernels() -> None:
    from wbedge.imaging import warm_up

    if warm_up.is_first_time() and not warm_up.load_kernels.cache_info().currsize:
        note("compiling for this processor, which happens once and can take a minute")
    warm_up.load_kernels()
