"""What the preview page shows of a stream. It works only when a page asks."""

import io
import time
from collections import deque
from threading import Condition

import numpy as np
from PIL import Image

from wbedge.correction.global_balance import render_grey_world
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_pass import FramePass
from wbedge.runtime.stream import Stream, StreamFrame

_WIDEST = 1000
_WAIT_S = 1.0


class Views:
    def __init__(self, stream: Stream) -> None:
        self.corrector = corrector = stream.corrector
        self._stream = stream
        format = corrector.format
        binning = next((b for b in (1, 2) if max(format.width, format.height) <= b * _WIDEST), 4)
        self._pass = FramePass(
            format, corrector.sensor, min(binning, format.width, format.height), corrector.flip
        )
        self._arrived = Condition()
        self._latest: StreamFrame | None = None
        self._times_s: deque[float] = deque(maxlen=30)

    def show(self, frame: StreamFrame) -> None:
        with self._arrived:
            self._latest = frame
            self._times_s.append(time.monotonic())
            self._arrived.notify_all()

    def comparison(self) -> bytes | None:
        """A JPEG of one frame under one global balance, above the same frame corrected."""
        if (frame := self._next_frame()) is None:
            return None
        sensor, orientation = self.corrector.sensor, self._stream.source.orientation
        before = render_grey_world(self._pass, frame.raw, sensor, frame.digital_gain)
        before = orientation.finish(before)
        after = Image.fromarray(frame.picture).resize(before.shape[1::-1], Image.Resampling.NEAREST)
        return _encode(np.vstack([before, np.asarray(after)]), "JPEG", quality=85)

    def light_map(self) -> bytes | None:
        """The colour of the light that each cell is corrected for, with daylight as grey."""
        frame = self._latest
        if frame is None or frame.gains is None:
            return None
        light = 1 / (frame.gains * self.corrector.sensor.neutral_at(5500))
        shown = 230 * (light / light.max(axis=2, keepdims=True)) ** (1 / 1.5)
        return _encode(shown.astype(np.uint8), "PNG")

    def snapshot(self) -> bytes | None:
        frame = self._latest
        return _encode(frame.picture, "PNG", compress_level=1) if frame else None

    def figures(self) -> dict[str, object]:
        with self._arrived:
            frame, times_s = self._latest, list(self._times_s)
        is_flowing = len(times_s) > 1 and time.monotonic() - times_s[-1] < 2 * _WAIT_S
        return {
            "source": self._stream.source.name,
            "fps": (len(times_s) - 1) / (times_s[-1] - times_s[0]) if is_flowing else 0,
            "latency_ms": frame and frame.latency_s and 1000 * frame.latency_s,
            "dropped": self._stream.dropped,
            "exposure_us": frame and frame.exposure_us,
            "gain": frame and frame.gain,
            "status": frame.status if frame and is_flowing else "waiting",
            "locked": self.corrector.is_locked,
            "has_gains": self.corrector.network.mode == "guided",
        }

    def _next_frame(self) -> StreamFrame | None:
        """Work that starts just after a frame has left falls in the gap before the next."""
        with self._arrived:
            self._arrived.wait(_WAIT_S)
            return self._latest


def _encode(picture: Bytes, format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, format, **options)
    return buffer.getvalue()
