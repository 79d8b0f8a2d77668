"""Ending a stream on Ctrl-C or SIGTERM with every frame so far kept whole."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wbedge.imaging.arrays import Bytes


@contextmanager
def until_interrupted(frames: Iterator[Bytes]) -> Iterator[Iterator[Bytes]]:
    """Yield `frames`, which end early at a signal. A second signal aborts."""
    is_reading = is_stopped = False

    def stop(*_: object) -> None:
        nonlocal is_stopped
        was_stopped, is_stopped = is_stopped, True
        # A read from a silent pipe returns only if the handler raises.
        if is_reading or was_stopped:
            raise KeyboardInterrupt

    def guarded() -> Iterator[Bytes]:
        nonlocal is_reading
        while not is_stopped:
            frame = None
            with suppress(KeyboardInterrupt):
                is_reading = True
                frame = next(frames, None)
            is_reading = False
            if frame is None:
                return
            yield frame

    handlers = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield guarded()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
