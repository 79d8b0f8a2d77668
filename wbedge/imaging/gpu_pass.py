"""The full-frame work on an NVIDIA GPU. Frames and pictures may stay there."""

import threading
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
    flat_bytes: Any
    came_from_gpu: bool


class GpuFramePass(FramePass):
    """A frame that came as a device array gives a device array, unless `out` says otherwise."""

    place = "GPU"
    quickest_thumbnail = 32

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not cuda.is_available():
            raise EngineError(
                "numba-cuda finds no usable GPU or no CUDA toolkit; check the driver, or give "
                "--render-on cpu"
            )
        if self.dtype != np.uint8 or (self.format.bit_depth > 8 and not self.format.is_bayer):
            raise InputError("the GPU renders mosaics and 8-bit pixels; give --render-on cpu")
        self._gpu_layout = (
            *map(int, (*self._layout, self.format.stride_bytes)),
            len(self.flaws.defects),
        )
        self._threads = threading.local()

    def load(self, frame: Any) -> Any:
        if not _is_on_gpu(frame):
            return _Loaded(cuda.to_device(self.format.rows_of(frame).ravel()), False)
        array = _as_device_array(frame)
        self.format.check_array(array)
        return _Loaded(array.ravel().view(np.uint8), True)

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
        is_for_host = not _is_on_gpu(out)
        target = self._kept(self.shape, np.uint8) if is_for_host else _as_device_array(out)
        nodes = gains_at_nodes(np.ascontiguousarray(gains, np.float32), self.flaws.nodes(kelvin))
        ceilings = np.ones((2, 2), np.float32)
        mean_gains = prepare_mosaic(nodes, *self._layout[-2:], ceilings)
        height, width, _ = self.shape
        writes_words = width % 4 == 0 and _address(target) % 4 == 0
        cells = nodes.shape[1] - 2, nodes.shape[2] - 2
        plan = width, height, *self._view, *cells, self.flaws.has_shading, writes_words
        gpu.render_kernel(self._gpu_layout, tuple(map(int, plan)))(
            rows.flat_bytes,
            self._numbers(ceilings, mean_gains, matrix, nodes),
            self._defects,
            target.ravel().view(np.uint32 if writes_words else np.uint8),
        )
        if is_for_host:
            target.copy_to_host(out)
        else:
            cuda.synchronize()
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
        shares = self._kept((per_cell, 5, size, size), np.float32)
        gpu.thumbnail_kernel(self._gpu_layout, size, per_cell)(
            rows.flat_bytes, self._levels_alone, self._defects, shares
        )
        gathered = shares.copy_to_host()
        return np.maximum(gathered[:, :4].sum(axis=0), 0), int(gathered[:, 4].max())

    def _words(self, rows: Any) -> np.ndarray:
        return super()._words(rows.flat_bytes.copy_to_host().reshape(-1, self.format.stride_bytes))

    def _numbers(self, *parts: Any) -> Any:
        """All that changes from frame to frame, in one upload."""
        numbers = self._after_levels(*parts)
        uploaded = self._kept(numbers.shape, np.float32)
        uploaded.copy_to_device(numbers)
        return uploaded

    def _after_levels(self, *parts: Any) -> Floats:
        levels = np.resize(self._levels, gpu.LEVEL_COUNT)
        return np.concatenate([levels, *parts], axis=None, dtype=np.float32)

    @cached_property
    def _levels_alone(self) -> Any:
        return cuda.to_device(self._after_levels(np.ones(4)))

    @cached_property
    def _defects(self) -> Any:
        defects, rows = self.flaws.defects, np.arange(self.format.height + 1)
        starts = len(rows) + 3 * np.searchsorted(defects[:, 0], rows)
        return cuda.to_device(np.concatenate([starts, defects[:, 1:]], axis=None, dtype=np.int32))

    def _kept(self, shape: tuple[int, ...], dtype: type) -> Any:
        """This thread's scratch array: allocating on a GPU takes longer than the render."""
        arrays = vars(self._threads)
        if (key := f"{shape}{dtype}") not in arrays:
            arrays[key] = cuda.device_array(shape, dtype)
        return arrays[key]


def _address(array: Any) -> int:
    """The simulator's arrays are NumPy's."""
    interface = getattr(array, "__cuda_array_interface__", None) or array.__array_interface__
    return int(interface["data"][0])


def _is_on_gpu(array: object) -> bool:
    return hasattr(array, "copy_to_host") or hasattr(array, "__cuda_array_interface__")


def _as_device_array(array: Any) -> Any:
    if hasattr(array, "copy_to_host"):
        return array
    if not (wrapped := cuda.as_cuda_array(array)).is_c_contiguous():
        raise InputError("an array on the GPU must be contiguous; copy it first")
    return wrapped
