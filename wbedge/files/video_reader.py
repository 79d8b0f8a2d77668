"""Reading video files, through PyAV."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wbedge.errors import InputError
from wbedge.files.inputs import input_errors
from wbedge.files.video_writer import import_av
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.orientation import UPRIGHT, Orientation

_log = logging.getLogger(__name__)

READABLE_VIDEO_SUFFIXES = (
    *(".avi", ".h264", ".h265", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpg"),
    *(".mts", ".ts", ".webm", ".y4m"),
)

# FFmpeg goes by content, and a playlist under a video's name would make it open other things.
_ONLY_THIS_FILE = {
    "protocol_whitelist": "file",
    "format_whitelist": "avi,h264,hevc,jpeg_pipe,matroska,mjpeg,mov,mpeg,mpegts,yuv4mpegpipe",
}
_TURNS = {
    90: Orientation("h", transposed=True),
    180: Orientation("hv"),
    270: Orientation("v", transposed=True),
}
"""By degrees anticlockwise."""

# FFmpeg's numbers for the tags.
_HDR_CURVES = (16, 18)
_MATRICES = {1: "bt709", 2: "bt601", 5: "bt601", 6: "bt601"}
_FULL_RANGE = 2


class VideoFile:
    """Each pass over it gives frames with their times from the first, where they have any."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as (container, stream):
            first = next(self._decode(container, stream), None)
            if first is None:
                raise InputError(f"{path} holds no whole frame; copy or record it again")
            if stream.codec_context.color_trc in _HDR_CURVES:
                raise InputError(
                    f"{path} is HDR video, which is not sRGB; tone-map it to SDR first"
                )
            self.fps = float(stream.guessed_rate or 0) or None
            self.frame_count: int | None = stream.frames or None
            self.has_sound = bool(container.streams.audio)
        self.orientation = _TURNS.get(first.rotation % 360, UPRIGHT)
        self._size = first.width, first.height
        # The pass reads NV12 itself, which saves a conversion and its rounding.
        matrix = _MATRICES.get(first.colorspace)
        is_420 = first.format.name in ("yuv420p", "nv12") and not any(s % 2 for s in self._size)
        self._pixel_format = "nv12" if matrix and is_420 else "rgb24"
        nv12 = f"NV12:{matrix}{'-full' if first.color_range == _FULL_RANGE else ''}"
        self.format = describe_frames(self._size, nv12 if matrix and is_420 else "RGB24")

    def __iter__(self) -> Iterator[tuple[Bytes, float | None]]:
        start_s = None
        with self._opened() as (container, stream):
            reformatter = import_av("video").video.reformatter.VideoReformatter()
            for frame in self._decode(container, stream):
                if (frame.width, frame.height) != self._size:
                    raise InputError(f"{self._path} changes its size midway; split it there")
                start_s = frame.time if start_s is None else start_s
                pixels = reformatter.reformat(frame, format=self._pixel_format).to_ndarray()
                yield (
                    self.format.rows_of(pixels),
                    None if frame.time is None else frame.time - start_s,
                )

    def _decode(self, container: Any, stream: Any) -> Iterator[Any]:
        """A recording that was cut off ends in a torn frame, and the rest is still good."""
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except import_av("video").InvalidDataError:
                _log.warning("%s has a damaged frame, which was left out", self._path)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        path = self._path
        av = import_av(f"reading {path}")
        with input_errors(path):
            try:
                with av.open(f"file:{path}", options=_ONLY_THIS_FILE) as file:
                    if not file.streams.video:
                        raise InputError(f"{path} holds no video; check the path")
                    yield file, file.streams.best("video")
            except av.FFmpegError as cause:
                if isinstance(cause, OSError):
                    raise
                raise InputError(
                    f"{path} is damaged, cut short or no video ({cause.strerror}); copy it again"
                ) from cause
