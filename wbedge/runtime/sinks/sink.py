"""What every output offers."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from wbedge.imaging.arrays import Bytes

Sink = Callable[[Bytes, float], object]
"""Takes an RGB picture and its time in seconds."""


class Output(NamedTuple):
    """Checked, and not yet opened."""

    open: Callable[[], AbstractContextManager[Sink]]
    may_block: bool = False
    """Whether another program can hold up its writes for ever."""


@dataclass(frozen=True)
class OutputSettings:
    fps: float
    threads: int
    is_live: bool = False
    """A live recording is written in place and replaces nothing. Any other output gets its name
    only once the stream has ended well."""
    is_one_frame: bool = False
    segment_s: float | None = None
    bits_per_second: int | None = None
