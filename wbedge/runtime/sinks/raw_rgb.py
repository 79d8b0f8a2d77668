"""Headerless RGB24. Unbuffered, so a reader sees each frame at once and none is left to flush."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wbedge.files.outputs import output_errors
from wbedge.imaging.arrays import Bytes
from wbedge.runtime.sinks.sink import Sink


@contextmanager
def standard_output() -> Iterator[Sink]:
    with output_errors("to standard output"):
        yield lambda picture, _: _write_all(sys.stdout.fileno(), picture)


@contextmanager
def rgb_file(path: Path) -> Iterator[Sink]:
    with path.open("wb", buffering=0) as file:

        def write(picture: Bytes, _: float) -> None:
            try:
                _write_all(file.fileno(), picture)
            except OSError:
                with suppress(OSError):
                    file.truncate(file.tell() // picture.size * picture.size)
                raise

        yield write


def _write_all(descriptor: int, array: Bytes) -> None:
    unsent = array.reshape(-1).data
    while unsent:
        unsent = unsent[os.write(descriptor, unsent) :]
