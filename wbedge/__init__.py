"""Per-region white balance for edge cameras. The public names live in `wbedge.api`."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wbedge.api import *  # noqa: F403

__version__ = "0.1.0"

# ONNX Runtime reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    """Import on first use, so that `wbedge --help` does not wait for Numba."""
    from importlib import import_module
    from importlib.util import find_spec

    if name == "__all__" or not (name.startswith("_") or find_spec(f"wbedge.{name}")):
        return getattr(import_module("wbedge.api"), name)
    raise AttributeError(f"module 'wbedge' has no attribute {name!r}")
