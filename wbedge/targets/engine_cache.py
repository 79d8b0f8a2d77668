"""A built engine, kept with a record of what it was built from and for."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from platformdirs import user_cache_path

from wbedge.files.bundles import GRAPH, Bundle
from wbedge.files.outputs import atomic_path, write_json

_log = logging.getLogger(__name__)


def cached_engine(
    bundle: Bundle, built_for: Mapping[str, str], build: Callable[[], bytes], rebuild: bool = False
) -> bytes:
    """The bundle's engine if it suits `built_for`; otherwise a new one, saying why."""
    wanted = {**built_for, "graph": bundle.hashes[GRAPH]}
    folders = [bundle.path / "engines"]
    if not os.access(bundle.path, os.W_OK):
        folders.append(user_cache_path("wbedge") / "tensorrt" / wanted["graph"][:16])
    reason = "TensorRT could not load the cached one"
    for folder in [] if rebuild else folders:
        found = _read(folder, wanted)
        if isinstance(found, bytes):
            return found
        reason = found
    _log.warning("building the TensorRT engine, which can take minutes: %s", reason)
    plan = build()
    with atomic_path(folders[-1] / "tensorrt.engine") as temporary:
        temporary.write_bytes(plan)
    write_json(folders[-1] / "tensorrt.json", wanted | {"sha256": hashlib.sha256(plan).hexdigest()})
    return plan


def _read(folder: Path, wanted: Mapping[str, str]) -> bytes | str:
    """The engine, or why it will not do."""
    try:
        record = dict(json.loads((folder / "tensorrt.json").read_bytes()))
        plan = (folder / "tensorrt.engine").read_bytes()
    except FileNotFoundError:
        return "this is the bundle's first use"
    except (OSError, TypeError, ValueError):
        return "the cached one is damaged"
    for key, value in wanted.items():
        if record.get(key) != value:
            return f"the cached one is for {key} {record.get(key)}, and this is {key} {value}"
    is_whole = record.get("sha256") == hashlib.sha256(plan).hexdigest()
    return plan if is_whole else "the cached one is damaged"
