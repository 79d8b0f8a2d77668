"""What a V4L2 driver's error numbers mean for the user."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from wbedge.errors import CameraError, CameraLostError

_ADVICE = {
    errno.EBUSY: "another program is using it; close that one (`fuser -v /dev/video*` names it)",
    errno.EACCES: "join the video group (`sudo usermod -aG video $USER`) and log in again",
    errno.EPIPE: "the formats along its media pipeline differ; set them with media-ctl",
    errno.ENOSPC: "the USB bus lacks the bandwidth; try --format MJPEG or a smaller --size",
    errno.ENOMEM: "the driver has no memory for buffers; try a smaller --size",
}
_ADVICE[errno.EPERM] = _ADVICE[errno.EACCES]
_GONE = (errno.ENOENT, errno.ENODEV, errno.ENXIO)


class NotACameraError(CameraError):
    """A node of another kind: metadata, a codec, an output."""

    def __init__(self, name: object, kind: str = "capture") -> None:
        super().__init__(f"{name} is not a V4L2 video {kind} node; `wbedge devices` lists cameras")


@contextmanager
def camera_errors(name: object, is_streaming: bool = False) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        reason = cause.strerror or cause
        if is_streaming:
            what = "was unplugged" if cause.errno in _GONE else "stopped streaming"
            raise CameraLostError(f"{name} {what} ({reason}); check its cable") from cause
        if cause.errno in _GONE:
            raise CameraLostError(
                f"there is no camera at {name}; plug it in, or pick one from `wbedge devices`"
            ) from cause
        if cause.errno in (errno.ENOTTY, errno.EISDIR):
            raise NotACameraError(name) from cause
        advice = _ADVICE.get(cause.errno or 0, "try another mode; `dmesg` may say more")
        raise CameraError(f"cannot use {name} ({reason}): {advice}") from cause
