"""Our weights file: a NumPy archive of the network's tensors and one JSON header."""

import hashlib
import io
import json
import pickle
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import ModelError
from wbedge.files import assets
from wbedge.files.archives import ARCHIVE_ERRORS, read_arrays
from wbedge.files.outputs import atomic_path
from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import Preprocessing

FORMAT_VERSION = 1
_HEADER = "wbedge"


@dataclass(frozen=True, eq=False)
class Weights:
    tensors: Mapping[str, Floats]
    preprocessing: Preprocessing
    training: Mapping[str, Any] = field(default_factory=dict)
    """How they were made, for the record."""

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for name in sorted(self.tensors):
            digest.update(name.encode() + self.tensors[name].tobytes())
        return digest.hexdigest()


def write_weights(path: Path, weights: Weights) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(encode_weights(weights))


def encode_weights(weights: Weights) -> bytes:
    header = {
        "version": FORMAT_VERSION,
        "preprocessing": asdict(weights.preprocessing),
        "training": weights.training,
    }
    arrays: dict[str, Any] = {_HEADER: np.array(json.dumps(header)), **weights.tensors}
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def read_weights(path: Path) -> Weights:
    arrays = read_arrays(path, ModelError, "weights file")
    try:
        header = json.loads(str(arrays.pop(_HEADER)))
        if header["version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} is in weights format {header['version']} and this wbedge reads up to "
                f"{FORMAT_VERSION}; upgrade wbedge"
            )
        tensors = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
        return Weights(tensors, Preprocessing(**header["preprocessing"]), header["training"])
    except (KeyError, TypeError, ValueError) as cause:
        raise ModelError(
            f"{path} is not a wbedge weights file ({cause!r}); give one made by `wbedge train`"
        ) from cause


def is_pytorch_file(path: Path) -> bool:
    """Told from the content: PyTorch writes a pickle, bare or in a zip archive."""
    with suppress(OSError, *ARCHIVE_ERRORS), path.open("rb") as file:
        if file.read(1) == pickle.PROTO:
            return True
        return any(name.endswith("/data.pkl") for name in zipfile.ZipFile(file).namelist())
    return False


def check_tensors(weights: Weights, path: Path) -> None:
    expected = assets.tensor_shapes()["whole"]
    shapes = {name: list(tensor.shape) for name, tensor in weights.tensors.items()}
    if wrong := sorted(
        name for name in shapes | expected if shapes.get(name) != expected.get(name)
    ):
        raise ModelError(
            f"{path} is not this network: {wrong[0]} is missing, extra or of another shape. Give "
            "weights from `wbedge train`, or the paper's checkpoints"
        )
    if not all(np.isfinite(tensor).all() for tensor in weights.tensors.values()):
        raise ModelError(f"{path} holds NaN or infinite weights; copy or train it again")
