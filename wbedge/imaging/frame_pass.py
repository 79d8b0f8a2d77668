"""The full-frame kernels behind a checked interface."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Bytes, Doubles, Floats
from wbedge.imaging.colour import decode_srgb
from wbedge.imaging.frame_format import Flip, FrameFormat, Packing
from wbedge.imaging.kernels.render import render_rows
from wbedge.imaging.kernels.thumbnail import gather_thumbnail
from wbedge.imaging.orientation import check_flip
from wbedge.imaging.workers import Workers

ChannelOrder = Literal["rgb", "bgr"]

_THUMBNAIL_ROWS_PER_CELL = 4
_SMALLEST_BAND_PIXELS = 100_000


class Thumbnail(NamedTuple):
    rgb: Floats
    """3 x S x S linear camera RGB. Clipped pixels count as black."""
    clipped_share: float


class FramePass:
    """Reads frames of one format. It keeps no state, so threads may share it."""

    def __init__(self, format: FrameFormat, binning: int = 1, flip: Flip = "") -> None:
        if binning not in (1, 2, 4) or binning > min(format.width, format.height):
            raise InputError(f"--bin must be 1, 2 or 4 and fit in the frame, not {binning}")
        check_flip(flip)
        self.format = format
        self.flip = flip
        self.shape = (format.height // binning, format.width // binning, 3)
        self._view = (int(binning), "h" in flip, "v" in flip)
        self._layout = _layout(format)
        self._levels = _bayer_levels(format) if format.is_bayer else _lookup_table(format)

    def thumbnail(self, rows: Bytes, size: int) -> Thumbnail:
        """`rows` comes from `FrameFormat.rows_of`. The thumbnail is never flipped."""
        planes, bits = gather_thumbnail(
            rows, self._layout, self._levels, size, _THUMBNAIL_ROWS_PER_CELL
        )
        self._check_depth(bits, rows)
        return Thumbnail(planes[:3], 1 - float(planes[3].sum()) / size**2)

    def render(
        self,
        rows: Bytes,
        gains: Floats,
        matrix: Doubles,
        out: Bytes | None = None,
        workers: Workers | None = None,
    ) -> Bytes:
        """8-bit sRGB from red and blue `gains` (2 x h x w) and a camera-to-sRGB `matrix`."""
        out = self.output_array(out, rows)
        height, width, _ = self.shape
        arguments = (
            rows,
            self._layout,
            self._levels,
            self._view,
            np.ascontiguousarray(gains, np.float32),
            np.ascontiguousarray(matrix, np.float32),
            out.reshape(height, -1),
        )
        bands = min(workers.count, height * width // _SMALLEST_BAND_PIXELS) if workers else 1
        if workers and bands > 1:
            edges = list(pairwise(height * band // bands for band in range(bands + 1)))
            bits = max(workers.map(lambda edge: render_rows(*arguments, *edge), edges))
        else:
            bits = render_rows(*arguments, 0, height)
        self._check_depth(bits, rows)
        return out

    def output_array(self, out: Bytes | None, rows: Bytes) -> Bytes:
        """A new picture, or the caller's once it is known to be safe to fill."""
        if out is None:
            return np.empty(self.shape, np.uint8)
        fits = isinstance(out, np.ndarray) and out.shape == self.shape and out.dtype == np.uint8
        if not fits or not out.flags.c_contiguous or not out.flags.writeable:
            raise InputError(
                f"out must be a writable, contiguous uint8 array of shape {self.shape}"
            )
        if np.may_share_memory(out, rows):
            raise InputError("out overlaps the frame; give a separate array")
        return out

    def _check_depth(self, bits_seen: int, rows: Bytes) -> None:
        format = self.format
        if bits_seen <= format.max_sample:
            return
        assert format.packing == Packing.WORD
        largest = int(rows[:, : format.row_bytes].view(np.uint16).max())
        raise InputError(
            f"samples reach {largest}, too high for {format.bit_depth} bits"
            f"{f' shifted by {format.shift_bits}' if format.shift_bits else ''}. If they are "
            f"left-aligned, as on Jetson, give --shift {16 - format.bit_depth} (these need "
            f"at least {largest.bit_length() - format.bit_depth}); otherwise check --format and "
            "--stride"
        )


def _layout(format: FrameFormat) -> tuple[int, int, int, int, bool, int, int]:
    red = format.pattern.index("R") if format.pattern != "LINEAR" else 0
    red_row, red_column = divmod(red, 2) if format.is_bayer else (0, red)
    size = int(format.width), int(format.height)
    return *size, int(format.packing), int(format.shift_bits), format.is_bayer, red_row, red_column


def _bayer_levels(format: FrameFormat) -> Floats:
    """For each row of the 2x2 cell: the scale and offset of its two sites."""
    red_row, red_column = divmod(format.pattern.index("R"), 2)
    black = np.roll(np.reshape(format.black, (2, 2)), (red_row, red_column), (0, 1))
    scale = 1 / (format.white - black)
    return np.stack([scale, -black * scale], axis=2).reshape(2, 4).astype(np.float32)


def _lookup_table(format: FrameFormat) -> Floats:
    """Linear light for every value that a whole-pixel frame's container can hold."""
    samples = np.arange(1 << (8 if format.packing == Packing.BYTE else 16)) >> format.shift_bits
    values = (samples - format.black[1]) / (format.white - format.black[1])
    return (decode_srgb(values) if format.is_srgb else values).astype(np.float32)[None]
