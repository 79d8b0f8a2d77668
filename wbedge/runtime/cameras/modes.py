"""A camera's modes, and choosing among them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wbedge.errors import CameraError
from wbedge.imaging.format_names import parse_pixel_format
from wbedge.runtime.cameras.camera import CameraRequest
from wbedge.runtime.sources.source import DEFAULT_FPS

MJPEG = "MJPEG"
_DEFAULT_SIZE = (1920, 1080)


@dataclass(frozen=True)
class CameraMode:
    format: str
    """A name that `--format` takes."""
    size: tuple[int, int]
    fps: float | None
    """The highest rate, where the driver says."""
    smallest: tuple[int, int] | None = None
    """Set where any size from this one up to `size` will do."""
    fourcc: str = ""
    index: int = 0
    preferred: tuple[int, int] | None = None
    """The size to take within the range, unless another is asked for."""

    @property
    def is_raw(self) -> bool:
        return self.format != MJPEG and parse_pixel_format(self.format).is_bayer

    @property
    def bit_depth(self) -> int:
        return 8 if self.format == MJPEG else parse_pixel_format(self.format).bit_depth

    def nearest(self, size: tuple[int, int] | None) -> "CameraMode":
        size = size or self.preferred or _DEFAULT_SIZE
        least = self.smallest or self.size
        width, height = (min(max(size[i], least[i]), self.size[i]) for i in range(2))
        return replace(self, size=(width, height), smallest=None)

    def describe(self) -> str:
        return f"{self.format} at {self.fps:.4g} fps" if self.fps else self.format

    def options(self) -> str:
        """What selects it on the command line."""
        width, height = self.nearest(None).size
        rate = f" --fps {self.fps:.4g}" if self.fps else ""
        return f"--format {self.format} --size {width}x{height}{rate}"


def choose_mode(name: str, modes: Sequence[CameraMode], request: CameraRequest) -> CameraMode:
    """The nearest to 1080p30 of those that fit; raw before YUV before JPEG."""
    if not modes:
        raise CameraError(f"{name} offers no Bayer, YUYV, NV12 or MJPEG mode; use another camera")
    size, fps = request.size or _DEFAULT_SIZE, request.fps or DEFAULT_FPS
    wanted = request.format and _identity(request.format)
    fitting = [
        mode
        for mode in (mode.nearest(request.size) for mode in modes)
        if wanted in (None, _identity(mode.format))
        and request.size in (None, mode.size)
        and (request.fps or 0) <= 1.01 * (mode.fps or math.inf)
    ]
    if not fitting:
        asked = (
            request.format,
            request.size and "{}x{}".format(*size),
            request.fps and f"{fps:g} fps",
        )
        raise CameraError(
            f"{name} has no mode for {' '.join(map(str, filter(None, asked)))}. These work:\n"
            + "\n".join(f"  {line}" for line in describe_modes(modes))
        )

    def distance(mode: CameraMode) -> tuple[bool, float, bool, float]:
        misfit = sum(abs(math.log(side / aim)) for side, aim in zip(mode.size, size, strict=True))
        shortfall = max(math.log(fps / (mode.fps or fps)) - 0.02, 0)
        # Eight linear bits band in the shadows; more than ten only cost bandwidth.
        depth = mode.bit_depth if mode.bit_depth >= 10 else math.inf
        misfit = 0 if mode.preferred else misfit
        return not mode.is_raw, misfit + 2 * shortfall, mode.format == MJPEG, depth

    return min(fitting, key=distance)


def describe_modes(modes: Sequence[CameraMode]) -> list[str]:
    sizes = defaultdict(list)
    for mode in modes:
        least = "{}x{} to ".format(*mode.smallest) if mode.smallest else ""
        rate = f" at {mode.fps:.4g} fps" if mode.fps else ""
        sizes[mode.format].append(f"{least}{mode.size[0]}x{mode.size[1]}{rate}")
    return [f"{format}: {', '.join(listed)}" for format, listed in sizes.items()]


def _identity(format: str) -> object:
    return MJPEG if format.upper() in (MJPEG, "MJPG") else parse_pixel_format(format)[:3]
