"""The V4L2 controls that wbedge uses."""

from abc import ABC, abstractmethod
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple


class Control(IntEnum):
    AUTO_WHITE_BALANCE = 0x0098090C
    EXPOSURE_LINES = 0x00980911
    AUTO_GAIN = 0x00980912
    GAIN = 0x00980913
    MAINS_FREQUENCY = 0x00980918
    EXPOSURE_MODE = 0x009A0901
    EXPOSURE_100_US = 0x009A0902
    VERTICAL_BLANKING = 0x009E0901
    HORIZONTAL_BLANKING = 0x009E0902
    ANALOGUE_GAIN = 0x009E0903
    PIXEL_RATE = 0x009F0902
    TEGRA_SENSOR_MODE = 0x009A2008
    TEGRA_GAIN = 0x009A2009
    TEGRA_EXPOSURE_US = 0x009A200A
    TEGRA_FRAME_RATE = 0x009A200B
    TEGRA_BYPASS_MODE = 0x009A2064
    TEGRA_OVERRIDE = 0x009A2065
    TEGRA_STRIDE = 0x009A206E


class Limits(NamedTuple):
    least: int
    most: int
    step: int = 1

    def nearest(self, value: float) -> int:
        steps = round((value - self.least) / self.step)
        return self.least + self.step * min(max(steps, 0), (self.most - self.least) // self.step)


class Controls(ABC):
    """Reads and writes may raise OSError."""

    def __init__(self) -> None:
        self._originals: dict[Control, int] = {}

    @abstractmethod
    def refresh(self) -> None:
        """Read the limits again; they change with the mode."""

    @abstractmethod
    def limits(self, control: Control) -> Limits | None:
        """None if the driver lacks it."""

    @abstractmethod
    def get(self, control: Control) -> int: ...

    @abstractmethod
    def _write(self, control: Control, value: int) -> None: ...

    def first_of(self, *controls: Control) -> Control | None:
        """The first that exists and can vary."""
        found = ((control, self.limits(control)) for control in controls)
        return next((control for control, span in found if span and span.least < span.most), None)

    def set(self, control: Control, value: float) -> int | None:
        """The nearest value that it takes, which is returned. None if the driver lacks it."""
        if (limits := self.limits(control)) is None:
            return None
        if control not in self._originals:
            self._originals[control] = self.get(control)
        self._write(control, nearest := limits.nearest(value))
        return nearest

    def close(self) -> None:
        # In reverse, since manual values are refused once their automatic mode is back on.
        while self._originals:
            with suppress(OSError):
                self._write(*self._originals.popitem())
