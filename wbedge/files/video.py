"""Video files, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from pathlib import Path

from wbedge.errors import MissingExtraError, OutputError
from wbedge.imaging.arrays import Bytes

_CONTAINERS = {".mp4": "mp4", ".mkv": "matroska", ".y4m": "yuv4mpegpipe"}
VIDEO_SUFFIXES = tuple(_CONTAINERS)

# FFmpeg's numbers for the tags.
_BT709, _BT601, _SRGB_CURVE, _LIMITED_RANGE = 1, 6, 13, 1


@contextmanager
def open_video(
    path: Path, suffix: str, fps: float, threads: int
) -> Iterator[Callable[[Bytes], None]]:
    """Yield a function that appends one RGB picture."""
    try:
        import av
    except ImportError as cause:
        raise MissingExtraError.for_job(f"writing {suffix}", "video", cause) from cause
    is_y4m = suffix == ".y4m"
    timestamps = count()
    try:
        with av.open(f"file:{path}", "w", _CONTAINERS[suffix]) as container:
            rate = Fraction(fps).limit_denominator(1001)
            options = {} if is_y4m else {"preset": "veryfast", "crf": "18"}
            stream = container.add_stream("rawvideo" if is_y4m else "libx264", rate, options)
            assert isinstance(stream, av.VideoStream)
            codec = stream.codec_context
            codec.thread_count = threads
            codec.color_primaries, codec.color_trc = _BT709, _SRGB_CURVE
            # Y4M has no tag for the matrix, and its readers assume BT.601.
            codec.colorspace, codec.color_range = _BT601 if is_y4m else _BT709, _LIMITED_RANGE
            matrix = "ITU601" if is_y4m else "ITU709"

            def write(picture: Bytes) -> None:
                height, width, _ = picture.shape
                if (timestamp := next(timestamps)) == 0:
                    codec.width, codec.height = width, height
                    codec.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
                frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(
                    format=codec.pix_fmt, dst_colorspace=matrix, dst_color_range="MPEG"
                )
                frame.pts = timestamp
                container.mux(stream.encode(frame))

            yield write
            container.mux(stream.encode())
    except av.FFmpegError as cause:
        raise OutputError(
            f"cannot write the {suffix} video: {cause.strerror}; check free space and --fps"
        ) from cause
