"""What all readers share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wbedge.errors import InputError


@contextmanager
def input_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        raise InputError(
            f"cannot read {path}: {cause.strerror or cause}; check the path and the file"
        ) from cause


def files_in(folder: Path) -> list[Path]:
    """A folder's visible files in natural order: frame2 comes before frame10."""
    with input_errors(folder):
        files = [p for p in folder.iterdir() if not p.name.startswith(".") and not p.is_dir()]
    return sorted(files, key=lambda p: (re.sub(r"\d+", lambda n: n[0].zfill(20), p.name), p.name))
