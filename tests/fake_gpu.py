"""Stand-ins for CUDA's driver and TensorRT's runtime, which no test machine has.

"Device" memory is host memory and the "engine" is ONNX Runtime. Work is queued and happens only on
synchronisation, so a missing wait, copy or context gives a wrong result, as it would on a GPU.
`test_tensorrt.py` checks both stand-ins against the real bindings.
"""

import ctypes
import enum
import threading
from types import SimpleNamespace

import numpy as np
import onnxruntime
from cuda.bindings import driver as real_driver

OK = real_driver.CUresult.CUDA_SUCCESS


class Driver:
    CUresult = real_driver.CUresult
    CUdevice_attribute = real_driver.CUdevice_attribute
    CUstream_flags = real_driver.CUstream_flags
    CUstreamCaptureMode = real_driver.CUstreamCaptureMode

    def __init__(self):
        self.name = b"Orin"
        self.live = {}
        self.queue = []
        self.capture = None
        self.launches = 0
        self._pushed = []

    def enqueue(self, work):
        assert self._pushed[-1] == threading.get_ident(), "no context on this thread"
        (self.queue if self.capture is None else self.capture).append(work)
        return (OK,)

    def _create(self, thing, kind=int, address=None):
        self.live[address or id(thing)] = thing
        return OK, kind(address or id(thing))

    def _destroy(self, handle):
        del self.live[int(handle)]
        return (OK,)

    def _allocate(self, size, kind):
        memory = ctypes.create_string_buffer(b"\xff" * size)
        return self._create(memory, kind, ctypes.addressof(memory))

    def cuInit(self, Flags):
        return (OK,)

    def cuDeviceGet(self, ordinal):
        return OK, real_driver.CUdevice(ordinal)

    def cuDeviceGetName(self, length, dev):
        return OK, self.name.ljust(length, b"\0")

    def cuDeviceGetAttribute(self, attrib, dev):
        return OK, 8 if attrib.name.endswith("MAJOR") else 7

    def cuDevicePrimaryCtxRetain(self, dev):
        return self._create([], real_driver.CUcontext, address=1)

    def cuDevicePrimaryCtxRelease(self, dev):
        return self._destroy(1)

    def cuCtxPushCurrent(self, ctx):
        self._pushed.append(threading.get_ident())
        return (OK,)

    def cuCtxPopCurrent(self):
        return OK, self._pushed.pop()

    def cuStreamCreate(self, Flags):
        return self._create([], real_driver.CUstream)

    def cuStreamDestroy(self, hStream):
        return self._destroy(hStream)

    def cuMemHostAlloc(self, bytesize, Flags):
        return self._allocate(bytesize, int)

    def cuMemAlloc(self, bytesize):
        return self._allocate(bytesize, real_driver.CUdeviceptr)

    def cuMemFreeHost(self, p):
        return self._destroy(p)

    def cuMemFree(self, dptr):
        return self._destroy(dptr)

    def cuMemcpyHtoDAsync(self, dstDevice, srcHost, ByteCount, hStream):
        return self.enqueue(lambda: ctypes.memmove(dstDevice, srcHost, ByteCount))

    def cuMemcpyDtoHAsync(self, dstHost, srcDevice, ByteCount, hStream):
        return self.enqueue(lambda: ctypes.memmove(dstHost, srcDevice, ByteCount))

    def cuStreamBeginCapture(self, hStream, mode):
        self.capture = []
        return (OK,)

    def cuStreamEndCapture(self, hStream):
        graph, self.capture = self.capture, None
        return self._create(graph, real_driver.CUgraph)

    def cuGraphInstantiate(self, hGraph, flags):
        return self._create(list(self.live[int(hGraph)]), real_driver.CUgraphExec)

    def cuGraphDestroy(self, hGraph):
        return self._destroy(hGraph)

    def cuGraphExecDestroy(self, hGraphExec):
        return self._destroy(hGraphExec)

    def cuGraphLaunch(self, hGraphExec, hStream):
        self.launches += 1
        return self.enqueue(lambda: [work() for work in self.live[int(hGraphExec)]])

    def cuStreamSynchronize(self, hStream):
        assert self.capture is None, "a capturing stream cannot be waited for"
        while self.queue:
            self.queue.pop(0)()
        return (OK,)


def fake_tensorrt(driver, version="10.3.0"):
    """Classes and methods are named as in the real module; state is private."""

    class Logger:
        WARNING = 2

        def __init__(self, min_severity):
            pass

    class IBuilderConfig:
        _allows_tf32 = True

        def clear_flag(self, flag):
            self._allows_tf32 &= flag != module.BuilderFlag.TF32

    class Builder:
        def __init__(self, logger):
            pass

        def create_network(self, flags):
            assert flags == 1 << module.NetworkDefinitionCreationFlag.STRONGLY_TYPED
            return SimpleNamespace()

        def create_builder_config(self):
            return IBuilderConfig()

        def build_serialized_network(self, network, config):
            assert not config._allows_tf32
            module._builds += 1
            return memoryview(version.encode() + network.graph)

    class OnnxParser:
        num_errors = 0

        def __init__(self, network, logger):
            self._network = network

        def parse(self, model):
            self._network.graph = model
            return True

        def get_error(self, index):
            raise IndexError(index)

    class Runtime:
        def __init__(self, logger):
            pass

        def deserialize_cuda_engine(self, serialized_engine):
            graph = serialized_engine.removeprefix(version.encode())
            return ICudaEngine(graph) if graph != serialized_engine else None

    class ICudaEngine:
        def __init__(self, graph):
            self._session = onnxruntime.InferenceSession(graph)

        def get_tensor_shape(self, name):
            tensors = (*self._session.get_inputs(), *self._session.get_outputs())
            return {tensor.name: tensor.shape for tensor in tensors}[name]

        def create_execution_context(self):
            return IExecutionContext(self)

    class IExecutionContext:
        def __init__(self, engine):
            self._engine, self._tensors, self._is_warm = engine, {}, False

        def set_tensor_address(self, name, memory):
            pointer = ctypes.cast(memory, ctypes.POINTER(ctypes.c_float))
            self._tensors[name] = np.ctypeslib.as_array(
                pointer, self._engine.get_tensor_shape(name)
            )
            return True

        def execute_async_v3(self, stream_handle):
            assert type(stream_handle) is int and (self._is_warm or driver.capture is None)
            self._is_warm = True

            def infer():
                (output,) = self._engine._session.run(None, {"presets": self._tensors["presets"]})
                self._tensors["corrected"][...] = output

            return bool(driver.enqueue(infer))

    classes = (Logger, IBuilderConfig, Builder, OnnxParser, Runtime, ICudaEngine, IExecutionContext)
    module = type("tensorrt", (), {each.__name__: each for each in classes})
    module.BuilderFlag = enum.IntEnum("BuilderFlag", "TF32")
    module.NetworkDefinitionCreationFlag = enum.IntEnum("Flag", "STRONGLY_TYPED")
    module.__version__, module._builds = version, 0
    return module
