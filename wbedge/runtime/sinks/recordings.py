"""How a file of frames gets its name."""

import logging
import math
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from wbedge.files.outputs import atomic_path, output_errors
from wbedge.imaging.arrays import Bytes
from wbedge.runtime.sinks.sink import Sink

FileOpener = Callable[[Path], AbstractContextManager[Sink]]

_log = logging.getLogger(__name__)


@contextmanager
def replacing(open_file: FileOpener, path: Path) -> Iterator[Sink]:
    with atomic_path(path) as temporary, open_file(temporary) as sink:
        yield sink


@contextmanager
def recording(open_file: FileOpener, path: Path, segment_s: float | None) -> Iterator[Sink]:
    """Written in place, so that what was recorded outlives a crash, under a name not yet taken."""
    sink: Sink | None = None
    ends_s = -math.inf
    with output_errors(path), ExitStack() as current:
        names = _names(path, is_segmented=segment_s is not None)

        def write(picture: Bytes, time_s: float) -> None:
            nonlocal sink, ends_s
            if sink is None or time_s >= ends_s:
                current.close()
                name = _claim(names)
                _log.warning("recording to %s", name)
                current.callback(_remove_if_empty, name)
                sink = current.enter_context(open_file(name))
                # Rounding must not keep a frame that falls on the boundary.
                ends_s = time_s + (segment_s or math.inf) - 1e-6
            sink(picture, time_s)

        yield write


def highest_number(folder: Path, before: str, after: str) -> int | None:
    """Among the files named `before`, a number and `after`."""
    pattern = re.compile(f"{re.escape(before)}([0-9]+){re.escape(after)}")
    matches = (pattern.fullmatch(path.name) for path in folder.glob("*"))
    return max((int(match[1]) for match in matches if match), default=None)


def _names(path: Path, is_segmented: bool) -> Iterator[Path]:
    """They go on from the highest there, so they sort by time after old ones are deleted."""
    highest = highest_number(path.parent, f"{path.stem}-", path.suffix) or 0
    numbered = (path.with_stem(f"{path.stem}-{number:05d}") for number in count(highest + 1))
    return numbered if is_segmented else chain([path], numbered)


def _claim(names: Iterator[Path]) -> Path:
    while True:
        name = next(names)
        name.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            name.touch(exist_ok=False)
            return name


def _remove_if_empty(path: Path) -> None:
    with suppress(FileNotFoundError):
        if not path.stat().st_size:
            path.unlink()
