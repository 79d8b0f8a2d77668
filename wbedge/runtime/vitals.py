"""How a stream is doing, in fixed memory."""

import time
from collections import Counter, deque

import numpy as np

from wbedge.runtime.stream import Stream, StreamFrame
from wbedge.targets.host import temperature_c

LOG_INTERVAL_S = 60.0
_LATENCIES_KEPT = 2000


class Vitals:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.statuses: Counter[str] = Counter()
        self._latencies_s: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self._logged_s, self._logged_frames, self._logged_drops = time.monotonic(), 0, 0

    def count(self, frame: StreamFrame) -> str | None:
        """Once a minute, a line for the log."""
        self.statuses[frame.status] += 1
        self.picture_size = frame.picture.shape[1::-1]
        if frame.latency_s is not None:
            self._latencies_s.append(frame.latency_s)
        now, stream = time.monotonic(), self._stream
        if now - self._logged_s < LOG_INTERVAL_S:
            return None
        fps = (stream.delivered - self._logged_frames) / (now - self._logged_s)
        drops = stream.dropped - self._logged_drops
        self._logged_s, self._logged_frames = now, stream.delivered
        self._logged_drops = stream.dropped
        heat = "" if (celsius := temperature_c()) is None else f", {celsius:.0f} C"
        return f"{fps:.1f} fps, {drops} dropped ({stream.dropped} in all){heat}"

    def latency_ms(self) -> dict[str, float] | None:
        """Over a camera's latest frames."""
        if not self._latencies_s:
            return None
        median, p99 = 1000 * np.percentile(self._latencies_s, (50, 99))
        return {"median": float(median), "p99": float(p99)}
