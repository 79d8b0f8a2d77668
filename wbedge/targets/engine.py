"""What every inference back end offers."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass

from wbedge.imaging.arrays import Floats


@dataclass(frozen=True)
class EngineInfo:
    """What really runs, as read back from the SDK."""

    engine: str
    device: str
    stored_precision: str
    executed_precision: str

    def __str__(self) -> str:
        precision = self.stored_precision
        if self.executed_precision != precision:
            precision += f" stored, computed in {self.executed_precision}"
        return f"engine {self.engine}, device {self.device}, precision {precision}"


class Engine(ABC):
    """One compiled graph. Any thread may call `run`."""

    info: EngineInfo

    @abstractmethod
    def run(self, *inputs: Floats) -> Floats:
        """The graph's one output, in a new array, for contiguous float32 inputs."""

    def close(self) -> None:  # noqa: B027 - only engines that hold device memory need it
        """Free the device's resources."""


class SerialEngine(Engine):
    """An engine with one set of buffers, so that calls take turns."""

    def __init__(self) -> None:
        self._turn = threading.Lock()

    def run(self, *inputs: Floats) -> Floats:
        with self._turn:
            return self._run_alone(*inputs)

    @abstractmethod
    def _run_alone(self, presets: Floats) -> Floats: ...
