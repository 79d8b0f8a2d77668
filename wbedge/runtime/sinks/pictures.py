"""A picture file for each frame."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from wbedge.files.outputs import OutputGuard, atomic_path, check_writable
from wbedge.files.pictures import save_picture
from wbedge.imaging.arrays import Bytes
from wbedge.runtime.sinks.recordings import highest_number
from wbedge.runtime.sinks.sink import Output, OutputSettings, Sink

_NUMBER = re.compile(r"%(0\d)?d")


def numbered_pictures(pattern: Path, settings: OutputSettings, guard: OutputGuard) -> Output:
    """A live stream's pictures are kept as they come, and numbered on from any already there."""
    is_single = settings.is_one_frame and not (settings.is_live and pattern.exists())
    if not is_single and not _NUMBER.search(pattern.name):
        pattern = pattern.with_name(f"{pattern.stem}_%06d{pattern.suffix}")
    check_writable(pattern)
    first = 0
    if settings.is_live and (field := _NUMBER.search(pattern.name)):
        before, after = pattern.name[: field.start()], pattern.name[field.end() :]
        highest = highest_number(pattern.parent, before, after)
        first = 0 if highest is None else highest + 1

    @contextmanager
    def open_pictures() -> Iterator[Sink]:
        numbers = count(first)
        pending: deque[Future[None]] = deque()
        with ExitStack() as unfinished, ThreadPoolExecutor(settings.threads) as encoders:

            def write(picture: Bytes, _: float) -> None:
                number = next(numbers)
                path = pattern.with_name(_NUMBER.sub(lambda n: n[0] % number, pattern.name, 1))
                if not settings.is_live:
                    guard.check(path)
                temporary = unfinished.enter_context(atomic_path(path))
                pending.append(encoders.submit(save_picture, temporary, picture))
                if settings.is_live or len(pending) == settings.threads:
                    pending.popleft().result()
                if settings.is_live:
                    unfinished.close()

            yield write
            for future in pending:
                future.result()

    return Output(open_pictures)
