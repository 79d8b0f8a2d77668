"""What is asked of a camera, and what every camera offers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from wbedge.errors import CameraLostError, InputError
from wbedge.imaging.frame_format import FrameFormat
from wbedge.imaging.readout import Readout
from wbedge.imaging.sensor import BlackLevels, SensorProfile
from wbedge.runtime.sources.source import Captured

POLL_S = 0.1
_SILENCE_S = 4.0


@dataclass(frozen=True)
class CameraRequest:
    """None leaves the choice to wbedge."""

    size: tuple[int, int] | None = None
    format: str | None = None
    fps: float | None = None
    sensor: SensorProfile | None = None
    stride: int | None = None
    shift: int | None = None
    black: float | BlackLevels | None = None
    white: float | None = None
    exposure_us: float | None = None
    gain: float | None = None
    flicker_hz: int | None = None
    readout: Readout | None = None

    def __post_init__(self) -> None:
        for option, value in {
            "fps": self.fps,
            "exposure": self.exposure_us,
            "gain": self.gain,
        }.items():
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{option} must be above 0, not {value}")
        if self.flicker_hz not in (None, 50, 60):
            raise InputError(f"--flicker is the mains frequency, 50 or 60, not {self.flicker_hz}")

    @property
    def flicker_period_us(self) -> float | None:
        """Lamps peak twice in each cycle of the mains."""
        return self.flicker_hz and 1e6 / (2 * self.flicker_hz)


class Camera(ABC):
    """Streaming from the moment that it is made."""

    name: str
    format: FrameFormat
    sensor: SensorProfile
    fps: float
    notes: list[str]

    @abstractmethod
    def read(self, timeout_s: float) -> Captured | None:
        """The newest frame, in memory of its own; None if no good one came in time."""

    @abstractmethod
    def close(self) -> None:
        """Stop, and put back every setting that was changed."""


def silence_limit_s(fps: float) -> float:
    return _SILENCE_S + 4 / fps


def never_started(name: str) -> CameraLostError:
    return CameraLostError(f"{name} started but sent no whole frame; check its cable and its mode")
