"""A stream of frames through a corrector, every frame kept and in order."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle
from threading import Event

import numpy as np

from wbedge.correction.corrector import Corrector, Result
from wbedge.imaging.arrays import Bytes


def correct_stream(
    corrector: Corrector, frames: Iterable[Bytes], *, read_ahead: bool
) -> Generator[Result, None, None]:
    """Each picture's memory is reused once the next is asked for.

    With `read_ahead` each thread takes whole frames, so none waits while another runs the
    network. Without it the threads share each frame, which comes out as early as it can.
    Both give the same bytes.
    """
    threads = corrector.workers.count
    if not read_ahead or threads == 1 or corrector.network.mode == "direct":
        out = np.empty(corrector.output_shape, np.uint8)
        yield from (corrector.correct(rows, out) for rows in frames)
        return

    def correct(rows: Bytes, out: Bytes, my_turn: Event, next_turn: Event) -> Result:
        my_turn.wait()
        try:
            estimate = corrector.estimate(rows)
        finally:
            next_turn.set()
        return corrector.render(rows, estimate, out, threaded=False)

    buffers = [np.empty(corrector.output_shape, np.uint8) for _ in range(threads + 2)]
    turn = Event()
    turn.set()
    with ThreadPoolExecutor(threads, "wbedge-frame") as pool:
        pending: deque[Future[Result]] = deque()
        for rows, out in zip(frames, cycle(buffers)):
            next_turn = Event()
            pending.append(pool.submit(correct, rows, out, turn, next_turn))
            turn = next_turn
            if len(pending) == len(buffers):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
