"""A network that is ready to run, whatever it was loaded from."""

from dataclasses import asdict, dataclass

from wbedge.imaging.presets import Mode, Preprocessing
from wbedge.targets.engine import Engine


@dataclass(frozen=True)
class Network:
    name: str
    mode: Mode
    preprocessing: Preprocessing
    engine: Engine
    moments_engine: Engine | None = None
    """The first of two passes over tiles; `engine` is then the second."""
    fixed_size: tuple[int, int] | None = None
    """The one width and height that a direct bundle takes."""
    is_pointwise: bool = False
    """Whether it looks at no neighbours. Its two passes then take strips of pixels."""

    def __str__(self) -> str:
        return f"model {self.name}, {self.mode} mode, {self.engine.info}"

    def summary(self) -> dict[str, object]:
        return {"model": self.name, "mode": self.mode, **asdict(self.engine.info)}

    def close(self) -> None:
        self.engine.close()
