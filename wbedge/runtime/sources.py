"""Streams of frames from files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wbedge.errors import InputError
from wbedge.files.camera_raw import RAW_SUFFIXES
from wbedge.files.dumps import Clip
from wbedge.files.pictures import PICTURE_SUFFIXES
from wbedge.files.stills import InputOptions, StillSource, find_stills
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_format import FrameFormat
from wbedge.imaging.orientation import UPRIGHT, Orientation
from wbedge.imaging.sensor import SensorProfile


@dataclass(frozen=True)
class FrameSource:
    """A headerless clip, or stills of one camera as the frames of one."""

    format: FrameFormat
    sensor: SensorProfile
    orientation: Orientation
    frame_count: int | None
    """None for a pipe."""
    files: list[Path]
    _frames: Clip | list[StillSource]
    _options: InputOptions

    def frames(self, loop: bool = False) -> Iterator[Bytes]:
        if loop and self.frame_count is None:
            raise InputError("a pipe cannot be read twice; leave out --loop")
        while True:
            clip = self._frames
            yield from clip if isinstance(clip, Clip) else map(self._read_still, clip)
            if not loop:
                return

    @property
    def leftover_bytes(self) -> int:
        return self._frames.leftover_bytes if isinstance(self._frames, Clip) else 0

    def leftover_note(self) -> str:
        assert isinstance(self._frames, Clip)
        return self._frames.leftover_note()

    def _read_still(self, source: StillSource) -> Bytes:
        still = source.read(self._options)
        if still.format != self.format:
            raise InputError(
                f"{source.path} differs from {self.files[0].name} in size, layout or levels, so "
                "they are not one stream; use `wbedge correct` for mixed files"
            )
        if still.notes:
            raise InputError(f"{source.path} is not exactly one frame; run it alone, as a clip")
        return still.rows


def is_clip(path: Path, options: InputOptions) -> bool:
    has_header = path.suffix.lower() in (*PICTURE_SUFFIXES, *RAW_SUFFIXES)
    return options.is_headerless and not has_header and not path.is_dir()


def open_source(path: Path, options: InputOptions) -> FrameSource:
    if is_clip(path, options):
        clip = options.open_clip(path)
        sensor = options.sensor_for(clip.format)
        return FrameSource(clip.format, sensor, UPRIGHT, clip.frame_count, [path], clip, options)
    stills, _ = find_stills([path], options)
    first = stills[0].read(options)
    files = [file for still in stills for file in still.files]
    return FrameSource(
        first.format, first.sensor, first.orientation, len(stills), files, stills, options
    )
