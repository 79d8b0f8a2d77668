"""The little of CUDA's driver API that running a TensorRT engine needs."""

import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from wbedge.errors import EngineError, MissingExtraError
from wbedge.imaging.arrays import Floats


class Buffer(NamedTuple):
    """One tensor in pinned host memory and on the GPU."""

    host: Floats
    device_address: int


class CudaDevice:
    """The first visible GPU, with one stream. Work on it only inside `current()`."""

    def __init__(self) -> None:
        try:
            from cuda.bindings import driver
        except ImportError as cause:
            raise MissingExtraError.for_job("running on TensorRT", "cuda", cause) from cause
        self._driver = driver
        self._cleanup = ExitStack()
        try:
            self._call("cuInit", 0)
            device = self._call("cuDeviceGet", 0)
        except (EngineError, RuntimeError, OSError) as cause:
            raise EngineError(
                f"no usable NVIDIA GPU ({str(cause).splitlines()[0]}). Check that the driver is "
                "loaded; on a Jetson join the 'video' group, and in Docker add --runtime nvidia"
            ) from cause
        name = self._call("cuDeviceGetName", 256, device).split(b"\0")[0].decode()
        attributes = driver.CUdevice_attribute
        major, minor = (
            self._call("cuDeviceGetAttribute", attribute, device)
            for attribute in (
                attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            )
        )
        self.name = f"{name}, sm_{major}{minor}"
        self._device = device
        # TensorRT works in the primary context, so our buffers must live there too.
        self._context = self._call("cuDevicePrimaryCtxRetain", device)
        with self.current():
            non_blocking = driver.CUstream_flags.CU_STREAM_NON_BLOCKING.value
            self.stream = self._own("cuStreamDestroy", self._call("cuStreamCreate", non_blocking))

    @contextmanager
    def current(self) -> Iterator[None]:
        """Contexts belong to threads, and any thread may run the engine."""
        self._call("cuCtxPushCurrent", self._context)
        try:
            yield
        finally:
            self._call("cuCtxPopCurrent")

    def allocate(self, shape: tuple[int, ...]) -> Buffer:
        count = math.prod(shape)
        size = count * ctypes.sizeof(ctypes.c_float)
        host = self._own("cuMemFreeHost", self._call("cuMemHostAlloc", size, 0))
        device = self._own("cuMemFree", self._call("cuMemAlloc", size))
        pinned = np.ctypeslib.as_array((ctypes.c_float * count).from_address(int(host)))
        return Buffer(pinned.reshape(shape), int(device))

    def upload(self, buffer: Buffer) -> None:
        host, device = buffer
        self._call("cuMemcpyHtoDAsync", device, host.ctypes.data, host.nbytes, self.stream)

    def download(self, buffer: Buffer) -> None:
        host, device = buffer
        self._call("cuMemcpyDtoHAsync", host.ctypes.data, device, host.nbytes, self.stream)

    def record(self, enqueue: Callable[[], None]) -> Any:
        """Capture what `enqueue` puts on the stream as a CUDA graph, for `launch`."""
        mode = self._driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        self._call("cuStreamBeginCapture", self.stream, mode)
        try:
            enqueue()
        finally:
            graph = self._own("cuGraphDestroy", self._call("cuStreamEndCapture", self.stream))
        return self._own("cuGraphExecDestroy", self._call("cuGraphInstantiate", graph, 0))

    def launch(self, graph: Any) -> None:
        self._call("cuGraphLaunch", graph, self.stream)

    def synchronise(self) -> None:
        self._call("cuStreamSynchronize", self.stream)

    def close(self) -> None:
        with self.current():
            self._cleanup.close()
        self._call("cuDevicePrimaryCtxRelease", self._device)

    def _own(self, destructor: str, handle: Any) -> Any:
        self._cleanup.callback(self._call, destructor, handle)
        return handle

    def _call(self, function: str, *arguments: object) -> Any:
        status, *results = getattr(self._driver, function)(*arguments)
        if status != self._driver.CUresult.CUDA_SUCCESS:
            raise EngineError(f"{function} gave {status.name}; check the GPU's driver and memory")
        return results[0] if results else None
