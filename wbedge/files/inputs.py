"""What all readers share."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Doubles

_LARGEST_JSON_BYTES = 16 << 20

JSON_FAULTS = (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError)
"""What reading well-formed JSON of the wrong shape can raise."""


@contextmanager
def input_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        raise InputError(
            f"cannot read {path}: {cause.strerror or cause}; check the path and the file"
        ) from cause


def read_json(path: Path) -> Any:
    with input_errors(path), path.open("rb") as file:
        content = file.read(_LARGEST_JSON_BYTES + 1)
    if len(content) > _LARGEST_JSON_BYTES:
        raise InputError(f"{path} is over {_LARGEST_JSON_BYTES >> 20} MiB; check the path")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as cause:
        raise InputError(f"{path} is not valid JSON ({cause}); copy it again") from cause


def finite_numbers(values: Any) -> Doubles:
    array = np.array(values, np.float64)
    if not array.size or not (np.abs(array) < 1e6).all():
        raise ValueError("a value is missing, too large or not a number")
    return array


def files_in(folder: Path) -> list[Path]:
    """A folder's visible files in natural order."""
    with input_errors(folder):
        files = [p for p in folder.iterdir() if not p.name.startswith(".") and not p.is_dir()]
    return natural_order(files)


def natural_order(files: Iterable[Path]) -> list[Path]:
    """frame2 comes before frame10."""
    return sorted(files, key=lambda p: (re.sub(r"\d+", lambda n: n[0].zfill(20), p.name), p.name))
