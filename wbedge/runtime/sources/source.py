"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_format import FrameFormat
from wbedge.imaging.orientation import UPRIGHT, Orientation
from wbedge.imaging.sensor import SensorProfile

DEFAULT_FPS = 30.0


class Captured(NamedTuple):
    rows: Bytes
    sequence: int
    timestamp_s: float
    received_s: float = 0.0
    """When a camera's frame came to hand, by `time.monotonic`."""
    exposure_us: float | None = None
    gain: float | None = None
    digital_gain: float = 1.0
    """What the camera's exposure control still wants applied."""


class Source(ABC):
    name: str
    kind: Literal["mapped", "decoded", "pipe", "camera"]
    """Mapped frames cost nothing to read. Only a camera's may be dropped."""
    format: FrameFormat
    sensor: SensorProfile
    fps: float
    orientation: Orientation = UPRIGHT
    frame_count: int | None = None
    """Where it is known beforehand."""
    files: Sequence[Path] = ()
    notes: Sequence[str] = ()
    """What the user should know about how it was opened."""

    @abstractmethod
    def frames(self) -> Generator[Captured | None, None, None]:
        """None means that nothing has come for a moment, and lets the reader give up."""

    def close(self) -> None:  # noqa: B027 - files hold nothing between reads
        pass
