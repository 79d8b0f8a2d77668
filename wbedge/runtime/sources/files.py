"""Clips, pipes, folders of frames and video files."""

import math
from collections.abc import Generator
from pathlib import Path

from wbedge.errors import InputError
from wbedge.files.camera_raw import RAW_SUFFIXES
from wbedge.files.pictures import PICTURE_SUFFIXES
from wbedge.files.stills import InputOptions, StillSource, find_stills
from wbedge.files.video_reader import READABLE_VIDEO_SUFFIXES, VideoFile
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.sensor import srgb_sensor
from wbedge.runtime.sources.source import DEFAULT_FPS, Captured, Source


def is_clip(path: Path, options: InputOptions) -> bool:
    has_header = path.suffix.lower() in (*PICTURE_SUFFIXES, *RAW_SUFFIXES) or is_video(path)
    return options.is_headerless and not has_header and not path.is_dir()


def is_video(path: Path) -> bool:
    return path.suffix.lower() in READABLE_VIDEO_SUFFIXES and not path.is_dir()


def open_file_source(path: Path, options: InputOptions, fps: float | None) -> Source:
    check_fps(fps)
    if is_video(path):
        return VideoSource(path, fps)
    source_type = ClipSource if is_clip(path, options) else StillsSource
    return source_type(path, options, fps or DEFAULT_FPS)


def check_fps(fps: float | None) -> None:
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"--fps must be above 0, not {fps}")


class ClipSource(Source):
    def __init__(self, path: Path, options: InputOptions, fps: float) -> None:
        self.clip = options.open_clip(path)
        self.name, self.files, self.fps = str(path), [path], fps
        self.format, self.frame_count = self.clip.format, self.clip.frame_count
        self.sensor = options.sensor_for(self.format)
        self.kind = "pipe" if self.frame_count is None else "mapped"

    def frames(self) -> Generator[Captured, None, None]:
        for index, rows in enumerate(self.clip):
            yield Captured(rows, index, index / self.fps)


class StillsSource(Source):
    """Stills from one camera, as the frames of a clip."""

    kind = "decoded"

    def __init__(self, path: Path, options: InputOptions, fps: float) -> None:
        self._stills, _ = find_stills([path], options)
        self._options = options
        first = self._stills[0].read(options)
        self.name, self.fps, self.frame_count = str(path), fps, len(self._stills)
        self.files = [file for still in self._stills for file in still.files]
        self.format, self.sensor, self.orientation = first.format, first.sensor, first.orientation

    def frames(self) -> Generator[Captured, None, None]:
        for index, still in enumerate(self._stills):
            yield Captured(self._read(still), index, index / self.fps)

    def _read(self, source: StillSource) -> Bytes:
        still = source.read(self._options)
        if still.format != self.format:
            raise InputError(
                f"{source.path} differs from {self.files[0].name} in size, layout or levels, so "
                "they are not one stream; use `wbedge correct` for mixed files"
            )
        if still.notes:
            raise InputError(f"{source.path} is not exactly one frame; run it alone, as a clip")
        return still.rows


class VideoSource(Source):
    """Its frames keep their own times, unless `fps` replaces them."""

    kind = "decoded"

    def __init__(self, path: Path, fps: float | None) -> None:
        self._video = video = VideoFile(path)
        self._has_own_clock = fps is None
        self.name, self.files, self.fps = str(path), [path], fps or video.fps or DEFAULT_FPS
        self.format, self.sensor, self.orientation = video.format, srgb_sensor(), video.orientation
        self.frame_count = video.frame_count
        self.notes = ["its sound is left out"] if video.has_sound else []

    def frames(self) -> Generator[Captured, None, None]:
        for index, (rows, time_s) in enumerate(self._video):
            is_timed = self._has_own_clock and time_s is not None
            yield Captured(rows, index, time_s or 0.0 if is_timed else index / self.fps)


def looped(source: Source) -> Generator[Captured | None, None, None]:
    """The source again and again, on one clock."""
    sequence, offset_s = 0, 0.0
    while True:
        time_s = offset_s
        for frame in filter(None, source.frames()):
            time_s = offset_s + frame.timestamp_s
            yield frame._replace(sequence=sequence, timestamp_s=time_s)
            sequence += 1
        offset_s = time_s + 1 / source.fps
