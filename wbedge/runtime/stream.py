"""A source and a corrector, as something to iterate over."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass

from wbedge.correction.corrector import Corrector, Result
from wbedge.errors import InputError
from wbedge.imaging import warm_up
from wbedge.imaging.arrays import Bytes
from wbedge.runtime.pipeline import Corrected, correct_in_stages, correct_side_by_side
from wbedge.runtime.sources.files import looped
from wbedge.runtime.sources.source import Captured, Source


@dataclass(frozen=True, eq=False)
class StreamFrame(Result):
    sequence: int
    """Counts from 0 and skips the numbers of dropped frames."""
    timestamp_s: float
    """A camera driver's, on its monotonic clock; a file's own time."""
    exposure_us: float | None
    gain: float | None
    """The sensor's analogue gain, as a factor. These two are None where nothing reports them."""
    digital_gain: float
    latency_s: float | None
    """For a camera, from the frame in hand to this picture."""
    raw: Bytes
    """The frame as it came: read-only rows of bytes."""


class Stream:
    """Corrected frames, in a `with` block. A camera skips to its newest; a file keeps them all."""

    def __init__(
        self, source: Source, corrector: Corrector, frames: int | None = None, loop: bool = False
    ) -> None:
        if loop and source.kind in ("pipe", "camera"):
            raise InputError(f"a {source.kind} cannot be read twice; leave out --loop")
        if frames is not None and frames < 1:
            raise InputError(f"--frames must be at least 1, not {frames}")
        self.source = source
        self.corrector = corrector
        self.delivered = 0
        self.dropped = 0
        """Frames that the driver lost or spoiled, or that came while the reader was busy."""
        self.is_interrupted = self._has_ended = False
        self._limit = frames
        self._loop = loop
        self._frames = self._run()

    @property
    def length(self) -> int | None:
        lengths = self._limit, None if self._loop else self.source.frame_count
        return min(filter(None, lengths), default=None)

    @property
    def is_live(self) -> bool:
        """Whether it could go on for ever, or could not be had again."""
        return self.source.kind in ("pipe", "camera") or (self._loop and not self._limit)

    def __iter__(self) -> Iterator[StreamFrame]:
        return self

    def __next__(self) -> StreamFrame:
        return next(self._frames)

    def stop(self) -> None:
        """End the iteration soon. Any thread or signal handler may call it."""
        self.is_interrupted = True

    def close(self) -> None:
        self.stop()
        with closing(self.corrector), closing(self.source):
            self._frames.close()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self) -> Generator[StreamFrame, None, None]:
        warm_up.load_kernels()
        first_sequence = None
        with closing(self._corrected()) as corrected:
            try:
                for frame, result in corrected:
                    first_sequence = frame.sequence if first_sequence is None else first_sequence
                    self.dropped = frame.sequence - first_sequence - self.delivered
                    self.delivered += 1
                    yield self._finish(frame, result, frame.sequence - first_sequence)
                    if self.is_interrupted or self.delivered == self._limit:
                        return
            finally:
                self._has_ended = True

    def _corrected(self) -> Corrected:
        source = self.source
        frames = looped(source) if self._loop else source.frames()
        if source.kind == "mapped":
            wanted = zip(range(self._limit or 2**62), filter(None, frames), strict=False)
            return correct_side_by_side(self.corrector, (frame for _, frame in wanted))
        return correct_in_stages(self.corrector, frames, source.kind == "camera", self._gives_up)

    def _gives_up(self) -> bool:
        return self.is_interrupted or self._has_ended

    def _finish(self, frame: Captured, result: Result, sequence: int) -> StreamFrame:
        orientation = self.source.orientation
        return StreamFrame(
            orientation.finish(result.picture),
            None if result.gains is None else orientation.turn(result.gains),
            result.status,
            sequence,
            frame.timestamp_s,
            frame.exposure_us,
            frame.gain,
            frame.digital_gain,
            time.monotonic() - frame.received_s if frame.received_s else None,
            frame.rows,
        )
