"""Ending a stream on Ctrl-C or SIGTERM with every frame so far kept whole."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_IMPATIENT_AFTER_S = 3.0


@contextmanager
def stop_on_signal(stop: Callable[[], None]) -> Iterator[None]:
    """A later signal aborts. One that follows at once does not: wrappers pass Ctrl-C on twice."""
    first_s: float | None = None

    def handle(*_: object) -> None:
        nonlocal first_s
        first_s = first_s or time.monotonic()
        stop()
        if time.monotonic() - first_s > _IMPATIENT_AFTER_S:
            raise KeyboardInterrupt

    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
