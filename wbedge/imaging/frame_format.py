"""One frozen description of how a frame lies in memory, validated when it is made."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, get_args

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.lens import SensorFlaws, locate
from wbedge.imaging.readout import Readout
from wbedge.imaging.sensor import BlackLevels

Pattern = Literal["RGGB", "GRBG", "GBRG", "BGGR", "RGB", "BGR", "YUV", "LINEAR"]
"""A Bayer order, gamma-encoded sRGB pixels in one of three forms, or linear camera RGB pixels."""

YuvEncoding = Literal["bt601", "bt709", "bt601-full", "bt709-full"]

Frame = np.ndarray | bytes | bytearray | memoryview

BAYER_ORDERS: tuple[Pattern, ...] = ("RGGB", "GRBG", "GBRG", "BGGR")
MAX_PIXELS = 250_000_000
MAX_SIDE = 65_535


class Packing(IntEnum):
    BYTE = 0
    WORD = 1
    """Little-endian 16-bit words."""
    MIPI10 = 2
    MIPI12 = 3
    YUYV = 4
    UYVY = 5
    NV12 = 6
    """Rows of Y, then half as many of U and V in turn, at the same stride."""


_GROUPS = {
    Packing.BYTE: (1, 1),
    Packing.WORD: (1, 2),
    Packing.MIPI10: (4, 5),
    Packing.MIPI12: (2, 3),
    Packing.YUYV: (2, 4),
    Packing.UYVY: (2, 4),
    Packing.NV12: (2, 2),
}
"""Samples and bytes in each packing's smallest whole group."""


@dataclass(frozen=True)
class FrameFormat:
    width: int
    height: int
    pattern: Pattern
    bit_depth: int
    packing: Packing
    stride_bytes: int
    shift_bits: int
    """Right shift that brings a left-aligned sample down to `bit_depth`."""
    black: BlackLevels
    white: float
    readout: Readout = field(default_factory=Readout)
    yuv_encoding: YuvEncoding = "bt601"

    def __post_init__(self) -> None:
        if self.pattern not in get_args(Pattern):
            raise InputError(f"unknown pattern {self.pattern!r}; use one of {get_args(Pattern)}")
        check_size(self.width, self.height, smallest=4 if self.is_bayer else 1)
        if self.stride_bytes < self.row_bytes:
            raise InputError(
                f"a stride of {self.stride_bytes} bytes is too short: a row of {self.width} "
                f"pixels takes {self.row_bytes}. --stride counts bytes, padding included"
            )
        if self.packing == Packing.WORD and self.stride_bytes % 2:
            raise InputError(f"16-bit rows need an even --stride, not {self.stride_bytes}")
        spare_bits = 16 - self.bit_depth if self.packing == Packing.WORD else 0
        if not 0 <= self.shift_bits <= spare_bits:
            raise InputError(
                f"--shift {self.shift_bits} does not fit: this {self.bit_depth}-bit format "
                f"leaves room for a shift of 0 to {spare_bits}"
            )
        if not all(0 <= black < self.white <= self.max_sample for black in self.black):
            raise InputError(
                f"black {max(self.black):g} and white {self.white:g} do not fit {self.bit_depth}-"
                f"bit samples; give 0 <= --black < --white <= {self.max_sample}, after any --shift"
            )

    @property
    def is_bayer(self) -> bool:
        return self.pattern in BAYER_ORDERS

    @property
    def is_srgb(self) -> bool:
        return self.pattern in ("RGB", "BGR", "YUV")

    @property
    def max_sample(self) -> int:
        return (1 << self.bit_depth) - 1

    @property
    def row_bytes(self) -> int:
        return packed_row_bytes(self.width, self.pattern, self.packing)

    @property
    def row_count(self) -> int:
        return self.height + ((self.height + 1) // 2 if self.packing == Packing.NV12 else 0)

    @property
    def frame_bytes(self) -> int:
        return self.row_count * self.stride_bytes

    def locate(self, flaws: SensorFlaws | None) -> Readout | None:
        """Where these frames lie on a sensor with those `flaws`; None if nothing says."""
        return locate(flaws, self.readout, (self.width, self.height), self.pattern)

    def rows_of(self, frame: Frame) -> Bytes:
        """A frame as read-only `row_count` x `stride_bytes`, copied only if it is scattered."""
        if not isinstance(frame, Frame):
            raise InputError(
                f"a frame must be a NumPy array or bytes, not {type(frame).__name__}; an array on "
                "a GPU needs render_on='gpu'"
            )
        array = frame if isinstance(frame, np.ndarray) else np.frombuffer(frame, np.uint8)
        self.check_array(array)
        rows = np.ascontiguousarray(array).view(np.uint8).reshape(-1, self.stride_bytes)
        # Numba compiles once for writable arrays and again for read-only ones.
        rows.flags.writeable = False
        return rows

    def check_array(self, array: np.ndarray) -> None:
        sample_types = (np.uint8, np.uint16) if self.packing == Packing.WORD else (np.uint8,)
        if array.dtype not in sample_types:
            raise InputError(
                f"this format takes {np.dtype(sample_types[-1])} frames, not {array.dtype}"
            )
        if array.nbytes != self.frame_bytes or (array.ndim > 1 and len(array) != self.row_count):
            raise InputError(
                f"expected {self.row_count} rows of {self.stride_bytes} bytes ({self.frame_bytes} "
                f"in all), got shape {array.shape} ({array.nbytes} bytes); check size and stride"
            )


def packed_row_bytes(width: int, pattern: Pattern, packing: Packing) -> int:
    samples, size = _GROUPS[packing]
    return math.ceil(width * (1 if pattern in (*BAYER_ORDERS, "YUV") else 3) / samples) * size


def check_size(width: int, height: int, smallest: int = 1) -> None:
    if (
        min(width, height) < smallest
        or max(width, height) > MAX_SIDE
        or width * height > MAX_PIXELS
    ):
        raise InputError(
            f"a {width}x{height} frame is outside the limits: each side {smallest} to {MAX_SIDE} "
            f"pixels, {MAX_PIXELS // 10**6} megapixels in all"
        )
