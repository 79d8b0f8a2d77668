"""Timing of named stages, so that `wbedge profile` measures the very code that runs live."""

import time
from collections import defaultdict


class Stopwatch:
    def __init__(self) -> None:
        self.laps_ms: dict[str, list[float]] = defaultdict(list)
        self.restart()

    def restart(self) -> None:
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Record the time since the last lap or restart as one run of `stage`."""
        now = time.perf_counter()
        self.laps_ms[stage].append(1000 * (now - self._last))
        self._last = now


class _IdleStopwatch(Stopwatch):
    def lap(self, stage: str) -> None:
        pass


NO_STOPWATCH = _IdleStopwatch()
