"""From weights or a bundle to a network that is ready to run."""

from wbedge.correction.network import Network
from wbedge.correction.tiling import STRIP_PIXELS
from wbedge.errors import InputError
from wbedge.files import assets
from wbedge.files.bundles import Bundle
from wbedge.files.graph_tensors import is_pointwise, tensors_for
from wbedge.files.weights import Weights
from wbedge.imaging.presets import Mode
from wbedge.targets.catalogue import EngineName, open_engine
from wbedge.targets.engine import Engine
from wbedge.targets.onnx_runtime import OnnxRuntimeEngine


def network_from_weights(name: str, weights: Weights, mode: Mode) -> Network:
    """Each engine has one thread: a thumbnail is too small to share, and tiles run side by side."""

    def engine(graph: assets.GraphName, **dimensions: int) -> Engine:
        tensors = tensors_for(graph, weights.tensors)
        source = assets.graph_path(graph).read_bytes()
        return OnnxRuntimeEngine(source, tensors=tensors, dimensions=dimensions)

    if mode == "direct" and is_pointwise(weights.tensors):
        strip = {"height": 1, "width": STRIP_PIXELS}
        passes = engine("tile-1x1", **strip), engine("moments-1x1", **strip)
        return Network(name, mode, weights.preprocessing, *passes, is_pointwise=True)
    if mode == "direct":
        return Network(name, mode, weights.preprocessing, engine("tile"), engine("moments"))
    size = weights.preprocessing.thumbnail_size
    return Network(name, mode, weights.preprocessing, engine("padded", height=size, width=size))


def network_from_bundle(
    bundle: Bundle, mode: Mode | None, engine: EngineName | None, threads: int
) -> Network:
    manifest = bundle.manifest
    if mode not in (None, manifest.mode):
        raise InputError(
            f"{bundle.path} was exported for {manifest.mode} mode; leave out --mode, or export "
            f"a bundle with --mode {mode}"
        )
    is_direct = manifest.mode == "direct"
    return Network(
        str(bundle.path),
        manifest.mode,
        manifest.preprocessing,
        open_engine(bundle, engine, threads if is_direct else 1),
        fixed_size=manifest.input_size if is_direct else None,
    )
