"""Writing video files, through PyAV."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from wbedge.errors import MissingExtraError, OutputError
from wbedge.imaging.arrays import Bytes

_CONTAINERS = {".mp4": "mp4", ".mkv": "matroska", ".y4m": "yuv4mpegpipe"}
VIDEO_SUFFIXES = tuple(_CONTAINERS)
COMPRESSED_SUFFIXES = (".mp4", ".mkv")

# FFmpeg's numbers for the tags.
_BT709, _BT601, _SRGB_CURVE, _LIMITED_RANGE = 1, 6, 13, 1
_TICK_S = Fraction(1, 90_000)

# Half a second at a time reaches the file, complete in itself, so a crash loses no more.
_FRAGMENTS = {
    ".mp4": {"movflags": "frag_keyframe+empty_moov+default_base_moof", "frag_duration": "500000"},
    ".mkv": {"cluster_time_limit": "500"},
    ".y4m": {},
}


def import_av(job: str) -> Any:
    try:
        import av
    except ImportError as cause:
        raise MissingExtraError.for_job(job, "video", cause) from cause
    return av


def to_yuyv(picture: Bytes) -> Bytes:
    """H x 2W bytes in limited-range BT.601, which readers of a camera assume."""
    frame = _converted(picture, "yuyv422", "ITU601")
    yuyv: Bytes = frame.to_ndarray().reshape(len(picture), -1)
    return yuyv


@contextmanager
def open_video(
    path: Path, suffix: str, fps: float, bits_per_second: int | None, threads: int, is_live: bool
) -> Iterator[Callable[[Bytes, float], None]]:
    """Yield a function that appends an RGB picture at its time in seconds."""
    av = import_av(f"writing {suffix}")
    options = {**_FRAGMENTS[suffix], "flush_packets": "1"} if is_live else {}
    try:
        container = av.open(f"file:{path}", "w", _CONTAINERS[suffix], container_options=options)
        try:
            encoder = _Encoder(container, suffix, fps, bits_per_second, threads, is_live)
            yield encoder.write
            encoder.flush()
        except BaseException:
            with suppress(av.FFmpegError):
                container.close()
            if is_live and suffix == ".mp4" and path.is_file():
                _cut_torn_fragment(path)
            raise
        container.close()
    except av.FFmpegError as cause:
        if cause.errno in (errno.ENOSPC, errno.EPIPE, errno.EFBIG, errno.EACCES):
            raise OSError(cause.errno, cause.strerror) from cause
        raise OutputError(
            f"cannot write the {suffix} video: {cause.strerror}; check --fps and --bitrate"
        ) from cause


def _cut_torn_fragment(path: Path) -> None:
    """A full disk stops an MP4 inside a box, which strict readers refuse."""
    size, position, whole = path.stat().st_size, 0, 0
    with path.open("r+b") as file:
        while len(header := file.read(8)) == 8:
            length = int.from_bytes(header[:4], "big")
            position += length
            if length < 8 or position > size:
                break
            whole = whole if header[4:] == b"moof" else position
            file.seek(position)
        file.truncate(whole)


class _Encoder:
    def __init__(
        self,
        container: Any,
        suffix: str,
        fps: float,
        bits_per_second: int | None,
        threads: int,
        is_live: bool,
    ) -> None:
        self._container = container
        self._is_y4m = suffix == ".y4m"
        rate = max(Fraction(fps).limit_denominator(1001), Fraction(1, 1001))
        options = {} if self._is_y4m else _x264_options(fps, bits_per_second, is_live)
        self._stream = container.add_stream(
            "rawvideo" if self._is_y4m else "libx264", rate, options
        )
        self._codec = codec = self._stream.codec_context
        codec.thread_count = threads
        codec.color_primaries, codec.color_trc = _BT709, _SRGB_CURVE
        # Y4M has no tag for the matrix, and its readers assume BT.601. Nor has it timestamps.
        codec.colorspace, codec.color_range = _BT601 if self._is_y4m else _BT709, _LIMITED_RANGE
        self._stream.time_base = codec.time_base = 1 / rate if self._is_y4m else _TICK_S
        self._period_ticks = max(round(1 / (rate * codec.time_base)), 1)
        self._start_s: float | None = None
        self._tick = -1
        self._reformatter = import_av("video").video.reformatter.VideoReformatter()

    def write(self, picture: Bytes, time_s: float) -> None:
        codec = self._codec
        if self._start_s is None:
            self._start_s = time_s
            codec.height, codec.width, _ = picture.shape
            codec.pix_fmt = "yuv444p" if codec.width % 2 or codec.height % 2 else "yuv420p"
        matrix = "ITU601" if self._is_y4m else "ITU709"
        frame = _converted(picture, codec.pix_fmt, matrix, self._reformatter)
        tick = 0 if self._is_y4m else round((time_s - self._start_s) / _TICK_S)
        frame.pts = self._tick = max(tick, self._tick + 1)
        frame.time_base = codec.time_base
        self._mux(self._stream.encode(frame))

    def flush(self) -> None:
        if self._start_s is not None:
            self._mux(self._stream.encode())

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            # Without a duration an MP4 ends where its last frame begins, and hides that frame.
            packet.duration = packet.duration or self._period_ticks
            self._container.mux(packet)


def _x264_options(fps: float, bits_per_second: int | None, is_live: bool) -> dict[str, str]:
    options = {"preset": "veryfast", "crf": "18"}
    if is_live:
        options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "21"}
        options["g"] = str(max(round(2 * fps), 1))
    if bits_per_second:
        del options["crf"]
        options |= dict.fromkeys(("b", "maxrate", "bufsize"), str(bits_per_second))
    return options


def _converted(picture: Bytes, pixel_format: str, matrix: str, reformatter: Any = None) -> Any:
    av = import_av("video")
    frame = av.VideoFrame.from_numpy_buffer(picture, "rgb24")
    reformatter = reformatter or av.video.reformatter.VideoReformatter()
    return reformatter.reformat(
        frame, format=pixel_format, dst_colorspace=matrix, dst_color_range="MPEG"
    )
