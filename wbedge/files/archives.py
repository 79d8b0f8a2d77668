"""NumPy archives, read without pickle so that opening one never runs code."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from wbedge.errors import WbedgeError

ARCHIVE_ERRORS = (ValueError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error)


def read_arrays(path: Path, error: type[WbedgeError], kind: str) -> dict[str, np.ndarray]:
    """Every array in a `.npz` file. A failure raises `error`, calling the file a `kind`."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            return {name: np.asarray(archive[name]) for name in archive.files}
    except OSError as cause:
        raise error(f"cannot read the {kind} {path}: {cause.strerror}; check the path") from cause
    except ARCHIVE_ERRORS as cause:
        raise error(f"{path} is not a whole {kind} ({cause}); copy or make it again") from cause
