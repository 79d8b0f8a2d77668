"""The full-frame kernels behind a checked interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Bytes, Doubles, Floats
from wbedge.imaging.buffers import BufferPool
from wbedge.imaging.frame_format import Frame, FrameFormat, Packing
from wbedge.imaging.kernel_arguments import layout_of, levels_of
from wbedge.imaging.kernels.render import render_rows
from wbedge.imaging.kernels.thumbnail import gather_thumbnail
from wbedge.imaging.kernels.unpack import unpack_frame
from wbedge.imaging.lens import PlacedFlaws
from wbedge.imaging.orientation import check_flip
from wbedge.imaging.readout import Flip
from wbedge.imaging.sensor import SensorProfile
from wbedge.imaging.workers import Workers

ChannelOrder = Literal["rgb", "bgr"]

Depth = Literal[8, 16]

MIDDLING_KELVIN = 4000.0
_THUMBNAIL_ROWS_PER_CELL = 4
_SMALLEST_BAND_PIXELS = 100_000
_BANDS_A_THREAD = 4
"""Several, so that a thread which is late, or runs the network first, holds nothing up."""


class Thumbnail(NamedTuple):
    rgb: Floats
    """3 x S x S linear camera RGB. Clipped pixels count as black."""
    clipped_share: float


class FramePass:
    """Reads frames of one format. It remembers none, so threads may share it.

    `rows` always comes from `load`.
    """

    place = "CPU"
    quickest_thumbnail = 2

    def __init__(
        self,
        format: FrameFormat,
        sensor: SensorProfile | None = None,
        binning: int = 1,
        flip: Flip = "",
        depth: Depth = 8,
    ) -> None:
        """It corrects the `sensor`'s shading and hot pixels, if it can tell where they fall."""
        if binning not in (1, 2, 4) or binning > min(format.width, format.height):
            raise InputError(f"--bin must be 1, 2 or 4 and fit in the frame, not {binning}")
        check_flip(flip)
        if depth not in (8, 16):
            raise InputError(f"--depth must be 8 or 16, not {depth}")
        self.format = format
        self.flip = flip
        self.shape = (format.height // binning, format.width // binning, 3)
        self._view = (int(binning), "h" in flip, "v" in flip)
        self._layout = layout_of(format)
        self._levels = levels_of(format)
        self.dtype = np.dtype(np.uint16 if depth == 16 else np.uint8)
        self._pictures = BufferPool((*self.shape[:2], 3 * self.dtype.itemsize))
        flaws = sensor.flaws if sensor else None
        self.flaws = PlacedFlaws(flaws, format.locate(flaws), (format.width, format.height))

    def load(self, frame: Frame) -> Bytes:
        """A frame's rows, where the kernels can read them."""
        return self.format.rows_of(frame)

    def thumbnail(self, rows: Bytes, size: int, is_exact: bool = False) -> Thumbnail:
        """Never flipped, and from a sample of the rows unless `is_exact`."""
        per_cell = len(rows) if is_exact else _THUMBNAIL_ROWS_PER_CELL
        planes, bits = self._gather(rows, size, per_cell)
        if self.flaws.has_shading:
            planes[:3] *= self.flaws.cells(size, size, MIDDLING_KELVIN)
        self._check_depth(bits, rows)
        return Thumbnail(planes[:3], 1 - float(planes[3].sum()) / size**2)

    def samples(self, rows: Bytes) -> np.ndarray:
        """A mosaic's H x W values, unpacked and shifted."""
        samples = unpack_frame(rows, self._layout)
        self._check_depth(int(samples.max()), rows)
        return samples

    def render(
        self,
        rows: Bytes,
        gains: Floats,
        matrix: Doubles,
        out: Bytes | None = None,
        workers: Workers | None = None,
        kelvin: float = MIDDLING_KELVIN,
    ) -> Bytes:
        """sRGB from red and blue `gains` (2 x h x w) and a camera-to-sRGB `matrix`.

        `kelvin` chooses the shading.
        """
        out = self.output_array(out, rows)
        height, width, _ = self.shape
        arguments = (
            rows,
            self._layout,
            self._levels,
            self.flaws.defects,
            self._view,
            np.ascontiguousarray(gains, np.float32),
            self.flaws.nodes(kelvin),
            np.ascontiguousarray(matrix, np.float32),
            out.reshape(height, -1).view(np.uint8),
        )
        bands = height * width // _SMALLEST_BAND_PIXELS
        bands = min(bands, _BANDS_A_THREAD * workers.count) if workers and workers.count > 1 else 1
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
            return self._pictures.take().view(self.dtype)
        fits = isinstance(out, np.ndarray) and out.shape == self.shape and out.dtype == self.dtype
        if not fits or not out.flags.c_contiguous or not out.flags.writeable:
            raise InputError(
                f"out must be a writable, contiguous {self.dtype} array of shape {self.shape}"
            )
        if np.may_share_memory(out, rows):
            raise InputError("out overlaps the frame; give a separate array")
        return out

    @contextmanager
    def filling(self, out: Bytes | None, rows: Bytes) -> Iterator[tuple[Bytes, Bytes]]:
        """The output, and the NumPy array through which to fill it."""
        picture = self.output_array(out, rows)
        yield picture, picture

    def _gather(self, rows: Bytes, size: int, per_cell: int) -> tuple[Floats, int]:
        return gather_thumbnail(
            rows, self._layout, self._levels, self.flaws.defects, size, per_cell
        )

    def _words(self, rows: Bytes) -> np.ndarray:
        return rows[:, : self.format.row_bytes].view(np.uint16)

    def _check_depth(self, bits_seen: int, rows: Bytes) -> None:
        format = self.format
        if bits_seen <= format.max_sample:
            return
        assert format.packing == Packing.WORD
        largest = int(self._words(rows).max())
        raise InputError(
            f"samples reach {largest}, too high for {format.bit_depth} bits"
            f"{f' shifted by {format.shift_bits}' if format.shift_bits else ''}. If they are "
            f"left-aligned, as on Jetson, give --shift {16 - format.bit_depth} (these need "
            f"at least {largest.bit_length() - format.bit_depth}); otherwise check --format and "
            "--stride"
        )
