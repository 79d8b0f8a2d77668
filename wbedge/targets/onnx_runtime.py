"""ONNX Runtime on the CPU: the engine that every install has."""

import platform
from collections.abc import Mapping

import onnxruntime

from wbedge.errors import ModelError
from wbedge.imaging.arrays import Floats
from wbedge.targets.engine import Engine, EngineInfo
from wbedge.targets.host import cpu_name

onnxruntime.disable_telemetry_events()

VERSION: str = onnxruntime.__version__
ENGINE_NAME = f"ONNX Runtime {VERSION}"


def device_name() -> str:
    return f"CPU ({cpu_name()})"


class OnnxRuntimeEngine(Engine):
    def __init__(
        self,
        graph: bytes,
        precision: str = "fp32",
        threads: int = 1,
        tensors: Mapping[str, Floats] | None = None,
        dimensions: Mapping[str, int] | None = None,
    ) -> None:
        """`tensors` supplies a weightless graph's weights; `dimensions` fixes its named sizes."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # A spinning pool would take the cores that the full-frame pass needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        for name, size in (dimensions or {}).items():
            options.add_free_dimension_override_by_name(name, size)
        if tensors:
            self._weights = [onnxruntime.OrtValue.ortvalue_from_numpy(t) for t in tensors.values()]
            options.add_external_initializers(list(tensors), self._weights)
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as cause:  # The SDK's errors share no narrower base.
            raise ModelError(
                f"{ENGINE_NAME} cannot load the graph ({cause}); "
                "export the bundle again, or upgrade onnxruntime"
            ) from cause
        self._input_names = [node.name for node in self._session.get_inputs()]
        self.info = EngineInfo(ENGINE_NAME, device_name(), precision, _executed(precision))

    def run(self, *inputs: Floats) -> Floats:
        output: Floats = self._session.run(None, dict(zip(self._input_names, inputs, strict=True)))[
            0
        ]
        return output


def _executed(precision: str) -> str:
    """The runtime cannot be asked; this is what its CPU provider is documented to do."""
    if precision == "int8":
        return "fp32 on int8 values, or int8 where layers fuse"
    if precision == "fp16" and platform.machine() in ("aarch64", "arm64"):
        return "fp32, or fp16 where the CPU has it"
    return "fp32"
