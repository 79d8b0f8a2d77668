"""Where a stream's pictures go. Files get their names only once the stream has ended well."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from wbedge.errors import OutputError
from wbedge.files.outputs import (
    OutputGuard,
    atomic_path,
    check_outputs,
    names_folder,
    output_errors,
)
from wbedge.files.pictures import PICTURE_SUFFIXES, save_picture
from wbedge.files.video import VIDEO_SUFFIXES, open_video
from wbedge.imaging.arrays import Bytes

Sink = Callable[[Bytes], object]

DISCARD = "none"
STANDARD_OUTPUT = "-"
_NUMBER = re.compile(r"%(0\d)?d")


@contextmanager
def open_sink(
    output: str, protected: Sequence[Path | None], *, one_frame: bool, fps: float, threads: int
) -> Iterator[Sink]:
    """A sink chosen by `output`'s extension. It will replace none of the `protected` files."""
    path = Path(output)
    suffix = path.suffix.lower()
    if output == DISCARD:
        yield lambda picture: None
    elif output == STANDARD_OUTPUT:
        with output_errors("to standard output"):
            yield _write_to_standard_output
    elif names_folder(output):
        with _pictures(path / "%06d.png", protected, one_frame) as sink:
            yield sink
    elif suffix in PICTURE_SUFFIXES:
        with _pictures(path, protected, one_frame) as sink:
            yield sink
    elif suffix == ".rgb":
        check_outputs([path], protected)
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            yield lambda picture: file.write(picture.data)
    elif suffix in VIDEO_SUFFIXES:
        check_outputs([path], protected)
        with atomic_path(path) as temporary, open_video(temporary, suffix, fps, threads) as sink:
            yield sink
    else:
        kinds = ", ".join((*VIDEO_SUFFIXES, ".rgb", *PICTURE_SUFFIXES))
        raise OutputError(f"cannot write {output}: give a folder/, {kinds}, - or none")


def _write_to_standard_output(picture: Bytes) -> None:
    """Unbuffered, so that a reader sees each frame at once and nothing is left to flush."""
    unsent = picture.reshape(-1).data
    try:
        while unsent:
            unsent = unsent[os.write(sys.stdout.fileno(), unsent) :]
    except BrokenPipeError as cause:
        raise OutputError("the program reading the pipe closed it; check its messages") from cause


@contextmanager
def _pictures(pattern: Path, protected: Sequence[Path | None], one_frame: bool) -> Iterator[Sink]:
    if not one_frame and not _NUMBER.search(pattern.name):
        pattern = pattern.with_name(f"{pattern.stem}_%06d{pattern.suffix}")
    numbers = count()
    guard = OutputGuard(protected)
    with ExitStack() as unfinished:

        def write(picture: Bytes) -> None:
            number = next(numbers)
            path = pattern.with_name(_NUMBER.sub(lambda field: field[0] % number, pattern.name))
            guard.check(path)
            save_picture(unfinished.enter_context(atomic_path(path)), picture)

        yield write
