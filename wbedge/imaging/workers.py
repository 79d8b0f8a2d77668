"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from wbedge.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def thread_count(requested: int | None) -> int:
    """`requested`, capped at the cores that this process may use; all of them for None."""
    if requested is not None and requested < 1:
        raise InputError(f"--threads must be at least 1, not {requested}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(requested or cores or 1, cores or 1)


class Workers:
    """A private pool. Numba's own `parallel=True` can abort when two threads enter it at once."""

    def __init__(self, threads: int | None) -> None:
        self.count = thread_count(threads)
        self._pool = ThreadPoolExecutor(max(self.count - 1, 1), "wbedge")

    def map(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Like `map`. The caller works too, and each thread takes the next item as it frees up."""
        results: dict[int, _Result] = {}
        queue = enumerate(items)

        def drain() -> None:
            for index, item in queue:
                results[index] = function(item)

        helpers = [self._pool.submit(drain) for _ in range(min(self.count, len(items)) - 1)]
        try:
            drain()
        except BaseException:
            list(queue)
            wait(helpers)
            raise
        for future in helpers:
            if not future.cancel():
                future.result()
        return [results[index] for index in range(len(items))]

    @contextmanager
    def alongside(self, task: Callable[[], None]) -> Iterator[None]:
        """Do `task` on a helper during the block, or after it where there is one thread."""
        future = self._pool.submit(task) if self.count > 1 else None
        try:
            yield
        finally:
            task() if future is None or future.cancel() else future.result()

    def close(self) -> None:
        self._pool.shutdown()
