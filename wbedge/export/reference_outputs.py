"""What PyTorch makes of the reference inputs."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib.util import find_spec
from itertools import islice

import numpy as np

from wbedge.calibration.frames import packaged_frames
from wbedge.calibration.inputs import Sample, make_sample
from wbedge.correction.direct import fuse
from wbedge.correction.network import Network
from wbedge.errors import MissingExtraError, ModelError
from wbedge.evaluation.references import Reference
from wbedge.files import assets
from wbedge.files.archives import read_arrays
from wbedge.files.weights import Weights
from wbedge.imaging.presets import Mode
from wbedge.imaging.workers import Workers
from wbedge.runtime.networks import network_from_weights

PACKAGED_SIZE = (32, 32)
_DIRECT_REFERENCES = 6
"""They are large. The set starts with its extreme frames, so those are all among them."""


def reference_samples(weights: Weights, mode: Mode, size: tuple[int, int]) -> list[Sample]:
    frames = packaged_frames("reference")
    if mode == "direct":
        frames = islice(packaged_frames("reference", size), _DIRECT_REFERENCES)
    return [make_sample(name, still, mode, weights.preprocessing, size) for name, still in frames]


def make_references(
    weights: Weights, mode: Mode, size: tuple[int, int]
) -> tuple[list[Reference], str]:
    """A bundle's references, and what computed their outputs."""
    samples = reference_samples(weights, mode, size)
    packaged = read_arrays(assets.outputs_path(mode), ModelError, "set of packaged references")
    is_shipped = str(packaged["weights_sha256"]) == weights.sha256()
    source = str(packaged["source"])
    if is_shipped and size == PACKAGED_SIZE:
        return list(map(Reference, samples, packaged["outputs"])), source
    if not is_shipped or find_spec("torch"):
        references, source = with_pytorch(weights, samples)
        return list(references), source

    # No package can hold outputs for every size, so a runtime that matches them stands in.
    network = network_from_weights("shipped", weights, "direct")
    known = _run(network, reference_samples(weights, mode, PACKAGED_SIZE))
    if not np.allclose([output for _, output in known], packaged["outputs"], rtol=0, atol=1e-4):
        raise ModelError("ONNX Runtime disagrees with the packaged references; reinstall both")
    source = f"{network.engine.info.engine} in fp32, checked against {source}'s packaged outputs"
    return list(_run(network, samples)), source


def with_pytorch(weights: Weights, samples: Iterable[Sample]) -> tuple[Iterator[Reference], str]:
    try:
        from wbedge.export.tracing import TorchEngine
    except ImportError as cause:
        raise MissingExtraError.for_job("making new references", "train", cause) from cause
    engine = TorchEngine(weights)
    network = Network(
        "PyTorch", "direct", weights.preprocessing, engine, TorchEngine(weights, "moments")
    )
    return _run(network, samples), engine.info.engine


def _run(network: Network, samples: Iterable[Sample]) -> Iterator[Reference]:
    with closing(Workers(1)) as workers:
        for sample in samples:
            output = np.empty((3, *sample.presets.shape[1:]), np.float32)
            fuse(network, sample.presets, workers, output.transpose(1, 2, 0))
            yield Reference(sample, output)
