"""OpenVINO, on CPUs and Intel NPUs."""

import os
import sys
from contextlib import suppress
from typing import Any, Literal

from platformdirs import user_cache_path

from wbedge.errors import EngineError, MissingExtraError
from wbedge.imaging.arrays import Floats
from wbedge.targets.engine import EngineInfo, SerialEngine

Device = Literal["CPU", "NPU"]

_PRECISION = "INFERENCE_PRECISION_HINT"
# Left alone, a capable CPU computes in BF16, even when asked for FP16. An NPU has no FP32.
_FLOAT_TYPES: dict[Device, str] = {"CPU": "f32", "NPU": "f16"}


def import_openvino() -> Any:
    """Importing OpenVINO sends a usage event, unless its telemetry package seems absent."""
    hide = "openvino_telemetry" not in sys.modules
    if hide:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as cause:
        raise MissingExtraError.for_job("running on OpenVINO", "openvino", cause) from cause
    finally:
        if hide:
            del sys.modules["openvino_telemetry"]
    return openvino


def find_device(device: Device) -> tuple[Any, str, str]:
    """OpenVINO's core, its name and version, and the device's name."""
    openvino = import_openvino()
    core = openvino.Core()
    if not any(name.startswith(device) for name in core.available_devices):
        raise EngineError(
            f"OpenVINO finds no {device}. An NPU needs an Intel Core Ultra, Intel's driver and "
            "compiler (github.com/intel/linux-npu-driver), and membership of the 'render' group"
        )
    version = openvino.__version__.split("-")[0]
    full_name = core.get_property(device, "FULL_DEVICE_NAME").strip()
    return core, f"OpenVINO {version}", f"{device} ({full_name})"


def compile_settings(device: Device, threads: int) -> dict[str, object]:
    settings: dict[str, object] = {"PERFORMANCE_HINT": "LATENCY", _PRECISION: _FLOAT_TYPES[device]}
    if device == "CPU":
        # Pinning would also pin whichever of our threads called last.
        settings |= {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    return settings


class OpenVinoEngine(SerialEngine):
    def __init__(self, graph: bytes, precision: str, device: Device, threads: int) -> None:
        super().__init__()
        core, engine_name, device_name = find_device(device)
        cache = user_cache_path("wbedge") / "openvino"
        with suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True)
        if os.access(cache, os.W_OK):
            core.set_property({"CACHE_DIR": str(cache)})
        try:
            model = core.read_model(graph)
            compiled = core.compile_model(model, device, compile_settings(device, threads))
            self._request = compiled.create_infer_request()
        except RuntimeError as cause:
            raise EngineError(
                f"{engine_name} cannot compile the graph for the {device}; update OpenVINO and the "
                f"device's driver and compiler. It said: {' '.join(str(cause).split())}"
            ) from cause
        float_type = compiled.get_property(_PRECISION).get_type_name()
        if float_type != _FLOAT_TYPES[device]:
            raise EngineError(
                f"{engine_name} chose {float_type} on the {device} although asked for "
                f"{_FLOAT_TYPES[device]}; update OpenVINO, or give --engine onnxruntime"
            )
        executed = float_type.replace("f", "fp")
        if precision == "int8" and (device == "NPU" or _has_int8_layers(compiled)):
            executed = f"int8 and {executed}"
        self.info = EngineInfo(engine_name, device_name, precision, executed)

    def _run_alone(self, presets: Floats) -> Floats:
        try:
            output: Floats = self._request.infer([presets], share_inputs=False)[0]
        except RuntimeError as cause:
            raise EngineError(f"{self.info.device} failed: {cause}; check its driver") from cause
        return output


def _has_int8_layers(compiled: Any) -> bool:
    layers = (layer.get_rt_info() for layer in compiled.get_runtime_model().get_ops())
    return any(layer["runtimePrecision"].astype(str) in ("i8", "u8") for layer in layers)
