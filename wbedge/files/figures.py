"""Matplotlib figures, with no window and no global state."""

from pathlib import Path
from typing import Any

from wbedge.errors import MissingExtraError
from wbedge.files.outputs import atomic_path


def new_figure(width_inches: float, height_inches: float) -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError as cause:
        raise MissingExtraError.for_job("drawing", "plots", cause) from cause
    return Figure((width_inches, height_inches), layout="constrained")


def write_figure(path: Path, figure: Any) -> None:
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=100)
