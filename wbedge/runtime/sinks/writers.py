"""Outputs in threads of their own, so that encoding overlaps the next frame's work."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Thread

from wbedge.imaging.arrays import Bytes
from wbedge.runtime.mailbox import Mailbox
from wbedge.runtime.sinks.sink import Output, Sink

_PATIENCE_S = 0.5
"""How long a stopped stream waits for a program that does not read its pipe."""


@contextmanager
def open_outputs(
    outputs: Sequence[Output], threads: int, is_stopped: Callable[[], bool]
) -> Iterator[Sink]:
    with ExitStack() as opened:
        sinks = [
            opened.enter_context(
                _in_own_thread(output, is_stopped)
                if threads > 1 or output.may_block
                else output.open()
            )
            for output in outputs
        ]
        yield lambda picture, time_s: [sink(picture, time_s) for sink in sinks]


@contextmanager
def _in_own_thread(output: Output, is_stopped: Callable[[], bool]) -> Iterator[Sink]:
    mailbox: Mailbox[tuple[Bytes, float]] = Mailbox()
    failures: list[BaseException] = []

    def drain() -> None:
        try:
            with output.open() as sink:
                for picture, time_s in mailbox.items():
                    sink(picture, time_s)
        except BaseException as error:
            failures.append(error)
            mailbox.close()

    def write(picture: Bytes, time_s: float) -> None:
        if not mailbox.put((picture, time_s), impatience()) and failures:
            raise failures[0]

    def impatience(has_failed: bool = False) -> Callable[[], bool]:
        deadline_s = time.monotonic() + _PATIENCE_S
        return lambda: (
            output.may_block and time.monotonic() > deadline_s and (has_failed or is_stopped())
        )

    thread = Thread(target=drain, name="wbedge-output", daemon=True)
    thread.start()
    try:
        yield write
    except BaseException as error:
        mailbox.close(error)
        raise
    finally:
        mailbox.close()
        gives_up = impatience(has_failed=mailbox.error is not None)
        while thread.is_alive() and not gives_up():
            thread.join(0.05)
    if failures:
        raise failures[0]
