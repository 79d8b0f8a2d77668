"""References: the network's inputs beside PyTorch's outputs, and their file in a bundle."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from wbedge.calibration.inputs import Sample
from wbedge.errors import ModelError
from wbedge.files.archives import ARCHIVE_ERRORS
from wbedge.files.bundles import REFERENCES, Bundle
from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import PRESET_CHANNELS
from wbedge.imaging.sensor import SensorProfile
from wbedge.imaging.still import linear_still

_SENSOR_TABLES = ("kelvins", "neutrals", "matrices")


class Reference(NamedTuple):
    sample: Sample
    output: Floats
    """3 x H x W."""


def encode_references(references: Sequence[Reference]) -> bytes:
    """No final picture is stored, so a bundle still passes when the field and the pass improve."""
    arrays: dict[str, Any] = {"names": np.array([sample.name for sample, _ in references])}
    for index, (sample, output) in enumerate(references):
        arrays |= {f"presets_{index}": sample.presets, f"output_{index}": output}
        if still := sample.still:
            arrays |= {f"exposed_{index}": sample.exposed, f"frame_{index}": still.pixels}
            arrays |= {table: getattr(still.sensor, table) for table in _SENSOR_TABLES}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def read_references(bundle: Bundle) -> Iterator[Reference]:
    """One at a time: a direct bundle's are large."""
    content = io.BytesIO(bundle.read(REFERENCES))
    try:
        with np.lib.npyio.NpzFile(content, allow_pickle=False) as arrays:
            for index, name in enumerate(arrays["names"]):
                yield _decode(arrays, index, str(name), bundle)
    except (KeyError, *ARCHIVE_ERRORS) as cause:
        raise ModelError(
            f"the references of {bundle.path} are damaged ({cause!r}); export it again"
        ) from cause


def _decode(arrays: Any, index: int, name: str, bundle: Bundle) -> Reference:
    shape = bundle.manifest.input_size[::-1]
    presets = arrays[f"presets_{index}"].reshape(PRESET_CHANNELS, *shape)
    output = arrays[f"output_{index}"].reshape(3, *shape).astype(np.float32)
    if bundle.manifest.mode == "direct":
        return Reference(Sample(name, presets), output)
    kelvins, neutrals, matrices = (arrays[table] for table in _SENSOR_TABLES)
    sensor = SensorProfile(name, kelvins, neutrals, matrices)
    still = linear_still(arrays[f"frame_{index}"] / 65535, sensor)
    exposed = arrays[f"exposed_{index}"].reshape(3, *shape).astype(np.float32)
    return Reference(Sample(name, presets, exposed, still), output)
