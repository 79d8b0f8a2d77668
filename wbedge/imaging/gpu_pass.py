"""The full-frame work on an NVIDIA GPU. Frames and pictures may stay there."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from wbedge.errors import EngineError, InputError
from wbedge.imaging.arrays import Bytes, Doubles, Floats
from wbedge.imaging.frame_pass import MIDDLING_KELVIN, FramePass
from wbedge.imaging.kernels import gpu
from wbedge.imaging.kernels.nodes import gains_at_nodes, prepare_mosaic
from wbedge.imaging.workers import Workers


class _Loaded(NamedTuple):
    rows: Any
    came_from_gpu: bool


class GpuFramePass(FramePass):
    """A frame that came as a device array gives a device array, unless `out` says otherwise."""

    place = "GPU"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not cuda.is_available():
            raise EngineError(
                "numba-cuda finds no usable GPU or no CUDA toolkit; check the driver, or give "
                "--render-on cpu"
            )
        if self.dtype != np.uint8 or (self.format.bit_depth > 8 and not self.format.is_bayer):
            raise InputError("the GPU renders mosaics and 8-bit pixels; give --render-on cpu")

    def load(self, frame: Any) -> Any:
        if not _is_on_gpu(frame):
            return _Loaded(cuda.to_device(self.format.rows_of(frame)), False)
        array, format = _as_device_array(frame), self.format
        format.check_array(array)
        return _Loaded(array.view(np.uint8).reshape(format.row_count, format.stride_bytes), True)

    def render(
        self,
        rows: Any,
        gains: Floats,
        matrix: Doubles,
        out: Any = None,
        workers: Workers | None = None,
        kelvin: float = MIDDLING_KELVIN,
    ) -> Any:
        out = self.output_array(out, rows)
        target = (
            _as_device_array(out) if _is_on_gpu(out) else cuda.device_array(self.shape, np.uint8)
        )
        nodes = gains_at_nodes(np.ascontiguousarray(gains, np.float32), self.flaws.nodes(kelvin))
        ceilings = np.ones((2, 2), np.float32)
        mean_gains = tuple(map(np.float32, prepare_mosaic(nodes, *self._layout[-2:], ceilings)))
        matrix32 = cuda.to_device(np.ascontiguousarray(matrix, np.float32))
        gpu.render[_blocks(*self.shape[1::-1]), gpu.BLOCK](
            *(rows.rows, self._layout, self._tables(ceilings), self._view),
            *(cuda.to_device(nodes), mean_gains, matrix32, target),
        )
        if _is_on_gpu(out):
            cuda.synchronize()
        else:
            target.copy_to_host(out)
        return out

    def output_array(self, out: Any, rows: Any) -> Any:
        if out is None and rows.came_from_gpu:
            return cuda.device_array(self.shape, np.uint8)
        if not _is_on_gpu(out):
            return super().output_array(out, np.empty(0, np.uint8))
        if (array := _as_device_array(out)).shape != self.shape or array.dtype != np.uint8:
            raise InputError(f"out must be a uint8 array of shape {self.shape}")
        return out

    @contextmanager
    def filling(self, out: Any, rows: Any) -> Iterator[tuple[Any, Bytes]]:
        picture = self.output_array(out, rows)
        on_host = np.empty(self.shape, np.uint8) if _is_on_gpu(picture) else picture
        yield picture, on_host
        if _is_on_gpu(picture):
            _as_device_array(picture).copy_to_device(on_host)

    def _gather(self, rows: Any, size: int, per_cell: int) -> tuple[Floats, int]:
        shares = cuda.device_array((per_cell, 5, size, size), np.float32)
        tables = self._tables(np.ones((2, 2), np.float32))
        grid = *_blocks(size, size), per_cell
        gpu.gather_thumbnail[grid, gpu.BLOCK](rows.rows, self._layout, tables, shares)
        gathered = shares.copy_to_host()
        return np.maximum(gathered[:, :4].sum(axis=0), 0), int(gathered[:, 4].max())

    def _words(self, rows: Any) -> np.ndarray:
        return super()._words(rows.rows.copy_to_host())

    def _tables(self, ceilings: Floats) -> tuple[Any, ...]:
        levels, *defects = self._fixed_tables
        return levels, cuda.to_device(ceilings), *defects

    @cached_property
    def _fixed_tables(self) -> list[Any]:
        defects = self.flaws.defects
        firsts = np.searchsorted(defects[:, 0], np.arange(self.format.height + 1)).astype(np.int32)
        # A GPU array may not be empty.
        tables = self._levels, np.pad(defects, ((0, 1), (0, 0))), firsts
        return [cuda.to_device(table) for table in tables]


def _blocks(width: int, height: int) -> tuple[int, int]:
    return -(-width // gpu.BLOCK[0]), -(-height // gpu.BLOCK[1])


def _is_on_gpu(array: object) -> bool:
    return hasattr(array, "copy_to_host") or hasattr(array, "__cuda_array_interface__")


def _as_device_array(array: Any) -> Any:
    if hasattr(array, "copy_to_host"):
        return array
    if not (wrapped := cuda.as_cuda_array(array)).is_c_contiguous():
        raise InputError("an array on the GPU must be contiguous; copy it first")
    return wrapped
