"""What ships inside the package. `scripts/` makes each file."""

import json
from functools import cache
from pathlib import Path
from typing import Literal

from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.presets import Mode

FOLDER = Path(__file__).parent
OPSET = 17

DEMO_CLIP = FOLDER / "demo.raw"
DEMO_FORMAT = describe_frames((960, 540), "SRGGB10P", black=64)

GraphName = Literal["whole", "padded", "moments", "tile", "moments-1x1", "tile-1x1"]
"""The network as it is exported. The rest are padded for speed: in one piece, as two passes over
tiles, and as those passes for weights that look at no neighbours."""


def graph_path(name: GraphName) -> Path:
    return FOLDER / f"{name}.onnx"


def weights_path(mode: Mode) -> Path:
    return FOLDER / f"{mode}-weights.npz"


def outputs_path(mode: Mode) -> Path:
    """PyTorch's outputs for the shipped weights on the reference frames."""
    return FOLDER / f"{mode}-outputs.npz"


def frames_path(purpose: Literal["calibration", "reference"]) -> Path:
    return FOLDER / f"{purpose}-frames.npz"


@cache
def tensor_shapes() -> dict[GraphName, dict[str, list[int]]]:
    """The weights that each graph expects."""
    shapes: dict[GraphName, dict[str, list[int]]] = json.loads(
        (FOLDER / "tensors.json").read_bytes()
    )
    return shapes
