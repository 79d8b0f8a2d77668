"""Writing safely: nothing half-written, and no input replaced."""

import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from wbedge.errors import OutputError

DISCARD = "none"
"""The output that renders every pixel and keeps nothing."""


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary file beside `path`, which takes its place if the block succeeds."""
    target = Path(os.path.realpath(path))
    with output_errors(path):
        if target.is_dir():
            raise OutputError(f"{path} is a folder; name a file")
        if path.exists() and not path.is_file():
            # Renaming over a device or a named pipe would destroy it.
            yield path
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = temporary_beside(target)
        temporary.touch()
        try:
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def temporary_beside(path: Path) -> Path:
    return path.with_name(f".wbedge-{secrets.token_hex(6)}{path.suffix}")


@contextmanager
def output_errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError as cause:
        raise OutputError("the program reading the pipe closed it; check its messages") from cause
    except OSError as cause:
        raise OutputError(
            f"cannot write {path}: {cause.strerror or cause}; choose a writable place with room"
        ) from cause


def names_folder(output: str) -> bool:
    """`out/`, `out`, or a folder that is already there."""
    return output.endswith(("/", os.sep)) or not Path(output).suffix or os.path.isdir(output)


class OutputGuard:
    """Refuses outputs that cannot be written or that would destroy something."""

    def __init__(self, inputs: Iterable[Path | None]) -> None:
        given = list(filter(None, inputs))
        # A bundle is a folder of inputs.
        inside = [file for path in given if os.path.isdir(path) for file in path.iterdir()]
        self._inputs = {_identity(path): path for path in (*given, *inside)}
        self._claimed: set[object] = set()

    def check(self, output: Path) -> None:
        identity = _identity(output)
        if identity in self._inputs:
            raise OutputError(
                f"{output} would replace the input {self._inputs[identity]}; choose another output"
            )
        if identity in self._claimed:
            raise OutputError(f"two results would be written to {output}; give each its own name")
        self._claimed.add(identity)
        check_writable(output)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Call it before any work."""
    guard = OutputGuard(inputs)
    for output in filter(None, outputs):
        guard.check(output)


def check_writable(path: Path) -> None:
    if os.path.isdir(path):
        raise OutputError(f"{path} is a folder; name a file")
    existing = next(p for p in (path, *path.absolute().parents) if os.path.exists(p))
    if existing != path and not existing.is_dir():
        raise OutputError(f"cannot write {path}: {existing} is not a folder; choose another place")
    if not os.access(existing, os.W_OK):
        raise OutputError(f"cannot write {path}: {existing} is read-only; choose another place")


def write_json(path: Path, content: Mapping[str, object]) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", "utf-8")


def _identity(path: Path) -> object:
    """Equal for two names of one file, through links too."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return os.path.realpath(path)
