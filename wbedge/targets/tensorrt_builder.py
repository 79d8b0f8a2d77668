"""Finding TensorRT, and building engines with calls that versions 10 and 11 share."""

from typing import Any

from wbedge.errors import EngineError
from wbedge.targets.host import is_jetson

SUPPORTED_MAJOR_VERSIONS = (10, 11)


def import_tensorrt() -> Any:
    try:
        import tensorrt
    except ImportError as cause:
        remedy = (
            "Install JetPack's (sudo apt install python3-libnvinfer), never pip's, and make the "
            "virtual environment with --system-site-packages"
            if is_jetson()
            else "Run this on the Jetson, or on a desktop GPU after `pip install tensorrt`"
        )
        raise EngineError(f"TensorRT is not available ({cause}). {remedy}") from cause
    if int(tensorrt.__version__.split(".")[0]) not in SUPPORTED_MAJOR_VERSIONS:
        raise EngineError(
            f"TensorRT {tensorrt.__version__} is not supported; install TensorRT 10 or 11 "
            "(JetPack 6.1 or later)"
        )
    return tensorrt


def build_engine(trt: Any, logger: Any, graph: bytes) -> bytes:
    """A serialised engine. The network is strongly typed: its precision is the graph's own."""
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(graph):
        reasons = "; ".join(str(parser.get_error(index)) for index in range(parser.num_errors))
        raise EngineError(
            f"TensorRT {trt.__version__} rejects the graph: {reasons}; export it again"
        )
    config = builder.create_builder_config()
    # By default FP32 layers run with TF32's 10-bit mantissa.
    config.clear_flag(trt.BuilderFlag.TF32)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise EngineError(
            f"TensorRT {trt.__version__} could not build the engine; its log is above. If memory "
            "ran out, export a smaller --size"
        )
    return bytes(plan)
