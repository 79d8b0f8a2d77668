"""Gain fields as JSON."""

import json
import os
from pathlib import Path

from wbedge.errors import InputError
from wbedge.files.inputs import JSON_FAULTS, read_json
from wbedge.files.outputs import atomic_path
from wbedge.imaging.gain_field import GainField

FORMAT_VERSION = 1
_FORMAT = "wbedge-gains"


def encode_gains(field: GainField) -> bytes:
    red, blue = field.gains.tolist()
    header = {"format": _FORMAT, "version": FORMAT_VERSION}
    source = "srgb" if field.for_srgb else "raw"
    return json.dumps(header | {"source": source, "red": red, "blue": blue}).encode() + b"\n"


def write_gains(path: str | os.PathLike[str], field: GainField) -> None:
    with atomic_path(Path(path)) as temporary:
        temporary.write_bytes(encode_gains(field))


def read_gains(path: str | os.PathLike[str]) -> GainField:
    content = read_json(Path(path))
    try:
        if content["format"] != _FORMAT:
            raise ValueError(f"its format is {content['format']}")
        version = content["version"]
        if version <= FORMAT_VERSION:
            for_srgb = {"srgb": True, "raw": False}[content["source"]]
            return GainField([content["red"], content["blue"]], for_srgb)  # type: ignore[arg-type]
    except JSON_FAULTS as cause:
        raise InputError(
            f"{path} is not a whole gains file ({cause}); make one with `wbedge run --save-gains`"
        ) from cause
    raise InputError(
        f"{path} is in gains format {version} and this wbedge reads up to {FORMAT_VERSION}; "
        "upgrade wbedge"
    )
