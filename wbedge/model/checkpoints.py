"""The checkpoints that the paper's authors released."""

from pathlib import Path

import torch

from wbedge.errors import ModelError
from wbedge.files.weights import Weights
from wbedge.imaging.presets import Preprocessing


def read_checkpoint(path: Path) -> Weights:
    try:
        # weights_only refuses any pickle that would run code.
        state = torch.load(path, map_location="cpu", weights_only=True)
        tensors = {
            name.removeprefix("att.").replace(".body.", "."): tensor.float().contiguous().numpy()
            for name, tensor in state.items()
        }
    except Exception as cause:  # A damaged pickle can raise anything.
        raise ModelError(
            f"{path} is damaged, or holds more than a plain state dict of tensors "
            f"({type(cause).__name__}); download or save it again"
        ) from cause
    return Weights(tensors, Preprocessing(exposure="linear"))
