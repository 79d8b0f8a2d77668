"""Two ways to overlap the work on a stream's frames. They give the same bytes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from threading import Event

from wbedge.correction.corrector import Corrector, Estimate, Result
from wbedge.imaging.arrays import Bytes
from wbedge.runtime.mailbox import in_own_thread
from wbedge.runtime.sources.source import Captured

Corrected = Generator[tuple[Captured, Result], None, None]


def correct_in_stages(
    corrector: Corrector,
    frames: Generator[Captured | None, None, None],
    keep_newest: bool,
    gives_up: Callable[[], bool],
) -> Corrected:
    """For the least delay: threads capture and estimate, and all of them share each render."""

    def estimating() -> Generator[tuple[Captured, Bytes, Estimate], None, None]:
        with closing(in_own_thread(frames, keep_newest, gives_up)) as captured:
            for frame in captured:
                rows = corrector.load(frame.rows)
                estimate, look = corrector.begin_estimate(rows, frame.timestamp_s)
                yield frame, rows, estimate
                look()

    estimated = estimating()
    if corrector.workers.count > 1:
        estimated = in_own_thread(estimated, keep_newest, gives_up)
    with closing(estimated):
        for frame, rows, estimate in estimated:
            yield frame, corrector.render(rows, estimate, exposure_gain=frame.digital_gain)


def correct_side_by_side(corrector: Corrector, frames: Iterable[Captured]) -> Corrected:
    """For the highest rate: each thread takes whole frames, so none waits for the network."""
    threads = corrector.workers.count
    if threads == 1 or corrector.network.mode == "direct":
        for frame in frames:
            yield frame, corrector.correct(frame.rows, time_s=frame.timestamp_s)
        return

    def correct(frame: Captured, my_turn: Event, next_turn: Event) -> tuple[Captured, Result]:
        my_turn.wait()
        try:
            rows = corrector.load(frame.rows)
            estimate = corrector.estimate(rows, frame.timestamp_s)
        finally:
            next_turn.set()
        return frame, corrector.render(rows, estimate, threaded=False)

    turn = Event()
    turn.set()
    with ThreadPoolExecutor(threads, "wbedge-frame") as pool:
        pending: deque[Future[tuple[Captured, Result]]] = deque()
        for frame in frames:
            next_turn = Event()
            pending.append(pool.submit(correct, frame, turn, next_turn))
            turn = next_turn
            if len(pending) == threads + 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
