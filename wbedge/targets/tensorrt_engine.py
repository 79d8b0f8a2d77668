"""TensorRT, on Jetson and desktop GPUs."""

from functools import cache, partial
from typing import Any

import numpy as np

from wbedge.errors import EngineError
from wbedge.files.bundles import GRAPH, INPUT_NAME, OUTPUT_NAME, Bundle
from wbedge.imaging.arrays import Floats
from wbedge.targets.cuda_device import CudaDevice
from wbedge.targets.engine import EngineInfo, SerialEngine
from wbedge.targets.engine_cache import cached_engine
from wbedge.targets.tensorrt_builder import build_engine, import_tensorrt


@cache
def _logger(trt: Any) -> Any:
    """TensorRT keeps the first logger that it is given, for the life of the process."""
    return trt.Logger(trt.Logger.WARNING)


class TensorRtEngine(SerialEngine):
    """Upload, inference and download are one CUDA graph, so a call costs one launch."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__()
        graph = bundle.read(GRAPH)
        trt = import_tensorrt()
        self._gpu = CudaDevice()
        self._context = self._engine = self._runtime = None
        self._is_open = True
        precision = bundle.manifest.precision
        executed = "int8 and fp32" if precision == "int8" else precision
        name = f"TensorRT {trt.__version__}"
        self.info = EngineInfo(name, f"GPU ({self._gpu.name})", precision, executed)
        try:
            with self._gpu.current():
                self._load(trt, bundle, graph)
                self._record()
        except BaseException:
            self.close()
            raise

    def _load(self, trt: Any, bundle: Bundle, graph: bytes) -> None:
        built_for = {"TensorRT": trt.__version__, "GPU": self._gpu.name}
        build = partial(build_engine, trt, _logger(trt), graph)
        self._runtime = runtime = trt.Runtime(_logger(trt))
        engine = runtime.deserialize_cuda_engine(cached_engine(bundle, built_for, build))
        if engine is None:
            plan = cached_engine(bundle, built_for, build, rebuild=True)
            engine = runtime.deserialize_cuda_engine(plan)
        context = None if engine is None else engine.create_execution_context()
        if context is None:
            raise EngineError(
                "TensorRT cannot start the engine (its log is above); free GPU memory"
            )
        self._engine, self._context = engine, context
        self._input = self._gpu.allocate(tuple(engine.get_tensor_shape(INPUT_NAME)))
        self._output = self._gpu.allocate(tuple(engine.get_tensor_shape(OUTPUT_NAME)))
        context.set_tensor_address(INPUT_NAME, self._input.device_address)
        context.set_tensor_address(OUTPUT_NAME, self._output.device_address)

    def _record(self) -> None:
        # TensorRT finishes its set-up on the first run, which a graph must not capture.
        self._input.host[...] = 0
        self._enqueue()
        self._gpu.synchronise()
        self._cuda_graph = self._gpu.record(self._enqueue)

    def _enqueue(self) -> None:
        assert self._context is not None
        self._gpu.upload(self._input)
        if not self._context.execute_async_v3(int(self._gpu.stream)):
            raise EngineError("TensorRT failed to run the engine (its log is above); check the GPU")
        self._gpu.download(self._output)

    def _run_alone(self, presets: Floats) -> Floats:
        if not self._is_open:
            raise EngineError("this corrector is closed; create another")
        np.copyto(self._input.host, presets)
        with self._gpu.current():
            self._gpu.launch(self._cuda_graph)
            self._gpu.synchronise()
        return self._output.host.copy()

    def close(self) -> None:
        with self._turn:
            if not self._is_open:
                return
            self._is_open = False
            with self._gpu.current():
                # Each must be freed before the one that made it.
                self._context = None
                self._engine = None
                self._runtime = None
            self._gpu.close()
