"""Headerless frames and clips."""

import mmap
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wbedge.errors import InputError
from wbedge.files.inputs import input_errors
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_format import FrameFormat

STANDARD_INPUT = Path("-")


class Clip:
    """Whole frames from a file or a pipe. Each frame has its own memory."""

    def __init__(self, path: Path, format: FrameFormat) -> None:
        self.path = path
        self.format = format
        self.frame_count: int | None = None
        """None for a pipe."""
        self.leftover_bytes = 0
        """What follows the last whole frame. A pipe tells only at its end."""
        if path == STANDARD_INPUT:
            return
        with input_errors(path):
            status = path.stat()
        if stat.S_ISREG(status.st_mode):
            self.frame_count, self.leftover_bytes = divmod(status.st_size, format.frame_bytes)
            if not self.frame_count:
                raise self._too_short()

    def __iter__(self) -> Iterator[Bytes]:
        is_standard = self.path == STANDARD_INPUT
        with (
            input_errors(self.path),
            open(0 if is_standard else self.path, "rb", closefd=not is_standard) as file,
        ):
            yield from self._read(file) if self.frame_count is None else self._map(file)

    def leftover_note(self) -> str:
        return (
            f"{self.path} ends with {self.leftover_bytes} bytes that are not a whole frame of "
            f"{self.format.frame_bytes}, and they were left out. If the recording was not cut "
            "off, check --size, --format and --stride"
        )

    def _map(self, file: BinaryIO) -> Iterator[Bytes]:
        """Mapping saves a copy; a frame at a time keeps memory flat over any length."""
        size = self.format.frame_bytes
        for index in range(self.frame_count or 0):
            if os.fstat(file.fileno()).st_size < (index + 1) * size:
                raise InputError(f"{self.path} shrank while it was being read; run again")
            skip = index * size % mmap.ALLOCATIONGRANULARITY
            offset = index * size - skip
            mapped = mmap.mmap(file.fileno(), skip + size, access=mmap.ACCESS_READ, offset=offset)
            yield self.format.rows_of(np.frombuffer(mapped, np.uint8, size, skip))

    def _read(self, file: BinaryIO) -> Iterator[Bytes]:
        any_frame = False
        while len(frame := file.read(self.format.frame_bytes)) == self.format.frame_bytes:
            any_frame = True
            yield self.format.rows_of(frame)
        self.leftover_bytes = len(frame)
        if not any_frame:
            raise self._too_short()

    def _too_short(self) -> InputError:
        format = self.format
        return InputError(
            f"{self.path} holds {self.leftover_bytes} bytes, but one "
            f"{format.width}x{format.height} frame takes {format.frame_bytes}; "
            "check --size, --format and --stride"
        )
