"""Which engine runs which target, and whether this computer has it."""

from typing import Literal, get_args

from wbedge.errors import EngineError, InputError, MissingExtraError
from wbedge.files.bundles import GRAPH, Bundle, Target
from wbedge.targets import onnx_runtime
from wbedge.targets.cuda_device import CudaDevice
from wbedge.targets.engine import Engine
from wbedge.targets.openvino_engine import OpenVinoEngine, find_device
from wbedge.targets.tensorrt_builder import import_tensorrt
from wbedge.targets.tensorrt_engine import TensorRtEngine

EngineName = Literal["onnxruntime", "openvino-cpu", "openvino-npu", "tensorrt"]

TARGET_ENGINES: dict[Target, EngineName] = {
    "onnx": "onnxruntime",
    "cpu": "openvino-cpu",
    "npu": "openvino-npu",
    "jetson": "tensorrt",
    "cuda": "tensorrt",
}


def open_engine(bundle: Bundle, name: EngineName | None, threads: int) -> Engine:
    """The bundle on its target's engine, or on the one named. Never on any other."""
    if name not in (None, *get_args(EngineName)):
        raise InputError(f"--engine must be one of {', '.join(get_args(EngineName))}, not {name!r}")
    name = name or TARGET_ENGINES[bundle.manifest.target]
    graph, precision = bundle.read(GRAPH), bundle.manifest.precision
    if name == "onnxruntime":
        return onnx_runtime.OnnxRuntimeEngine(graph, precision, threads)
    try:
        if name == "tensorrt":
            return TensorRtEngine(bundle)
        return OpenVinoEngine(graph, precision, "NPU" if name == "openvino-npu" else "CPU", threads)
    except (EngineError, MissingExtraError) as cause:
        raise EngineError(
            f"{cause}. To try the bundle on this CPU instead, give --engine onnxruntime"
        ) from cause


def probe_engine(name: EngineName) -> tuple[bool, str]:
    """Whether an engine can run here: with its version and device, or with what it needs."""
    try:
        if name == "onnxruntime":
            engine, device = onnx_runtime.ENGINE_NAME, onnx_runtime.device_name()
        elif name == "tensorrt":
            engine, gpu = f"TensorRT {import_tensorrt().__version__}", CudaDevice()
            device = f"GPU ({gpu.name})"
            gpu.close()
        else:
            _, engine, device = find_device("NPU" if name == "openvino-npu" else "CPU")
    except (EngineError, MissingExtraError) as cause:
        return False, str(cause)
    return True, f"{engine} on {device}"
