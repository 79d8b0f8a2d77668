"""A V4L2 node's formats and mapped buffers, on linuxpy's structures.

linuxpy's own capture loop handles single-planar drivers only, so the buffers are handled here.
"""

import mmap
import os
import select
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from linuxpy.ioctl import ioctl
from linuxpy.video import device as v4l2
from linuxpy.video import raw

from wbedge.imaging.arrays import Bytes
from wbedge.imaging.buffers import BufferPool
from wbedge.imaging.format_names import name_of_fourcc
from wbedge.runtime.cameras.modes import MJPEG, CameraMode
from wbedge.runtime.cameras.v4l2_errors import NotACameraError

_BUFFERS = 4
_ANY_SIZE = (16, 16), (16384, 16384)
_JPEG_FOURCCS = ("MJPG", "JPEG")


class DriverFormat(NamedTuple):
    fourcc: str
    format: str | None
    """Our name for it, with any YUV encoding; None if wbedge cannot read it."""
    size: tuple[int, int]
    stride_bytes: int


class Buffer(NamedTuple):
    data: Bytes
    sequence: int
    timestamp_s: float | None


class V4l2Node:
    """Every method may raise OSError."""

    def __init__(self, path: Path, for_output: bool = False) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_CLOEXEC | os.O_NOCTTY)
        self._maps: list[mmap.mmap] = []
        self._written = 0
        self._is_output = for_output
        try:
            about = v4l2.read_capabilities(self.descriptor)
            flags = about.device_caps or about.capabilities
            single = "VIDEO_OUTPUT" if for_output else "VIDEO_CAPTURE"
            kinds = [kind for kind in (single, f"{single}_MPLANE") if flags & raw.Capability[kind]]
            if not kinds:
                raise NotACameraError(path, "output" if for_output else "capture")
        except BaseException:
            self.close()
            raise
        self.driver, self.card, self.bus = (
            text.decode(errors="replace") for text in (about.driver, about.card, about.bus_info)
        )
        self._type = raw.BufType[kinds[0]]
        self._is_multi_planar = kinds[0] != single

    def modes(self) -> list[CameraMode]:
        query = raw.v4l2_fmtdesc(type=self._type)
        codes = [f.pixelformat for f in v4l2.iter_read(self.descriptor, raw.IOC.ENUM_FMT, query)]
        # Among equals the first is chosen, so what the driver is set to now goes first.
        now, _ = self._parts(v4l2.get_raw_format(self.descriptor, self._type))
        codes.sort(key=lambda code: code != now.pixelformat)
        modes = [mode for code in codes for mode in self._modes_of(code)]
        if modes and modes[0].is_raw and modes[0].smallest and codes[0] == now.pixelformat:
            # Such a node takes any size, but only the one that its sensor is set to will stream.
            modes[0] = replace(modes[0], preferred=(now.width, now.height))
        return modes

    def set_format(self, fourcc: str, size: tuple[int, int], stride_bytes: int = 0) -> DriverFormat:
        """What the driver made of the request."""
        request = raw.v4l2_format(type=self._type)
        pixels, plane = self._parts(request)
        pixels.width, pixels.height = size
        pixels.pixelformat = int.from_bytes(fourcc.encode(), "little")
        pixels.field, plane.bytesperline = raw.Field.NONE, stride_bytes
        if self._is_multi_planar:
            pixels.num_planes = 1
        if self._is_output:
            pixels.colorspace = raw.Colorspace.SRGB
        v4l2.set_raw_format(self.descriptor, request)
        pixels, plane = self._parts(v4l2.get_raw_format(self.descriptor, self._type))
        fourcc = v4l2.human_pixel_format(pixels.pixelformat)
        format = _format_name(fourcc)
        if format in ("YUYV", "UYVY", "NV12"):
            format = f"{format}:{_yuv_encoding(pixels)}"
        return DriverFormat(fourcc, format, (pixels.width, pixels.height), plane.bytesperline)

    def set_fps(self, fps: float) -> float | None:
        """The rate that the driver then reports, if it has such a setting."""
        request = raw.v4l2_streamparm(type=self._type)
        # Capture and output keep the period at the same place.
        period = request.parm.capture.timeperframe
        period.numerator, period.denominator = 1000, round(1000 * fps)
        with suppress(OSError):
            ioctl(self.descriptor, raw.IOC.S_PARM, request)
        with suppress(OSError, ZeroDivisionError):
            ioctl(self.descriptor, raw.IOC.G_PARM, request)
            return float(period.denominator / period.numerator) or None
        return None

    def start(self) -> None:
        self._map_buffers()
        for index in range(len(self._maps)):
            ioctl(self.descriptor, raw.IOC.QBUF, self._describe(index)[0])
        self._copies = BufferPool((max(map(len, self._maps)),))
        v4l2.stream_on(self.descriptor, self._type)

    def read(self, timeout_s: float) -> Buffer | None:
        """A copy of the newest buffer that the driver did not mark as spoiled."""
        select.select([self.descriptor], [], [], timeout_s)
        filled = []
        with suppress(BlockingIOError):
            for _ in self._maps:
                buffer, plane = self._describe()
                ioctl(self.descriptor, raw.IOC.DQBUF, buffer)
                filled.append((buffer, plane))
        good = [pair for pair in filled if not pair[0].flags & raw.BufferFlag.ERROR]
        newest = self._copy(*good[-1]) if good else None
        for buffer, _ in filled:
            ioctl(self.descriptor, raw.IOC.QBUF, buffer)
        return newest

    def write(self, frame: Bytes) -> None:
        """Send an output node its next frame, waiting for a free buffer."""
        if not self._maps:
            os.set_blocking(self.descriptor, True)
            self._map_buffers()
        buffer, plane = self._describe(self._written % len(self._maps))
        if self._written >= len(self._maps):
            ioctl(self.descriptor, raw.IOC.DQBUF, buffer)
        self._maps[buffer.index][: frame.size] = frame.reshape(-1).data
        buffer.field, plane.bytesused = raw.Field.NONE, frame.size
        buffer.timestamp.secs, buffer.timestamp.usecs = divmod(time.monotonic_ns() // 1000, 10**6)
        ioctl(self.descriptor, raw.IOC.QBUF, buffer)
        if not self._written:
            v4l2.stream_on(self.descriptor, self._type)
        self._written += 1

    def close(self) -> None:
        """Closing also stops the stream and frees its buffers."""
        while self._maps:
            self._maps.pop().close()
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    def _map_buffers(self) -> None:
        granted = v4l2.request_buffers(self.descriptor, self._type, raw.Memory.MMAP, _BUFFERS)
        for index in range(granted.count):
            buffer, plane = self._describe(index)
            ioctl(self.descriptor, raw.IOC.QUERYBUF, buffer)
            offset = plane.m.mem_offset if self._is_multi_planar else buffer.m.offset
            self._maps.append(mmap.mmap(self.descriptor, plane.length, offset=offset))

    def _parts(self, format: Any) -> tuple[Any, Any]:
        if self._is_multi_planar:
            return format.fmt.pix_mp, format.fmt.pix_mp.plane_fmt[0]
        return format.fmt.pix, format.fmt.pix

    def _describe(self, index: int = 0) -> tuple[Any, Any]:
        """A buffer, and whatever holds its one plane's sizes."""
        buffer = raw.v4l2_buffer(index=index, type=self._type, memory=raw.Memory.MMAP)
        if not self._is_multi_planar:
            return buffer, buffer
        planes = (raw.v4l2_plane * 1)()
        buffer.m.planes, buffer.length = planes, 1
        return buffer, planes[0]

    def _copy(self, buffer: Any, plane: Any) -> Buffer:
        """Mapped memory is often uncached, and the driver needs it back."""
        start = plane.data_offset if self._is_multi_planar else 0
        mapped = np.frombuffer(self._maps[buffer.index], np.uint8)[start : plane.bytesused]
        data = self._copies.take()[: len(mapped)]
        data[:] = mapped
        timestamp_s = buffer.timestamp.secs + buffer.timestamp.usecs / 1e6
        is_monotonic = buffer.flags & raw.BufferFlag.TIMESTAMP_MONOTONIC
        return Buffer(data, buffer.sequence, timestamp_s if is_monotonic else None)

    def _modes_of(self, code: int) -> list[CameraMode]:
        fourcc = v4l2.human_pixel_format(code)
        if (format := _format_name(fourcc)) is None:
            return []
        modes = []
        query = raw.v4l2_frmsizeenum(pixel_format=code)
        for found in v4l2.iter_read(self.descriptor, raw.IOC.ENUM_FRAMESIZES, query):
            smallest, size = None, (found.discrete.width, found.discrete.height)
            if found.type != raw.Frmsizetypes.DISCRETE:
                span = found.stepwise
                smallest = span.min_width, span.min_height
                size = span.max_width, span.max_height
            fps = self._highest_fps(code, size)
            modes.append(CameraMode(format, size, fps, smallest, fourcc, found.index))
        return modes or [CameraMode(format, _ANY_SIZE[1], None, _ANY_SIZE[0], fourcc)]

    def _highest_fps(self, code: int, size: tuple[int, int]) -> float | None:
        query = raw.v4l2_frmivalenum(pixel_format=code, width=size[0], height=size[1])
        found = v4l2.iter_read(self.descriptor, raw.IOC.ENUM_FRAMEINTERVALS, query)
        # A range keeps its shortest period where a discrete one lies.
        rates = (
            f.discrete.denominator / f.discrete.numerator for f in found if f.discrete.numerator
        )
        return max(rates, default=None) or None


def _format_name(fourcc: str) -> str | None:
    return MJPEG if fourcc in _JPEG_FOURCCS else name_of_fourcc(fourcc)


def _yuv_encoding(pixels: Any) -> str:
    """A default in either field stands for what the colour space implies."""
    is_709 = pixels.ycbcr_enc in (raw.YcbcrEncoding._709, raw.YcbcrEncoding.XV709) or (
        not pixels.ycbcr_enc and pixels.colorspace == raw.Colorspace.REC709
    )
    is_full = pixels.quantization == raw.Quantization.FULL_RANGE or (
        not pixels.quantization and pixels.colorspace == raw.Colorspace.JPEG
    )
    return ("bt709" if is_709 else "bt601") + ("-full" if is_full else "")
